import { call } from '../api/client'
import type { Job, Schemas } from '../api/types'
import type { Query } from '../api/useQuery'
import { useStore } from '../shell/store'
import { moment } from '../text/format'
import { t } from '../text/language'
import { term } from '../text/terms'
import { Badge } from '../ui/Badge'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Meter } from '../ui/Meter'
import { Card } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table } from '../ui/Table'

export function Jobs({ query, onChanged }: { query: Query<Schemas['JobsReply']>; onChanged: () => void }) {
  const admin = useStore().can('admin')
  const outcome = ({ id, state, progress, error, report }: Job) =>
    state === 'running' ? (
      <div class="row" key={id}>
        <Meter share={progress} labelled />
        {admin && (
          <ConfirmButton
            label={t('Stop')}
            danger
            question={t('Stop this job?')}
            consequence={t('A job takes effect wholly or not at all.')}
            onConfirm={() => call('DELETE /v1/jobs/{id}', { id }).then(onChanged)}
          />
        )}
      </div>
    ) : error ? (
      <span class="mistake">{error.detail}</span>
    ) : (
      report &&
      t('{tags} tags, {users} users, {seconds} s', {
        tags: report.tags?.length ?? 0,
        users: report.users,
        seconds: report.seconds.toFixed(1),
      })
    )
  return (
    <Card title={t('Jobs')} flush>
      <Loaded query={query} steady>
        {({ jobs }) =>
          !jobs?.length ? (
            <Empty icon="history" title={t('Nothing has happened yet')} />
          ) : (
            <Table
              rows={jobs}
              columns={[
                {
                  title: t('Started'),
                  cell: ({ started, actor }) => (
                    <div class="titled">
                      {moment(started)}
                      <small>{actor}</small>
                    </div>
                  ),
                },
                {
                  title: t('Job'),
                  cell: ({ kind, subject, state, report }) => (
                    <div class="titled">
                      {kind === 'load' && state === 'done' && !report ? t('Dry run') : term(kind)}
                      <small class="clip" title={subject}>
                        {subject}
                      </small>
                    </div>
                  ),
                },
                { title: t('State'), cell: ({ state }) => <Badge word={state} /> },
                { title: t('Result'), kind: 'prose', cell: outcome },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  )
}
