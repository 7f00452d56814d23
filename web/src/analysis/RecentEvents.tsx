import { useQuery } from '../api/useQuery'
import { keyText } from '../text/format'
import { t } from '../text/language'
import { Card } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table } from '../ui/Table'

/** A user's latest events in each log. */
export function RecentEvents({ id }: { id: string }) {
  const query = useQuery('GET /v1/users/{id}/events', { id, limit: 10 })
  return (
    <Loaded query={query}>
      {({ logs }) =>
        Object.keys(logs).length === 0 ? (
          <Card>
            <Empty icon="bolt" title={t('No events yet')} />
          </Card>
        ) : (
          Object.entries(logs).map(([name, { columns, rows }]) => (
            <Card key={name} title={t('Latest in {name}', { name })} flush>
              <Table
                rows={rows ?? []}
                columns={(columns ?? []).map((title, i) => ({
                  title,
                  cell: (row: unknown[] | null) => (row?.[i] === null ? '—' : keyText(row?.[i])),
                }))}
              />
            </Card>
          ))
        )
      }
    </Loaded>
  )
}
