import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { call, problemOf } from '../api/client'
import type { Problem, Schemas } from '../api/types'
import { link, remember } from '../shell/address'
import { useStore } from '../shell/store'
import { Observable } from '../ui/observable'
import { countParts, printRules, type Verdicts } from './countRules'
import { fromTree } from './fromTree'
import { group, type Group } from './rules'

/** The builder's text, kept while other pages are open. */
export const lastDraft = new Observable('')

export interface Draft {
  root: Group
  text: string
  /** The last crowd that could be counted. It is the draft's only if that is neither pending nor has a problem. */
  crowd?: Schemas['CountReply'] & { expr: string }
  pending: boolean
  problem?: Problem
  /** Whether the problem's position is one in the text. */
  located: boolean
  /** The text does not parse, so the rules are those of an earlier one. */
  unreadable: boolean
  verdicts: Verdicts
  /** The texts that rule edits have replaced, the latest last. */
  history: string[]
}

const typingPause = 150

/** One audience as rules and as text. An edit of either rewrites the other, and abandons whatever an earlier edit awaits. */
export function useDraft(initial: string, audience: string) {
  const { tags, logs, generation } = useStore()
  const [draft, setDraft] = useState<Draft>(() => ({
    root: group(),
    text: initial,
    pending: true,
    located: false,
    unreadable: false,
    verdicts: new Map(),
    history: [],
  }))
  const running = useRef<AbortController | null>(null)

  function begin(edit: Partial<Draft>, work: (signal: AbortSignal, update: (change: Partial<Draft>) => void) => Promise<void>) {
    running.current?.abort()
    const { signal } = (running.current = new AbortController())
    const update = (change: Partial<Draft>) => signal.aborted || setDraft((old) => ({ ...old, ...change }))
    update({ ...edit, pending: true })
    work(signal, update).catch((error) => update({ pending: false, problem: problemOf(error), located: false }))
  }

  const counted = async (expr: string, signal: AbortSignal): Promise<Partial<Draft>> => ({
    crowd: { ...(await call('POST /v1/count', { expr }, signal)), expr },
    pending: false,
    problem: undefined,
  })

  function editRules(root: Group) {
    const history = draft.history.at(-1) === draft.text ? draft.history : [...draft.history, draft.text]
    begin({ root, history, unreadable: false }, async (signal, update) => {
      const { whole, parts } = await printRules(root, signal)
      const text = whole.expr ? { text: whole.expr === 'TRUE' ? '' : whole.expr } : {}
      const outcome = whole.problem
        ? { pending: false, problem: whole.problem, located: whole.expr !== '' }
        : await counted(whole.expr, signal)
      update({ ...text, ...outcome })
      update({ verdicts: await countParts(parts, signal) })
    })
  }

  function editText(text: string, pause = typingPause, history = draft.history) {
    begin({ text, history, located: false }, async (signal, update) => {
      await new Promise((resume) => setTimeout(resume, pause))
      const expr = text.trim() ? text : 'TRUE'
      const { tree, problem } = await call('POST /v1/parse', { expr }, signal)
      if (!tree) return update({ pending: false, problem, located: true, unreadable: true })
      const root = fromTree(tree, { fields: tags, logs })
      update({ root, unreadable: false })
      update(problem ? { pending: false, problem, located: true } : await counted(expr, signal))
      update({ verdicts: await countParts((await printRules(root, signal)).parts, signal) })
    })
  }

  const recount = () => editText(draft.text, 0)
  const latestRecount = useRef(recount)
  latestRecount.current = recount
  useLayoutEffect(() => {
    latestRecount.current()
    return () => running.current?.abort()
  }, [generation])

  useEffect(() => {
    if (draft.pending) return
    lastDraft.set(draft.text)
    remember(link('', { q: draft.text, audience }))
  }, [draft.text, draft.pending, audience])

  const earlier = draft.history.findLastIndex((text) => text !== draft.text)
  const undo = earlier < 0 ? undefined : () => editText(draft.history[earlier]!, 0, draft.history.slice(0, earlier))
  return { draft, editRules, editText, recount, undo }
}
