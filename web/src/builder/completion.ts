import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete'
import type { EditorView } from '@codemirror/view'
import { call } from '../api/client'
import type { Node } from '../api/types'
import type { Store } from '../shell/store'
import { count, valueText } from '../text/format'
import { typeName } from '../text/terms'
import { keywords } from './colouring'
import { print } from './printing'

const functions = [
  'audience',
  'split',
  'now',
  'today',
  'if',
  'coalesce',
  'abs',
  'floor',
  'round',
  'year',
  'month',
  'day',
  'date_trunc',
  'date_diff',
  'did',
  'sequence',
  'users_of',
  'median',
  'count',
  'sum',
  'avg',
  'min',
  'max',
  'uniq',
]

/** A tag, then =, !=, IN or HAS ALL, then any values before the one that is being typed. */
const beforeValue = /(?:`([^`]+)`|([\p{L}\p{N}_.]+))\s*(?:!?=|<>|\s(?:NOT\s+)?IN\s*\(|\sHAS\s+ALL\s*\()(?:\s*'[^']*'\s*,)*\s*$/iu

/** Completes names and keywords or, within quotes, a tag's values and the audiences. */
export async function complete(context: CompletionContext, store: Store): Promise<CompletionResult | null> {
  const before = context.state.sliceDoc(0, context.pos)
  const last = [...before.matchAll(/'[^']*('?)|"[^"]*"?|`[^`]*`?/g)].at(-1)
  if (last?.[1] === '') return completeString(before.slice(0, last.index), last[0].slice(1), store)
  const word = context.matchBefore(/[\p{L}_][\p{L}\p{N}_.]*/u)
  if (!word && !context.explicit) return null
  const name = (label: string, detail?: string): Completion => ({
    label,
    detail,
    boost: 1,
    apply: inserting({ op: 'name', text: label }),
  })
  const options: Completion[] = [
    ...store.tags.map((tag) => name(tag.name, tag.title || typeName(tag))),
    ...store.logs.flatMap((log) => [
      name(log.name),
      ...log.columns.map((column) => name(`${log.name}.${column.name}`, typeName(column))),
    ]),
    ...store.logs
      .filter((log) => before.includes(log.name))
      .flatMap((log) => log.columns.map((column) => name(column.name, typeName(column)))),
    ...functions.map((label) => ({
      label,
      detail: '()',
      apply: label === 'now' || label === 'today' ? `${label}()` : `${label}(`,
    })),
    ...keywords.map((label) => ({ label, apply: `${label} ` })),
  ]
  return { from: word?.from ?? context.pos, options, validFor: /^[\p{L}\p{N}_.]*$/u }
}

async function completeString(before: string, search: string, store: Store): Promise<CompletionResult | null> {
  const from = before.length + 1
  const option = (label: string, users: number): Completion => ({
    label,
    detail: count(users),
    apply: inserting({ op: 'string', text: label }),
  })
  if (/audience\s*\(\s*$/i.test(before))
    return { from, options: store.audiences.map((audience) => option(audience.name, audience.count)) }
  const [, quoted, bare] = beforeValue.exec(before.slice(-2000)) ?? []
  const tag = store.tags.find(({ name, type }) => name === (quoted ?? bare) && type === 'string')
  const reply = tag && (await call('GET /v1/tags/{name}/values', { name: tag.name, search, limit: 50 }).catch(() => undefined))
  return reply?.values
    ? { from, filter: false, options: reply.values.map((found) => option(valueText(found.value), found.count)) }
    : null
}

/** Inserts a name or a string as the server prints it, which knows what needs quotes. */
function inserting(leaf: Node) {
  return (view: EditorView, _: Completion, from: number, to: number) => {
    const { doc } = view.state
    if (leaf.op === 'string') [from, to] = [from - 1, doc.sliceString(to, to + 1) === "'" ? to + 1 : to]
    const insert = (text: string) => {
      if (view.state.doc === doc)
        view.dispatch({ changes: { from, to, insert: text }, selection: { anchor: from + text.length } })
    }
    print([leaf]).then(
      ([text]) => insert(text!),
      () => {}, // the count reports a server that does not answer
    )
  }
}
