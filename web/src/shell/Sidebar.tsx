import { token } from '../api/token'
import { lastDraft } from '../builder/useDraft'
import { t } from '../text/language'
import { term } from '../text/terms'
import { IconButton } from '../ui/Button'
import { Icon } from '../ui/Icon'
import { useObserved } from '../ui/observable'
import { builderLink, link } from './address'
import logo from './logo.svg'
import { pages } from './pages'
import { Preferences } from './Preferences'
import { useStore } from './store'

export function Sidebar({ current }: { current: string }) {
  const { me, can } = useStore()
  const draft = useObserved(lastDraft)
  const allowed = pages.filter((page) => can(page.role))
  const signOut = () => {
    lastDraft.set('')
    token.set('')
  }
  return (
    <aside class="sidebar">
      <a class="brand" href="#/" aria-label="profiled">
        <img src={logo} alt="" width={26} height={26} />
        <span>profiled</span>
      </a>
      <nav>
        {allowed.map((page, i) => (
          <>
            {page.section !== allowed[i - 1]?.section && <h2>{t(page.section)}</h2>}
            <a
              href={page.path ? link(page.path) : builderLink(draft)}
              title={t(page.title)}
              aria-current={page.path === current ? 'page' : undefined}
            >
              <Icon name={page.icon} />
              <span>{t(page.title)}</span>
            </a>
          </>
        ))}
      </nav>
      <div class="account">
        <strong class="clip">{me.name}</strong>
        <span class="badge">{term(me.role)}</span>
      </div>
      <footer>
        <Preferences />
        <IconButton icon="exit" label={t('Sign out')} onClick={signOut} />
      </footer>
    </aside>
  )
}
