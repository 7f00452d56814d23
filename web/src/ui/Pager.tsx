import { t } from '../text/language'
import { IconButton } from './Button'

/** Pages count from 0. */
export function Pager(props: { page: number; more: boolean; text?: string; onChange: (page: number) => void }) {
  const { page, more, onChange } = props
  if (page === 0 && !more) return null
  return (
    <footer class="pager">
      <span>{props.text ?? t('Page {n}', { n: page + 1 })}</span>
      <IconButton icon="left" label={t('Previous page')} disabled={page === 0} onClick={() => onChange(page - 1)} />
      <IconButton icon="right" label={t('Next page')} disabled={!more} onClick={() => onChange(page + 1)} />
    </footer>
  )
}

export function OffsetPager({
  page,
  size,
  total,
  onChange,
}: {
  page: number
  size: number
  total: number
  onChange: (page: number) => void
}) {
  const to = Math.min(total, (page + 1) * size)
  return (
    <Pager
      page={page}
      more={to < total}
      text={t('{from}–{to} of {total}', { from: page * size + 1, to, total })}
      onChange={onChange}
    />
  )
}
