import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { call } from '../api/client'
import type { Audience, Feature, Field, Role, Schemas, Tag } from '../api/types'

export interface Log {
  name: string
  columns: Field[]
  events: number
  /** The day of its latest event, or ''. */
  lastDay: string
}

/** What every page needs to know: who is signed in, and what the store has. */
export interface Store {
  me: { name: string; role: Role }
  can: (role: Role) => boolean
  /** Whether the server's engine lacks a feature. */
  lacks: (feature: Feature) => boolean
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
  const [tags, audiences, logs] = await Promise.all([
    call('GET /v1/tags', {}, signal),
    call('GET /v1/audiences', {}, signal),
    call('GET /v1/logs', {}, signal),
  ])
  return {
    ...tags,
    me,
    can: (role) => roles.indexOf(me.role) >= roles.indexOf(role),
    lacks: (feature) => !!me.lacks?.includes(feature),
    tags: tags.tags ?? [],
    audiences: audiences.audiences ?? [],
    doNotContact: audiences.do_not_contact ?? '',
    logs: (logs.logs ?? []).map(logOf),
  }
}

function logOf({ name, time, events, latest, ...log }: Schemas['Log']): Log {
  const common = { list: false, owner: { kind: 'log', name } } as const
  const columns = (log.columns ?? []).map((column): Field => ({ ...common, ...column }))
  // The time column also answers to "time".
  if (!columns.some((column) => column.name === 'time'))
    columns.unshift({ ...common, name: 'time', type: 'timestamp', description: time })
  return { name, columns, events, lastDay: latest?.slice(0, 10) ?? '' }
}

export const StoreContext = createContext<Store | null>(null)

export const useStore = () => useContext(StoreContext)!
