import { useState } from 'preact/hooks'
import { link } from '../shell/address'
import type { PageProps } from '../shell/pages'
import { useStore } from '../shell/store'
import { count, moment } from '../text/format'
import { t } from '../text/language'
import { Badge } from '../ui/Badge'
import { Button, LinkButton } from '../ui/Button'
import { Input } from '../ui/fields'
import { Meter } from '../ui/Meter'
import { toggled } from '../ui/MultiPicker'
import { Card, PageHeader } from '../ui/sections'
import { Empty } from '../ui/states'
import { Table } from '../ui/Table'
import { AudiencePage } from './AudiencePage'
import { Overlap } from './Overlap'
import { UploadAudienceDialog } from './UploadAudienceDialog'

export function AudiencesPage({ params }: PageProps) {
  const name = params.get('name')
  return name ? <AudiencePage name={name} /> : <AudienceList />
}

function AudienceList() {
  const { audiences, total, doNotContact, can } = useStore()
  const [search, setSearch] = useState('')
  const [compared, setCompared] = useState<string[]>([])
  const [uploading, setUploading] = useState(false)
  const found = audiences.filter(({ name, description }) =>
    `${name} ${description ?? ''}`.toLowerCase().includes(search.toLowerCase()),
  )
  return (
    <>
      <PageHeader title={t('Audiences')} text={t('Saved crowds. Tick two or more to see how they overlap.')}>
        <Input type="search" label={t('Search')} placeholder={t('Search')} value={search} onChange={setSearch} />
        {can('editor') && (
          <Button icon="upload" onClick={() => setUploading(true)}>
            {t('Upload IDs')}
          </Button>
        )}
        <LinkButton icon="plus" href={link('')}>
          {t('New audience')}
        </LinkButton>
      </PageHeader>
      <Card flush>
        {found.length === 0 ? (
          <Empty
            icon="people"
            title={search ? t('Nothing matches') : t('No audiences yet')}
            text={search ? undefined : t('Build one from rules and save it, or upload a list of IDs.')}
          />
        ) : (
          <Table
            rows={found}
            columns={[
              {
                title: t('Name'),
                kind: 'prose',
                cell: ({ name, description, expr, problem }) => (
                  <div class="row">
                    <input
                      type="checkbox"
                      aria-label={t('Compare {name}', { name })}
                      checked={compared.includes(name)}
                      onChange={() => setCompared(toggled(compared, name))}
                    />
                    <div class="titled">
                      <a href={link('audiences', { name })}>{name}</a>
                      <small class={problem ? 'mistake' : 'clip'}>{problem || description || expr}</small>
                    </div>
                  </div>
                ),
              },
              {
                title: t('Kind'),
                cell: ({ name, kind }) => (
                  <>
                    <Badge word={kind} /> {name === doNotContact && <span class="badge failed">{t('Do not contact')}</span>}
                  </>
                ),
              },
              { title: t('Users'), kind: 'number', cell: (audience) => (audience.problem ? '—' : count(audience.count)) },
              { title: t('Share'), cell: (audience) => <Meter share={audience.count / total} labelled /> },
              {
                title: t('Updated'),
                cell: ({ updated, author }) => (
                  <div class="titled">
                    {moment(updated)}
                    <small>{author}</small>
                  </div>
                ),
              },
            ]}
          />
        )}
      </Card>
      {compared.length > 1 && <Overlap names={compared} />}
      {uploading && <UploadAudienceDialog onClose={() => setUploading(false)} />}
    </>
  )
}
