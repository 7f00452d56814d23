import type { Field, Node } from '../api/types'
import { inputsOf, isNumeric, type BehaviourRule, type FieldRule, type Rule } from './rules'

const branch = (op: string, ...args: Node[]): Node => ({ op, args })
const callOf = (name: string, ...args: Node[]): Node => ({ op: 'call', text: name, args })
const literal = (field: Field, text: string): Node =>
  isNumeric(field) ? { op: 'number', text: text.trim() } : { op: 'string', text }

/** The syntax tree of a rule, for the server to print. An unfinished rule has none, and its group goes on without it. */
export function toTree(rule: Rule): Node | undefined {
  const tree = included(rule)
  return tree && rule.exclude ? branch('NOT', tree) : tree
}

function included(rule: Rule): Node | undefined {
  switch (rule.kind) {
    case 'group': {
      const trees = rule.rules.map(toTree).filter((tree) => tree !== undefined)
      return trees.length > 1 ? { op: rule.join, args: trees } : trees[0]
    }
    case 'field':
      return fieldTree(rule)
    case 'audience':
      return callOf('audience', { op: 'string', text: rule.name })
    case 'behaviour':
      return behaviourTree(rule)
    case 'text':
      return rule.text.trim() ? { op: 'text', text: rule.text } : undefined
  }
}

function fieldTree({ field, test, values, unit, anchor }: FieldRule): Node | undefined {
  const name: Node = { op: 'name', text: field.name }
  const [first = '', second = ''] = values
  const inputs = inputsOf(test)
  if (inputs === 'many' ? values.length === 0 : inputs !== 'none' && (first === '' || (inputs === 'two' && second === '')))
    return undefined
  const literals = values.map((value) => literal(field, value))
  switch (test) {
    case 'true':
      return field.list ? branch('=', name, { op: 'TRUE' }) : name
    case 'false':
      return branch('=', name, { op: 'FALSE' })
    case 'set':
    case 'unset':
      return { op: 'IS NULL', negated: test === 'set', args: [name] }
    case 'in':
    case 'notIn':
      if (values.length === 1) return branch(test === 'in' ? '=' : '!=', name, ...literals)
      return { op: 'IN', negated: test === 'notIn', args: [name, ...literals] }
    case 'hasAll':
      return { op: 'HAS ALL', args: [name, ...literals] }
    case 'between':
      return branch('BETWEEN', name, ...literals)
    case 'contains':
    case 'startsWith':
    case 'endsWith': {
      const pattern = `${test === 'startsWith' ? '' : '%'}${first.replace(/[\\%_]/g, '\\$&')}${test === 'endsWith' ? '' : '%'}`
      return branch('LIKE', name, { op: 'string', text: pattern })
    }
    case 'within':
    case 'longerAgo': {
      const interval: Node = { op: 'INTERVAL', text: unit, args: [{ op: 'number', text: first }] }
      return branch(test === 'within' ? '>=' : '<', name, branch('-', callOf(anchor), interval))
    }
    default:
      return branch(test, name, literal(field, first))
  }
}

function behaviourTree({ log, measure, column, comparison, value, filter }: BehaviourRule): Node | undefined {
  const ofLog = measure === 'did' || measure === 'count'
  const where = toTree(filter)
  const call = callOf(measure, { op: 'name', text: ofLog ? log : `${log}.${column}` }, ...(where ? [branch('WHERE', where)] : []))
  if (measure === 'did') return call
  return value.trim() && (ofLog || column) ? branch(comparison, call, { op: 'number', text: value.trim() }) : undefined
}
