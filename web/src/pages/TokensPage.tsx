import { useState } from 'preact/hooks'
import { call } from '../api/client'
import type { Role, Schemas } from '../api/types'
import { useQuery } from '../api/useQuery'
import { roles } from '../shell/store'
import { moment } from '../text/format'
import { t, type Message } from '../text/language'
import { term } from '../text/terms'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { copy } from '../ui/clipboard'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Dialog } from '../ui/Dialog'
import { SelectField, TextField } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table } from '../ui/Table'

const rights: Record<Role, Message> = {
  viewer: 'Sees counts and charts, but no IDs.',
  exporter: 'Also exports, and looks up single users.',
  editor: 'Also saves audiences and describes tags.',
  admin: 'Also loads data, erases users and manages tokens.',
}

export function TokensPage() {
  const query = useQuery('GET /v1/tokens', {})
  const [creating, setCreating] = useState(false)
  const [created, setCreated] = useState<Schemas['NewToken']>()
  const create = async (name: string, role: Role) => {
    setCreated(await call('POST /v1/tokens', { name, role }))
    query.reload()
  }
  const revoke = async (name: string) => {
    await call('DELETE /v1/tokens/{name}', { name })
    if (name === created?.name) setCreated(undefined)
    query.reload()
  }
  return (
    <>
      <PageHeader title={t('Tokens')} text={t('Give each person and each program a token of their own.')}>
        <Button icon="plus" tone="primary" onClick={() => setCreating(true)}>
          {t('New token')}
        </Button>
      </PageHeader>
      {created && (
        <Card title={t('The token of {name} is shown only now', { name: created.name })}>
          <div class="row">
            <pre class="grow">{created.token}</pre>
            <Button onClick={() => copy(created.token)}>{t('Copy')}</Button>
            <Button icon="link" onClick={() => copy(`${location.origin}/#token=${created.token}`)}>
              {t('Copy a sign-in link')}
            </Button>
          </div>
        </Card>
      )}
      <Card flush>
        <Loaded query={query}>
          {({ tokens }) =>
            !tokens?.length ? (
              <Empty icon="key" title={t('No tokens yet')} text={t('Only the server’s own admin token can sign in.')} />
            ) : (
              <Table
                rows={tokens}
                columns={[
                  { title: t('Name'), cell: ({ name }) => <strong>{name}</strong> },
                  {
                    title: t('Role'),
                    kind: 'prose',
                    cell: ({ role }) => (
                      <>
                        <Badge word={role} /> <span class="muted">{t(rights[role])}</span>
                      </>
                    ),
                  },
                  { title: t('Created'), cell: (token) => moment(token.created) },
                  {
                    title: '',
                    kind: 'number',
                    cell: ({ name }) => (
                      <ConfirmButton
                        key={name}
                        label={t('Revoke')}
                        danger
                        question={t('Revoke the token of {name}?', { name })}
                        consequence={t('It stops working at once.')}
                        onConfirm={() => revoke(name)}
                      />
                    ),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
      {creating && <NewTokenDialog onCreate={create} onClose={() => setCreating(false)} />}
    </>
  )
}

function NewTokenDialog({ onCreate, onClose }: { onCreate: (name: string, role: Role) => Promise<void>; onClose: () => void }) {
  const [name, setName] = useState('')
  const [role, setRole] = useState<Role>('viewer')
  return (
    <Dialog title={t('New token')} action={t('Create')} onSubmit={() => onCreate(name.trim(), role)} onClose={onClose}>
      <TextField label={t('Name')} hint={t('The audit trail shows this.')} required value={name} onChange={setName} />
      <SelectField
        label={t('Role')}
        hint={t(rights[role])}
        value={role}
        options={roles.map((option) => [option, term(option)])}
        onChange={setRole}
      />
    </Dialog>
  )
}
