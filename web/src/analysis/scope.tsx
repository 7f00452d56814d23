import { useStore } from '../shell/store'
import { t } from '../text/language'
import { SelectField, TextField } from '../ui/fields'
import { Card } from '../ui/sections'
import { Empty } from '../ui/states'

/** Which days and which users an analysis covers. Both days are included. */
export interface Scope {
  from: string
  through: string
  audience: string
}

export function daysAfter(day: string, days: number): string {
  const date = new Date(Date.parse(day) + days * 86_400_000)
  return isNaN(date.getTime()) ? '' : date.toISOString().slice(0, 10)
}

export const scopeRequest = ({ from, through, audience }: Scope) => ({ from, to: daysAfter(through, 1), audience })

export function ScopeFields({ scope, onChange }: { scope: Scope; onChange: (change: Partial<Scope>) => void }) {
  return (
    <>
      <TextField label={t('From')} type="date" value={scope.from} onChange={(from) => onChange({ from })} />
      <TextField label={t('To')} type="date" value={scope.through} onChange={(through) => onChange({ through })} />
      <AudienceField audience={scope.audience} onChange={(audience) => onChange({ audience })} />
    </>
  )
}

export function AudienceField({ audience, onChange }: { audience: string; onChange: (audience: string) => void }) {
  const names = useStore().audiences.map(({ name }) => [name, name] as const)
  return <SelectField label={t('Audience')} value={audience} options={[['', t('Everyone')], ...names]} onChange={onChange} />
}

export function NoLogs() {
  return (
    <Card>
      <Empty
        icon="bolt"
        title={t('No events yet')}
        text={t('This needs a log of what users did. Ingest one from the command line:')}
      >
        <pre>profiled ingest orders orders.csv</pre>
      </Empty>
    </Card>
  )
}
