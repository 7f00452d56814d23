// Measures real-time updates, counts with updates pending, online lookups and paging, and checks every kind of answer.
// Exits 1 if an answer is wrong or, with --check, if profiled misses a target. README.md has the options.
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { Session } from 'chdb';
import { makeData } from './data.mjs';
import { tagColumns } from './engines/clickhouse.mjs';
import { dialect } from './engines/duckdb.mjs';
import * as profiled from './engines/profiled.mjs';
import { median, seeded, timed } from './timing.mjs';
import { suites } from './workload.mjs';

const option = (fallback) => ({ type: 'string', default: fallback });
const { values: args } = parseArgs({
  options: {
    profiled: option('../profiled'),
    check: { type: 'boolean' },
    users: option('10000000'),
    ids: option('dense'),
    seconds: option('3'),
    seed: option(String(Date.now() % 1e9)),
    dir: option(`${tmpdir()}/profiled-bench`),
  },
});

const folder = resolve(args.dir, `${args.ids}-${args.users}-1`);
const [data, work] = [`${folder}/data`, `${folder}/realtime`];
mkdirSync(work, { recursive: true });
await makeData(data, { users: args.users, ids: args.ids, dataSeed: 1 });
const pending = Math.ceil(Number(args.users) / 10);

const missed = [];
function report(name, value, unit, { least, most } = {}) {
  const show = (n) => n.toLocaleString('en', { maximumFractionDigits: n < 100 ? 2 : 0 });
  const target = least ? `at least ${show(least)}` : most ? `at most ${show(most)}` : '';
  console.log(`${name.padEnd(44)}${show(value).padStart(10)} ${unit.padEnd(4)}${target}`);
  if (value < least || value > most) missed.push(name);
}

function expect(name, got, want) {
  if (String(got) !== String(want)) throw new Error(`${name}: got ${got}, want ${want} (--seed ${args.seed})`);
}

// DuckDB draws the updates, each another user's value, and gives the right answers before and after them.
const duck = await (await DuckDBInstance.create()).connect();
const rows = async (sql) => (await duck.runAndReadAll(sql)).getRows();
const counts = suites.tags.filter(({ call }) => call === 'count').map(({ name, draw }) => {
  const random = seeded(`${args.seed} ${name}`);
  return { name, questions: Array.from({ length: 31 }, () => draw(random)) };
});
await duck.run(`CREATE VIEW loaded AS FROM '${data}/users.parquet'`);
const words = new Set(counts.flatMap(({ questions }) => questions[0].where(dialect).match(/\w+/g)));
const tags = (await rows('DESCRIBE loaded')).map(([name]) => name).filter((name) => words.has(name));
await duck.run(`CREATE TABLE updates AS
  SELECT uid, ${tags}, row_number() OVER () % ${tags.length} AS tag
  FROM (SELECT uid FROM loaded ORDER BY hash(uid, ${args.seed}) LIMIT ${pending})
  POSITIONAL JOIN (SELECT ${tags} FROM loaded LIMIT ${pending});
  CREATE VIEW patched AS SELECT uid, ${tags.map((tag, i) => `CASE WHEN u.tag = ${i} THEN u.${tag} ELSE l.${tag} END AS ${tag}`)}
  FROM loaded l LEFT JOIN updates u USING (uid)`);
const updates = await rows(`SELECT '{"id":"' || uid || '","set":' ||
  CASE tag ${tags.map((tag, i) => `WHEN ${i} THEN json_object('${tag}', ${tag})`).join(' ')} END || '}' FROM updates`);

const [ours] = await profiled.open({ data, work, binary: resolve(args.profiled) });
await ours.loadTags();
const { port, headers } = ours.connection;

