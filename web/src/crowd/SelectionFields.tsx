import type { Schemas } from '../api/types'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { titleOf } from '../text/terms'
import { SelectField, TextField } from '../ui/fields'

/** Which of a crowd to take, as it stands in the form. */
export interface Selection {
  limit: string
  seed: string
  /** A tag, or '' for a random sample. */
  by: string
  direction: 'DESC' | 'ASC'
}

export const wholeCrowd: Selection = { limit: '', seed: '', by: '', direction: 'DESC' }

export function selectionRequest({
  limit,
  seed,
  by,
  direction,
}: Selection): Pick<Schemas['ExportRequest'], 'limit' | 'seed' | 'order_by'> {
  return { limit: Number(limit), ...(by ? { order_by: [`${by} ${direction}`] } : { seed: seed ? Number(seed) : undefined }) }
}

export function SelectionFields({ selection, onChange }: { selection: Selection; onChange: (selection: Selection) => void }) {
  const sortable = useStore().tags.filter((tag) => !tag.list && tag.type !== 'string' && tag.type !== 'bool')
  const max = Number.MAX_SAFE_INTEGER
  return (
    <div class="columns">
      <TextField
        label={t('How many')}
        type="number"
        min={1}
        max={max}
        required
        value={selection.limit}
        onChange={(limit) => onChange({ ...selection, limit })}
      />
      <SelectField
        label={t('Chosen by')}
        value={selection.by}
        options={[['', t('Random draw')], ...sortable.map((tag) => [tag.name, titleOf(tag)] as const)]}
        onChange={(by) => onChange({ ...selection, by })}
      />
      {selection.by ? (
        <SelectField
          label={t('Order')}
          value={selection.direction}
          options={[
            ['DESC', t('Highest first')],
            ['ASC', t('Lowest first')],
          ]}
          onChange={(direction) => onChange({ ...selection, direction })}
        />
      ) : (
        <TextField
          label={t('Seed')}
          placeholder={t('Optional')}
          type="number"
          min={0}
          max={max}
          value={selection.seed}
          onChange={(seed) => onChange({ ...selection, seed })}
        />
      )}
    </div>
  )
}
