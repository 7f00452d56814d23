import { useState } from 'preact/hooks'
import { link, remember } from '../shell/address'

/** A page's settings, kept in its URL so that a link or the Back button shows the same analysis. */
export function useSetup<T extends Record<string, string | string[]>>(page: string, params: URLSearchParams, defaults: T) {
  const [setup, setSetup] = useState(() => {
    const read = ([name, preset]: [string, string | string[]]) => {
      if (!params.has('set')) return [name, preset]
      return [name, Array.isArray(preset) ? params.getAll(name) : (params.get(name) ?? '')]
    }
    return Object.fromEntries(Object.entries(defaults).map(read)) as T
  })
  const change = (changes: Partial<T>) => {
    const next = { ...setup, ...changes }
    setSetup(next)
    const pairs = Object.entries<string | string[]>(next).flatMap(([name, value]) =>
      value === '' ? [] : [value].flat().map((item) => [name, item]),
    )
    remember(`${link(page)}?${new URLSearchParams([...pairs, ['set', '1']])}`)
  }
  return [setup, change] as const
}
