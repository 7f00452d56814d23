import { useStore } from '../shell/store'
import { t } from '../text/language'
import { Card, PageHeader } from '../ui/sections'
import { Empty } from '../ui/states'
import { Loader } from './Loader'

/** The home page of an empty store. */
export function Welcome() {
  const { can, refresh } = useStore()
  const steps = [
    [t('Load your users'), t('A file with a row for each user: an ID column, and a column for each tag.')],
    [t('Build an audience'), t('Pick tags and values, and watch the exact count follow.')],
    [t('Put it to work'), t('Profile it, split it for a test, and export the IDs.')],
  ]
  return (
    <>
      <PageHeader title={t('Welcome to profiled')} text={t('The store is empty. One file is enough to begin.')} />
      <ol class="steps">
        {steps.map(([title, text]) => (
          <li key={title}>
            <strong>{title}</strong>
            <span class="muted">{text}</span>
          </li>
        ))}
      </ol>
      {can('admin') ? (
        <Loader onLoaded={refresh} />
      ) : (
        <Card>
          <Empty icon="database" title={t('No tags yet')} text={t('An admin has to load the first file.')} />
        </Card>
      )}
    </>
  )
}
