// What the engines share of an export with columns: its SQL, and a check of the file that ignores how values are spelt.
import { DuckDBInstance } from '@duckdb/node-api';

const types = { city: 'VARCHAR', age: 'INT', spend_90d: 'DECIMAL(12, 2)', register_date: 'DATE', churn_score: 'DOUBLE' };

// Only profiled writes xlsx and roaring64.
export const peersWrite = ({ format }) => ['csv', 'ndjson', 'parquet'].includes(format);

export function exportSql({ where, columns, order_by: order, limit }, hash) {
  const sample = limit && `${hash}(uid)`;
  return `SELECT ${['uid AS id', ...columns]} FROM users WHERE ${where}
    ${order || sample ? `ORDER BY ${order ?? sample}` : ''} ${limit ? `LIMIT ${limit}` : ''}`;
}

// The number of rows and a checksum, which covers their order if they have one. Samples differ, so they have none.
export async function checksum(file, q) {
  if (!peersWrite(q)) return 'unchecked';
  const declared = `columns = {id: 'VARCHAR', ${q.columns.map((name) => `${name}: '${types[name]}'`)}}`;
  const from = { csv: `read_csv('${file}', header = true, ${declared})`, ndjson: `read_ndjson('${file}', ${declared})`, parquet: `read_parquet('${file}')` };
  const cells = ['id::VARCHAR', ...q.columns.map((name) => `${name}::${types[name]}`), ...(q.order_by ? ['row_number() OVER ()'] : [])];
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  const [[rows, sum]] = (await db.runAndReadAll(`SELECT count(*), sum(h) FROM (SELECT hash(${cells}) AS h FROM ${from[q.format]})`)).getRows();
  db.closeSync();
  instance.closeSync();
  return q.limit && !q.order_by ? `${rows} rows` : `${rows} rows, checksum ${sum}`;
}
