import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { call, problemOf } from '../api/client'
import type { Field, Problem } from '../api/types'
import { fromTree } from '../builder/fromTree'
import { GroupEditor } from '../builder/GroupEditor'
import { printRule } from '../builder/printing'
import { group, textRule, type Group } from '../builder/rules'
import { ProblemNotice } from '../ui/states'

/** Edits a filter on a log's columns or a view's dimensions with the builder's controls. Outside, it is text. */
export function FilterEditor({ fields, where, onChange }: { fields: Field[]; where: string; onChange: (where: string) => void }) {
  const [root, setRoot] = useState(group)
  const [problem, setProblem] = useState<Problem>()
  // The text that the rules stand for. Any other has come from outside, and is parsed.
  const latest = useRef({ where: '', fields, onChange, abort: new AbortController() })
  Object.assign(latest.current, { fields, onChange })
  const begin = (work: (signal: AbortSignal) => Promise<void>) => {
    latest.current.abort.abort()
    const { signal } = (latest.current.abort = new AbortController())
    work(signal).then(
      () => setProblem(undefined),
      (error) => signal.aborted || setProblem(problemOf(error)),
    )
  }
  useLayoutEffect(() => {
    if (where === latest.current.where) return
    latest.current.where = where
    begin(async (signal) => {
      const { tree } = await call('POST /v1/parse', { expr: where || 'TRUE' }, signal)
      setRoot(tree ? fromTree(tree, { fields: latest.current.fields }) : group([textRule(where)]))
    })
  }, [where])
  useLayoutEffect(() => () => latest.current.abort.abort(), [])
  const edit = (edited: Group) => {
    setRoot(edited)
    begin(async (signal) => {
      const text = await printRule(edited, signal)
      latest.current.where = text
      latest.current.onChange(text)
    })
  }
  return (
    <div class="filter">
      <GroupEditor group={root} scope={{ fields }} onChange={edit} />
      <ProblemNotice problem={problem} />
    </div>
  )
}
