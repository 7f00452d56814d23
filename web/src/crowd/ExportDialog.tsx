import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Dialog } from '../ui/Dialog'
import { Captioned, Checkbox, SelectField, TextField } from '../ui/fields'
import { MultiPicker } from '../ui/MultiPicker'
import { Notice } from '../ui/states'
import { toast } from '../ui/Toasts'
import type { Crowd } from './CrowdActions'
import { SelectionFields, selectionRequest, wholeCrowd } from './SelectionFields'

export function ExportDialog({ crowd, onClose }: { crowd: Crowd; onClose: () => void }) {
  const { tags, can } = useStore()
  const [format, setFormat] = useState('csv')
  const [columns, setColumns] = useState<string[]>([])
  const [limited, setLimited] = useState(false)
  const [selection, setSelection] = useState(wholeCrowd)
  const [record, setRecord] = useState('')
  const idsOnly = format === 'txt' || format === 'roaring64'
  const users = Math.min(crowd.count - (crowd.do_not_contact ?? 0), (limited && Number(selection.limit)) || Infinity)
  const download = async () => {
    const some = limited ? selectionRequest(selection) : {}
    const ticket = await call('POST /v1/downloads', {
      expr: crowd.expr,
      format,
      columns: idsOnly ? [] : columns,
      save_as: record.trim(),
      ...some,
    })
    // The browser streams a link to disk, where a fetched reply would have to fit in memory.
    Object.assign(document.createElement('a'), { href: ticket.path, download: '' }).click()
    const seed = ticket.seed === undefined ? '' : ` ${t('The seed is {seed}.', { seed: String(ticket.seed) })}`
    toast(t('The download has started.') + seed)
  }
  const formats = [
    ['csv', 'CSV'],
    ['xlsx', 'Excel'],
    ['txt', t('Text, one ID a line')],
    ['ndjson', 'JSON Lines'],
    ['parquet', 'Parquet'],
    ['roaring64', t('Roaring bitmap')],
  ] as const
  return (
    <Dialog
      title={t('Export {n} user|Export {n} users', { n: users })}
      action={t('Download')}
      onSubmit={download}
      onClose={onClose}
    >
      <SelectField<string> label={t('Format')} value={format} options={formats} onChange={setFormat} />
      {!idsOnly && (
        <Captioned label={t('Tags beside the ID')}>
          <MultiPicker
            label={t('Tags beside the ID')}
            placeholder={t('None')}
            names={tags.map((tag) => tag.name)}
            chosen={columns}
            onChange={setColumns}
          />
        </Captioned>
      )}
      <Checkbox label={t('Only some of them')} checked={limited} onChange={setLimited} />
      {limited && <SelectionFields selection={selection} onChange={setSelection} />}
      {can('editor') && (
        <TextField
          label={t('Keep a record as')}
          placeholder={t('Optional')}
          hint={t('Freezes exactly who was exported as a new audience.')}
          value={record}
          onChange={setRecord}
        />
      )}
      {!!crowd.do_not_contact && (
        <Notice tone="warning">{t('{n} more must not be contacted, and are left out.', { n: crowd.do_not_contact })}</Notice>
      )}
    </Dialog>
  )
}
