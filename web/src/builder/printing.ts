import { call, Failure } from '../api/client'
import type { Node } from '../api/types'
import { builderLink, go } from '../shell/address'
import type { Rule } from './rules'
import { toTree } from './toTree'

export const everyone: Node = { op: 'TRUE' }

/** A rule as text, or '' if it is unfinished. It may name a log's columns, so only its syntax has to be right. */
export async function printRule(rule: Rule, signal?: AbortSignal): Promise<string> {
  const tree = toTree(rule)
  if (!tree) return ''
  const { expr, problem } = (await call('POST /v1/print', { trees: [tree] }, signal)).printed![0]!
  if (!expr && problem) throw new Failure(problem)
  return expr
}

export async function openInBuilder(rule: Rule) {
  go(builderLink(await printRule(rule)))
}
