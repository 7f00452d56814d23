import type { Schemas } from '../api/types'
import { count, displayed } from '../text/format'
import { t } from '../text/language'
import { typeName } from '../text/terms'
import { Select } from '../ui/fields'
import { Meter } from '../ui/Meter'
import { Figures } from '../ui/sections'
import { Notice, Warnings } from '../ui/states'
import { Table } from '../ui/Table'

const types = ['string', 'int', 'decimal', 'float', 'bool', 'date', 'timestamp'] as const

/** What a dry run found. onRetype gets a COLUMN=TYPE. */
export function LoadPreview({ report, onRetype }: { report: Schemas['LoadReport']; onRetype: (setting: string) => void }) {
  return (
    <>
      <Figures
        items={[
          [t('Rows'), count(report.rows)],
          [t('Users'), count(report.users)],
          [t('New users'), count(report.new_users)],
          [t('Tags'), count(report.tags?.length ?? 0)],
          [t('Skipped rows'), count(report.skipped + report.erased)],
        ]}
      />
      <div class="framed">
        <Table
          rows={report.tags ?? []}
          columns={[
            {
              title: t('Tag'),
              cell: (tag) => (
                <>
                  <strong>{tag.name}</strong> {!tag.before && <span class="badge live">{t('New')}</span>}
                </>
              ),
            },
            {
              title: t('Type'),
              cell: (tag) => (
                <Select
                  label={t('Type of {name}', { name: tag.name })}
                  value={tag.type}
                  options={types.map((type) => [type, typeName({ ...tag, type })])}
                  onChange={(type) => onRetype(`${tag.name}=${type}${tag.list ? '[]' : ''}`)}
                />
              ),
            },
            { title: t('Coverage'), cell: (tag) => <Meter share={tag.users / report.users} labelled /> },
            {
              title: t('First values'),
              kind: 'prose',
              cell: (tag) => (
                <div class="row wrap">
                  {tag.samples?.map((value, i) => (
                    <span key={i} class="chip clip">
                      {displayed(value, tag.type)}
                    </span>
                  ))}
                </div>
              ),
            },
          ]}
        />
      </div>
      {!!report.dropped?.length && (
        <Notice tone="warning">{t('This drops {names}.', { names: report.dropped.join(', ') })}</Notice>
      )}
      <Warnings warnings={report.warnings} />
    </>
  )
}
