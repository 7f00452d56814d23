// Runs statements in chdb as a server with two clusters would: `one_shard` and `two_shards`.
//
// The shards of a process without a listener all have the same tables. So each of the two is given a filter that shows
// it only the rows that a Distributed table's sharding key sends to it. Partial results are then really merged, and a
// join or subquery that wrongly relies on rows being on one shard loses them.
import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Session } from 'chdb';

// A server's, except for the cache of conditions, which the shards would share and which would spoil a benchmark.
const serverDefaults = { implicit_select: '0', max_query_size: '262144', use_query_condition_cache: '0' };
const noSyncs = { fsync_metadata: '0' };

const quote = (text) => `'${text.replace(/['\\]/g, '\\$&').replaceAll('\0', '\\0')}'`;

// A shard is local if it has the port that the configuration calls the server's own. Nothing connects to it.
function configuration(port) {
  const shard = `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`;
  return `<clickhouse>
    <send_crash_reports><enabled>false</enabled></send_crash_reports>
    <tcp_port>${port}</tcp_port>
    <remote_servers><one_shard>${shard}</one_shard><two_shards>${shard}${shard}</two_shards></remote_servers>
  </clickhouse>`;
}

async function rows(session, sql) {
  return (await session.queryAsync(sql, { format: 'JSONCompact' })).json().data;
}

async function shardFilters(session, database) {
  const tables = await rows(session, `SELECT engine_full FROM system.tables WHERE database = ${quote(database)} AND engine = 'Distributed'`);
  const filters = new Map();
  for (const [engine] of tables) {
    const [, home, table, key] = /^Distributed\('two_shards', '(.*?)', '(.*?)', (.*?)\)(?: SETTINGS .*)?$/.exec(engine) ?? [];
    if (key) filters.set(`${home}.${table}`, `shardNum() = 0 OR (${key}) % 2 = shardNum() - 1`);
  }
  return `{${[...filters].map((pair) => pair.map(quote).join(':'))}}`;
}

// chdb takes no binary data after an INSERT, so that goes through a file.
async function withData(statement, file) {
  const [head, insert, format] = /^(\s*INSERT\s[^]*?)\sFORMAT\s+(\w+) *\n/i.exec(statement.toString('latin1', 0, 1 << 20)) ?? [];
  if (!head) return statement.toString();
  await writeFile(file, statement.subarray(head.length));
  const sql = statement.toString('utf8', 0, insert.length);
  if (/\binput\(/.test(sql)) return sql.replace(/\binput\(/, `file(${quote(file)}, ${format}, `);
  return `${sql.replace(/\sSETTINGS\s|$/i, ` FROM INFILE ${quote(file)}$&`)} FORMAT ${format}`;
}

export async function open(directory, port) {
  await mkdir(directory, { recursive: true });
  const config = resolve(directory, 'config.xml');
  await writeFile(config, configuration(port));
  const connect = () => new Session(resolve(directory, 'data'), { connectionArgs: [`--config-file=${config}`] });
  const first = connect(); // keeps the engine running between requests
  const limits = Object.fromEntries(await rows(first, `SELECT name, toFloat64(value) FROM system.settings WHERE name LIKE 'http_max_field%'`));
  const filters = new Map(); // by database, until its tables change
  const busy = { statements: 0, ms: 0 };

  // Each statement has a connection of its own, so that its settings and parameters end with it.
  async function run(statement, { database, format, settings }) {
    const session = connect();
    const file = resolve(directory, randomUUID());
    try {
      const sql = await withData(statement, file);
      if (!filters.has(database)) filters.set(database, shardFilters(session, database));
      const all = { ...serverDefaults, ...noSyncs, additional_table_filters: await filters.get(database), ...settings };
      // A shard that runs an INSERT SELECT by itself is not told its number, and would copy the other's rows too.
      if (all.additional_table_filters !== '{}') all.parallel_distributed_insert_select = '0';
      session.query(`USE \`${database}\`; SET max_query_size = 1000000000`); // for the parameters; the next SET undoes it
      session.query(`SET ${Object.entries(all).map(([name, value]) => `${name} = ${quote(value)}`)}`);
      if (busy.statements++ === 0) busy.ms -= performance.now();
      try {
        return (await session.queryAsync(sql, { format })).bytes();
      } finally {
        if (--busy.statements === 0) busy.ms += performance.now();
        if (/^\s*(CREATE|DROP|RENAME|EXCHANGE|ATTACH|DETACH)\s/i.test(sql)) filters.delete(database);
      }
    } finally {
      session.close();
      await rm(file, { force: true });
    }
  }
  return { run, limits, busyTime: () => busy.ms + (busy.statements > 0 ? performance.now() : 0) };
}
