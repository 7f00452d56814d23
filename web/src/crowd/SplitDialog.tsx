import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { go, link } from '../shell/address'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Button, IconButton } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { Input } from '../ui/fields'
import { Notice } from '../ui/states'
import { toast } from '../ui/Toasts'
import type { Crowd } from './CrowdActions'
import { NameField } from './NameField'

/** Only a saved audience can be split, so a draft is saved first. */
export function SplitDialog({ crowd, saved, onClose }: { crowd: Crowd; saved?: string; onClose: () => void }) {
  const { audiences } = useStore()
  const [name, setName] = useState(saved ?? '')
  const [weights, setWeights] = useState(['90', '10'])
  const total = weights.reduce((sum, weight) => sum + Number(weight), 0)
  const names = weights.map((_, i) => `${name.trim()} ${String.fromCharCode(65 + i)}`)
  const split = async () => {
    if (saved === undefined) await call('PUT /v1/audiences/{name}', { name: name.trim(), expr: crowd.expr })
    await call('POST /v1/splits', { audience: name.trim(), weights: weights.map(Number), names })
    toast(t('Split into {n} arms.', { n: weights.length }))
    go(link('audiences'))
  }
  return (
    <Dialog title={t('Split for a test')} action={t('Split')} onSubmit={split} onClose={onClose}>
      <p class="muted">{t('Each user falls into one arm at random, and stays in it. Every arm is saved as an audience.')}</p>
      {saved === undefined && <NameField name={name} onChange={setName} />}
      {weights.map((weight, i) => (
        <div class="row" key={i}>
          <strong class="grow clip">{names[i]}</strong>
          <span class="muted">{t('about {n}', { n: Math.round((crowd.count * Number(weight)) / total) || 0 })}</span>
          <Input
            label={t('Weight')}
            class="numeric"
            type="number"
            step="any"
            min={0.0001}
            required
            value={weight}
            onChange={(text) => setWeights(weights.with(i, text))}
          />
          <IconButton
            icon="close"
            label={t('Remove')}
            disabled={weights.length <= 2}
            onClick={() => setWeights(weights.toSpliced(i, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon="plus" tone="quiet" disabled={weights.length >= 26} onClick={() => setWeights([...weights, '10'])}>
          {t('Add an arm')}
        </Button>
      </div>
      {audiences.some((audience) => names.includes(audience.name)) && (
        <Notice tone="warning">{t('This replaces arms that have the same names.')}</Notice>
      )}
    </Dialog>
  )
}
