import { useState } from 'preact/hooks'
import { RecentEvents } from '../analysis/RecentEvents'
import { call } from '../api/client'
import { useQuery } from '../api/useQuery'
import { go, link } from '../shell/address'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { displayed } from '../text/format'
import { t } from '../text/language'
import { titleOf } from '../text/terms'
import { Button } from '../ui/Button'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Form, Input } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { toast } from '../ui/Toasts'

export function UserPage({ params }: PageProps) {
  const id = params.get('id') ?? ''
  const [sought, setSought] = useState(id)
  return (
    <>
      <PageHeader title={t('Find a user')} text={t('Everything that is known about one person.')}>
        <Form class="row" onSubmit={() => go(link('user', { id: sought }))}>
          <Input
            type="search"
            label={t('User ID')}
            placeholder={t('User ID')}
            required
            autoFocus={!id}
            value={sought}
            onChange={setSought}
          />
          <Button type="submit" tone="primary">
            {t('Find')}
          </Button>
        </Form>
      </PageHeader>
      {id ? (
        <User id={id} />
      ) : (
        <Card>
          <Empty
            icon="person"
            title={t('Enter a user ID')}
            text={t('Or pick one among the members of an audience in the builder.')}
          />
        </Card>
      )}
    </>
  )
}

function User({ id }: { id: string }) {
  const { tags, logs, can } = useStore()
  const user = useQuery('GET /v1/users/{id}', { id })
  const erase = async () => {
    await call('DELETE /v1/users/{id}', { id })
    toast(t('The user is erased.'))
    go(link('user'))
  }
  if (user.problem?.status === 404)
    return (
      <Card>
        <Empty icon="search" title={t('No user has this ID')} text={t('An ID must match exactly: 42 and 00042 are two users.')} />
      </Card>
    )
  const eraser = can('admin') && (
    <ConfirmButton
      icon="trash"
      label={t('Erase')}
      danger
      question={t('Erase user {id}?', { id })}
      consequence={t('They leave every count, audience and export, and later loads skip them. A rollback does not undo this.')}
      onConfirm={erase}
    />
  )
  return (
    <Loaded query={user}>
      {(found) => (
        <div class="builder">
          <div class="stack">
            <Card title={found.id} actions={eraser}>
              <dl class="facts">
                {tags
                  .filter((tag) => Object.hasOwn(found.tags, tag.name))
                  .map((tag) => (
                    <div key={tag.name}>
                      <dt>{titleOf(tag)}</dt>
                      <dd>{displayed(found.tags[tag.name], tag.type)}</dd>
                    </div>
                  ))}
              </dl>
              {Object.keys(found.tags).length === 0 && <p class="muted">{t('No tags yet')}</p>}
            </Card>
            {logs.length > 0 && <RecentEvents id={id} />}
          </div>
          <Memberships id={id} />
        </div>
      )}
    </Loaded>
  )
}

function Memberships({ id }: { id: string }) {
  const query = useQuery('GET /v1/users/{id}/audiences', { id })
  return (
    <Card title={t('Audiences')}>
      <Loaded query={query}>
        {({ audiences }) => (
          <div class="row wrap">
            {audiences?.length ? (
              audiences.map((name) => (
                <a key={name} class="chip clip" href={link('audiences', { name })}>
                  {name}
                </a>
              ))
            ) : (
              <p class="muted">{t('In no saved audience.')}</p>
            )}
          </div>
        )}
      </Loaded>
    </Card>
  )
}