const http = (method, path, body = '') =>
  Buffer.from(`${method} ${path} HTTP/1.1\r\nhost: profiled\r\nauthorization: ${headers.authorization}\r\n` +
    `content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);

// Sends what `next` gives over keep-alive sockets, one request at a time on each, and returns the requests a second.
// Node's own client would take more of the processor than the server does. Replies must be small enough to have a length.
async function flood(connections, next, heard = () => {}) {
  let done = 0;
  const start = performance.now();
  await Promise.all(Array.from({ length: connections }, () => {
    let [text, request] = ['', undefined];
    const send = () => {
      request = next();
      if (request) socket.write(request.bytes);
      else socket.end();
    };
    const callback = (size, buffer) => {
      text += buffer.latin1Slice(0, size);
      const body = text.indexOf('\r\n\r\n') + 4;
      const length = text.indexOf('Content-Length: ');
      if (body < 4) return;
      if (!text.startsWith('HTTP/1.1 200') || length < 0) throw new Error(text);
      if (text.length < body + parseInt(text.slice(length + 16, body))) return;
      heard(request, text.slice(body));
      [text, done] = ['', done + 1];
      send();
    };
    const socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer: Buffer.alloc(4096), callback } }, send);
    return once(socket, 'close');
  }));
  return (1000 * done) / (performance.now() - start);
}

async function ask(method, path, body) {
  const reply = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers, body: body && JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
  return reply.json();
}

async function timeCounts(table) {
  const medians = [];
  for (const { name, questions } of counts) {
    await ours.prepare();
    const runs = [];
    for (const question of questions) runs.push(await ours.count(question));
    const [want] = await rows(`SELECT ${questions.map((q) => `count(*) FILTER (${q.where(dialect)})`)} FROM ${table}`);
    expect(`${name}, ${table}`, runs.map((run) => run.answer), want);
    medians.push(median(runs.map((run) => run.ms)));
  }
  return medians;
}

async function timeCalls(call) {
  const times = [];
  for (let i = 0; i < 31; i++) times.push((await timed(() => call(i))).ms);
  return median(times);
}

console.log(`${args.users} users, ${args.ids} IDs, ${pending} updates of ${tags.length} tags, seed ${args.seed}`);
const before = await timeCounts('loaded');

const batches = [];
while (updates.length) batches.push({ bytes: http('POST', '/v1/updates', `{"updates":[${updates.splice(-1000)}]}`) });
let updated = 0;
const { ms } = await timed(() => flood(4, () => batches.pop(), (_, reply) => (updated += JSON.parse(reply).updated)));
expect('updates', updated, pending);
report('tag updates in batches of 1,000', (1000 * pending) / ms, '/s', { least: 200_000 });

await sleep(1000);
for (const [i, after] of (await timeCounts('patched')).entries()) {
  report(`${counts[i].name}, ${before[i].toFixed(2)} to ${after.toFixed(2)} ms`, after / before[i], 'x', { most: 1.5 });
}

const [crowd] = counts[0].questions;
await ask('PUT', '/v1/audiences/coupon', { expr: crowd.where(dialect) });
const users = await rows(`SELECT uid::VARCHAR, city, coalesce(${crowd.where(dialect)}, false) FROM patched ORDER BY hash(uid, 1) LIMIT 200000`);

// Each request comes with what its reply must contain.
async function online(name, requestFor) {
  const requests = users.map(requestFor);
  const end = performance.now() + 1000 * args.seconds;
  let n = 0;
  const rate = await flood(32, () => performance.now() < end && requests[n++ % requests.length], ({ want }, reply) => {
    if (!reply.includes(want)) expect(name, reply, want);
  });
  report(name, rate, '/s', { least: 15_000 });
  return rate;
}

const lookups = await online('user lookups', ([id, city]) => ({ bytes: http('GET', `/v1/users/${id}`), want: `"city":"${city}"` }));
await online('membership checks', ([id, , member]) => ({
  bytes: http('GET', `/v1/users/${id}/audiences?audience=coupon`),
  want: member ? '["coupon"]' : '[]',
}));

const [[deep]] = await rows(`SELECT uid::VARCHAR FROM loaded LIMIT 1 OFFSET ${9 * pending}`);
const page = (after) => timeCalls(() => ask('POST', '/v1/members', { expr: crowd.where(dialect), columns: ['city', 'age'], after }));
await page();
const first = await page();
report(`deep member page, against ${first.toFixed(2)} ms`, (await page(deep)) / first, 'x', { most: 1.5 });

const values = (query) => ask('GET', `/v1/tags/points/values?${query}`);
const { ms: cold, answer: total } = await timed(() => values(''), (reply) => reply.total);
expect('values', total, (await rows('SELECT count(DISTINCT points) FROM loaded'))[0]);
report(`first page of ${total} values`, cold, 'ms');
report('later page of values', await timeCalls((i) => values(`offset=${Math.floor((total * i) / 31)}`)), 'ms');
report('search of values', await timeCalls((i) => values(`search=${1234 + i}`)), 'ms');
await ours.close();

// ClickHouse runs in process and one lookup at a time, so it is credited with that rate on every core.
const session = new Session(`${work}/clickhouse`);
const uid = { dense: 'UInt32', sparse: 'UInt64', string: 'String' }[args.ids];
session.query(`CREATE OR REPLACE TABLE users (uid ${uid}, ${tagColumns}) ENGINE MergeTree ORDER BY uid`);
session.query(`INSERT INTO users SELECT * FROM file('${data}/users.parquet')`);
session.query('OPTIMIZE TABLE users FINAL');
let found = 0;
for (const end = performance.now() + 1000 * args.seconds; performance.now() < end; found++) {
  const [id] = users[found % users.length];
  expect('ClickHouse', session.query(`SELECT * FROM users WHERE uid = '${id}'`, 'JSONEachRow').includes(id), true);
}
session.close();
const theirs = (availableParallelism() * found) / args.seconds;
report(`user lookups, against ClickHouse's ${theirs.toFixed(0)}/s`, lookups / theirs, 'x', { least: 10 });

rmSync(work, { recursive: true });
if (args.check) console.log(missed.length ? `short: ${missed.join('; ')}` : 'all targets met');
process.exit(args.check && missed.length ? 1 : 0);
