import type { ComponentChildren } from 'preact'

export interface Column<Row> {
  title: ComponentChildren
  cell: (row: Row) => ComponentChildren
  /** Numbers and buttons stand on the right; prose may wrap. */
  kind?: 'number' | 'prose'
}

export function Table<Row>({ rows, columns }: { rows: readonly Row[]; columns: (Column<Row> | false)[] }) {
  const shown = columns.filter((column) => column !== false)
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {shown.map((column, i) => (
              <th key={i} scope="col" class={column.kind}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, r) => (
            <tr key={r}>
              {shown.map((column, i) => (
                <td key={i} class={column.kind}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
