import { useQuery } from '../api/useQuery'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { term, titleOf } from '../text/terms'
import { Button, IconButton } from '../ui/Button'
import { SelectField } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { Loaded, Warnings } from '../ui/states'
import { FunnelChart, FunnelGroups } from './FunnelChart'
import { daysAfter, NoLogs, ScopeFields, scopeRequest } from './scope'
import { StepEditor } from './StepEditor'
import { useSetup } from './useSetup'

export function FunnelPage({ params }: PageProps) {
  const { logs } = useStore()
  return (
    <>
      <PageHeader
        title={t('Funnel')}
        text={t('How many users get from each step to the next. Click a bar to open those users.')}
      />
      {logs.length > 0 ? <Funnel params={params} /> : <NoLogs />}
    </>
  )
}

function Funnel({ params }: PageProps) {
  const { logs, tags } = useStore()
  // Logs with more events tend to be the earlier steps.
  const busiest = logs.toSorted((a, b) => b.events - a.events).slice(0, 4)
  const log = busiest.length > 1 ? busiest.map(({ name }) => name) : [logs[0]!.name, logs[0]!.name]
  const lastDay = busiest
    .map((busy) => busy.lastDay)
    .sort()
    .at(-1)!
  const [setup, change] = useSetup('funnel', params, {
    log,
    where: log.map(() => ''),
    window: '7d',
    by: '',
    from: daysAfter(lastDay, -29),
    through: lastDay,
    audience: '',
  })
  const steps = setup.log.map((name, i) => ({ log: name, where: setup.where[i] ?? '' }))
  const setSteps = (next: typeof steps) => change({ log: next.map((step) => step.log), where: next.map((step) => step.where) })
  const order = setup.window === 'unordered' ? {} : { ordered: true, window: setup.window }
  const request = { steps, ...order, ...scopeRequest(setup), group_by: setup.by ? [setup.by] : undefined }
  const query = useQuery('POST /v1/funnel', request, 150)
  const windows = [
    ['1h', t('In order, within an hour')] as const,
    ...[1, 7, 30].map((n) => [`${n}d`, t('In order, within {n} day|In order, within {n} days', { n })] as const),
    ['', t('In order')] as const,
    ['unordered', t('In any order')] as const,
  ]
  const breakdowns = [
    ['', t('None')] as const,
    ...['day', 'week', 'month'].map((unit) => [unit, term(unit)] as const),
    ...tags
      .filter((tag) => !tag.list && ['string', 'bool', 'int'].includes(tag.type))
      .map((tag) => [tag.name, titleOf(tag)] as const),
  ]
  return (
    <>
      <Card>
        {steps.map((step, i) => (
          <StepEditor
            key={i}
            mark={String(i + 1)}
            {...step}
            onChange={(name, where) => setSteps(steps.with(i, { log: name, where }))}
          >
            <IconButton
              icon="trash"
              label={t('Remove the step')}
              disabled={steps.length <= 2}
              onClick={() => setSteps(steps.toSpliced(i, 1))}
            />
          </StepEditor>
        ))}
        <div>
          <Button tone="quiet" icon="plus" onClick={() => setSteps([...steps, { log: logs[0]!.name, where: '' }])}>
            {t('Add a step')}
          </Button>
        </div>
        <div class="settings">
          <SelectField<string>
            label={t('Steps')}
            value={setup.window}
            options={windows}
            onChange={(window) => change({ window })}
          />
          <ScopeFields scope={setup} onChange={change} />
          <SelectField<string>
            label={t('Break down by')}
            value={setup.by}
            options={breakdowns}
            onChange={(by) => change({ by })}
          />
        </div>
      </Card>
      <Loaded query={query}>
        {(funnel) => (
          <>
            <Warnings warnings={funnel.warnings} />
            <FunnelChart steps={funnel.steps ?? []} definitions={steps} />
            {funnel.groups && <FunnelGroups groups={funnel.groups} title={term(setup.by)} names={setup.log} />}
          </>
        )}
      </Loaded>
    </>
  )
}
