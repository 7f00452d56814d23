import { useEffect, useRef } from 'preact/hooks'
import { theme } from '../shell/theme'
import { language } from '../text/language'
import type { Lines } from './drawLines'
import { useObserved } from './observable'

export function LineChart({ label, ...lines }: Lines & { label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null)
  const look = useObserved(theme) + useObserved(language)
  const content = JSON.stringify(lines)
  useEffect(() => {
    const target = canvas.current!
    // The chart library is loaded only by the pages that draw.
    const drawn = import('./drawLines').then(({ drawLines }) => drawLines(target, JSON.parse(content) as Lines))
    return () => void drawn.then((chart) => chart.destroy())
  }, [content, look])
  return (
    <div class="line-chart">
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  )
}
