import { Observable } from '../ui/observable'

/** Where the user is: #/page?params. Names go in the params, where any character is safe. */
export interface Address {
  hash: string
  page: string
  params: URLSearchParams
  /** Counts navigations, so that a page starts afresh when a link leads to it. */
  visit: number
}

function current(visit: number): Address {
  const [, page = '', query = ''] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? []
  return { hash: location.hash, page, params: new URLSearchParams(query), visit }
}

export const address = new Observable(current(0))

addEventListener('hashchange', () => address.set(current(address.value.visit + 1)))

export function link(page: string, params: Record<string, string> = {}): string {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value !== '')))
  return `#/${page}${query && '?'}${query}`
}

export const builderLink = (expr: string) => link('', { q: expr })

export function go(to: string) {
  location.hash = to
}

/** Writes a page's state into the URL without navigating. */
export function remember(to: string) {
  // A link that was just followed has changed the URL but not yet the page, and must not be undone.
  if (location.hash !== address.value.hash) return
  history.replaceState(null, '', to)
  address.set(current(address.value.visit))
}
