import { call, Failure } from '../api/client'
import type { Problem, Schemas } from '../api/types'
import { everyone } from './printing'
import { rulesWithin, type Group } from './rules'
import { toTree } from './toTree'

/** What the server says of each finished rule, by key. */
export type Verdicts = Map<number, { count?: number; problem?: Problem }>

/** One call prints this many rules, and the whole. Any beyond go without a count of their own. */
const mostCounted = 200

export async function printRules(root: Group, signal: AbortSignal) {
  const finished = rulesWithin(root)
    .slice(0, mostCounted)
    .flatMap((rule) => {
      const tree = toTree(rule)
      return tree ? [{ key: rule.key, tree }] : []
    })
  const { printed } = await call(
    'POST /v1/print',
    { trees: [toTree(root) ?? everyone, ...finished.map(({ tree }) => tree)] },
    signal,
  )
  return { whole: printed![0]!, parts: finished.map(({ key }, i) => ({ key, ...printed![i + 1]! })) }
}

export async function countParts(parts: (Schemas['Printed'] & { key: number })[], signal: AbortSignal): Promise<Verdicts> {
  const verdicts: Verdicts = new Map(parts.map(({ key, problem }) => [key, { problem }]))
  const sound = parts.filter((part) => !part.problem)
  try {
    const { counts } = await call('POST /v1/counts', { exprs: sound.map((part) => part.expr) }, signal)
    sound.forEach(({ key }, i) => verdicts.set(key, { count: counts?.[i] }))
  } catch (error) {
    // A rule that fails only when it runs, such as by overflow, is reported by the count of the whole.
    if (!(error instanceof Failure)) throw error
  }
  return verdicts
}
