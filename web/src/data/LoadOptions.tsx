import type { Schemas } from '../api/types'
import { t } from '../text/language'
import { Checkbox, SelectField, TextField } from '../ui/fields'

export type Options = Omit<Schemas['LoadRequest'], 'sources'>

interface Props {
  options: Options
  /** The ID column that the last check found. */
  idColumn?: string
  /** A failure opens the rarer options, since its message names one. */
  failed: boolean
  onChange: (options: Options) => void
}

export function LoadOptions({ options, idColumn, failed, onChange }: Props) {
  const set = (change: Options) => onChange({ ...options, ...change })
  const automatic = t('Found automatically')
  const text = (label: string, name: 'delimiter' | 'encoding' | 'sheet' | 'as_of', placeholder = automatic) => (
    <TextField label={label} placeholder={placeholder} value={options[name] ?? ''} onChange={(value) => set({ [name]: value })} />
  )
  const single = (label: string, name: 'null' | 'list_separator' | 'date_format', placeholder: string) => (
    <TextField
      label={label}
      placeholder={placeholder}
      value={options[name]?.[0] ?? ''}
      onChange={(value) => set({ [name]: value ? [value] : undefined })}
    />
  )
  const flag = (label: string, name: 'row_ids' | 'skip_bad_rows' | 'force') => (
    <Checkbox label={label} checked={options[name] ?? false} onChange={(value) => set({ [name]: value })} />
  )
  return (
    <>
      <div class="columns">
        <TextField
          label={t('ID column')}
          placeholder={idColumn || automatic}
          value={options.id ?? ''}
          onChange={(id) => set({ id })}
        />
        <SelectField
          label={t('What it changes')}
          value={options.replace ? 'replace' : options.merge ? 'merge' : 'tags'}
          options={[
            ['tags', t('The file’s tags, for everyone')],
            ['merge', t('Only the file’s users')],
            ['replace', t('Everything: drop all other tags')],
          ]}
          onChange={(mode) => set({ replace: mode === 'replace', merge: mode === 'merge' })}
        />
        {text(t('As of'), 'as_of', t('Now'))}
      </div>
      <details open={failed || undefined}>
        <summary>{t('More options')}</summary>
        <div class="columns">
          {text(t('Delimiter'), 'delimiter')}
          {text(t('Encoding'), 'encoding')}
          {text(t('Sheet'), 'sheet')}
          {single(t('Read as missing'), 'null', 'N/A')}
          {single(t('List separator'), 'list_separator', 'interests=|')}
          {single(t('Date order'), 'date_format', 'dmy')}
          <TextField
            label={t('Name and value columns of a long file')}
            placeholder="tag,value"
            value={options.long?.join(',') ?? ''}
            onChange={(names) => set({ long: names ? names.split(',') : undefined })}
          />
          <SelectField
            label={t('If a user’s rows differ')}
            value={options.on_duplicate ?? ''}
            options={[
              ['', t('Refuse the file')],
              ['first', t('Keep the first')],
              ['last', t('Keep the last')],
            ]}
            onChange={(choice) => set({ on_duplicate: choice })}
          />
        </div>
        <div class="row wrap">
          {flag(t('Use row numbers as IDs'), 'row_ids')}
          {flag(t('Skip bad rows'), 'skip_bad_rows')}
          {flag(t('Load even if it is much smaller than before, or of other users'), 'force')}
        </div>
      </details>
    </>
  )
}
