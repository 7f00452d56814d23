import type { ComponentChildren } from 'preact'
import { Icon, type IconName } from './Icon'

interface Props {
  children: ComponentChildren
  icon?: IconName
  tone?: 'primary' | 'quiet' | 'danger'
  type?: 'submit'
  disabled?: boolean
  busy?: boolean
  title?: string
  onClick?: () => void
}

export function Button({ children, icon, tone, type, busy, disabled, ...rest }: Props) {
  return (
    <button type={type ?? 'button'} class={`button ${tone ?? ''}`} disabled={disabled || busy} {...rest}>
      {busy ? <span class="spinner" /> : icon && <Icon name={icon} />}
      {children}
    </button>
  )
}

export function IconButton(props: { icon: IconName; label: string; pressed?: boolean; disabled?: boolean; onClick: () => void }) {
  const { icon, label, pressed, ...rest } = props
  return (
    <button type="button" class="button quiet square" title={label} aria-label={label} aria-pressed={pressed} {...rest}>
      <Icon name={icon} />
    </button>
  )
}

export function LinkButton({ href, icon, children }: { href: string; icon: IconName; children: ComponentChildren }) {
  return (
    <a class="button" href={href}>
      <Icon name={icon} />
      {children}
    </a>
  )
}
