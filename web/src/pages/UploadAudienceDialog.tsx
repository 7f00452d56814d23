import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { upload } from '../api/upload'
import { NameField } from '../crowd/NameField'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Dialog } from '../ui/Dialog'
import { DropZone } from '../ui/DropZone'
import { TextField } from '../ui/fields'
import { toast } from '../ui/Toasts'

export function UploadAudienceDialog({ onClose }: { onClose: () => void }) {
  const { refresh } = useStore()
  const [name, setName] = useState('')
  const [column, setColumn] = useState('')
  const [file, setFile] = useState<File>()
  const choose = (chosen: File) => {
    setFile(chosen)
    setName(name || chosen.name.replace(/\.[^.]*$/, ''))
  }
  const save = async () => {
    const saved = await call('PUT /v1/audiences/{name}', {
      name: name.trim(),
      input: { sources: [await upload(file!)], id: column },
    })
    toast(t('Saved “{name}” with {n} user.|Saved “{name}” with {n} users.', { name: saved.name, n: saved.count }))
    if (saved.unmatched)
      toast(
        t('Not in the population yet: {n}, such as {ids}.', {
          n: saved.unmatched,
          ids: saved.unmatched_ids?.slice(0, 3).join(', ') ?? '',
        }),
      )
    refresh()
  }
  return (
    <Dialog title={t('Upload a list of IDs')} action={t('Save')} disabled={!file} onSubmit={save} onClose={onClose}>
      <DropZone
        title={file?.name ?? t('Drop a file here, or click to choose one')}
        text={t('One ID a line, or any table with an ID column')}
        onFile={choose}
      />
      <NameField name={name} onChange={setName} />
      <TextField label={t('ID column')} placeholder={t('Found automatically')} value={column} onChange={setColumn} />
    </Dialog>
  )
}
