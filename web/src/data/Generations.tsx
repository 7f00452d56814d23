import { call } from '../api/client'
import type { Schemas } from '../api/types'
import type { Query } from '../api/useQuery'
import { useStore } from '../shell/store'
import { count, moment } from '../text/format'
import { t } from '../text/language'
import { Badge } from '../ui/Badge'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Card } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table } from '../ui/Table'

type Generation = Schemas['Generation']

export function Generations({ query, onChanged }: { query: Query<Schemas['GenerationsReply']>; onChanged: () => void }) {
  const { can, lacks } = useStore()
  const admin = can('admin')
  const previous = query.data?.generations?.find((generation) => generation.state === 'previous')
  const consequence = lacks('real-time updates')
    ? t('Every query reads its tags from then on. Erasures stay.')
    : t('Every query reads its tags from then on. Real-time updates and erasures stay.')
  const rollback = admin && previous && (
    <ConfirmButton
      icon="undo"
      label={t('Roll back')}
      question={t('Roll back to {name}?', { name: previous.name })}
      consequence={consequence}
      onConfirm={() => call('POST /v1/rollback', {}).then(onChanged)}
    />
  )
  const actions = ({ name, state }: Generation) => (
    <div class="row end" key={name}>
      {state === 'staged' && (
        <ConfirmButton
          label={t('Discard')}
          danger
          question={t('Discard {name}?', { name })}
          consequence={t('This cannot be undone.')}
          onConfirm={() => call('POST /v1/discard', {}).then(onChanged)}
        />
      )}
      {state !== 'live' && (
        <ConfirmButton
          label={t('Switch')}
          question={t('Make {name} live?', { name })}
          consequence={consequence}
          onConfirm={() => call('POST /v1/switch', { generation: name }).then(onChanged)}
        />
      )}
    </div>
  )
  return (
    <Card title={t('Generations')} actions={rollback} flush>
      <Loaded query={query} steady>
        {({ generations }) =>
          !generations?.length ? (
            <Empty icon="database" title={t('Nothing has been loaded yet')} />
          ) : (
            <Table
              rows={generations}
              columns={[
                {
                  title: t('Generation'),
                  cell: ({ name, created }) => (
                    <div class="titled">
                      <strong>{name}</strong>
                      <small>{moment(created)}</small>
                    </div>
                  ),
                },
                {
                  title: t('State'),
                  cell: ({ state }) =>
                    state === 'live' ? <span class="badge live">{t('Live#generation')}</span> : <Badge word={state} />,
                },
                { title: t('Users'), kind: 'number', cell: ({ total }) => count(total) },
                { title: t('Tags'), kind: 'number', cell: ({ tags }) => count(tags) },
                {
                  title: t('What changed'),
                  kind: 'prose',
                  cell: ({ changed, dropped }) => (
                    <div class="row wrap">
                      <Names names={changed ?? []} />
                      <Names names={dropped ?? []} dropped />
                    </div>
                  ),
                },
                admin && { title: '', kind: 'number', cell: actions },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  )
}

function Names({ names, dropped }: { names: string[]; dropped?: boolean }) {
  const most = 5
  return (
    <>
      {names.slice(0, most).map((name) =>
        dropped ? (
          <del key={name} class="chip clip">
            {name}
          </del>
        ) : (
          <span key={name} class="chip clip">
            {name}
          </span>
        ),
      )}
      {names.length > most && (
        <small class="muted" title={names.slice(most).join(', ')}>
          +{count(names.length - most)}
        </small>
      )}
    </>
  )
}
