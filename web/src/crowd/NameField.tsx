import { useStore } from '../shell/store'
import { t } from '../text/language'
import { TextField } from '../ui/fields'
import { Notice } from '../ui/states'

/** The name of an audience that is about to be saved, with a warning if that replaces another. */
export function NameField({ name, onChange }: { name: string; onChange: (name: string) => void }) {
  const taken = useStore().audiences.some((audience) => audience.name === name.trim())
  return (
    <>
      <TextField label={t('Name')} required autoFocus value={name} onChange={onChange} />
      {taken && <Notice tone="warning">{t('This replaces the audience of that name.')}</Notice>}
    </>
  )
}
