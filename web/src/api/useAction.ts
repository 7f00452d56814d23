import { useState } from 'preact/hooks'
import { problemOf } from './client'
import type { Problem } from './types'

/** Runs what a user asked for, and keeps whether it is going on and why it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false })
  const run = (action: () => Promise<unknown>) => {
    setState({ busy: true })
    action().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, problem: problemOf(error) }),
    )
  }
  return { ...state, run }
}
