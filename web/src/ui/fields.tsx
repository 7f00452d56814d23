import type { ComponentChildren } from 'preact'

export function Form({ onSubmit, ...rest }: { class?: string; onSubmit: () => void; children: ComponentChildren }) {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit()
      }}
    />
  )
}

export function Labelled({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  )
}

/** A caption over controls that have their own labels. */
export function Captioned({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="field" role="group" aria-label={label}>
      <span>{label}</span>
      {children}
    </div>
  )
}

interface InputProps {
  label: string
  value: string
  onChange: (value: string) => void
  type?: 'text' | 'password' | 'search' | 'date' | 'number'
  class?: string
  placeholder?: string
  required?: boolean
  autoFocus?: boolean
  min?: number
  max?: number
  step?: 'any'
}

export function Input({ label, onChange, type = 'text', ...rest }: InputProps) {
  // Preact's types want one literal type, to check the role that goes with it.
  const kind = type as 'text'
  return (
    <input
      type={kind}
      aria-label={label}
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
      {...rest}
    />
  )
}

export function TextField({ hint, ...input }: InputProps & { hint?: string }) {
  return (
    <Labelled label={input.label} hint={hint}>
      <Input {...input} />
    </Labelled>
  )
}

interface ChoiceProps<T> {
  label: string
  value: T
  options: readonly (readonly [value: T, text: string])[]
  onChange: (value: T) => void
}

export function Select<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  )
}

export function SelectField<T extends string>({ hint, ...select }: ChoiceProps<T> & { hint?: string }) {
  return (
    <Labelled label={select.label} hint={hint}>
      <Select {...select} />
    </Labelled>
  )
}

export function Segmented<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  )
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string
  checked: boolean
  onChange: (checked: boolean) => void
}) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  )
}
