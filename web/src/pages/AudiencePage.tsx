import { call } from '../api/client'
import type { Audience } from '../api/types'
import { useLoad } from '../api/useQuery'
import { openInBuilder, printRule } from '../builder/printing'
import { audienceRule, group } from '../builder/rules'
import { CrowdActions } from '../crowd/CrowdActions'
import { Profile } from '../crowd/Profile'
import { go, link } from '../shell/address'
import { useStore } from '../shell/store'
import { count, moment, percent } from '../text/format'
import { t } from '../text/language'
import { Badge } from '../ui/Badge'
import { LinkButton } from '../ui/Button'
import { ConfirmButton } from '../ui/ConfirmButton'
import { LineChart } from '../ui/LineChart'
import { Card, Figures, PageHeader } from '../ui/sections'
import { Loaded, Notice } from '../ui/states'

async function loadAudience(name: string, signal: AbortSignal) {
  const [audience, expr] = await Promise.all([
    call('GET /v1/audiences/{name}', { name }, signal),
    printRule(audienceRule(name), signal),
  ])
  return { audience, expr, crowd: audience.problem ? undefined : { ...(await call('POST /v1/count', { expr }, signal)), expr } }
}

export function AudiencePage({ name }: { name: string }) {
  const { can, total, doNotContact } = useStore()
  const query = useLoad([name, doNotContact], (signal) => loadAudience(name, signal))
  const remove = () => call('DELETE /v1/audiences/{name}', { name }).then(() => go(link('audiences')))
  return (
    <Loaded query={query}>
      {({ audience, expr, crowd }) => (
        <>
          <PageHeader title={name} text={audience.description} back={[link('audiences'), t('Audiences')]}>
            {can('editor') && (
              <ConfirmButton
                icon="trash"
                label={t('Delete')}
                danger
                question={t('Delete “{name}”?', { name })}
                consequence={t('This cannot be undone.')}
                onConfirm={remove}
              />
            )}
            <CrowdActions crowd={crowd} name={name} saved />
          </PageHeader>
          {audience.problem && <Notice tone="error">{audience.problem}</Notice>}
          <div class="halves">
            <Card title={t('Definition')} actions={<Badge word={audience.kind} />}>
              <Figures
                items={[
                  [t('Users'), count(audience.count)],
                  [t('Share'), percent(audience.count / total)],
                ]}
              />
              {audience.expr && <pre>{audience.expr}</pre>}
              <p class="muted">{t('Saved by {name}, {time}', { name: audience.author, time: moment(audience.updated) })}</p>
              <div class="row wrap">
                {audience.kind === 'live' && can('editor') ? (
                  <LinkButton icon="edit" href={link('', { q: audience.expr ?? '', audience: name })}>
                    {t('Edit the rules')}
                  </LinkButton>
                ) : (
                  <LinkButton icon="sliders" href={link('', { q: expr })}>
                    {t('Open in the builder')}
                  </LinkButton>
                )}
                {can('admin') && <DoNotContactButton name={name} />}
              </div>
            </Card>
            <SizeHistory sizes={audience.sizes ?? []} />
          </div>
          {crowd && (
            <Profile expr={expr} tabs={null} onPick={(rules) => void openInBuilder(group([audienceRule(name), ...rules]))} />
          )}
        </>
      )}
    </Loaded>
  )
}

function SizeHistory({ sizes }: { sizes: NonNullable<Audience['sizes']> }) {
  return (
    <Card title={t('Size by generation')}>
      {sizes.length < 2 ? (
        <p class="invitation">{t('The size is noted whenever a generation goes live. The chart starts after the next load.')}</p>
      ) : (
        <LineChart
          label={t('Size by generation')}
          labels={sizes.map((size) => moment(size.time))}
          series={[{ name: t('Users'), values: sizes.map((size) => size.count) }]}
        />
      )}
    </Card>
  )
}

function DoNotContactButton({ name }: { name: string }) {
  const { doNotContact, refresh } = useStore()
  const chosen = doNotContact === name
  return (
    <ConfirmButton
      icon="exclude"
      label={chosen ? t('Allow contact') : t('Do not contact')}
      question={chosen ? t('Let exports include these users again?') : t('Leave these users out of all exports?')}
      consequence={t('Exports and samples leave out one do-not-contact audience. Naming another replaces it.')}
      onConfirm={() => call('PUT /v1/do-not-contact', { audience: chosen ? '' : name }).then(refresh)}
    />
  )
}
