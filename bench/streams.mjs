// Measures events over HTTP, views after many small batches, deep pages, a rollup and a large distinct count, and checks
// every answer. Exits 1 if one is wrong or, with --check, if profiled misses a target. README.md has the options.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { Session } from 'chdb';
import * as profiled from './engines/profiled.mjs';
import { median, seeded, table, timed } from './timing.mjs';

const option = (fallback) => ({ type: 'string', default: fallback });
const { values: args } = parseArgs({
  options: {
    profiled: option('../profiled'),
    check: { type: 'boolean' },
    only: option(''),
    events: option('3000000'),
    batches: option('10000'),
    groups: option('2000000'),
    doublings: option('24'),
    rows: option('400000000'),
    users: option('60000000'),
    dir: option(`${tmpdir()}/profiled-bench`),
  },
});
const work = resolve(args.dir, 'streams');

const missed = [];
function report(name, value, unit, { least, most } = {}) {
  const show = (n) => n.toLocaleString('en', { maximumFractionDigits: n < 100 ? 2 : 0 });
  const target = least ? `at least ${show(least)}` : most ? `at most ${show(most)}` : '';
  console.log(`${name.padEnd(64)}${show(value).padStart(10)} ${unit.padEnd(4)}${target}`);
  if (value < least || value > most) missed.push(name);
}

function expect(name, got, want) {
  if (String(got) !== String(want)) throw new Error(`${name}: got ${String(got).slice(0, 400)}, want ${String(want).slice(0, 400)}`);
}

// The median time of a call, after one that warms it up. Each answer is checked.
async function timeCalls(name, call, want, repeats = 15) {
  const times = [];
  for (let i = 0; i <= repeats; i++) {
    const { ms, answer } = await timed(call, (result) => result);
    expect(name, answer, want);
    times.push(ms);
  }
  return median(times.slice(1));
}

// DuckDB writes the files and gives the right answers. It is closed each time, which frees its memory.
async function duck(sql) {
  const instance = await DuckDBInstance.create(':memory:', { temp_directory: `${work}/duckdb` });
  const db = await instance.connect();
  const rows = (await db.runAndReadAll(sql)).getRowsJson();
  db.closeSync();
  instance.closeSync();
  return rows;
}

async function parquet(name, select) {
  await duck(`COPY (${select}) TO '${work}/${name}.parquet' (COMPRESSION snappy, ROW_GROUP_SIZE 500000)`);
  return `${work}/${name}.parquet`;
}

// A server on an empty store.
async function open() {
  const [ours] = await profiled.open({ work, binary: resolve(args.profiled) });
  const { port, headers, command, send } = ours.connection;
  async function write(method, path, body, more) {
    const reply = await fetch(`http://127.0.0.1:${port}/v1/${path}`, { method, headers: { ...headers, ...more }, body });
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    return reply.json();
  }
  const ask = async (path, body) => JSON.parse(Buffer.concat(await send(`/v1/${path}`, body)));
  return {
    ...ours,
    ask,
    rows: async (from, query) => (await ask(`${from}/query`, query)).rows,
    ingest: (log, file, ...flags) => command('ingest', log, file, '--time', 'time', ...flags),
    apply: (view) => write('PUT', `views/${view.name}`, JSON.stringify({ definition: JSON.stringify(view) })),
    // Sends each batch under a key of its own, on four connections.
    async post(log, batches) {
      const queue = batches.entries();
      await Promise.all(Array.from({ length: 4 }, async () => {
        for (const [i, batch] of queue) {
          await write('POST', `logs/${log}/events`, batch, { 'content-type': 'application/x-ndjson', 'idempotency-key': `${i}` });
        }
      }));
    },
  };
}

// Batches of JSON Lines, in time order over seven days, and a file with them all.
function clicks(batches, size) {
  const random = seeded('clicks');
  const line = (i) => `${JSON.stringify({
    user_id: random.int(1, (batches * size) / 10),
    time: new Date(Date.UTC(2026, 11, 25) + 1000 * Math.floor((7 * 86400 * i) / (batches * size))),
    platform: random.of(['android', 'ios', 'web']),
    item_id: random.int(0, 99),
    shows: random.int(1, 5),
  })}\n`;
  const bodies = Array.from({ length: batches }, (_, b) => Buffer.from(Array.from({ length: size }, (_, i) => line(b * size + i)).join('')));
  writeFileSync(`${work}/clicks.ndjson`, Buffer.concat(bodies));
  return { bodies, file: `${work}/clicks.ndjson` };
}

