import type { ComponentChildren } from 'preact'
import { useEffect, useId, useState } from 'preact/hooks'
import { t } from '../text/language'
import { Icon } from './Icon'

export interface Option {
  text: string
  section?: string
  note?: string
  aside?: ComponentChildren
  /** Undefined in a list where only one can be chosen. */
  checked?: boolean
  pick: () => void
}

interface Props {
  search: string
  onSearch: (search: string) => void
  options: Option[]
  /** How many match, if that is more than the options. */
  total?: number
  busy?: boolean
  footer?: string
}

/** Drawing no more than this keeps a list of thousands quick; searching reaches the rest. */
export const mostOptions = 100

/** A search box over a list that the arrow keys and Enter work. */
export function OptionList({ search, onSearch, options, total = options.length, busy, footer }: Props) {
  const id = useId()
  const shown = options.slice(0, mostOptions)
  const [wanted, setWanted] = useState(0)
  const active = Math.min(wanted, shown.length - 1)
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [id, active])
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return
    if (event.key === 'ArrowDown') setWanted((active + 1) % shown.length || 0)
    else if (event.key === 'ArrowUp') setWanted((active - 1 + shown.length) % shown.length || 0)
    else if (event.key === 'Enter') shown[active]?.pick()
    else return
    event.preventDefault()
  }
  const note = footer ?? (total > shown.length ? t('{n} more. Type to narrow the list.', { n: total - shown.length }) : undefined)
  return (
    <>
      <div class="search">
        <Icon name="search" />
        <input
          role="combobox"
          aria-label={t('Search')}
          aria-expanded="true"
          aria-controls={id}
          aria-activedescendant={`${id}-${active}`}
          placeholder={t('Search')}
          value={search}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setWanted(0)
            onSearch(event.currentTarget.value)
          }}
        />
      </div>
      <ul id={id} role="listbox" tabIndex={-1} aria-busy={busy} onMouseDown={(event) => event.preventDefault()}>
        {shown.map((option, i) => (
          <>
            {option.section !== shown[i - 1]?.section && (
              <li role="presentation" class="section">
                {option.section}
              </li>
            )}
            <li
              id={`${id}-${i}`}
              role="option"
              aria-selected={i === active}
              aria-checked={option.checked}
              onMouseMove={() => setWanted(i)}
              onClick={option.pick}
            >
              {option.checked !== undefined && (
                <span class="tick">
                  <Icon name="check" />
                </span>
              )}
              <span class="text">
                <span class="clip">{option.text}</span>
                {option.note && <small class="clip">{option.note}</small>}
              </span>
              <small>{option.aside}</small>
            </li>
          </>
        ))}
        {shown.length === 0 && (
          <li role="presentation" class="muted">
            {busy ? t('Loading') : t('Nothing matches')}
          </li>
        )}
      </ul>
      {note && <footer>{note}</footer>}
    </>
  )
}

/** An OptionList that searches its own options. The closest names come first. */
export function SearchedList({ options }: { options: Option[] }) {
  const [search, setSearch] = useState('')
  const sought = search.trim().toLowerCase()
  const found = options.filter((option) =>
    [option.text, option.note, option.section].some((text) => text?.toLowerCase().includes(sought)),
  )
  const rank = ({ text }: Option) => (text.toLowerCase() === sought ? 0 : text.toLowerCase().startsWith(sought) ? 1 : 2)
  return <OptionList search={search} onSearch={setSearch} options={sought ? found.sort((a, b) => rank(a) - rank(b)) : options} />
}
