import { StreamLanguage } from '@codemirror/language'
import { useState } from 'preact/hooks'
import { call } from '../api/client'
import type { Field, Schemas } from '../api/types'
import { useAction } from '../api/useAction'
import { useQuery } from '../api/useQuery'
import { go, link } from '../shell/address'
import { useStore, type Log } from '../shell/store'
import { t } from '../text/language'
import { term } from '../text/terms'
import { Button } from '../ui/Button'
import { CodeEditor } from '../ui/CodeEditor'
import { TextField } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { Notice, ProblemNotice } from '../ui/states'
import { toast } from '../ui/Toasts'

const colouring = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^#.*/)) return 'comment'
    if (stream.match(/^'[^']*'/)) return 'string'
    if (stream.match(/^[\p{L}\p{N}_]+/u)) return stream.peek() === ':' ? 'keyword' : stream.peek() === '(' ? 'macroName' : null
    stream.next()
    return null
  },
})

/** A definition that works as it stands, to start from. */
function starter(log?: Log): string {
  const dimension = log?.columns.find(({ name, type, list }) => type === 'string' && !list && /^\w+$/.test(name))?.name
  const dimensions = dimension ? `dimensions:\n  ${dimension}: ${dimension}\n` : ''
  return `bucket: day\n${dimensions}logs:\n  ${log?.name ?? 'log'}:\n    metrics:\n      events: count()\n      people: users()\nderived:\n  events_each: events / people\n`
}

export function ViewEditor({ view, taken }: { view?: Schemas['View']; taken: string[] }) {
  const { logs } = useStore()
  const [name, setName] = useState(view?.name ?? '')
  const [definition, setDefinition] = useState(view?.definition ?? starter(logs[0]))
  const check = useQuery('PUT /v1/views/{name}', name.trim() ? { name: name.trim(), definition, dry_run: true } : null, 400)
  const { busy, problem, run } = useAction()
  const apply = async () => {
    await call('PUT /v1/views/{name}', { name: name.trim(), definition })
    toast(t('The view is live.'))
    go(link('views', { name: name.trim() }))
  }
  const checked = name.trim() ? check.data : undefined
  return (
    <>
      <PageHeader
        title={view?.name ?? t('New view')}
        text={t('It is checked as you type. Applying it fills it from the events so far.')}
        back={[link('views', { name: view?.name ?? '' }), t('Views')]}
      >
        <Button tone="primary" busy={busy} disabled={!checked || check.loading} onClick={() => run(apply)}>
          {t('Apply')}
        </Button>
      </PageHeader>
      <div class="builder">
        <Card>
          {!view && <TextField label={t('Name')} autoFocus value={name} onChange={setName} />}
          {!view && taken.includes(name.trim()) && <Notice tone="warning">{t('This replaces the view of that name.')}</Notice>}
          <div class="tall">
            <CodeEditor label={t('Definition')} text={definition} onChange={setDefinition} extensions={() => colouring} />
          </div>
          <ProblemNotice problem={problem ?? check.problem} />
          {checked && <Notice tone="success">{t('The definition is valid.')}</Notice>}
        </Card>
        <div class="stack">
          {checked && (
            <ColumnsCard title={t('Its columns')} columns={[...(checked.dimensions ?? []), ...(checked.metrics ?? [])]} />
          )}
          {logs.map((log) => (
            <ColumnsCard key={log.name} title={t('Log {name}', { name: log.name })} columns={log.columns} />
          ))}
        </div>
      </div>
    </>
  )
}

function ColumnsCard({ title, columns }: { title: string; columns: Pick<Field, 'name' | 'type'>[] }) {
  return (
    <Card title={title}>
      <div class="row wrap">
        {columns.map(({ name, type }) => (
          <span key={name} class="chip clip" title={term(type)}>
            {name}
          </span>
        ))}
      </div>
    </Card>
  )
}
