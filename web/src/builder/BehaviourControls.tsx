import type { Field } from '../api/types'
import { t, type Message } from '../text/language'
import { Input, Select } from '../ui/fields'
import { columnMeasures, comparisons, isNumeric, type BehaviourRule, type Comparison } from './rules'

const measureNames: Record<string, Message> = {
  did: 'happened',
  count: 'number of times',
  sum: 'sum of',
  avg: 'average of',
  min: 'lowest',
  max: 'highest',
  uniq: 'distinct values of',
}
const comparisonNames: Record<Comparison, Message> = {
  '=': 'is',
  '!=': 'is not',
  '<': 'is less than',
  '<=': 'is at most',
  '>': 'is more than',
  '>=': 'is at least',
}

/** What is measured over a user's events, and against which number. */
export function BehaviourControls({
  rule,
  columns,
  onChange,
}: {
  rule: BehaviourRule
  columns: Field[]
  onChange: (rule: BehaviourRule) => void
}) {
  const columnsFor = (measure: string) =>
    columns
      .filter((column) => measure === 'uniq' || isNumeric(column) || (measure === rule.measure && column.name === rule.column))
      .map(({ name }) => name)
  const measures = ['did', 'count', ...columnMeasures.filter((measure) => columnsFor(measure).length > 0)]
  const setMeasure = (measure: string) => {
    const names = columnsFor(measure)
    onChange({ ...rule, measure, column: names.includes(rule.column) ? rule.column : (names[0] ?? '') })
  }
  return (
    <>
      <Select
        label={t('Measure')}
        value={rule.measure}
        options={measures.map((measure) => [measure, t(measureNames[measure]!)])}
        onChange={setMeasure}
      />
      {columnMeasures.includes(rule.measure) && (
        <Select
          label={t('Column')}
          value={rule.column}
          options={columnsFor(rule.measure).map((name) => [name, name])}
          onChange={(column) => onChange({ ...rule, column })}
        />
      )}
      {rule.measure !== 'did' && (
        <>
          <Select
            label={t('Test')}
            value={rule.comparison}
            options={comparisons.map((op) => [op, t(comparisonNames[op])])}
            onChange={(comparison) => onChange({ ...rule, comparison })}
          />
          <Input
            label={t('Value')}
            class="numeric"
            placeholder={t('Value')}
            value={rule.value}
            onChange={(value) => onChange({ ...rule, value })}
          />
        </>
      )}
    </>
  )
}
