import { count, percent } from '../text/format'
import { t } from '../text/language'
import { Meter } from '../ui/Meter'
import type { Draft } from './useDraft'

export function CountCard({ draft: { crowd, pending, problem } }: { draft: Draft }) {
  const known = problem ? undefined : crowd
  const share = known ? known.count / known.total : 0
  return (
    <section class="card count-card" aria-busy={pending}>
      <h2>{t('Users in this audience')}</h2>
      <output>{known ? count(known.count) : '—'}</output>
      <Meter share={share} />
      <p>
        {known
          ? t('{share} of {total} users', { share: percent(share), total: known.total })
          : problem
            ? t('No count until the problem below is fixed.')
            : t('Loading')}
      </p>
      {!!known?.do_not_contact && (
        <p>{t('{n} of them must not be contacted, and exports leave them out.', { n: known.do_not_contact })}</p>
      )}
    </section>
  )
}