// A log of clicks with no events yet, and a view of the same name.
async function declareClicks(ours, name) {
  const columns = "1 AS user_id, TIMESTAMP '2026-12-25' AS time, 'web' AS platform, 1 AS item_id, 1 AS shows";
  await ours.ingest(name, await parquet('empty', `SELECT ${columns} LIMIT 0`), '--id', 'user_id');
  const metrics = { visitors: 'users()', shown: 'sum(shows)' };
  await ours.apply({ name, bucket: 'hour', dimensions: { platform: 'platform', item_id: 'item_id' }, logs: { [name]: { metrics } } });
}

const clickQueries = {
  sums: [{ group_by: ['day', 'platform'], metrics: ['shown'] }, 'time::DATE, platform, sum(shows)'],
  users: [{ group_by: ['day', 'platform'], metrics: ['visitors'] }, 'time::DATE, platform, count(DISTINCT user_id)'],
  items: [{ group_by: ['item_id'], metrics: ['visitors', 'shown'] }, 'item_id, count(DISTINCT user_id), sum(shows)'],
};

async function timeClicks(ours, view, file) {
  const medians = {};
  for (const [name, [query, columns]] of Object.entries(clickQueries)) {
    const want = table(await duck(`SELECT ${columns} FROM '${file}' GROUP BY ALL`));
    await ours.prepare();
    medians[name] = await timeCalls(`${view} ${name}`, async () => table(await ours.rows(`views/${view}`, query)), want, 31);
  }
  return medians;
}

async function http(ours) {
  const { bodies, file } = clicks(Math.ceil(args.events / 1000), 1000);
  await declareClicks(ours, 'clicks');
  const { ms } = await timed(() => ours.post('clicks', bodies));
  await timeClicks(ours, 'clicks', file);
  report('events over HTTP in batches of 1,000, with a view', (1e6 * bodies.length) / ms, '/s', { least: 300_000 });
}

async function batches(ours) {
  const { bodies, file } = clicks(Number(args.batches), 100);
  for (const name of ['whole', 'pieces']) await declareClicks(ours, name);
  await ours.ingest('whole', file);
  const whole = await timeClicks(ours, 'whole', file);
  await ours.post('pieces', bodies);
  for (const [name, ms] of Object.entries(await timeClicks(ours, 'pieces', file))) {
    report(`view ${name} after ${bodies.length} batches, against ${whole[name].toFixed(2)} ms`, ms / whole[name], 'x', { most: 2 });
  }
}

// Each (period, owner) has two entries, which cancel out in a fifth of them.
async function pages(ours) {
  const fees = Array.from({ length: 24 }, (_, i) => `fee_${i}`);
  const file = await parquet('bills', `SELECT TIMESTAMP '2026-01-01' + to_months((g % 12)::INT) AS time, 202601 + g % 12 AS period, g // 12 AS owner,
    (1 + hash(g) % 100000)::INT * if(i % 2 = 1 AND g % 5 = 0, -1, 1) AS amount, ${fees.map((fee, n) => `(hash(i, ${n}) % 1000)::INT AS ${fee}`)}
    FROM (SELECT i, i // 2 AS g FROM range(2 * ${args.groups}) t(i))`);
  await ours.ingest('bills', file);
  const metrics = ['amount', ...fees];
  await ours.apply({
    name: 'bills',
    bucket: 'none',
    dimensions: { period: 'period', owner: 'owner' },
    logs: { bills: { metrics: Object.fromEntries(metrics.map((name) => [name, `sum(${name})`])) } },
  });
  const limit = Math.min(100, Math.ceil(args.groups / 2000));
  for (const order of [['period', 'owner'], ['amount DESC', 'period', 'owner']]) {
    const page = async (n) => {
      const offset = (n - 1) * limit;
      const want = await duck(`FROM (SELECT period, owner, ${metrics.map((name) => `sum(${name}) AS ${name}`)} FROM '${file}' GROUP BY ALL)
        WHERE amount != 0 ORDER BY ${order} LIMIT ${limit} OFFSET ${offset}`);
      const query = { group_by: ['period', 'owner'], metrics, having: 'amount != 0', order_by: order, limit, offset };
      await ours.prepare();
      return timeCalls(`page ${n}`, () => ours.rows('views/bills', query), want, 7);
    };
    const first = await page(1);
    report(`page 1,000 by ${order[0]}, against ${first.toFixed(2)} ms`, (await page(1000)) / first, 'x', { most: 1.5 });
  }
}

