import { language, t } from '../text/language'
import { IconButton } from '../ui/Button'
import { useObserved } from '../ui/observable'
import { theme } from './theme'

export function Preferences() {
  const dark = useObserved(theme) === 'dark'
  const english = useObserved(language) === 'en'
  return (
    <>
      <button
        type="button"
        class="button quiet language"
        lang={english ? 'zh-CN' : 'en'}
        onClick={() => language.set(english ? 'zh-CN' : 'en')}
      >
        {english ? '中文' : 'EN'}
      </button>
      <IconButton
        icon={dark ? 'sun' : 'moon'}
        label={dark ? t('Light theme') : t('Dark theme')}
        onClick={() => theme.set(dark ? 'light' : 'dark')}
      />
    </>
  )
}
