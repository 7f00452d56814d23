import { keyText, measure } from '../text/format'
import { t } from '../text/language'
import type { Pivot, Sort } from './pivot'

export function PivotTable({ pivot, sort, onSort }: { pivot: Pivot; sort: Sort; onSort: (by: string) => void }) {
  const { rows, across, metrics, values, omitted, lines } = pivot
  const sortable = (name: string, look?: string) => (
    <th
      key={name}
      scope="col"
      class={look}
      aria-sort={name !== sort.by ? undefined : sort.descending ? 'descending' : 'ascending'}
    >
      <button type="button" onClick={() => onSort(name)}>
        {name}
      </button>
    </th>
  )
  const look = (i: number) => (i === 0 && across ? 'number opens' : 'number')
  return (
    <div class="table">
      <table class="pivot">
        <thead>
          {across && (
            <tr>
              {rows.length > 0 && <td colSpan={rows.length} />}
              <th scope="colgroup" class="opens" colSpan={metrics.length}>
                {omitted > 0 ? t('All, with {n} more not shown', { n: omitted }) : t('All')}
              </th>
              {values.map((value, i) => (
                <th key={i} scope="colgroup" class="opens" colSpan={metrics.length}>
                  {keyText(value)}
                </th>
              ))}
            </tr>
          )}
          <tr>
            {rows.map((name) => sortable(name))}
            {metrics.map((name, i) => sortable(name, look(i)))}
            {values.map(() =>
              metrics.map((name, i) => (
                <th key={name} scope="col" class={look(i)}>
                  {name}
                </th>
              )),
            )}
          </tr>
        </thead>
        <tbody>
          {lines.map(({ keys, cells }, r) => (
            <tr key={r}>
              {keys.map((key, i) => (
                <td key={i}>{keyText(key)}</td>
              ))}
              {cells.map((cell) =>
                metrics.map((name, i) => (
                  <td key={name} class={look(i)}>
                    {measure(cell?.[i])}
                  </td>
                )),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
