import { useState } from 'preact/hooks'
import type { Field, TagProfile } from '../api/types'
import type { Rule } from '../builder/rules'
import { count, percent } from '../text/format'
import { t } from '../text/language'
import { Button } from '../ui/Button'
import { barsOf, type Bar } from './bars'

interface Props {
  profile: TagProfile
  field: Field
  /** Compare with the population. Otherwise the crowd is the population. */
  compared: boolean
  /** How many of a text tag's values to show at first. */
  most: number
  onPick: (rules: Rule[]) => void
}

const populationShare = (bar: Bar) => (bar.tgi ? (100 * bar.share) / bar.tgi : 0)

/** A bar chart of one tag. Each bar is a button, so the chart works by keyboard and reads as a list. */
export function Distribution({ profile, field, compared, most, onPick }: Props) {
  const [expanded, setExpanded] = useState(false)
  const all = barsOf(profile, field)
  const bars = expanded || field.type !== 'string' || all.length <= most + 1 ? all : all.slice(0, most)
  const longest = Math.max(...bars.flatMap((bar) => [bar.share, populationShare(bar)])) || 1
  const length = (share: number) => `${(share / longest) * 100}%`
  if (all.every((bar) => bar.count === 0)) return <p class="muted">{t('Nobody here has this tag.')}</p>
  return (
    <div class={compared ? 'bars' : 'bars plain'}>
      {bars.map((bar) => (
        <button
          key={bar.label}
          type="button"
          title={[
            bar.label,
            t('{n} user|{n} users', { n: bar.count }),
            compared && bar.tgi && t('Population: {share}', { share: percent(populationShare(bar)) }),
          ]
            .filter(Boolean)
            .join('\n')}
          disabled={bar.count === 0}
          onClick={() => onPick(bar.rules())}
        >
          <span class="clip">{bar.label}</span>
          <span class="track">
            <i style={{ width: length(bar.share) }} />
            {compared && bar.count > 0 && <b style={{ left: length(populationShare(bar)) }} />}
          </span>
          <span class="number">{percent(bar.share)}</span>
          {compared ? (
            <span class={`tgi ${bar.tgi >= 120 ? 'high' : bar.count > 0 && bar.tgi <= 80 ? 'low' : ''}`}>
              {bar.count > 0 ? Math.round(bar.tgi) : '—'}
            </span>
          ) : (
            <span class="number muted">{count(bar.count)}</span>
          )}
        </button>
      ))}
      {bars.length < all.length ? (
        <Button tone="quiet" onClick={() => setExpanded(true)}>
          {t('Show {n} more', { n: all.length - bars.length })}
        </Button>
      ) : (
        !!profile.others && <small class="muted">{t('and {n} rarer value|and {n} rarer values', { n: profile.others })}</small>
      )}
    </div>
  )
}
