import { t } from '../text/language'
import { toast } from './Toasts'

/** Browsers give the clipboard only to HTTPS and localhost. Elsewhere the text is shown, ready to copy by hand. */
export function copy(text: string) {
  Promise.resolve()
    .then(() => navigator.clipboard.writeText(text))
    .then(
      () => toast(t('Copied')),
      () => prompt(t('Copy'), text),
    )
}
