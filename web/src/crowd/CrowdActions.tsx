import { useState } from 'preact/hooks'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Button } from '../ui/Button'
import { ExportDialog } from './ExportDialog'
import { SaveDialog } from './SaveDialog'
import { SplitDialog } from './SplitDialog'

export interface Crowd {
  expr: string
  count: number
  do_not_contact?: number
}

interface Props {
  /** Absent if there is none to act on. */
  crowd?: Crowd
  /** The crowd is about to be replaced. */
  pending?: boolean
  /** The saved audience that the crowd came from. */
  name: string
  /** The crowd is that audience, unchanged. */
  saved?: boolean
}

export function CrowdActions({ crowd, pending, name, saved }: Props) {
  const { can } = useStore()
  const [open, setOpen] = useState<'save' | 'split' | 'export'>()
  const onClose = () => setOpen(undefined)
  // A click during an edit waits for the edit's crowd, and never acts on the one before.
  const ready = !pending && crowd
  if (open && !pending && !crowd) onClose()
  return (
    <>
      {can('editor') && (
        <Button icon="split" disabled={!crowd} onClick={() => setOpen('split')}>
          {t('Split')}
        </Button>
      )}
      {can('editor') && (
        <Button icon="save" disabled={!crowd} onClick={() => setOpen('save')}>
          {saved ? t('Save a copy') : t('Save')}
        </Button>
      )}
      {can('exporter') && (
        <Button icon="download" tone="primary" disabled={!crowd} onClick={() => setOpen('export')}>
          {t('Export')}
        </Button>
      )}
      {ready && open === 'save' && <SaveDialog crowd={ready} name={saved ? '' : name} onClose={onClose} />}
      {ready && open === 'split' && <SplitDialog crowd={ready} saved={saved ? name : undefined} onClose={onClose} />}
      {ready && open === 'export' && <ExportDialog crowd={ready} onClose={onClose} />}
    </>
  )
}
