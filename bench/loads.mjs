// Loads CSV, JSON Lines and the long form beside DuckDB reading the same file into a table, and then 1,000 sparse tags.
// Exits 1 if answers differ or, with --check, if profiled misses a target. docs/loading.md has the options.
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { makeData } from './data.mjs';
import { timed } from './timing.mjs';

const option = (fallback) => ({ type: 'string', default: fallback });
const { values: args } = parseArgs({
  options: {
    profiled: option('../profiled'),
    check: { type: 'boolean' },
    only: option(''),
    users: option('10000000'),
    dir: option(`${tmpdir()}/profiled-bench`),
  },
});

const data = resolve(args.dir, `dense-${args.users}-1`, 'data');
const work = resolve(args.dir, `loads-${args.users}`);
const clear = (path) => rmSync(path, { recursive: true, force: true });
clear(work);
mkdirSync(work, { recursive: true });
process.on('exit', () => clear(work));
await makeData(data, { users: args.users, ids: 'dense', dataSeed: 1 });

const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PROFILED_')));
const env = { ...inherited, TZ: 'UTC', PROFILED_DATA: `${work}/profiled` };
const profiled = (words, more) => promisify(execFile)(resolve(args.profiled), words, { env: { ...env, ...more }, maxBuffer: 2 ** 28 });

async function withDuckDB(use) {
  const instance = await DuckDBInstance.create(`${work}/peer.duckdb`);
  const db = await instance.connect();
  const result = await use(db);
  db.closeSync();
  instance.closeSync();
  clear(`${work}/peer.duckdb`);
  return result;
}

const count = async (db, sql) => Number((await db.runAndReadAll(sql)).getRows()[0][0]);

async function agree(name, expected) {
  for (const [expr, want] of expected) {
    const got = Number((await profiled(['count', expr])).stdout);
    if (got !== want) throw new Error(`${name}: ${expr} is ${got} in profiled and ${want} in DuckDB`);
  }
}

// Each check is an expression, and the query that must count the same in DuckDB's table t.
const wide = (expr, where = expr) => [expr, `SELECT count(*) FROM t WHERE ${where}`];
const long = (expr, tag, where) => [expr, `SELECT count(DISTINCT uid) FROM t WHERE tag = '${tag}' AND ${where}`];
const wideChecks = [
  wide('TRUE'),
  wide("gender = 'M' AND member_level < 5 OR age IN (20, 25, 30)"),
  wide('spend_90d > 1000.5 AND churn_score < 0.25 AND is_vip'),
  wide("register_date >= '2024-02-29' AND last_login < '2026-11-30 12:30:00'"),
  wide("interests = 'i0007'", `interests::VARCHAR LIKE '%i0007%'`),
  wide('risk_flag IS NOT NULL'),
];
const users = `'${data}/users.parquet'`;
const longTags = 'gender, age, member_level, city, occupation, is_vip, spend_90d, register_date, risk_flag';
const cases = [
  { name: 'CSV', file: 'users.csv', select: `FROM ${users}`, checks: wideChecks },
  { name: 'JSON Lines', file: 'users.jsonl', select: `FROM ${users}`, checks: wideChecks },
  {
    name: 'long form',
    file: 'long.csv',
    select: `UNPIVOT (SELECT uid, COLUMNS('^(${longTags.replaceAll(', ', '|')})$')::VARCHAR FROM ${users}) ON ${longTags} INTO NAME tag VALUE value`,
    flags: ['--long', 'tag,value'],
    checks: [
      ['TRUE', 'SELECT count(DISTINCT uid) FROM t'],
      long("gender = 'M'", 'gender', "value = 'M'"),
      long('spend_90d > 1000.5', 'spend_90d', 'TRY_CAST(value AS DOUBLE) > 1000.5'),
      long("register_date >= '2024-02-29'", 'register_date', "value >= '2024-02-29'"),
    ],
  },
];

