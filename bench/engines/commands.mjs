// profiled's command line: beside the running server, and alone on a copy of its store. A time is the whole process's.
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { queries } from './queries.mjs';

const step = ({ log, where }) => `${log} WHERE ${where}`;

// A request's other fields are flags of the same names.
function wordsOf(route, { expr, steps = [], start, ...flags }) {
  const [first, name] = route.split('/');
  return [
    ...(name ? ['view', 'query', name] : [first]),
    ...(expr ? ['-'] : []),
    ...[...steps, ...(start ? [start] : [])].map(step),
    ...Object.entries(flags).flatMap(([flag, values]) => [values].flat().map((value) => `--${flag.replace('_', '-')}=${value}`)),
  ];
}

export function commandLines({ binary, env, work }) {
  function through(dir) {
    async function run(route, request, ...more) {
      const running = promisify(execFile)(binary, [...wordsOf(route, request), '--data', dir, ...more], { env, encoding: 'buffer', maxBuffer: 2 ** 30 });
      running.child.stdin.end(request.expr);
      return [(await running).stdout];
    }
    return queries({
      ask: (route, request) => run(route, request, '--json'),
      download: (request) => run('export', request, '-o', `${work}/export`),
      file: () => `${work}/export`,
    });
  }
  const copy = `${work}/alone`;
  return [{ name: 'command', ...through(env.PROFILED_DATA) }, {
    name: 'no server',
    ...through(copy),
    // A store's files never change, so links will do for a copy.
    prepare() {
      this.close();
      mkdirSync(copy);
      execFileSync('cp', ['-Rl', `${env.PROFILED_DATA}/store`, copy]);
      for (const name of readdirSync(env.PROFILED_DATA)) {
        if (name.startsWith('catalog.db')) copyFileSync(`${env.PROFILED_DATA}/${name}`, `${copy}/${name}`);
      }
    },
    close: () => rmSync(copy, { recursive: true, force: true }),
  }];
}
