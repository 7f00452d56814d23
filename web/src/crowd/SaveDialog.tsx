import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Dialog } from '../ui/Dialog'
import { Segmented, TextField } from '../ui/fields'
import { toast } from '../ui/Toasts'
import type { Crowd } from './CrowdActions'
import { NameField } from './NameField'
import { SelectionFields, selectionRequest, wholeCrowd } from './SelectionFields'

export function SaveDialog({ crowd, onClose, ...from }: { crowd: Crowd; name: string; onClose: () => void }) {
  const { audiences, refresh } = useStore()
  const [name, setName] = useState(from.name)
  const [description, setDescription] = useState(audiences.find((audience) => audience.name === from.name)?.description ?? '')
  const [kind, setKind] = useState<'live' | 'frozen' | 'sample'>('live')
  const [selection, setSelection] = useState(wholeCrowd)
  const save = async () => {
    const some = kind === 'sample' ? selectionRequest(selection) : {}
    const saved = await call('PUT /v1/audiences/{name}', {
      name: name.trim(),
      description,
      expr: crowd.expr,
      frozen: kind !== 'live',
      ...some,
    })
    const seed = saved.seed === undefined ? '' : ` ${t('The seed is {seed}.', { seed: String(saved.seed) })}`
    toast(t('Saved “{name}” with {n} user.|Saved “{name}” with {n} users.', { name: saved.name, n: saved.count }) + seed)
    refresh()
  }
  const meaning = {
    live: t('Follows the rules, so its members change with the data.'),
    frozen: t('Keeps exactly the {n} users who are in it now.', { n: crowd.count }),
    sample: t('Keeps some of them, drawn at random or ranked by a tag.'),
  }
  return (
    <Dialog title={t('Save the audience')} action={t('Save')} onSubmit={save} onClose={onClose}>
      <NameField name={name} onChange={setName} />
      <TextField label={t('Description')} placeholder={t('Optional')} value={description} onChange={setDescription} />
      <div class="field">
        <Segmented
          label={t('Kind')}
          value={kind}
          onChange={setKind}
          options={[
            ['live', t('Live')],
            ['frozen', t('Frozen')],
            ['sample', t('Sample')],
          ]}
        />
        <small>{meaning[kind]}</small>
      </div>
      {kind === 'sample' && <SelectionFields selection={selection} onChange={setSelection} />}
    </Dialog>
  )
}
