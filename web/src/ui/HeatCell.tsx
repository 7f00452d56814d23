import { count, percent } from '../text/format'

/** The shade is the share, out of the highest if that is given. */
export function HeatCell({
  users,
  share,
  highest = 1,
  onOpen,
}: {
  users: number
  share: number
  highest?: number
  onOpen: () => void
}) {
  return (
    <td>
      <button type="button" style={{ '--heat': `${6 + 54 * (share / highest || 0)}%` }} disabled={users === 0} onClick={onOpen}>
        <strong>{percent(share)}</strong>
        <small>{count(users)}</small>
      </button>
    </td>
  )
}
