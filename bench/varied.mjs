// The cases at the edges of real use: other loads, long lists, nearly unique text, many tags, wide exports, many
// clients and a view of a million products. workload.mjs says what a case is. All have the general target, of 2x.
import { wideTags } from './data.mjs';
import { coupon, day, label } from './workload.mjs';

const times = (n, one) => Array.from({ length: n }, (_, i) => one(i));
const email = (i) => `'${(Math.imul(i, 2654435761) >>> 0).toString(16)}.${i % 1000}@mail${i % 47}.example'`;
const hex = (random, digits) => times(digits, () => random.int(1, 15).toString(16)).join('');

// A peer replaces a table with the file, or joins its one `column` to the users. `from` names the table that a count reads.
const load = (name, file, into = { table: 'users' }) => ({ name, call: 'loadTags', setup: true, files: [file], input: { file, ...into } });
const count = (name, where, from) => ({
  name,
  call: 'count',
  repeats: 5,
  draw(random, users) {
    const text = where(random, users);
    return { from, where: typeof text === 'string' ? () => text : text };
  },
});

function anyBrand(random) {
  const brands = times(100, () => label('b', random.int(0, 4999)));
  return (d) => d.anyOfMany('brands', brands);
}

function fiftyTags(random) {
  const test = (k) => [`${wideTags[k]} < ${random.int(5, 50)}`, `${wideTags[k]} = 'v${random.int(0, 7)}'`, wideTags[k]][k % 3];
  return times(50, () => test(random.int(0, 1999))).join(' OR ');
}

const largeProfile = (random) => ({
  ...coupon(random),
  tags: ['store_id', 'brands'],
  sql: (where, d) => `SELECT 'store_id', ${d.text('store_id')}, count(*) FROM users WHERE ${where} GROUP BY store_id
    UNION ALL SELECT 'brands', v, count(*) FROM (SELECT ${d.unnest}(brands) AS v FROM users WHERE ${where}) GROUP BY v`,
});

// About one user in fourteen.
const exported = (name, request) => ({
  name,
  call: 'exportRows',
  repeats: 3,
  draw: (random) => ({ where: `is_vip AND age != ${random.int(20, 30)} AND NOT opted_out`, columns: [], ...request }),
});
const columns = ['city', 'age', 'spend_90d', 'register_date', 'churn_score'];
const ranked = { format: 'csv', columns: ['churn_score'], order_by: ['churn_score DESC'] };

const merged = { revenue: 'sum(revenue)', buyers: 'uniqExactMerge(buyers)' };
const topProducts = (metric, aggregate) => (random) => {
  const where = `day >= '${day(random.int(0, 1))}' AND sku != ${random.int(0, 99)}`;
  return {
    name: 'products',
    query: { group_by: ['sku'], metrics: [metric], where, order_by: [`${metric} DESC`, 'sku'], limit: 100 },
    raw: (d) => `SELECT sku, ${aggregate(d)} AS n FROM orders WHERE ${where} GROUP BY sku ORDER BY n DESC, sku LIMIT 100`,
    view: `SELECT sku, ${merged[metric]} AS n FROM products WHERE ${where} GROUP BY sku ORDER BY n DESC, sku LIMIT 100`,
  };
};

function oneProduct(random) {
  const where = `sku = ${random.int(100, 5000)}`;
  return {
    name: 'products',
    query: { group_by: ['day'], metrics: ['revenue', 'buyers'], where },
    raw: (d) => `SELECT day, sum(cents), ${d.users('true')} FROM orders WHERE ${where} GROUP BY day`,
    view: `SELECT day, ${merged.revenue}, ${merged.buyers} FROM products WHERE ${where} GROUP BY day`,
  };
}

export const varied = [
  load('first load', 'users'),
  load('load next day', 'next_day'),
  load('load shuffled', 'shuffled'),
  count('IN 10,000 numbers', (random) => `points IN (${times(10000, () => random.int(0, 999999))})`),
  count('any of 100 brands', anyBrand),
  count('date functions', (random) => `year(register_date) = ${random.int(2018, 2025)} AND month(last_login) = ${random.int(1, 12)}`),
  count('sum of tags', (random) => `coalesce(age, 0) + member_level * ${random.int(2, 9)} > orders_90d + ${random.int(20, 60)}`),
  { name: '64 clients', call: 'counts', repeats: 1, draw: (random) => times(64, () => coupon(random)) },
  { name: 'profile 25,000 values', call: 'profile', repeats: 3, draw: largeProfile },
  exported('export csv', { format: 'csv', columns }),
  exported('export ndjson', { format: 'ndjson', columns }),
  exported('export parquet', { format: 'parquet', columns }),
  exported('export top 1,000', { ...ranked, limit: 1000 }),
  exported('export all, ranked', ranked),
  exported('export sample', { format: 'csv', limit: 1000 }),
  exported('export xlsx', { ...ranked, format: 'xlsx', columns, limit: 5000 }),
  { ...exported('export roaring64', { format: 'roaring64' }), ids: ['dense', 'sparse'] },
  load('load one tag', 'scores', { column: 'score' }),
  count('count one tag', (random) => `score < ${random.int(100, 900)}`),
  load('load unique text', 'emails', { column: 'email' }),
  count('IN 10,000 texts', (random, users) => `email IN (${times(10000, () => email(random.int(0, users - 1)))})`),
  count('LIKE prefix', (random) => `email LIKE '${hex(random, 2)}%'`),
  count('LIKE inside', (random) => `email LIKE '%${hex(random, 4)}%'`),
  count('LIKE suffix', (random) => `email LIKE '%@mail${random.int(0, 46)}.example'`),
  load('load 2,000 tags', 'wide', { table: 'wide' }),
  count('count 50 of 2,000', fiftyTags, 'wide'),
  { name: 'ingest products', call: 'loadOrders', setup: true, files: ['orders'] },
  { name: 'top by revenue', call: 'view', repeats: 3, draw: topProducts('revenue', () => 'sum(cents)') },
  { name: 'top by buyers', call: 'view', repeats: 3, draw: topProducts('buyers', (d) => d.users('true')) },
  { name: 'one product', call: 'view', repeats: 5, draw: oneProduct },
].map((benchCase) => ({ target: 2, ...benchCase }));
