import { useState } from 'preact/hooks'
import { matchingTags } from '../crowd/matchingTags'
import { link } from '../shell/address'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { count, moment } from '../text/format'
import { t } from '../text/language'
import { titleOf, typeName } from '../text/terms'
import { Input } from '../ui/fields'
import { Meter } from '../ui/Meter'
import { OffsetPager } from '../ui/Pager'
import { Card, PageHeader } from '../ui/sections'
import { Empty } from '../ui/states'
import { Table } from '../ui/Table'
import { TagPage } from './TagPage'

const pageSize = 50

export function TagsPage({ params }: PageProps) {
  const name = params.get('name')
  const tag = useStore().tags.find((candidate) => candidate.name === name)
  return tag ? <TagPage tag={tag} /> : <TagList initialSearch={name ?? ''} />
}

function TagList({ initialSearch }: { initialSearch: string }) {
  const { tags, total } = useStore()
  const [{ search, page }, setView] = useState({ search: initialSearch, page: 0 })
  const found = matchingTags(tags, search)
  return (
    <>
      <PageHeader title={t('Tags')} text={t('{n} tag on {total} users|{n} tags on {total} users', { n: tags.length, total })}>
        <Input
          type="search"
          label={t('Search tags')}
          placeholder={t('Search tags')}
          value={search}
          onChange={(text) => setView({ search: text, page: 0 })}
        />
      </PageHeader>
      <Card flush>
        {found.length === 0 ? (
          <Empty icon="tag" title={search ? t('Nothing matches') : t('No tags yet')} />
        ) : (
          <Table
            rows={found.slice(page * pageSize, (page + 1) * pageSize)}
            columns={[
              {
                title: t('Tag'),
                kind: 'prose',
                cell: (tag) => (
                  <div class="titled">
                    <a href={link('tags', { name: tag.name })}>{titleOf(tag)}</a>
                    <small class="clip">{[tag.title && tag.name, tag.description].filter(Boolean).join(' · ')}</small>
                  </div>
                ),
              },
              tags.some((tag) => tag.category) && { title: t('Category'), cell: (tag) => tag.category },
              { title: t('Type'), cell: (tag) => <span class="badge">{typeName(tag)}</span> },
              { title: t('Users'), kind: 'number', cell: (tag) => count(tag.users) },
              { title: t('Coverage'), cell: (tag) => <Meter share={tag.coverage} labelled /> },
              {
                title: t('As of'),
                cell: (tag) => (
                  <>
                    {moment(tag.as_of ?? tag.updated)} {tag.stale && <span class="badge staged">{t('Stale')}</span>}
                  </>
                ),
              },
            ]}
          />
        )}
        <OffsetPager page={page} size={pageSize} total={found.length} onChange={(next) => setView({ search, page: next })} />
      </Card>
    </>
  )
}
