import { call, Failure } from '../api/client'
import type { Node } from '../api/types'
import { builderLink, go } from '../shell/address'
import type { Rule } from './rules'
import { toTree } from './toTree'

export const everyone: Node = { op: 'TRUE' }

/** Trees as text. They may name a log's columns, so only their syntax has to be right. */
export async function print(trees: Node[], signal?: AbortSignal): Promise<string[]> {
  return (await call('POST /v1/print', { trees }, signal)).printed!.map(({ expr, problem }) => {
    if (!expr && problem) throw new Failure(problem)
    return expr
  })
}

/** Names as an expression takes them, in backticks where they need them. */
export const quoted = (names: string[], signal?: AbortSignal) =>
  print(
    names.map((text) => ({ op: 'name', text })),
    signal,
  )

/** A rule as text, or '' if it is unfinished. */
export async function printRule(rule: Rule, signal?: AbortSignal): Promise<string> {
  const tree = toTree(rule)
  return tree ? (await print([tree], signal))[0]! : ''
}

export async function openInBuilder(rule: Rule) {
  go(builderLink(await printRule(rule)))
}
