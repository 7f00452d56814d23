import { t } from '../text/language'
import { Dropdown } from './Dropdown'
import { Icon } from './Icon'
import { SearchedList } from './OptionList'

export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item]

/** The face of a control that holds several values. */
export function Chips({ values, placeholder, most = 4 }: { values: string[]; placeholder: string; most?: number }) {
  return (
    <>
      {values.length === 0 && <span class="muted">{placeholder}</span>}
      {values.slice(0, most).map((value) => (
        <span key={value} class="chip clip">
          {value || t('(empty)')}
        </span>
      ))}
      {values.length > most && <small>+{values.length - most}</small>}
      <Icon name="down" />
    </>
  )
}

/** Chooses some of a list of names, in the order that they are picked. */
export function MultiPicker(props: {
  label: string
  placeholder: string
  names: string[]
  chosen: string[]
  onChange: (chosen: string[]) => void
}) {
  const { names, chosen, onChange } = props
  return (
    <Dropdown label={props.label} face={<Chips values={chosen} placeholder={props.placeholder} />}>
      {() => (
        <SearchedList
          options={names.map((name) => ({
            text: name,
            checked: chosen.includes(name),
            pick: () => onChange(toggled(chosen, name)),
          }))}
        />
      )}
    </Dropdown>
  )
}
