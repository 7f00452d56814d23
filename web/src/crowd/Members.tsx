import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import type { Schemas } from '../api/types'
import { useQuery } from '../api/useQuery'
import { isNumeric } from '../builder/rules'
import { link } from '../shell/address'
import { useStore } from '../shell/store'
import { displayed } from '../text/format'
import { t } from '../text/language'
import { titleOf } from '../text/terms'
import { MultiPicker } from '../ui/MultiPicker'
import { Pager } from '../ui/Pager'
import { Card } from '../ui/sections'
import { Empty, Loaded } from '../ui/states'
import { Table, type Column } from '../ui/Table'

export function Members({ expr, tabs }: { expr: string; tabs: ComponentChildren }) {
  const { tags } = useStore()
  const [columns, setColumns] = useState(tags.slice(0, 7).map((tag) => tag.name))
  // Where each page after the first starts. They belong to one crowd.
  const [paging, setPaging] = useState({ expr, starts: [] as string[] })
  const starts = paging.expr === expr ? paging.starts : []
  const query = useQuery('POST /v1/members', { expr, columns, limit: 25, after: starts.at(-1) })
  const tagColumns = (names: string[]) =>
    names
      .flatMap((name) => tags.filter((tag) => tag.name === name))
      .map((tag): Column<Schemas['Member']> => ({
        title: titleOf(tag),
        kind: isNumeric(tag) ? 'number' : undefined,
        cell: (user) =>
          Object.hasOwn(user.tags, tag.name) ? displayed(user.tags[tag.name], tag.type) : <span class="muted">—</span>,
      }))
  return (
    <>
      <div class="toolbar">
        {tabs}
        <MultiPicker
          label={t('Columns')}
          placeholder={t('Columns')}
          names={tags.map((tag) => tag.name)}
          chosen={columns}
          onChange={setColumns}
        />
      </div>
      <Card flush>
        <Loaded query={query}>
          {({ users, columns: names, next }) =>
            !users?.length ? (
              <Empty icon="people" title={t('Nobody is in this audience')} />
            ) : (
              <>
                <Table
                  rows={users}
                  columns={[
                    { title: t('User ID'), cell: ({ id }) => <a href={link('user', { id })}>{id}</a> },
                    ...tagColumns(names ?? []),
                  ]}
                />
                <Pager
                  page={starts.length}
                  more={!!next}
                  onChange={(page) => setPaging({ expr, starts: [...starts, next ?? ''].slice(0, page) })}
                />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  )
}
