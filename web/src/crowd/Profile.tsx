import type { ComponentChildren } from 'preact'
import { useMemo, useRef, useState } from 'preact/hooks'
import { call, problemOf } from '../api/client'
import type { Field, TagProfile } from '../api/types'
import { useLoad } from '../api/useQuery'
import type { Rule } from '../builder/rules'
import { useStore } from '../shell/store'
import { displayed, measure } from '../text/format'
import { language, t } from '../text/language'
import { titleOf } from '../text/terms'
import { Button } from '../ui/Button'
import { Input } from '../ui/fields'
import { useObserved } from '../ui/observable'
import { Empty, Loaded } from '../ui/states'
import { Distribution } from './Distribution'
import { matchingTags } from './matchingTags'

const pageSize = 24

/** Lets the count go first, and spares the server a profile of every keystroke. */
const pause = 200

/** Without names it loads all that the caller may see. */
async function loadProfiles(expr: string, tags: string[] | undefined, signal: AbortSignal): Promise<TagProfile[]> {
  if (tags?.length === 0) return []
  try {
    return (await call('POST /v1/profile', { expr, tags }, signal)).tags ?? []
  } catch (error) {
    if (!tags || problemOf(error).status !== 403) throw error
    // A viewer may not list a tag that names people. Show the others.
    return tags.length === 1 ? [] : (await Promise.all(tags.map((tag) => loadProfiles(expr, [tag], signal)))).flat()
  }
}

export function Profile({ expr, tabs, onPick }: { expr: string; tabs: ComponentChildren; onPick: (rules: Rule[]) => void }) {
  const { tags, generation } = useStore()
  const [search, setSearch] = useState('')
  const [most, setMost] = useState(pageSize)
  const matching = matchingTags(tags, search)
  const shown = matching.slice(0, most)
  const names = shown.length === tags.length ? undefined : shown.map((tag) => tag.name)
  const query = useLoad([expr, names, generation], (signal) => loadProfiles(expr, names, signal), pause)
  return (
    <>
      <div class="toolbar">
        {tabs || <h2>{t('Profile')}</h2>}
        <p class="legend">
          <span>
            <i />
            {t('This audience')}
          </span>
          <span>
            <b />
            {t('Population')}
          </span>
          <span>{t('TGI 100 is as common as in the population')}</span>
        </p>
        <Input type="search" label={t('Search tags')} placeholder={t('Search tags')} value={search} onChange={setSearch} />
      </div>
      <Loaded query={query}>
        {(profiles) =>
          profiles.length === 0 ? (
            <Empty icon="search" title={t('Nothing matches')} />
          ) : (
            <ProfileCards profiles={profiles} onPick={onPick} />
          )
        }
      </Loaded>
      {matching.length > most && (
        <Button onClick={() => setMost(most + pageSize)}>
          {t('Show {n} more', { n: Math.min(pageSize, matching.length - most) })}
        </Button>
      )}
    </>
  )
}

/** Hundreds of bars are drawn again only for a new profile, so that they never hold up the count. */
function ProfileCards({ profiles, onPick }: { profiles: TagProfile[]; onPick: (rules: Rule[]) => void }) {
  const { tags } = useStore()
  const lang = useObserved(language)
  const pick = useRef(onPick)
  pick.current = onPick
  return useMemo(() => {
    const cards = profiles.map((profile) => {
      const field = tags.find((tag) => tag.name === profile.tag)
      return field && <ProfileCard key={profile.tag} profile={profile} field={field} onPick={(rules) => pick.current(rules)} />
    })
    // Dealt in turn, so that a tag stays in its column when the charts change height.
    const columns = [0, 1, 2].map((column) => (
      <div class="stack" key={column}>
        {cards.filter((_, i) => i % 3 === column)}
      </div>
    ))
    return (
      <div class="profiles" lang={lang}>
        {columns}
      </div>
    )
  }, [profiles, tags, lang])
}

function ProfileCard({ profile, field, onPick }: { profile: TagProfile; field: Field; onPick: (rules: Rule[]) => void }) {
  const notes = [
    profile.mean !== undefined && t('Mean {value}', { value: measure(displayed(profile.mean, profile.type)) }),
    profile.missing > 0 && t('{n} missing', { n: profile.missing }),
  ]
  return (
    <section class="card" aria-label={profile.tag}>
      <header>
        <h3 class="clip" title={field.description}>
          {titleOf(field)}
        </h3>
        <small class="muted">TGI</small>
      </header>
      <Distribution profile={profile} field={field} compared most={8} onPick={onPick} />
      <footer>{notes.filter(Boolean).join(' · ')}</footer>
    </section>
  )
}
