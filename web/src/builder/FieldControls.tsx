import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t, type Message } from '../text/language'
import { Input, Select } from '../ui/fields'
import { inputsOf, isNumeric, isTemporal, testsFor, units, withTest, type FieldRule, type Test } from './rules'
import { ValuePicker } from './ValuePicker'

const testNames: Record<Test, Message> = {
  in: 'is',
  notIn: 'is not',
  hasAll: 'has all of',
  '<': 'is less than',
  '<=': 'is at most',
  '>': 'is more than',
  '>=': 'is at least',
  between: 'is between',
  contains: 'contains',
  startsWith: 'starts with',
  endsWith: 'ends with',
  within: 'is in the last',
  longerAgo: 'is older than',
  true: 'is yes',
  false: 'is no',
  set: 'has a value',
  unset: 'is missing',
}
const timeNames: Partial<typeof testNames> = {
  '<': 'is before',
  '<=': 'is on or before',
  '>': 'is after',
  '>=': 'is on or after',
}
const listNames: Partial<typeof testNames> = { in: 'has any of', notIn: 'has none of' }
const severalNames: Partial<typeof testNames> = { in: 'is any of', notIn: 'is none of' }
const unitNames: Record<string, Message> = {
  minute: 'minutes',
  hour: 'hours',
  day: 'days',
  week: 'weeks',
  month: 'months',
  year: 'years',
}

/** The test and the values of a rule about a tag or a column. */
export function FieldControls({
  rule,
  fresh,
  onChange,
}: {
  rule: FieldRule
  fresh: boolean
  onChange: (rule: FieldRule) => void
}) {
  const { field, test, values } = rule
  const inputs = inputsOf(test)
  // The values open by themselves once, and not whenever another test brings them back.
  const [untouched, setUntouched] = useState(fresh)
  const setTest = (chosen: Test) => {
    setUntouched(false)
    onChange(withTest(rule, chosen))
  }
  const box = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => {
    if (fresh) box.current?.querySelector<HTMLInputElement>(':scope > input')?.focus()
  }, [fresh])
  const nameOf = (option: Test) =>
    t(
      (isTemporal(field) && timeNames[option]) ||
        (field.list && listNames[option]) ||
        (inputs === 'many' && values.length > 1 && severalNames[option]) ||
        testNames[option],
    )
  const valueInput = (i: number, label: string) => {
    const value = values[i] ?? ''
    // A date control would blank a value that has a time of day.
    const calendar = isTemporal(field) && /^(\d{4}-\d\d-\d\d)?$/.test(value)
    const set = (text: string) =>
      onChange({ ...rule, values: inputs === 'two' ? [values[0] ?? '', values[1] ?? ''].with(i, text) : [text] })
    return (
      <Input
        label={label}
        type={calendar ? 'date' : 'text'}
        class={isNumeric(field) ? 'numeric' : ''}
        placeholder={label}
        value={value}
        onChange={set}
      />
    )
  }
  return (
    <span class="inline" ref={box}>
      <Select
        label={t('Test')}
        value={test}
        options={testsFor(field).map((option) => [option, nameOf(option)])}
        onChange={setTest}
      />
      {inputs === 'many' && (
        <ValuePicker
          field={field}
          values={values}
          startOpen={untouched}
          onChange={(chosen) => onChange({ ...rule, values: chosen })}
        />
      )}
      {inputs === 'one' && valueInput(0, t('Value'))}
      {inputs === 'two' && (
        <>
          {valueInput(0, t('From'))}
          <span class="muted">–</span>
          {valueInput(1, t('To'))}
        </>
      )}
      {inputs === 'relative' && (
        <>
          <Input
            label={t('Value')}
            class="numeric"
            value={values[0] ?? ''}
            onChange={(text) => onChange({ ...rule, values: [text.trim()] })}
          />
          <Select
            label={t('Unit')}
            value={rule.unit}
            options={units
              .filter((unit) => field.type === 'timestamp' || unit === rule.unit || !isShort(unit))
              .map((unit) => [unit, t(unitNames[unit]!)])}
            onChange={(unit) => onChange({ ...rule, unit, anchor: isShort(unit) ? 'now' : rule.anchor })}
          />
        </>
      )}
    </span>
  )
}

const isShort = (unit: string) => unit === 'minute' || unit === 'hour'
