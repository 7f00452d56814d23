import type { Field, Node } from '../api/types'
import type { Log } from '../shell/store'
import { audienceRule, behaviourRule, columnMeasures, comparisons, fieldRule, group, testsFor, textRule, units } from './rules'
import type { BehaviourRule, FieldRule, Group, Rule } from './rules'
import { toTree } from './toTree'

/** What the names in a tree can stand for. Within a log's filter there are no logs. */
export interface Scope {
  fields: Field[]
  logs?: Log[]
}

/** The rules of a syntax tree from the server. */
export function fromTree(tree: Node, scope: Scope): Group {
  if (tree.op === 'TRUE') return group()
  const rule = ruleOf(tree, scope)
  return rule.kind === 'group' && !rule.exclude ? rule : group([rule])
}

function ruleOf(node: Node, scope: Scope): Rule {
  const args = node.args ?? []
  if (node.op === 'AND' || node.op === 'OR')
    return group(
      args.map((arg) => ruleOf(arg, scope)),
      node.op,
    )
  if (node.op === 'NOT') {
    const inner = ruleOf(args[0]!, scope)
    return { ...inner, exclude: !inner.exclude }
  }
  return behaviourOf(node, scope) ?? simpleRuleOf(node, scope) ?? textRule(node.expr ?? '')
}

/** Controls stand for a condition only if they write the very same one back. So a guess can be loose, and nothing is lost. */
function simpleRuleOf(node: Node, scope: Scope): Rule | undefined {
  const first = node.args?.[0] ?? node
  const field = first.op === 'name' ? scope.fields.find(({ name }) => name === first.text) : undefined
  const guesses = field ? guessesFor(node, field) : scope.logs ? [audienceRule(first.text ?? '')] : []
  return guesses.find((guess) => same(node, toTree(guess)))
}

function guessesFor(node: Node, field: Field): FieldRule[] {
  const operands = node.args?.slice(1) ?? []
  const values = operands.map((operand) => operand.text ?? '')
  const [anchor, interval] = operands[0]?.args ?? []
  return testsFor(field).map((test) => {
    switch (test) {
      case 'within':
      case 'longerAgo':
        return {
          ...fieldRule(field, test, [interval?.args?.[0]?.text ?? '']),
          unit: units.find((unit) => unit === interval?.text) ?? 'day',
          anchor: anchor?.text === 'today' ? 'today' : 'now',
        }
      case 'contains':
      case 'startsWith':
      case 'endsWith':
        return fieldRule(field, test, [(values[0] ?? '').replace(/\\(.)|%/g, '$1')])
      default:
        return fieldRule(field, test, values)
    }
  })
}

function same(a: Node, b: Node | undefined): boolean {
  const [left, right] = [a.args ?? [], b?.args ?? []]
  return (
    a.op === b?.op &&
    (a.text ?? '') === (b.text ?? '') &&
    !a.negated === !b.negated &&
    left.length === right.length &&
    left.every((arg, i) => same(arg, right[i]))
  )
}

function behaviourOf(node: Node, { logs = [] }: Scope): BehaviourRule | undefined {
  const comparison = comparisons.find((op) => op === node.op)
  const [call, bound] = comparison ? (node.args ?? []) : [node]
  const [subject, where, extra] = call?.args ?? []
  if (call?.op !== 'call' || subject?.op !== 'name' || extra || (where && where.op !== 'WHERE')) return undefined
  const measure = call.text ?? ''
  if (measure === 'did' ? comparison : bound?.op !== 'number') return undefined
  for (const log of logs) {
    const column = log.columns.find(({ name }) => `${log.name}.${name}` === subject.text)
    if (measure === 'did' || measure === 'count' ? subject.text !== log.name : !column || !columnMeasures.includes(measure))
      continue
    const filter = where ? fromTree(where.args![0]!, { fields: log.columns }) : group()
    return {
      ...behaviourRule(log.name, filter),
      measure,
      column: column?.name ?? '',
      comparison: comparison ?? '>=',
      value: bound?.text ?? '',
    }
  }
  return undefined
}
