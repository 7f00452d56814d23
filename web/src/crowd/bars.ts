import type { Field, Schemas, TagProfile } from '../api/types'
import { fieldRule, isNumeric, isTemporal, type Rule } from '../builder/rules'
import { displayed, measure, valueText } from '../text/format'
import { t } from '../text/language'

export interface Bar extends Pick<Schemas['ValueShare'], 'count' | 'share' | 'tgi'> {
  label: string
  /** Select the bar's users. */
  rules: () => Rule[]
}

/** A profile's values or buckets, in the order that suits the tag. */
export function barsOf(profile: TagProfile, field: Field): Bar[] {
  if (profile.buckets) {
    const filled = ({ count }: { count: number }) => count > 0
    const inner = profile.buckets.slice(profile.buckets.findIndex(filled), profile.buckets.findLastIndex(filled) + 1)
    return inner.map((bucket) => bucketBar(bucket, field))
  }
  const bars = (profile.values ?? []).map(({ value, ...share }) => ({
    ...share,
    label: displayed(value, field.type) || t('(empty)'),
    rules: () => [
      field.type === 'bool' ? fieldRule(field, value ? 'true' : 'false') : fieldRule(field, 'in', [valueText(value)]),
    ],
  }))
  if (isNumeric(field)) bars.sort((a, b) => Number(a.label) - Number(b.label))
  if (isTemporal(field)) bars.sort((a, b) => a.label.localeCompare(b.label))
  return bars
}

function bucketBar({ from, to, ...share }: Schemas['BucketShare'], field: Field): Bar {
  // As a bound, a date is its midnight.
  const [low = '', high = ''] = [from, to].map((edge) => valueText(edge).replace(/T00:00:00(Z|[+-].*)?$/, ''))
  const show = (edge: string) => (isNumeric(field) ? measure(edge.replace(/\.0+$/, '')) : displayed(edge, field.type))
  const range = () => {
    if (!isNumeric(field)) return periodName(low, high) ?? `${show(low)} –`
    const last = field.type === 'int' ? String(BigInt(high) - 1n) : high
    return last === low ? show(low) : `${show(low)} – ${show(last)}`
  }
  return {
    ...share,
    label: !low ? `< ${show(high)}` : !high ? `≥ ${show(low)}` : range(),
    rules: () => [...(low ? [fieldRule(field, '>=', [low])] : []), ...(high ? [fieldRule(field, '<', [high])] : [])],
  }
}

/** Names a bucket of whole years, a month or a day. Any other is known by its start. */
function periodName(low: string, high: string): string | undefined {
  const days = (Date.parse(high) - Date.parse(low)) / 86_400_000
  if (days === 1 && low.length === 10) return low
  if (!low.endsWith('-01') || !high.endsWith('-01') || days < 28) return undefined
  if (days <= 31) return low.slice(0, 7)
  if (!low.endsWith('-01-01') || !high.endsWith('-01-01')) return undefined
  return days <= 366 ? low.slice(0, 4) : `${low.slice(0, 4)} – ${parseInt(high) - 1}`
}
