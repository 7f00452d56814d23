import { useState } from 'preact/hooks'
import { Button } from './Button'
import { Dialog } from './Dialog'
import type { IconName } from './Icon'

interface Props {
  label: string
  icon?: IconName
  question: string
  consequence: string
  danger?: boolean
  onConfirm: () => Promise<unknown>
}

export function ConfirmButton({ label, icon, question, consequence, danger, onConfirm }: Props) {
  const [asking, setAsking] = useState(false)
  return (
    <>
      <Button icon={icon} onClick={() => setAsking(true)}>
        {label}
      </Button>
      {asking && (
        <Dialog title={question} action={label} danger={danger} onSubmit={onConfirm} onClose={() => setAsking(false)}>
          <p class="muted">{consequence}</p>
        </Dialog>
      )}
    </>
  )
}
