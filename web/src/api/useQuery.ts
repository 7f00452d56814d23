import { useEffect, useRef, useState } from 'preact/hooks'
import { call, problemOf, type Reply, type Request, type Route } from './client'
import type { Problem } from './types'

export interface Query<T> {
  /** The last reply. It stays while the next one loads, so that the page does not flash. */
  data?: T
  problem?: Problem
  loading: boolean
  reload: () => void
}

/** Loads whenever the key's JSON changes, unless it is null. Only the latest load can set the result. */
export function useLoad<T>(key: unknown, load: (signal: AbortSignal) => Promise<T>, delay = 0): Query<T> {
  const [attempt, setAttempt] = useState(0)
  const [result, setResult] = useState<{ id?: string; data?: T; problem?: Problem }>({})
  const id = key === null ? undefined : JSON.stringify([key, attempt])
  const latest = useRef({ load, delay })
  latest.current = { load, delay }
  useEffect(() => {
    if (id === undefined) return undefined
    const abort = new AbortController()
    const settle = (outcome: { data: T } | { problem: Problem }) => abort.signal.aborted || setResult({ id, ...outcome })
    const start = () =>
      void latest.current.load(abort.signal).then(
        (data) => settle({ data }),
        (error) => settle({ problem: problemOf(error) }),
      )
    const timer = setTimeout(start, latest.current.delay)
    return () => {
      clearTimeout(timer)
      abort.abort()
    }
  }, [id])
  return {
    data: result.data,
    problem: result.id === id ? result.problem : undefined,
    loading: id !== undefined && result.id !== id,
    reload: () => setAttempt((n) => n + 1),
  }
}

export function useQuery<R extends Route>(route: R, request: Request<R> | null, delay = 0): Query<Reply<R>> {
  return useLoad(request && [route, request], (signal) => call(route, request!, signal), delay)
}
