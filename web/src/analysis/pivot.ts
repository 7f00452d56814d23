import { call } from '../api/client'
import type { Node } from '../api/types'
import { print, quoted } from '../builder/printing'
import { valueText } from '../text/format'

/** The view and the events that a table and its chart share. */
export interface Base {
  name: string
  where: string
  audience: string
}

export interface Sort {
  by: string
  descending: boolean
}

interface PivotRequest {
  base: Base
  rows: string[]
  /** A dimension whose values become columns, or ''. */
  across: string
  metrics: string[]
  sort: Sort
  limit: number
  offset: number
}

export interface Pivot extends Pick<PivotRequest, 'rows' | 'across' | 'metrics'> {
  /** The values across the top, and how many more there are. */
  values: unknown[]
  omitted: number
  /** Each line has the metrics of its whole row, and then those for each value. */
  lines: { keys: unknown[]; cells: (unknown[] | undefined)[] }[]
  total: number
  warnings: string[] | null
}

const mostValues = 8

/** A test for one of some values. A quoted literal takes the type of the other side, so all can be strings. */
function among(name: string, values: unknown[]): Node {
  const key: Node = { op: 'name', text: name }
  const distinct = [...new Set(values.filter((value) => value !== null).map(valueText))]
  const tests: Node[] =
    distinct.length > 0 ? [{ op: 'IN', args: [key, ...distinct.map((text) => ({ op: 'string', text }))] }] : []
  return { op: 'OR', args: values.includes(null) ? [...tests, { op: 'IS NULL', args: [key] }] : tests }
}

/** Narrows a base to some values of some keys. */
export async function within(base: Base, keys: [name: string, values: unknown[]][], signal: AbortSignal): Promise<Base> {
  const tests = [...(base.where ? [{ op: 'text', text: base.where }] : []), ...keys.map(([name, values]) => among(name, values))]
  return { ...base, where: (await print([{ op: 'AND', args: tests }], signal))[0]! }
}

/** A row's total is asked for and not added up, since counts of users do not add. */
export async function loadPivot(
  { base, rows, across, metrics, sort, limit, offset }: PivotRequest,
  signal: AbortSignal,
): Promise<Pivot> {
  const [by, top, ...names] = await quoted([sort.by, across, ...rows, ...metrics], signal)
  const [keys, measures] = [names.slice(0, rows.length), names.slice(rows.length)]
  const ask = (request: Base & { group_by: string[]; order_by?: string[]; limit?: number; offset?: number }) =>
    call('POST /v1/views/{name}/query', { ...request, metrics: measures }, signal)
  const page = await ask({ ...base, group_by: keys, order_by: [`${by} ${sort.descending ? 'DESC' : 'ASC'}`], limit, offset })
  const lines: Pivot['lines'] = (page.rows ?? []).map((row) => ({
    keys: row!.slice(0, rows.length),
    cells: [row!.slice(rows.length)],
  }))
  const pivot = { rows, across, metrics, lines, values: [], omitted: 0, total: page.total_rows, warnings: page.warnings }
  if (!across || lines.length === 0) return pivot

  const largest = await ask({ ...base, group_by: [top!], order_by: [`${measures[0]} DESC`], limit: mostValues })
  const values = largest.rows!.map((row) => row![0])
  const shown = await within(
    base,
    [[across, values], ...rows.map((name, i): [string, unknown[]] => [name, lines.map((line) => line.keys[i])])],
    signal,
  )
  const cells = (await ask({ ...shown, group_by: [...keys, top!] })).rows ?? []
  const found = new Map(cells.map((row) => [JSON.stringify(row!.slice(0, rows.length + 1)), row!.slice(rows.length + 1)]))
  for (const line of lines) line.cells.push(...values.map((value) => found.get(JSON.stringify([...line.keys, value]))))
  return { ...pivot, values, omitted: largest.total_rows - values.length }
}
