import type { ComponentChildren } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { useAction } from '../api/useAction'
import { t } from '../text/language'
import { Button } from './Button'
import { Form } from './fields'
import { ProblemNotice } from './states'

interface Props {
  title: string
  /** The main button's text. */
  action: string
  danger?: boolean
  disabled?: boolean
  /** The dialog closes if this succeeds, and shows the problem if not. */
  onSubmit: () => Promise<unknown>
  onClose: () => void
  children: ComponentChildren
}

export function Dialog({ title, action, danger, disabled, onSubmit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null)
  const heading = useId()
  const { busy, problem, run } = useAction()
  useLayoutEffect(() => dialog.current?.showModal(), [])
  // Closing it natively gives the focus back to whatever opened it.
  const close = () => dialog.current?.close()
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <Form class="stack" onSubmit={() => run(() => onSubmit().then(close))}>
        <h2 id={heading}>{title}</h2>
        {children}
        <ProblemNotice problem={problem} />
        <footer>
          <Button onClick={close}>{t('Cancel')}</Button>
          <Button type="submit" tone={danger ? 'danger' : 'primary'} busy={busy} disabled={disabled}>
            {action}
          </Button>
        </footer>
      </Form>
    </dialog>
  )
}
