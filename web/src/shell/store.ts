import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { call } from '../api/client'
import type { Audience, Field, Role, Tag } from '../api/types'

export interface Log {
  name: string
  columns: Field[]
}

/** What every page needs to know: who is signed in, and what the store has. */
export interface Store {
  me: { name: string; role: Role }
  can: (role: Role) => boolean
  tags: Tag[]
  total: number
  generation: string
  timezone: string
  audiences: Audience[]
  doNotContact: string
  logs: Log[]
  /** Loads all this again, after a change. */
  refresh: () => void
}

export const roles: Role[] = ['viewer', 'exporter', 'editor', 'admin']

export async function loadStore(signal: AbortSignal): Promise<Omit<Store, 'refresh'>> {
  const me = await call('GET /v1/me', {}, signal)
  const [tags, audiences] = await Promise.all([call('GET /v1/tags', {}, signal), call('GET /v1/audiences', {}, signal)])
  return {
    ...tags,
    me,
    can: (role) => roles.indexOf(me.role) >= roles.indexOf(role),
    tags: tags.tags ?? [],
    audiences: audiences.audiences ?? [],
    doNotContact: audiences.do_not_contact ?? '',
    logs: [],
  }
}

export const StoreContext = createContext<Store | null>(null)

export const useStore = () => useContext(StoreContext)!
