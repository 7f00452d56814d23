// The cases as profiled's requests, for any way of sending them. `ask` gives the chunks of a JSON reply, and `file` the
// path of a file with what `download` got.
import { readFileSync } from 'node:fs';
import { checksum } from '../exported.mjs';
import { lines, table, timed } from '../timing.mjs';
import { profileTags } from '../workload.mjs';

const any = (tag, values) => `${tag} IN (${values})`;
const dialect = { any, anyOfMany: any, real: (tag) => tag };

export function queries({ ask, download, file }) {
  const query = (route, body, rows) => timed(() => ask(route, body), (chunks) => table(rows(JSON.parse(Buffer.concat(chunks)))));
  const count = (q) => query('count', { expr: q.where(dialect) }, (reply) => [[reply.count]]);
  return {
    count,
    counts: (all) => timed(() => Promise.all(all.map(count)), (runs) => runs.map((run) => run.answer).join()),
    profile: (q) =>
      query('profile', { expr: q.where(dialect), tags: q.tags ?? profileTags, top: 0 }, (reply) =>
        reply.tags.flatMap(({ tag, values }) => values.filter((v) => v.count).map((v) => [tag, v.value, v.count]))),
    exportIds: (q) => timed(() => download({ expr: q.where(dialect), format: 'txt' }), async (got) => lines(readFileSync(await file(got)))),
    exportRows: ({ where, ...q }) => timed(() => download({ expr: where, ...q }), async (got) => checksum(await file(got), q)),
    view: (q) => query(`views/${q.name ?? 'mainpage'}/query`, q.query, (reply) => reply.rows),
    behaviour: (q) => query(q.route, q.request, (reply) => [q.cells(reply)]),
  };
}
