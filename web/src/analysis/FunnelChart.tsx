import type { Schemas } from '../api/types'
import { builderLink, go } from '../shell/address'
import { count, duration, keyText, percent } from '../text/format'
import { t } from '../text/language'
import { HeatCell } from '../ui/HeatCell'
import { Card } from '../ui/sections'

export function FunnelChart({ steps, definitions }: { steps: Schemas['FunnelStep'][]; definitions: Schemas['Step'][] }) {
  const height = (users: number) => `${(100 * users) / (steps[0]?.users || 1)}%`
  return (
    <Card title={t('{share} get to the last step', { share: percent(steps.at(-1)?.overall ?? 0) })}>
      <ol class="funnel">
        {steps.map((step, i) => (
          <li key={i}>
            <div class="pillar">
              {step.dropped > 0 && step.dropped_expr && (
                <a
                  class="dropped"
                  tabIndex={-1}
                  aria-hidden="true"
                  style={{ height: height(step.dropped) }}
                  href={builderLink(step.dropped_expr)}
                />
              )}
              <a
                class="reached"
                tabIndex={-1}
                aria-hidden="true"
                style={{ height: height(step.users) }}
                href={builderLink(step.expr)}
              />
            </div>
            <strong class="clip" title={definitions[i]?.where}>
              {i + 1}. {definitions[i]?.log} <small class="muted">{definitions[i]?.where}</small>
            </strong>
            <a class="users" href={builderLink(step.expr)}>
              {t('{n} user|{n} users', { n: step.users })}
            </a>
            {i > 0 && <span class="muted">{t('{share} of the step before', { share: percent(step.conversion) })}</span>}
            {step.median_seconds !== undefined && (
              <span class="muted">{t('Median time {time}', { time: duration(step.median_seconds) })}</span>
            )}
            {step.dropped > 0 && step.dropped_expr && (
              <a href={builderLink(step.dropped_expr)}>{t('{n} dropped off', { n: step.dropped })}</a>
            )}
          </li>
        ))}
      </ol>
    </Card>
  )
}

export function FunnelGroups({ groups, title, names }: { groups: Schemas['FunnelGroup'][]; title: string; names: string[] }) {
  return (
    <Card>
      <div class="table">
        <table class="heat-map wide">
          <thead>
            <tr>
              <th scope="col">{title}</th>
              {names.map((name, i) => (
                <th key={i} scope="col">
                  {i + 1}. {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {groups.map(({ value, steps }, r) => (
              <tr key={r}>
                <th scope="row">{keyText(value)}</th>
                {steps?.map((step, i) =>
                  i === 0 ? (
                    <td key={i} class="centre">
                      <a href={builderLink(step.expr)}>{count(step.users)}</a>
                    </td>
                  ) : (
                    <HeatCell key={i} users={step.users} share={step.overall} onOpen={() => go(builderLink(step.expr))} />
                  ),
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  )
}
