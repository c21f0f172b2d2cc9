import { expect, test } from 'vitest'
import { normaliseDatabaseUrl, redactUrl } from '../../src/contract/database-url.js'
import { ANY_EFFECT, parse, refusal, thrownBy } from './support.js'

const verifier = (keys) => `verifier: {${keys}}\n${ANY_EFFECT}`
const surface = (keys, env) => parse(verifier(keys), env).surfaces['']
const rest = 'kind: rest, base_url: "http://127.0.0.1:1"'
const sql = (query) => `kind: sql, sqlite_database: a.db, sql_query: "${query}"`

test('REST and FHIR have their defaults, and secrets stay unread', () => {
  expect(surface(`${rest}, auth: {header: X-Key, value_env: UNSET}`)).toMatchObject({
    recordsPath: '/api/db',
    recordsKey: 'records',
    auth: { kind: 'header', header: 'X-Key', env: 'UNSET' },
    timeoutS: 5,
  })
  expect(surface(`${rest}, records_key: null`).recordsKey).toBeNull()
  expect(
    surface(
      'kind: fhir, base_url: "http://127.0.0.1:1", search_params: {a: x, b: y}, search_param_exprs: {b: {param: p}}',
    ),
  ).toMatchObject({
    resourceType: 'Observation',
    searchParams: { a: { value: 'x' }, b: { name: 'p' } },
    fieldPaths: { id: 'id', patient: 'subject.reference' },
  })
})

test.each([
  [
    'psycopg2',
    'host: db, port: 5433, user: a@b, password: "p/w", dbname: shop',
    'postgres://a%40b:p%2Fw@db:5433/shop',
  ],
  ['psycopg', 'host: /run/pg, user: a, dbname: shop', 'postgres://a@localhost/shop?host=%2Frun%2Fpg'],
  ['pymysql', 'host: "::1", user: a, database: shop', 'mysql://a@[::1]/shop'],
  ['mariadb', 'unix_socket: /run/m.sock, db: shop', 'mysql://localhost/shop?socketPath=%2Frun%2Fm.sock'],
])('%s with {%s} becomes a URL', (driver, args, url) => {
  const keys = `kind: sql, sql_query: SELECT 1, sql_driver: ${driver}, sql_connect_args: {${args}}`
  expect(surface(keys).connection.url).toBe(url)
})

test('a query may end in a semicolon, and name columns that contain a refused word', () => {
  expect(surface(sql('SELECT updated_at, call_id FROM t; ')).query).toBe('SELECT updated_at, call_id FROM t')
})

test.each([
  [sql('DELETE FROM t'), 'must start with SELECT'],
  [sql('SELECT 1; SELECT 2'), '";" is not allowed'],
  [sql('SELECT 1 -- why'), '"--" is not allowed'],
  [sql('WITH a AS (Delete FROM t) SELECT 1'), '"Delete" is not allowed'],
  [sql('SELECT dblink_exec(1)'), '"dblink_exec" is not allowed'],
  [`${sql('SELECT 1')}, sql_query_params: {a: {is: actor}}`, 'cannot stand in sql_query_params'],
  [`${sql('SELECT 1')}, url: b.db`, 'exclude each other'],
  ['kind: sql, sql_query: SELECT 1, sql_driver: pyodbc', '"pyodbc" is not supported'],
  ['kind: graphql, base_url: "${UNSET}"', 'the kind "graphql" is not supported'],
  ['kind: surfaces, surfaces: {a: {kind: file}}', 'the kind "file" is not supported'],
  ['kind: rset', 'Did you mean "rest"?'],
  ['candidates: [a]', '"candidates" is not supported'],
  ['kind: rest, base_url: example.test', 'not an HTTP URL'],
  [`${rest}, records_path: "/p/{id}"`, 'nothing fills {id}'],
  [`${rest}, path_params: {id: 1}`, 'no slot {id}'],
  [`${rest}, auth: {bearer_env: A, basic_env: B}`, 'exactly one form'],
  [`${rest}, sql_query: SELECT 1`, '"sql_query" is not supported here'],
  [`${rest}, records_path: "\${UNSET}"`, 'UNSET is not set'],
  [`${rest}, records_path: "\${A:-\${B}}"`, 'starts no variable'],
])('{%s} is refused', (keys, words) => {
  expect(refusal(verifier(keys))).toMatchObject({ line: 1, text: expect.stringContaining(words) })
})

test('variables expand once, with fallbacks and an escape', () => {
  const keys = `${rest}, records_key: "\${A} \${B:-b} \${EMPTY:-e} $\${A}", timeout_s: "\${WAIT}"`
  expect(surface(keys, { A: '${B} $&', EMPTY: '', WAIT: '9' })).toMatchObject({
    recordsKey: '${B} $& b e ${A}',
    timeoutS: 9,
  })
})

test.each([
  ['data/app.db', 'sqlite:data/app.db'],
  ['C:\\app.db', 'sqlite:C:\\app.db'],
  ['sqlite:///var/app.db', 'sqlite:/var/app.db'],
  ['PostgreSQL://a:b@h/d', 'postgres://a:b@h/d'],
  ['mariadb://h/d', 'mysql://h/d'],
])('the database %s is %s', (given, url) => {
  expect(normaliseDatabaseUrl(given)).toBe(url)
})

test.each([
  'mssql://a:hunter2@h/d',
  'postgres:a:hunter2@h',
  '"mysql://a:hunter2@h"',
  'host=h password=hunter2',
  '',
])('the database %j is refused without its password', (given) => {
  const { code, text } = thrownBy(() => normaliseDatabaseUrl(given))
  expect(code).toBe('database-url')
  expect(text).not.toContain('hunter2')
})

test.each([
  ['postgres://a:p@s/s#w@h:5432/d', 'postgres://a:***@h:5432/d'],
  [
    'postgres://a@h:5432/d?password=x@y&sslmode=require',
    'postgres://a@h:5432/d?password=***&sslmode=require',
  ],
  ['mysql://a@h:3306/d', 'mysql://a@h:3306/d'],
])('%s is shown as %s', (url, shown) => {
  expect(redactUrl(url)).toBe(shown)
})
