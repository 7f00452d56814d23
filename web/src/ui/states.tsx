import type { ComponentChildren } from 'preact'
import type { Problem } from '../api/types'
import type { Query } from '../api/useQuery'
import { t } from '../text/language'
import { Button } from './Button'
import { Icon, type IconName } from './Icon'

export function Notice({ tone, children }: { tone: 'error' | 'warning' | 'success'; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon name={tone === 'success' ? 'check' : 'alert'} />
      <div>{children}</div>
    </div>
  )
}

export function ProblemNotice({ problem }: { problem?: Problem }) {
  return problem ? <Notice tone="error">{problem.detail}</Notice> : null
}

export function Warnings({ warnings }: { warnings?: string[] | null }) {
  return (
    <>
      {warnings?.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </>
  )
}

export function Empty({
  icon,
  title,
  text,
  children,
}: {
  icon: IconName
  title: string
  text?: string
  children?: ComponentChildren
}) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {text && <p>{text}</p>}
      {children}
    </div>
  )
}

/** Shows a query's reply, or why there is none. An old reply fades while the next loads, unless it is to stay steady. */
export function Loaded<T>({
  query,
  steady,
  children,
}: {
  query: Query<T>
  steady?: boolean
  children: (data: T) => ComponentChildren
}) {
  if (query.problem) {
    return (
      <Empty icon="alert" title={t('This could not be loaded')} text={query.problem.detail}>
        <Button onClick={query.reload}>{t('Try again')}</Button>
      </Empty>
    )
  }
  if (query.data === undefined)
    return (
      <div class="skeleton" role="status" aria-busy="true" aria-label={t('Loading')}>
        <i />
        <i />
        <i />
      </div>
    )
  return (
    <div class="loaded" aria-busy={query.loading && !steady}>
      {children(query.data)}
    </div>
  )
}
