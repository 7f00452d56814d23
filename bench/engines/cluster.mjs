// profiled on its ClickHouse engine, with the servers that .ci/with-servers starts and a cluster of one shard.
// "its SQL" is how long ClickHouse had any of a request's statements running, and "end to end" what the client waited.
import * as profiled from './profiled.mjs';

const timedCalls = ['count', 'profile', 'exportIds', 'view', 'behaviour'];

export async function open(setting) {
  const { PROFILED_TEST_CLICKHOUSE: clickhouse, PROFILED_TEST_POSTGRES: postgres } = process.env;
  if (!clickhouse || !postgres) throw new Error('--cluster needs to run under .ci/with-servers');
  const [server] = await profiled.open({ ...setting, serve: ['--clickhouse', clickhouse, '--cluster', 'one_shard', '--catalog', postgres] });
  const busy = async () => Number(await (await fetch(`${new URL(clickhouse).origin}/busy`)).text());
  const sqlTime = (call) => async (q) => {
    const before = await busy();
    const run = await call(q);
    return { ...run, ms: (await busy()) - before };
  };
  const calls = (wrap) => Object.fromEntries(timedCalls.map((name) => [name, wrap(server[name])]));
  const { loadTags, loadEvents, prepare, close, store } = server;
  return [
    { name: 'its SQL', loadTags, loadEvents, prepare, close, store, ...calls(sqlTime) },
    { name: 'end to end', prepare, ...calls((call) => call) },
  ];
}
