import type { ComponentChildren } from 'preact'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Select } from '../ui/fields'
import { FilterEditor } from './FilterEditor'

interface Props {
  mark: string
  log: string
  where: string
  onChange: (log: string, where: string) => void
  children?: ComponentChildren
}

/** The events of one log that pass a filter. */
export function StepEditor({ mark, log, where, onChange, children }: Props) {
  const { logs } = useStore()
  return (
    <div class="step">
      <span class={mark.length > 1 ? 'badge frozen word' : 'badge frozen'}>{mark}</span>
      <Select
        label={t('Log')}
        value={log}
        options={logs.map(({ name }) => [name, name])}
        onChange={(chosen) => onChange(chosen, '')}
      />
      <FilterEditor
        key={log}
        fields={logs.find(({ name }) => name === log)?.columns ?? []}
        where={where}
        onChange={(text) => onChange(log, text)}
      />
      {children}
    </div>
  )
}
