import { useQuery } from '../api/useQuery'
import { openInBuilder } from '../builder/printing'
import { audienceRule, group } from '../builder/rules'
import { count } from '../text/format'
import { t } from '../text/language'
import { HeatCell } from '../ui/HeatCell'
import { Card, Figures } from '../ui/sections'
import { Loaded } from '../ui/states'

export function Overlap({ names }: { names: string[] }) {
  const query = useQuery('POST /v1/overlap', { audiences: names })
  const open = (...both: string[]) => openInBuilder(group([...new Set(both)].map(audienceRule)))
  return (
    <Card
      title={t('Overlap')}
      actions={<small class="muted">{t('The share of each row that is also in the column. Click to open those users.')}</small>}
    >
      <Loaded query={query}>
        {({ audiences, both, only, any, all }) => (
          <>
            <Figures
              items={[
                [t('In any'), count(any)],
                [t('In all'), count(all)],
              ]}
            />
            <div class="table">
              <table class="heat-map">
                <thead>
                  <tr>
                    <td />
                    {audiences?.map((name) => (
                      <th key={name} scope="col">
                        {name}
                      </th>
                    ))}
                    <th scope="col" class="number">
                      {t('In no other')}
                    </th>
                  </tr>
                </thead>
                <tbody>
                  {audiences?.map((name, r) => (
                    <tr key={name}>
                      <th scope="row">{name}</th>
                      {both?.[r]?.map((users, c, row) => (
                        <HeatCell key={c} users={users} share={users / row[r]!} onOpen={() => void open(name, audiences[c]!)} />
                      ))}
                      <td class="number">{count(only?.[r] ?? 0)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          </>
        )}
      </Loaded>
    </Card>
  )
}
