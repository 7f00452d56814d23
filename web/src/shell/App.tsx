import { useEffect } from 'preact/hooks'
import { token } from '../api/token'
import { useLoad } from '../api/useQuery'
import { language, t } from '../text/language'
import { Empty, Loaded } from '../ui/states'
import { useObserved } from '../ui/observable'
import { Toasts } from '../ui/Toasts'
import { address } from './address'
import { pages } from './pages'
import { Sidebar } from './Sidebar'
import { SignIn } from './SignIn'
import { loadStore, StoreContext, useStore } from './store'

export function App() {
  useObserved(language)
  const bearer = useObserved(token)
  return bearer ? <SignedIn key={bearer} /> : <SignIn />
}

function SignedIn() {
  useObserved(language)
  const { page, visit } = useObserved(address)
  // Each navigation looks again, since loads and other people change the store.
  const store = useLoad(visit, loadStore)
  return (
    <Loaded query={store} steady>
      {(loaded) => (
        <StoreContext.Provider value={{ ...loaded, refresh: store.reload }}>
          <div class="shell">
            <Sidebar current={page} />
            <main key={visit}>
              <CurrentPage path={page} />
            </main>
          </div>
          <Toasts />
        </StoreContext.Provider>
      )}
    </Loaded>
  )
}

function CurrentPage({ path }: { path: string }) {
  const { can } = useStore()
  const page = pages.find((candidate) => candidate.path === path)
  const title = page ? `${t(page.title)} · profiled` : 'profiled'
  useEffect(() => void (document.title = title), [title])
  if (!page) return <Empty icon="search" title={t('There is no such page')} />
  if (!can(page.role))
    return <Empty icon="key" title={t('Your role cannot open this page')} text={t('Ask an admin for another token.')} />
  return <page.Page params={address.value.params} />
}
