import { useState } from 'preact/hooks'
import { call } from '../api/client'
import type { Tag } from '../api/types'
import { useAction } from '../api/useAction'
import { useQuery } from '../api/useQuery'
import { openInBuilder } from '../builder/printing'
import { group } from '../builder/rules'
import { Distribution } from '../crowd/Distribution'
import { go, link } from '../shell/address'
import { useStore } from '../shell/store'
import { count, displayed, measure, moment, percent } from '../text/format'
import { t } from '../text/language'
import { titleOf, typeName } from '../text/terms'
import { Button } from '../ui/Button'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Form, Labelled, TextField } from '../ui/fields'
import { Card, Figures, PageHeader } from '../ui/sections'
import { Loaded, ProblemNotice } from '../ui/states'
import { toast } from '../ui/Toasts'

export function TagPage({ tag }: { tag: Tag }) {
  const { can } = useStore()
  const query = useQuery('POST /v1/profile', { expr: 'TRUE', tags: [tag.name], top: 30 })
  const drop = () => call('POST /v1/drop', { tags: [tag.name] }).then(() => go(link('tags')))
  const shown = (value: unknown) => measure(displayed(value, tag.type))
  return (
    <>
      <PageHeader title={titleOf(tag)} text={tag.description} back={[link('tags'), t('Tags')]}>
        {can('admin') && (
          <ConfirmButton
            icon="trash"
            label={t('Drop')}
            danger
            question={t('Drop “{name}”?', { name: tag.name })}
            consequence={t('A new generation goes live without this tag. A rollback brings it back.')}
            onConfirm={drop}
          />
        )}
      </PageHeader>
      <Card>
        <Figures
          items={[
            [t('Type'), typeName(tag)],
            [t('Users'), count(tag.users)],
            [t('Coverage'), percent(tag.coverage)],
            [t('As of'), moment(tag.as_of ?? tag.updated)],
          ]}
        />
      </Card>
      <div class={can('editor') ? 'builder' : undefined}>
        <Card title={t('Distribution')} actions={<small class="muted">{t('Click a bar to open those users.')}</small>}>
          <Loaded query={query}>
            {({ tags }) =>
              tags?.map((profile) => (
                <>
                  <Distribution
                    profile={profile}
                    field={tag}
                    compared={false}
                    most={30}
                    onPick={(rules) => void openInBuilder(group(rules))}
                  />
                  {profile.min !== undefined && (
                    <Figures
                      items={[
                        [t('Lowest'), shown(profile.min)],
                        [t('Mean'), shown(profile.mean)],
                        [t('Highest'), shown(profile.max)],
                      ]}
                    />
                  )}
                </>
              ))
            }
          </Loaded>
        </Card>
        {can('editor') && <NoteForm tag={tag} />}
      </div>
    </>
  )
}

function NoteForm({ tag }: { tag: Tag }) {
  const { refresh } = useStore()
  const [note, setNote] = useState({ title: tag.title ?? '', category: tag.category ?? '', description: tag.description ?? '' })
  const { busy, problem, run } = useAction()
  const save = async () => {
    await call('PATCH /v1/tags/{name}', { name: tag.name, ...note })
    toast(t('Saved.'))
    refresh()
  }
  return (
    <Card title={t('About this tag')}>
      <Form class="stack" onSubmit={() => run(save)}>
        <TextField
          label={t('Title')}
          placeholder={tag.name}
          value={note.title}
          onChange={(title) => setNote({ ...note, title })}
        />
        <TextField
          label={t('Category')}
          hint={t('Pickers list tags by category.')}
          value={note.category}
          onChange={(category) => setNote({ ...note, category })}
        />
        <Labelled label={t('Description')}>
          <textarea
            rows={4}
            value={note.description}
            onInput={(event) => setNote({ ...note, description: event.currentTarget.value })}
          />
        </Labelled>
        <ProblemNotice problem={problem} />
        <div>
          <Button type="submit" tone="primary" busy={busy}>
            {t('Save')}
          </Button>
        </div>
      </Form>
    </Card>
  )
}
