import { percent } from '../text/format'

export function Meter({ share, labelled }: { share: number; labelled?: boolean }) {
  return (
    <span class="meter">
      <span aria-hidden="true">
        <i style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
      </span>
      {labelled && <small>{percent(share)}</small>}
    </span>
  )
}
