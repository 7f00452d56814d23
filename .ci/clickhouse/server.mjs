// ClickHouse's HTTP interface on loopback, in front of chdb, which is ClickHouse without a listener. For tests only.
//
//   node .ci/clickhouse/server.mjs DIRECTORY
//
// It prints its URL once it is ready. Unlike a server it holds whole requests and answers in memory, so an error never
// comes in the middle of an answer. For the benchmark, /busy gives the milliseconds in which any statement has run.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { open } from './database.mjs';

// What ClickHouse answers to these exception codes. Any other is a 500.
const statuses = {
  400: [6, 26, 27, 36, 38, 41, 43, 53, 62, 72, 117, 167, 168],
  403: [164, 497, 516],
  404: [46, 47, 50, 56, 60, 73, 81, 115],
  408: [159],
  501: [48],
};
const notSettings = ['query', 'database', 'default_format', 'user', 'password', 'query_id', 'wait_end_of_query', 'buffer_size'];
const password = randomUUID();

const exception = (code, message) => new Error(`Code: ${code}. DB::Exception: ${message}`);

function authenticate(headers, fields) {
  const basic = Buffer.from(headers.authorization?.replace('Basic ', '') ?? '', 'base64').toString();
  const user = headers['x-clickhouse-user'] ?? fields.get('user');
  if ((basic || `${user}:${headers['x-clickhouse-key'] ?? fields.get('password')}`) !== `default:${password}`) {
    throw exception(516, 'Authentication failed: password is incorrect, or there is no user with such name. (AUTHENTICATION_FAILED)');
  }
}

// The query is in the field `query`, in the body, or starts in one and goes on in the other. A form holds more fields.
async function read(request, fields) {
  const { 'content-type': type = '', 'content-encoding': encoding } = request.headers;
  let body = await buffer(request);
  if (encoding === 'gzip') body = gunzipSync(body);
  else if (encoding) throw exception(48, `The test server cannot read ${encoding}. (NOT_IMPLEMENTED)`);
  if (type.startsWith('multipart/form-data')) {
    for (const [name, value] of await new Response(body, { headers: { 'content-type': type } }).formData()) {
      if (typeof value !== 'string') throw exception(48, 'The test server has no external tables. (NOT_IMPLEMENTED)');
      fields.append(name, value);
    }
    body = Buffer.alloc(0);
  }
  if (fields.size > database.limits.http_max_fields) throw exception(1000, 'HTML Form Exception: Too many form fields');
  if ([...fields.values()].some((value) => Buffer.byteLength(value) > database.limits.http_max_field_value_size)) {
    throw exception(1000, 'HTML Form Exception: Field value too long');
  }
  return fields.has('query') ? Buffer.concat([Buffer.from(`${fields.get('query')}\n`), body]) : body;
}

async function answer(request) {
  const { pathname, searchParams: fields } = new URL(request.url, 'http://127.0.0.1');
  if (pathname === '/ping' || (pathname === '/' && request.method === 'GET' && fields.size === 0)) return 'Ok.\n';
  if (pathname === '/busy') return String(database.busyTime());
  authenticate(request.headers, fields);
  const statement = await read(request, fields);
  const settings = Object.fromEntries([...fields].filter(([name]) => !notSettings.includes(name)));
  return database.run(statement, {
    database: request.headers['x-clickhouse-database'] ?? fields.get('database') ?? 'default',
    format: request.headers['x-clickhouse-format'] ?? fields.get('default_format') ?? 'TabSeparated',
    settings: request.method === 'GET' ? { ...settings, readonly: '2' } : settings,
  });
}

const server = createServer({ maxHeaderSize: 1 << 20, requestTimeout: 0, keepAliveTimeout: 0 }, async (request, response) => {
  try {
    response.end(await answer(request));
  } catch (error) {
    const code = Number(/Code: (\d+)/.exec(error.message)?.[1] ?? 1001);
    const status = Object.keys(statuses).find((status) => statuses[status].includes(code)) ?? 500;
    response.writeHead(Number(status), { 'X-ClickHouse-Exception-Code': code }).end(`${error.message}\n`);
  }
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const { port } = server.address();
const database = await open(process.argv[2], port);
console.log(`http://default:${password}@127.0.0.1:${port}`);
