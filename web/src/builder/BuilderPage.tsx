import { useState } from 'preact/hooks'
import { CrowdActions } from '../crowd/CrowdActions'
import { Members } from '../crowd/Members'
import { Profile } from '../crowd/Profile'
import { Welcome } from '../data/Welcome'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Button, IconButton } from '../ui/Button'
import { copy } from '../ui/clipboard'
import { Segmented } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { ProblemNotice, Warnings } from '../ui/states'
import { CountCard } from './CountCard'
import { GroupEditor } from './GroupEditor'
import { group, narrowed } from './rules'
import { TextEditor } from './TextEditor'
import { useDraft } from './useDraft'

export function BuilderPage({ params }: PageProps) {
  const { tags, logs } = useStore()
  return tags.length + logs.length === 0 ? (
    <Welcome />
  ) : (
    <Builder initial={params.get('q') ?? ''} editing={params.get('audience') ?? ''} />
  )
}

function Builder({ initial, editing }: { initial: string; editing: string }) {
  const { tags, logs, can } = useStore()
  const { draft, editRules, editText, recount, undo } = useDraft(initial, editing)
  const [tab, setTab] = useState<'profile' | 'members'>('profile')
  const { root, crowd, problem } = draft
  const tabs = (
    <div class="row">
      {can('exporter') ? (
        <Segmented
          label={t('Show')}
          value={tab}
          onChange={setTab}
          options={[
            ['profile', t('Profile')],
            ['members', t('Members')],
          ]}
        />
      ) : (
        <h2>{t('Profile')}</h2>
      )}
      <span class="muted">{t('{n} user|{n} users', { n: crowd?.count ?? 0 })}</span>
    </div>
  )
  return (
    <>
      <PageHeader
        title={editing || t('Build an audience')}
        text={t('Combine tags, behaviour and saved audiences. Every count is exact.')}
      >
        <IconButton icon="link" label={t('Copy a link to this audience')} onClick={() => copy(location.href)} />
        <CrowdActions crowd={problem ? undefined : crowd} pending={draft.pending} name={editing} />
      </PageHeader>
      <div class="builder">
        <Card
          title={t('Rules')}
          actions={
            <>
              <Button tone="quiet" icon="undo" disabled={!undo} onClick={undo}>
                {t('Undo')}
              </Button>
              <Button tone="quiet" disabled={root.rules.length === 0 && !draft.text} onClick={() => editRules(group())}>
                {t('Clear')}
              </Button>
            </>
          }
        >
          <div inert={draft.unreadable}>
            {root.rules.length === 0 && (
              <p class="invitation">
                {t('Everyone is included. Add a rule to narrow the crowd, or click a bar in the profile below.')}
              </p>
            )}
            <GroupEditor group={root} scope={{ fields: tags, logs }} verdicts={draft.verdicts} onChange={editRules} />
          </div>
        </Card>
        <div class="stack">
          <CountCard draft={draft} />
          <Card title={t('As text')}>
            <TextEditor text={draft.text} problem={draft.located ? problem : undefined} onChange={editText} />
            <ProblemNotice problem={problem} />
            {problem?.status === 0 && <Button onClick={recount}>{t('Try again')}</Button>}
            {!problem && <Warnings warnings={crowd?.warnings} />}
          </Card>
        </div>
      </div>
      {crowd && (
        <div class="stack" inert={problem !== undefined}>
          {tab === 'members' ? (
            <Members expr={crowd.expr} tabs={tabs} />
          ) : (
            <Profile expr={crowd.expr} tabs={tabs} onPick={(rules) => editRules(narrowed(root, rules))} />
          )}
        </div>
      )}
    </>
  )
}
