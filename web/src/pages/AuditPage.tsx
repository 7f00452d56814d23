import { useState } from 'preact/hooks'
import { useQuery } from '../api/useQuery'
import { moment } from '../text/format'
import { t } from '../text/language'
import { Pager } from '../ui/Pager'
import { Card, PageHeader } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table } from '../ui/Table'

const pageSize = 50

export function AuditPage() {
  const [starts, setStarts] = useState<string[]>([])
  // One entry more tells whether there is another page.
  const query = useQuery('GET /v1/audit', { before: starts.at(-1), limit: pageSize + 1 })
  return (
    <>
      <PageHeader title={t('Audit trail')} text={t('Who exported, changed or erased what, the newest first.')} />
      <Card flush>
        <Loaded query={query}>
          {({ entries }) =>
            !entries?.length ? (
              <Empty icon="history" title={t('Nothing has happened yet')} />
            ) : (
              <>
                <Table
                  rows={entries.slice(0, pageSize)}
                  columns={[
                    { title: t('Time'), cell: (entry) => moment(entry.time) },
                    { title: t('Who'), cell: (entry) => entry.actor },
                    { title: t('Action'), cell: (entry) => <span class="badge">{entry.action}</span> },
                    { title: t('Detail'), kind: 'prose', cell: (entry) => entry.detail },
                  ]}
                />
                <Pager
                  page={starts.length}
                  more={entries.length > pageSize}
                  onChange={(page) => setStarts([...starts, entries[pageSize - 1]?.id ?? ''].slice(0, page))}
                />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  )
}