// Four rows, and then again and again a copy of everything one day later. Day k has 4 × C(doublings, k) rows.
async function rollup(ours) {
  const n = Number(args.doublings);
  const file = await parquet('rows', `SELECT TIMESTAMP '2020-01-01' + to_days(bit_count(i // 4)) AS time, i % 4 AS n FROM range(${4 * 2 ** n}) t(i)`);
  const { ms } = await timed(() => ours.ingest('copies', file));
  report(`ingest of ${4 * 2 ** n} rows`, ms / 1000, 's');
  await ours.apply({ name: 'daily', bucket: 'day', logs: { copies: { metrics: { copies: 'count()' } } } });
  const days = [];
  for (let k = 0, rows = 4; k <= n; rows = (rows * (n - k)) / ++k) days.push([new Date(Date.UTC(2020, 0, 1 + k)).toISOString().slice(0, 10), rows]);
  await ours.prepare();
  for (const after of ['', '2020-01-15']) {
    const [query, want] = [{ group_by: ['day'], where: after && `day > '${after}'` }, days.filter(([day]) => day > after)];
    const raw = await timeCalls('raw rollup', () => ours.rows('logs/copies', { ...query, metrics: ['count()'] }), want);
    const view = await timeCalls('rollup', () => ours.rows('views/daily', { ...query, metrics: ['copies'] }), want);
    report(`rows per day${after && ` after ${after}`}, against ${raw.toFixed(2)} ms raw`, raw / view, 'x', { least: 10 });
  }
}

// The first rows have each user once, out of order, and the rest have users at random.
async function distinct(ours) {
  const file = await parquet('orders', `SELECT if(i < ${args.users}, i * 2654435761 % ${args.users}, hash(i) % ${args.users})::UINTEGER AS user_id,
    TIMESTAMP '2019-10-01' + to_days((i * 10 // ${args.rows})::INT) AS time FROM range(${args.rows}) t(i)`);
  const { ms } = await timed(() => ours.ingest('orders', file, '--id', 'user_id'));
  report(`ingest of ${args.rows} orders`, ms / 1000, 's');
  await ours.prepare();
  const mine = {
    'did(orders)': await timeCalls('did', async () => (await ours.ask('count', { expr: 'did(orders)' })).count, args.users, 3),
    'users()': await timeCalls('users', () => ours.rows('logs/orders', { metrics: ['users()'] }), args.users, 3),
  };
  await ours.close();

  const session = new Session(`${work}/clickhouse`);
  session.query('CREATE TABLE orders (user_id UInt32, day Date) ENGINE MergeTree PARTITION BY day ORDER BY (day, user_id)');
  session.query(`INSERT INTO orders SELECT user_id, toDate(time, 'UTC') FROM file('${file}')`);
  session.query('OPTIMIZE TABLE orders FINAL');
  const theirs = [];
  for (const name of ['groupBitmap', 'uniqExact']) {
    theirs.push(await timeCalls(name, () => session.query(`SELECT ${name}(user_id) FROM orders`, 'CSV').trim(), args.users, 1));
    report(`${args.users} users by ClickHouse's ${name}`, theirs.at(-1), 'ms');
  }
  session.close();
  for (const [name, time] of Object.entries(mine)) {
    report(`${name} in ${time.toFixed(2)} ms, against the faster`, Math.min(...theirs) / time, 'x', { least: 2 });
  }
}

const chosen = [http, batches, pages, rollup, distinct].filter(({ name }) => name.match(args.only));
for (const run of chosen) {
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work, { recursive: true });
  const ours = await open();
  await run(ours);
  await ours.close();
  rmSync(work, { recursive: true });
}
if (!chosen.length) missed.push('nothing was measured');
if (args.check) console.log(missed.length ? `short: ${missed.join('; ')}` : 'all targets met');
process.exit(args.check && missed.length ? 1 : 0);