const print = (first, ...cells) => console.log(first.padEnd(22) + cells.map((cell) => cell.padStart(12)).join(''));
const missed = [];
let judged = 0;
console.log(`${args.users} users; ms`);
print('', 'DuckDB', 'profiled', 'ratio', 'target');
for (const { name, file, select, flags = [], checks } of cases.filter((c) => c.name.match(args.only))) {
  const path = `${work}/${file}`;
  await withDuckDB((db) => db.run(`COPY (${select}) TO '${path}'`));
  execFileSync('sync');
  const peer = await withDuckDB((db) =>
    timed(() => db.run(`CREATE TABLE t AS FROM '${path}'; CHECKPOINT`), async () => {
      const expected = [];
      for (const [expr, sql] of checks) expected.push([expr, await count(db, sql)]);
      return expected;
    }));
  execFileSync('sync');
  const ours = await timed(() => profiled(['load', path, ...flags]), () => agree(name, peer.answer));
  const ratio = peer.ms / ours.ms;
  print(name, peer.ms.toFixed(0), ours.ms.toFixed(0), `${ratio.toFixed(1)}x`, '1x');
  if (ratio < 1) missed.push(`${name} ${ratio.toFixed(2)}x of 1x`);
  judged++;
  [path, env.PROFILED_DATA].forEach(clear);
}

// A tenth of the users, with each of 1,000 tags for a share of them. Disk should follow the values, not users × tags.
const [mostHeapMB, mostBytesPerValue] = [2000, 16];
for (const [name, share] of [['sparse 0.2%', 0.002], ['sparse 1%', 0.01]].filter(([title]) => title.match(args.only))) {
  const path = `${work}/sparse.parquet`;
  const tags = Array.from({ length: 1000 }, (_, k) => {
    const value = [`(hash(i, ${k}) % 100)::INT`, `'v' || hash(i, ${k}) % 8`, 'true'][k % 3];
    return `CASE WHEN hash(i * 1000 + ${k}) % 100000 < ${share * 100000} THEN ${value} END AS t${k}`;
  });
  const expected = await withDuckDB(async (db) => {
    await db.run(`COPY (SELECT i AS uid, ${tags} FROM range(${Math.ceil(args.users / 10)}) r(i)) TO '${path}'`);
    const expr = "t0 < 50 OR t499 = 'v3' OR t998";
    return [[expr, await count(db, `SELECT count(*) FROM '${path}' WHERE ${expr}`)]];
  });
  const { stdout, stderr } = await profiled(['load', path, '--json'], { GODEBUG: 'gctrace=1' });
  await agree(name, expected);
  // The heap never passes the size at which a collection ended, or the goal of the next, which is twice what was live.
  const heapMB = Math.max(...[...stderr.matchAll(/\d+->(\d+)->(\d+) MB/g)].flatMap(([, end, live]) => [Number(end), 2 * live]));
  const report = JSON.parse(stdout);
  const values = report.tags.reduce((sum, tag) => sum + tag.users, 0);
  const each = report.bytes / values;
  console.log(`${name}: 1,000 tags × ${report.users} users, ${values} values; heap ${heapMB} MB (target ${mostHeapMB}); ` +
    `disk ${(report.bytes / 1e6).toFixed(1)} MB, ${each.toFixed(1)} bytes a value (target ${mostBytesPerValue})`);
  if (!(heapMB > 0 && heapMB < mostHeapMB)) missed.push(`${name} heap ${heapMB} MB`);
  if (each > mostBytesPerValue) missed.push(`${name} ${each.toFixed(1)} bytes a value`);
  judged++;
  [path, env.PROFILED_DATA].forEach(clear);
}

if (!judged) missed.push('nothing was compared');
if (args.check) console.log(missed.length ? `short: ${missed.join('; ')}` : `${judged} measured targets met`);
process.exit(args.check && missed.length ? 1 : 0);
