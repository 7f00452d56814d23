import { autocompletion, closeBrackets } from '@codemirror/autocomplete'
import { useRef } from 'preact/hooks'
import type { Problem } from '../api/types'
import { useStore } from '../shell/store'
import { language, t } from '../text/language'
import { CodeEditor } from '../ui/CodeEditor'
import { complete } from './completion'
import { colouring } from './colouring'

export function TextEditor({ text, problem, onChange }: { text: string; problem?: Problem; onChange: (text: string) => void }) {
  const current = useStore()
  const store = useRef(current)
  store.current = current
  return (
    <CodeEditor
      key={language.value}
      label={t('The audience as text')}
      placeholder={t('Or type here, like age >= 30')}
      text={text}
      problem={problem}
      onChange={onChange}
      extensions={() => [
        colouring,
        closeBrackets(),
        autocompletion({ icons: false, override: [(context) => complete(context, store.current)] }),
      ]}
    />
  )
}
