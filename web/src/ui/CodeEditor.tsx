import { acceptCompletion } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { setDiagnostics, type Diagnostic } from '@codemirror/lint'
import { Annotation, type Extension } from '@codemirror/state'
import { EditorView, keymap, placeholder } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Problem } from '../api/types'

interface Props {
  label: string
  placeholder?: string
  text: string
  /** Underlined, if it has a position. */
  problem?: Problem
  onChange: (text: string) => void
  extensions: () => Extension
}

const fromOutside = Annotation.define<boolean>()

const colours = HighlightStyle.define([
  { tag: tags.keyword, class: 'token-keyword' },
  { tag: tags.string, class: 'token-string' },
  { tag: tags.number, class: 'token-number' },
  { tag: tags.macroName, class: 'token-call' },
  { tag: tags.comment, class: 'muted' },
])

export function CodeEditor(props: Props) {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView | null>(null)
  const latest = useRef(props)
  latest.current = props
  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current!,
      doc: latest.current.text,
      extensions: [
        latest.current.extensions(),
        history(),
        keymap.of([{ key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
        syntaxHighlighting(colours),
        placeholder(latest.current.placeholder ?? ''),
        EditorView.lineWrapping,
        EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>('meta[name=style-nonce]')?.content ?? ''),
        EditorView.contentAttributes.of({ 'aria-label': latest.current.label }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
            latest.current.onChange(state.doc.toString())
        }),
      ],
    })
    view.current = editor
    return () => editor.destroy()
  }, [])

  const { text, problem } = props
  useLayoutEffect(() => {
    const editor = view.current!
    if (editor.state.doc.toString() !== text) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text }, annotations: fromOutside.of(true) })
    }
    editor.dispatch(
      setDiagnostics(editor.state, problem?.position ? [underline(editor.state.doc.toString(), problem.position, problem)] : []),
    )
  }, [text, problem])
  return <div class="code-editor" ref={parent} />
}

/** The server counts characters from 1, and the editor UTF-16 units from 0. A mistake at the end marks the last character. */
function underline(text: string, position: number, { length = 1, detail }: Problem): Diagnostic {
  const characters = [...text]
  const start = Math.max(0, Math.min(position, characters.length) - 1)
  const offset = (n: number) => characters.slice(0, n).join('').length
  return { from: offset(start), to: offset(start + length), severity: 'error', message: detail }
}
