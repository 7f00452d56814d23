import { useState } from 'preact/hooks'
import type { Field } from '../api/types'
import { useQuery } from '../api/useQuery'
import { count, valueText } from '../text/format'
import { t } from '../text/language'
import { Dropdown } from '../ui/Dropdown'
import { Chips, toggled } from '../ui/MultiPicker'
import { mostOptions, OptionList, type Option } from '../ui/OptionList'

interface Props {
  field: Field
  /** Only a tag's values can be listed. Others are typed. */
  isTag: boolean
  values: string[]
  onChange: (values: string[]) => void
}

export function ValuePicker({ startOpen, ...props }: Props & { startOpen: boolean }) {
  return (
    <Dropdown label={t('Values')} startOpen={startOpen} face={<Chips values={props.values} placeholder={t('Choose values')} />}>
      {() => <ValueList {...props} />}
    </Dropdown>
  )
}

function ValueList({ field, isTag, values, onChange }: Props) {
  const [search, setSearch] = useState('')
  const order = field.type === 'string' ? 'count' : 'value'
  const query = useQuery(
    'GET /v1/tags/{name}/values',
    isTag ? { name: field.name, search, order, limit: mostOptions } : null,
    search ? 80 : 0,
  )
  const counts = new Map(query.data?.values?.map((found) => [valueText(found.value), found.count]))
  const option = (value: string): Option => ({
    text: value || t('(empty)'),
    aside: counts.has(value) && count(counts.get(value)!),
    checked: values.includes(value),
    pick: () => onChange(toggled(values, value)),
  })
  // Filtering here too keeps Enter from picking a value of the search before.
  const listed = [...values.filter((value) => !counts.has(value)), ...counts.keys()].filter((value) =>
    value.toLowerCase().includes(search.toLowerCase()),
  )
  const options = listed.toSorted((a, b) => Number(b === search) - Number(a === search)).map(option)
  if (search && !listed.includes(search)) options.push({ ...option(search), text: t('Use “{value}”', { value: search }) })
  const footer = query.problem?.detail ?? (isTag ? undefined : t('Type a value and press Enter.'))
  return (
    <OptionList
      search={search}
      onSearch={setSearch}
      options={options}
      total={Math.max(query.data?.total ?? 0, options.length)}
      busy={query.loading}
      footer={footer}
    />
  )
}
