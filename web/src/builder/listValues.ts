import { call } from '../api/client'
import type { Field } from '../api/types'
import { valueText } from '../text/format'
import { mostOptions } from '../ui/OptionList'
import { quoted } from './printing'

export interface Listed {
  /** Each value with its users or, for a log's column, its events. A view's dimension has no count. */
  counts: Map<string, number | undefined>
  total: number
}

/** A column's values are not searched on the server, so more of them come at once. */
const mostColumnValues = 1000

export async function listValues({ name, type, owner }: Field, search: string, signal: AbortSignal): Promise<Listed> {
  if (!owner) {
    const order = type === 'string' ? 'count' : 'value'
    const { values, total } = await call('GET /v1/tags/{name}/values', { name, search, order, limit: mostOptions }, signal)
    return { counts: new Map(values?.map(({ value, count }) => [valueText(value), count])), total }
  }
  const query = { group_by: await quoted([name], signal), limit: mostColumnValues }
  const { rows } = await (owner.kind === 'log'
    ? call('POST /v1/logs/{log}/query', { ...query, log: owner.name, metrics: ['count()'], order_by: ['count() DESC'] }, signal)
    : call('POST /v1/views/{name}/query', { ...query, name: owner.name }, signal))
  const present = rows?.filter((row) => row![0] !== null)
  return {
    counts: new Map(present?.map((row) => [valueText(row![0]), owner.kind === 'log' ? Number(row![1]) : undefined])),
    total: 0,
  }
}
