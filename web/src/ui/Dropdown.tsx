import type { ComponentChildren } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'

interface Props {
  label: string
  face: ComponentChildren
  class?: string
  startOpen?: boolean
  children: (close: () => void) => ComponentChildren
}

const width = 340
const height = 380

/** A button that opens a panel. The panel is a native popover, so it lies over dialogs and closes on Escape. */
export function Dropdown({ label, face, class: look = 'chooser', startOpen, children }: Props) {
  const id = useId()
  const button = useRef<HTMLButtonElement>(null)
  const panel = useRef<HTMLDivElement>(null)
  const [open, setOpen] = useState(false)
  const close = () => {
    panel.current?.hidePopover()
    button.current?.focus()
  }
  useLayoutEffect(() => {
    if (!startOpen) return
    button.current?.focus()
    button.current?.click()
  }, [startOpen])
  useLayoutEffect(() => {
    if (!open) return undefined
    const place = () => {
      const at = button.current!.getBoundingClientRect()
      const below = innerHeight - at.bottom
      const upwards = below < height && at.top > below
      Object.assign(panel.current!.style, {
        width: `${width}px`,
        left: `${Math.min(at.left, innerWidth - width - 16)}px`,
        top: upwards ? 'auto' : `${at.bottom + 4}px`,
        bottom: upwards ? `${innerHeight - at.top + 4}px` : 'auto',
        maxHeight: `${Math.min(height, (upwards ? at.top : below) - 12)}px`,
      })
    }
    place()
    addEventListener('scroll', place, true)
    return () => removeEventListener('scroll', place, true)
  }, [open])
  return (
    <>
      <button ref={button} type="button" class={look} title={label} aria-haspopup="listbox" popovertarget={id}>
        {face}
      </button>
      <div
        ref={panel}
        id={id}
        class="dropdown"
        popover="auto"
        onBeforeToggle={(event) => setOpen(event.newState === 'open')}
        onToggle={(event) => event.newState === 'open' && panel.current?.querySelector('input')?.focus()}
        onKeyDown={(event) => event.key === 'Tab' && close()}
      >
        {open && children(close)}
      </div>
    </>
  )
}
