import type { Schemas } from '../api/types'
import { useQuery } from '../api/useQuery'
import { builderLink, go } from '../shell/address'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { count } from '../text/format'
import { t, type Message } from '../text/language'
import { term } from '../text/terms'
import { SelectField } from '../ui/fields'
import { HeatCell } from '../ui/HeatCell'
import { Card, PageHeader } from '../ui/sections'
import { Empty, Loaded, Warnings } from '../ui/states'
import { Table } from '../ui/Table'
import { daysAfter, NoLogs, ScopeFields, scopeRequest } from './scope'
import { StepEditor } from './StepEditor'
import { useSetup } from './useSetup'

type Cohort = Schemas['Cohort']

export function RetentionPage({ params }: PageProps) {
  const { logs } = useStore()
  return (
    <>
      <PageHeader title={t('Retention')} text={t('How many of each cohort come back later. Click a cell to open those users.')} />
      {logs.length > 0 ? <Retention params={params} /> : <NoLogs />}
    </>
  )
}

/** How many days back each period starts the table, for about a dozen cohorts. */
const reach: Record<string, number> = { day: 11, week: 77, month: 335 }

function Retention({ params }: PageProps) {
  const { name, lastDay } = useStore().logs.toSorted((a, b) => b.events - a.events)[0]!
  const since = (period: string) => daysAfter(lastDay, -reach[period]!)
  const [setup, change] = useSetup('retention', params, {
    start: name,
    startWhere: '',
    back: name,
    backWhere: '',
    period: 'day',
    first: '',
    from: since('day'),
    through: lastDay,
    audience: '',
  })
  const request = {
    start: { log: setup.start, where: setup.startWhere },
    return: { log: setup.back, where: setup.backWhere },
    period: setup.period,
    first_time: setup.first !== '',
    ...scopeRequest(setup),
  }
  const query = useQuery('POST /v1/retention', request, 150)
  const setPeriod = (period: string) => change({ period, from: setup.from === since(setup.period) ? since(period) : setup.from })
  return (
    <>
      <Card>
        <StepEditor
          mark={t('Start')}
          log={setup.start}
          where={setup.startWhere}
          onChange={(start, startWhere) => change({ start, startWhere })}
        />
        <StepEditor
          mark={t('Return')}
          log={setup.back}
          where={setup.backWhere}
          onChange={(back, backWhere) => change({ back, backWhere })}
        />
        <div class="settings">
          <SelectField
            label={t('Period')}
            value={setup.period}
            options={Object.keys(reach).map((period) => [period, term(period)])}
            onChange={setPeriod}
          />
          <ScopeFields scope={setup} onChange={change} />
          <SelectField<string>
            label={t('Cohort')}
            value={setup.first}
            options={[
              ['', t('All who started')],
              ['1', t('First-timers only')],
            ]}
            onChange={(first) => change({ first })}
          />
        </div>
      </Card>
      <Loaded query={query}>
        {({ cohorts, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            <Card>
              {cohorts?.some((cohort) => cohort.users > 0) ? (
                <HeatMap cohorts={cohorts} period={setup.period} />
              ) : (
                <Empty icon="cohorts" title={t('Nobody started in these days')} />
              )}
            </Card>
            {cohorts?.some((cohort) => cohort.lifecycle) && <Lifecycles cohorts={cohorts} />}
          </>
        )}
      </Loaded>
    </>
  )
}

const laterNames: Record<string, Message> = { day: 'Day {n}', week: 'Week {n}', month: 'Month {n}' }

function HeatMap({ cohorts, period }: { cohorts: Cohort[]; period: string }) {
  // A period that has not begun is null.
  const begun = (cohort: Cohort) => (cohort.retained ?? []).filter((users) => users !== null)
  const periods = Math.max(...cohorts.map((cohort) => begun(cohort).length))
  const highest = Math.max(...cohorts.map((cohort) => Math.max(0, ...begun(cohort)) / (cohort.users || 1)))
  return (
    <div class="table">
      <table class="heat-map wide">
        <thead>
          <tr>
            <th scope="col">{t('Cohort')}</th>
            <th scope="col">{t('Users')}</th>
            {Array.from({ length: periods }, (_, k) => (
              <th key={k} scope="col">
                {t(laterNames[period] ?? 'Day {n}', { n: k + 1 })}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {cohorts.map((cohort) => (
            <tr key={cohort.period}>
              <th scope="row">{cohort.period}</th>
              <td class="centre">
                <a href={builderLink(cohort.expr)}>{count(cohort.users)}</a>
              </td>
              {begun(cohort).map((users, k) => (
                <HeatCell
                  key={k}
                  users={users}
                  share={users / cohort.users}
                  highest={highest}
                  onOpen={() => go(builderLink(cohort.retained_exprs![k]!))}
                />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

const stageNames: Record<keyof Schemas['Lifecycle'], Message> = {
  new: 'New',
  retained: 'Retained',
  returning: 'Returning',
  churned: 'Churned',
}

function Lifecycles({ cohorts }: { cohorts: Cohort[] }) {
  const stages = (['new', 'retained', 'returning', 'churned'] as const).map((stage) => ({
    title: t(stageNames[stage]),
    kind: 'number' as const,
    cell: ({ lifecycle }: Cohort) =>
      lifecycle ? <a href={builderLink(lifecycle[stage].expr)}>{count(lifecycle[stage].users)}</a> : '—',
  }))
  return (
    <Card title={t('Against the period before')} flush>
      <Table rows={cohorts} columns={[{ title: t('Period'), cell: (cohort) => cohort.period }, ...stages]} />
    </Card>
  )
}
