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
  const show = (edge: string) => (isNumeric(field) ? measure(edge) : displayed(edge, field.type))
  const range = () => {
    if (!isNumeric(field)) return `${show(low)} –`
    const last = field.type === 'int' ? String(BigInt(high) - 1n) : high
    return last === low ? show(low) : `${show(low)} – ${show(last)}`
  }
  return {
    ...share,
    label: !low ? `< ${show(high)}` : !high ? `≥ ${show(low)}` : range(),
    rules: () => [...(low ? [fieldRule(field, '>=', [low])] : []), ...(high ? [fieldRule(field, '<', [high])] : [])],
  }
}
