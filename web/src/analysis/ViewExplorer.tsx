import { useState } from 'preact/hooks'
import type { Field, Schemas } from '../api/types'
import { useLoad } from '../api/useQuery'
import { t } from '../text/language'
import { Captioned, SelectField } from '../ui/fields'
import { MultiPicker } from '../ui/MultiPicker'
import { OffsetPager } from '../ui/Pager'
import { Card } from '../ui/sections'
import { Empty, Loaded, Warnings } from '../ui/states'
import { FilterEditor } from './FilterEditor'
import { loadPivot } from './pivot'
import { PivotTable } from './PivotTable'
import { AudienceField } from './scope'
import { TimeChart } from './TimeChart'
import { useSetup } from './useSetup'

const pageSize = 25

export function ViewExplorer({ view, params }: { view: Schemas['View']; params: URLSearchParams }) {
  const grains = view.grains ?? []
  const dimensions = (view.dimensions ?? []).map(({ name }) => name)
  const metrics = (view.metrics ?? []).map(({ name }) => name)
  const usual = grains.includes('day') ? 'day' : grains[0]
  const [setup, changeSetup] = useSetup('views', params, {
    name: view.name,
    metric: metrics.slice(0, 5),
    row: usual ? [usual] : dimensions.slice(0, 1),
    across: '',
    where: '',
    audience: '',
    sort: '',
    descending: '',
  })
  const [page, setPage] = useState(0)
  const change = (changes: Partial<typeof setup>) => {
    setPage(0)
    changeSetup(changes)
  }
  const across = setup.row.includes(setup.across) ? '' : setup.across
  const sorted = [...setup.row, ...setup.metric].includes(setup.sort)
  const grain = setup.row.find((key) => grains.includes(key))
  const sort = sorted
    ? { by: setup.sort, descending: setup.descending !== '' }
    : { by: grain ?? setup.metric[0] ?? '', descending: true }
  const base = { name: view.name, where: setup.where, audience: setup.audience }
  const pivot = { base, rows: setup.row, across, metrics: setup.metric, sort, limit: pageSize, offset: page * pageSize }
  const query = useLoad(setup.metric.length > 0 ? pivot : null, (signal) => loadPivot(pivot, signal), 100)
  const common = { list: false, owner: { kind: 'view', name: view.name } } as const
  const fields: Field[] = [
    ...(view.dimensions ?? []).map((dimension) => ({ ...common, ...dimension })),
    ...grains.map((name): Field => ({ ...common, name, type: name === 'minute' || name === 'hour' ? 'timestamp' : 'date' })),
  ]
  const chartGrain = grain ?? usual
  return (
    <>
      <Card>
        <div class="settings pivot-settings">
          <Captioned label={t('Metrics')}>
            <MultiPicker
              label={t('Metrics')}
              placeholder={t('None')}
              names={metrics}
              chosen={setup.metric}
              onChange={(metric) => change({ metric })}
            />
          </Captioned>
          <Captioned label={t('Down the side')}>
            <MultiPicker
              label={t('Down the side')}
              placeholder={t('None')}
              names={[...grains, ...dimensions]}
              chosen={setup.row}
              onChange={(row) => change({ row })}
            />
          </Captioned>
          <SelectField
            label={t('Across the top')}
            value={across}
            options={[
              ['', t('None')],
              ...dimensions.filter((name) => !setup.row.includes(name)).map((name) => [name, name] as const),
            ]}
            onChange={(name) => change({ across: name })}
          />
          <AudienceField audience={setup.audience} onChange={(audience) => change({ audience })} />
        </div>
        <FilterEditor fields={fields} where={setup.where} onChange={(where) => change({ where })} />
      </Card>
      {setup.metric.length === 0 ? (
        <Card>
          <Empty icon="table" title={t('Choose a metric')} />
        </Card>
      ) : (
        <Loaded query={query}>
          {(table) =>
            table.total === 0 ? (
              <Card>
                <Empty icon="search" title={t('Nothing matches')} />
              </Card>
            ) : (
              <>
                <Warnings warnings={table.warnings} />
                {chartGrain && (
                  <TimeChart base={base} grain={chartGrain} metrics={setup.metric} across={table.across} values={table.values} />
                )}
                <Card flush>
                  <PivotTable
                    pivot={table}
                    sort={sort}
                    onSort={(by) => change({ sort: by, descending: by === sort.by && sort.descending ? '' : '1' })}
                  />
                  <OffsetPager page={page} size={pageSize} total={table.total} onChange={setPage} />
                </Card>
              </>
            )
          }
        </Loaded>
      )}
    </>
  )
}
