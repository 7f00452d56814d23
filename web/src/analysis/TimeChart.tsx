import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { useLoad } from '../api/useQuery'
import { quoted } from '../builder/printing'
import { keyText } from '../text/format'
import { t } from '../text/language'
import type { Lines } from '../ui/drawLines'
import { Select } from '../ui/fields'
import { LineChart } from '../ui/LineChart'
import { Card } from '../ui/sections'
import { Loaded } from '../ui/states'
import { within, type Base } from './pivot'

interface Subject {
  base: Base
  grain: string
  /** A dimension and its values, for a line each. */
  across: string
  values: unknown[]
}

const mostPoints = 2000

async function loadLines({ base, grain, across, values }: Subject, metric: string, signal: AbortSignal): Promise<Lines> {
  const [measure, ...keys] = await quoted(across ? [metric, grain, across] : [metric, grain], signal)
  const shown = across ? await within(base, [[across, values]], signal) : base
  const request = { ...shown, group_by: keys, metrics: [measure!], order_by: [`${grain} DESC`], limit: mostPoints }
  const rows = (await call('POST /v1/views/{name}/query', request, signal)).rows ?? []
  const labels = [...new Set(rows.map((row) => keyText(row![0])))].reverse()
  const line = (name: string, points: typeof rows) => {
    const heights = new Map(points.map((row) => [keyText(row![0]), row!.at(-1) === null ? null : Number(row!.at(-1))]))
    return { name, values: labels.map((label) => heights.get(label) ?? null) }
  }
  return {
    labels,
    series: across
      ? values.map((value) =>
          line(
            keyText(value),
            rows.filter((row) => row![1] === value),
          ),
        )
      : [line(metric, rows)],
  }
}

export function TimeChart({ metrics, ...subject }: Subject & { metrics: string[] }) {
  const [chosen, setChosen] = useState('')
  const metric = metrics.includes(chosen) ? chosen : metrics[0]!
  const query = useLoad([subject, metric], (signal) => loadLines(subject, metric, signal))
  return (
    <Card
      title={t('Over time')}
      actions={<Select label={t('Measure')} value={metric} options={metrics.map((name) => [name, name])} onChange={setChosen} />}
    >
      <Loaded query={query}>{(lines) => <LineChart label={metric} {...lines} />}</Loaded>
    </Card>
  )
}
