import { useState } from 'preact/hooks'
import type { Field } from '../api/types'
import { useLoad } from '../api/useQuery'
import { language, t } from '../text/language'
import { Dropdown } from '../ui/Dropdown'
import { Chips, toggled } from '../ui/MultiPicker'
import { OptionList, type Option } from '../ui/OptionList'
import { listValues, type Listed } from './listValues'

interface Props {
  field: Field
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

function ValueList({ field, values, onChange }: Props) {
  const [search, setSearch] = useState('')
  const query = useLoad([field.name, field.owner ?? search], (signal) => listValues(field, search, signal), search ? 80 : 0)
  const counts: Listed['counts'] = query.data?.counts ?? new Map<string, number>()
  const option = (value: string): Option => ({
    text: value || t('(empty)'),
    aside: counts.get(value)?.toLocaleString(language.value),
    checked: values.includes(value),
    pick: () => onChange(toggled(values, value)),
  })
  // Filtering here too keeps Enter from picking a value of the search before.
  const listed = [...values.filter((value) => !counts.has(value)), ...counts.keys()].filter((value) =>
    value.toLowerCase().includes(search.toLowerCase()),
  )
  const options = listed.toSorted((a, b) => Number(b === search) - Number(a === search)).map(option)
  if (search && !listed.includes(search)) options.push({ ...option(search), text: t('Use “{value}”', { value: search }) })
  const footer = query.problem && `${t('Type a value and press Enter.')} (${query.problem.detail})`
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
