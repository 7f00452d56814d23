import { language, t } from './language'

export const count = (n: number) => n.toLocaleString(language.value)

/** A share as a percentage, which is never rounded to nobody or to everybody. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%'
  if (share < 1 && share > 0.999) return '>99.9%'
  return `${((share || 0) * 100).toFixed(share % 1 ? 1 : 0)}%`
}

/** When something happened, on the reader's clock. */
export function moment(time: string | undefined): string {
  return time ? new Date(time).toLocaleString(language.value, { dateStyle: 'medium', timeStyle: 'short' }) : '—'
}

/** A value as the server wrote it, with every digit. */
export function valueText(value: unknown): string {
  if (Array.isArray(value)) return value.map(valueText).join(', ')
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value)
}

/** A value for reading. A timestamp stays in the store's zone, and loses the offset. */
export function displayed(value: unknown, type?: string): string {
  if (typeof value === 'boolean') return value ? t('Yes') : t('No')
  const text = valueText(value)
  return type === 'timestamp' ? text.replace(/T(\d\d:\d\d:\d\d)[^,]*/g, ' $1') : text
}

/** A measured number for reading: whole numbers in full, and fractions to a few places. */
export function measure(value: unknown): string {
  const text = valueText(value)
  if (!/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) return text || '—'
  const digits =
    Math.abs(Number(text)) < 1
      ? { maximumSignificantDigits: 4 }
      : { minimumFractionDigits: text.includes('.') ? 2 : 0, maximumFractionDigits: 2 }
  return new Intl.NumberFormat(language.value, digits).format(text as `${number}`)
}

/** What a row or a line stands for, where the type is not known. */
export function keyText(value: unknown): string {
  return value === null
    ? t('(missing)')
    : displayed(value, /^\d{4}-\d\d-\d\dT\d\d:/.test(valueText(value)) ? 'timestamp' : undefined)
}

export function duration(seconds: number): string {
  const [unit, length] =
    seconds >= 86_400 ? ['day', 86_400] : seconds >= 3600 ? ['hour', 3600] : seconds >= 60 ? ['minute', 60] : ['second', 1]
  return (seconds / length).toLocaleString(language.value, { style: 'unit', unit, maximumFractionDigits: 1 })
}
