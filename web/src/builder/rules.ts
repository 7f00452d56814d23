import type { Field } from '../api/types'

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>='
export type Test =
  | Exclude<Comparison, '=' | '!='>
  | 'in'
  | 'notIn'
  | 'hasAll'
  | 'between'
  | 'contains'
  | 'startsWith'
  | 'endsWith'
  | 'within'
  | 'longerAgo'
  | 'true'
  | 'false'
  | 'set'
  | 'unset'

interface Common {
  /** Identifies the rule across edits. */
  key: number
  /** Selects the complement, which includes users who lack the tag. */
  exclude: boolean
}

export interface Group extends Common {
  kind: 'group'
  join: 'AND' | 'OR'
  rules: Rule[]
}

export interface FieldRule extends Common {
  kind: 'field'
  field: Field
  test: Test
  /** As text, so that no digit is lost. For a relative date, the number of units. */
  values: string[]
  unit: string
  /** What a relative date counts back from. */
  anchor: 'now' | 'today'
}

export interface AudienceRule extends Common {
  kind: 'audience'
  name: string
}

export interface BehaviourRule extends Common {
  kind: 'behaviour'
  log: string
  /** did, count, or an aggregate of the column. */
  measure: string
  column: string
  comparison: Comparison
  value: string
  filter: Group
}

/** Anything that the other rules have no controls for. */
export interface TextRule extends Common {
  kind: 'text'
  text: string
}

export type Rule = Group | FieldRule | AudienceRule | BehaviourRule | TextRule

export const comparisons: Comparison[] = ['>=', '>', '=', '!=', '<', '<=']
export const units = ['minute', 'hour', 'day', 'week', 'month', 'year']
export const columnMeasures = ['sum', 'avg', 'min', 'max', 'uniq']

export const isNumeric = (field: Field) => field.type === 'int' || field.type === 'decimal' || field.type === 'float'
export const isTemporal = (field: Field) => field.type === 'date' || field.type === 'timestamp'

/** The tests that suit a field, the usual one first. */
export function testsFor(field: Field): Test[] {
  const equality: Test[] = field.list ? ['in', 'hasAll', 'notIn'] : ['in', 'notIn']
  const order: Test[] = ['>=', '>', '<=', '<', 'between']
  if (field.type === 'bool') return ['true', 'false', 'set', 'unset']
  if (field.type === 'string') return [...equality, 'contains', 'startsWith', 'endsWith', 'set', 'unset']
  return isTemporal(field)
    ? ['within', 'longerAgo', ...order, ...equality, 'set', 'unset']
    : [...order, ...equality, 'set', 'unset']
}

/** Which inputs a test takes. */
export function inputsOf(test: Test): 'none' | 'one' | 'two' | 'many' | 'relative' {
  if (test === 'true' || test === 'false' || test === 'set' || test === 'unset') return 'none'
  if (test === 'in' || test === 'notIn' || test === 'hasAll') return 'many'
  if (test === 'within' || test === 'longerAgo') return 'relative'
  return test === 'between' ? 'two' : 'one'
}

let keys = 0
const common = (): Common => ({ key: ++keys, exclude: false })

export const group = (rules: Rule[] = [], join: Group['join'] = 'AND'): Group => ({ ...common(), kind: 'group', join, rules })
export const audienceRule = (name: string): AudienceRule => ({ ...common(), kind: 'audience', name })
export const textRule = (text: string): TextRule => ({ ...common(), kind: 'text', text })

export function fieldRule(
  field: Field,
  test = testsFor(field)[0]!,
  values = inputsOf(test) === 'relative' ? ['30'] : [],
): FieldRule {
  return { ...common(), kind: 'field', field, test, values, unit: 'day', anchor: field.type === 'date' ? 'today' : 'now' }
}

export function behaviourRule(log: string, filter: Group): BehaviourRule {
  return { ...common(), kind: 'behaviour', log, measure: 'did', column: '', comparison: '>=', value: '', filter }
}

/** Changes a rule's test, and keeps the values that still make sense. */
export function withTest(rule: FieldRule, test: Test): FieldRule {
  const [before, after] = [inputsOf(rule.test), inputsOf(test)]
  if (before === after) return { ...rule, test }
  if (after === 'relative') return { ...rule, test, values: ['30'] }
  return { ...rule, test, values: before === 'relative' ? [] : rule.values.filter(Boolean).slice(0, 1) }
}

/** The users of a group who also meet more rules. */
export function narrowed(root: Group, more: Rule[]): Group {
  const open = !root.exclude && (root.join === 'AND' || root.rules.length < 2)
  return open ? { ...root, join: 'AND', rules: [...root.rules, ...more] } : group([root, ...more])
}

/** The rules within a group, at any depth, that select users. A behaviour's filter selects events. */
export const rulesWithin = (root: Group): Rule[] =>
  root.rules.flatMap((rule) => (rule.kind === 'group' ? [rule, ...rulesWithin(rule)] : [rule]))
