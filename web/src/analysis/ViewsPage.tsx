import { call } from '../api/client'
import { useQuery } from '../api/useQuery'
import { go, link } from '../shell/address'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { LinkButton } from '../ui/Button'
import { ConfirmButton } from '../ui/ConfirmButton'
import { Select } from '../ui/fields'
import { Card, PageHeader } from '../ui/sections'
import { Empty, Loaded, Notice } from '../ui/states'
import { NoLogs } from './scope'
import { ViewEditor } from './ViewEditor'
import { ViewExplorer } from './ViewExplorer'

export function ViewsPage({ params }: PageProps) {
  const { can, logs } = useStore()
  const query = useQuery('GET /v1/views', {})
  return (
    <Loaded query={query}>
      {(reply) => {
        const views = reply.views ?? []
        if (params.has('define') && can('admin'))
          return <ViewEditor view={views.find(({ name }) => name === params.get('name'))} taken={views.map(({ name }) => name)} />
        const view = views.find(({ name }) => name === params.get('name')) ?? views[0]
        const drop = (name: string) =>
          call('DELETE /v1/views/{name}', { name }).then(() => (params.size > 0 ? go(link('views')) : query.reload()))
        return (
          <>
            <PageHeader title={t('Views')} text={t('Metrics over event logs, by any mix of dimensions and time.')}>
              {view && (
                <Select
                  label={t('View')}
                  value={view.name}
                  options={views.map(({ name }) => [name, name])}
                  onChange={(name) => go(link('views', { name }))}
                />
              )}
              {view && can('admin') && (
                <>
                  <LinkButton icon="edit" href={link('views', { name: view.name, define: '1' })}>
                    {t('Edit')}
                  </LinkButton>
                  <ConfirmButton
                    icon="trash"
                    label={t('Drop')}
                    danger
                    question={t('Drop “{name}”?', { name: view.name })}
                    consequence={t('Its logs stay, but days that they no longer keep are lost.')}
                    onConfirm={() => drop(view.name)}
                  />
                </>
              )}
              {can('admin') && logs.length > 0 && (
                <LinkButton icon="plus" href={link('views', { define: '1' })}>
                  {t('New view')}
                </LinkButton>
              )}
            </PageHeader>
            {view?.problem ? (
              <Notice tone="error">{view.problem}</Notice>
            ) : view ? (
              <ViewExplorer key={view.name} view={view} params={params} />
            ) : logs.length > 0 ? (
              <Card>
                <Empty
                  icon="table"
                  title={t('No views yet')}
                  text={t('A view keeps metrics ready as events arrive. An admin can define one.')}
                />
              </Card>
            ) : (
              <NoLogs />
            )}
          </>
        )
      }}
    </Loaded>
  )
}
