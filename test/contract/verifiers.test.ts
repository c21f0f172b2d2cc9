import { expect, test } from 'vitest'
import { normaliseDatabaseUrl, redactUrl } from '../../src/contract/database-url.js'
import { ANY_EFFECT, parse, refusal, saying, thrownBy } from './support.js'

const verifier = (keys) => `verifier: {${keys}}\n${ANY_EFFECT}`
const surface = (keys, env) => parse(verifier(keys), env).surfaces['']
const rest = 'kind: rest, base_url: "http://127.0.0.1:1"'
const sql = (query) => `kind: sql, sqlite_database: a.db, sql_query: "${query}"`
const driver = (name, args) =>
  `kind: sql, sql_query: SELECT 1, sql_driver: ${name}, sql_connect_args: {${args}}`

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
  [
    'psycopg',
    'sslmode: require, host: /s, db: a/b, dbname: a/b',
    'postgres://localhost/a%2Fb?host=%2Fs&sslmode=require',
  ],
  ['pymysql', 'charset: utf8mb4', 'mysql://localhost/?charset=utf8mb4'],
  ['pymysql', 'host: "fe80::12"', 'mysql://[fe80::12]/'],
  ['pymysql', 'host: "[::1]"', 'mysql://[::1]/'],
  ['pymysql', 'host: "::1", user: a, database: shop', 'mysql://a@[::1]/shop'],
  ['mariadb', 'unix_socket: /run/m.sock, db: shop', 'mysql://localhost/shop?socketPath=%2Frun%2Fm.sock'],
])('%s with {%s} becomes a URL', (name, args, url) => {
  expect(surface(driver(name, args)).connection.url).toBe(url)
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
  ['kind: graphql', 'kind: "graphql" is not supported'],
  ['kind: surfaces, surfaces: {a: {kind: file}}', 'kind: "file" is not supported'],
  ['kind: rset', 'Did you mean "rest"?'],
  [`${rest}, candidates: [a], records_path: "\${UNSET}"`, '"candidates" is not supported'],
  ['kind: rest, base_url: example.test', 'not an HTTP URL'],
  [`${rest}, records_path: "/p/{id}"`, 'nothing fills {id}'],
  [`${rest}, path_params: {id: 1}`, 'no placeholder {id}'],
  [`${rest}, auth: {bearer_env: A, basic_env: B}`, 'exactly one form'],
  [`${rest}, sql_query: SELECT 1`, '"sql_query" is not supported here'],
  [`${rest}, records_path: "\${UNSET}"`, 'UNSET is not set'],
  [`${rest}, records_path: "\${A:-\${B}}"`, 'starts no variable'],
  ...'email document document-hash ui_readback desktop_readback none onscreen deferred_report'
    .split(' ')
    .map((kind) => [`kind: ${kind}`, `kind: "${kind}" is not supported`]),
  ['kind: surfaces, surfaces: {}', '.surfaces: there is no surface'],
  ['kind: surfaces, surfaces: {a: {kind: rest, base_url: a}}', 'surfaces.a.base_url: it is not an HTTP URL'],
  ['kind: fhir, base_url: "x:http://h"', 'not an HTTP URL'],
  ['kind: fhir, base_url: "http://"', 'not an HTTP URL'],
  [`${rest}, records_path: "/{a-b}"`, '.records_path: nothing fills {a-b}'],
  [`${rest}, timeout_s: 0`, 'a number above 0'],
  [`${rest}, auth: {header: X-Key}`, 'exactly one form'],
  [`${rest}, auth: {header: "X Key", value_env: A}`, 'the name of a header'],
  [`${rest}, auth: {bearer_env: a secret}`, 'not its value'],
  [`${rest}, auth: {bearer_env: 1A}`, 'not its value'],
  [sql('EXPLAIN SELECT 1'), 'must start with SELECT'],
  [sql('SELECTED'), 'must start with SELECT'],
  ...['/*', '#', 'insert', 'vacuum', 'exec', 'load_extension', 'pg_sleep', 'benchmark'].map((word) => [
    sql(`SELECT ${word} 1`),
    `"${word}" is not allowed`,
  ]),
  ['kind: sql, sql_query: SELECT 1', 'it names no database'],
  [`${sql('SELECT 1')}, sql_driver: mariadb`, 'sqlite_database and sql_driver exclude'],
  [`${sql('SELECT 1')}, sql_connect_args: {host: h}`, '.sql_connect_args: it goes with sql_driver only'],
  [`${sql('SELECT 1')}, password_env: A, sql_password_env: B`, 'are one key'],
  [driver('psycopg', 'unix_socket: /s'), 'unix_socket: psycopg does not take it'],
  [driver('psycopg2', 'charset: a'), 'charset: psycopg2 does not take it'],
  [driver('pymysql', 'sslmode: a'), 'sslmode: pymysql does not take it'],
  [driver('pymysql', 'db: a, database: b'), 'two databases'],
  [driver('pymysql', 'port: 65536'), 'at most 65535'],
  ['kind: sql, sql_query: SELECT 1, url: "mssql://h"', '.url: the database scheme "mssql:" is not supported'],
  ['kind: sql, sql_query: SELECT 1, url: "mysql:h"', 'starts with mysql://'],
  ['kind: sql, sql_query: SELECT 1, url: "sqlite::memory:"', 'in-memory'],
])('{%s} is refused', (keys, words) => {
  expect(refusal(verifier(keys))).toMatchObject({ line: 1, text: saying(words) })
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
  [' postgres://h/d ', 'postgres://h/d'],
  ['sqlite:a//b.db', 'sqlite:a//b.db'],
  ['data/at12:30.db', 'sqlite:data/at12:30.db'],
  ['my_password=a.db', 'sqlite:my_password=a.db'],
])('the database %s is %s', (given, url) => {
  expect(normaliseDatabaseUrl(given)).toBe(url)
})

test.each([
  'mssql://a:hunter2@h/d',
  'postgres:a:hunter2@h',
  '"mysql://a:hunter2@h"',
  'host=h password=hunter2',
  'password=hunter2',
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
  ['mysql://h:3306/d', 'mysql://h:3306/d'],
  ['http://h/?my.token_2=abc&apikey=de f', 'http://h/?my.token_2=***&apikey=*** f'],
  ['host=h pwd=abc', 'host=h pwd=***'],
])('%s is shown as %s', (url, shown) => {
  expect(redactUrl(url)).toBe(shown)
})

const anySurface = { timeoutS: 5, dropFields: [] }
const restDefaults = {
  ...anySurface,
  kind: 'rest',
  baseUrl: 'http://127.0.0.1:1',
  recordsPath: '/api/db',
  recordsKey: 'records',
  pathParams: {},
  complete: false,
}
const fhir = 'kind: fhir, base_url: "https://h"'
const fhirDefaults = {
  complete: false,
  ...anySurface,
  kind: 'fhir',
  baseUrl: 'https://h',
  resourceType: 'Observation',
  searchParams: {},
  verifyTls: true,
  fieldPaths: {
    id: 'id',
    patient: 'subject.reference',
    status: 'status',
    note: 'valueString',
    code: 'code.text',
  },
}
const sqlDefaults = {
  ...anySurface,
  kind: 'sql',
  connection: { url: 'sqlite:a.db' },
  query: 'SELECT 1',
  queryParams: {},
}

test.each([
  [rest, restDefaults],
  [
    `${rest}, auth: {bearer_env: MY_TOKEN, header: null}`,
    { ...restDefaults, auth: { kind: 'bearer', env: 'MY_TOKEN' } },
  ],
  [`${rest}, auth: {basic_env: A}`, { ...restDefaults, auth: { kind: 'basic', env: 'A' } }],
  [
    `${rest}, auth: {value_env: A, header: K}`,
    { ...restDefaults, auth: { kind: 'header', header: 'K', env: 'A' } },
  ],
  [
    `${rest}, records_next_path: next, records_total_path: total, records_complete: true, records_drop_fields: [a]`,
    { ...restDefaults, nextPath: 'next', totalPath: 'total', complete: true, dropFields: ['a'] },
  ],
  [fhir, fhirDefaults],
  [
    `${fhir}, resource_type: Task, access_token: a, access_token_env: B, verify_tls: off, field_paths: {a: b.c}`,
    {
      ...fhirDefaults,
      resourceType: 'Task',
      accessToken: 'a',
      accessTokenEnv: 'B',
      verifyTls: false,
      fieldPaths: { id: 'id', a: 'b.c' },
    },
  ],
  [`${sql(' SELECT 1 ;')}, sql_connect_args: {}`, sqlDefaults],
  [
    'kind: sql, sqlite_database: "sqlite:a.db", sql_query: SELECT 1, sql_password_env: A',
    { ...sqlDefaults, connection: { url: 'sqlite:a.db', passwordEnv: 'A' } },
  ],
])('{%s} means this and no more', (keys, meaning) => {
  expect(surface(keys)).toEqual(meaning)
})

test("surfaces take the verifier's timeout and dropped fields, and the shortest interval holds", () => {
  const sections = `a: {${rest}, poll_interval_s: 2}, b: {${rest}, timeout_s: 1, records_drop_fields: [y]}`
  expect(
    parse(
      verifier(
        `kind: surfaces, timeout_s: 9, poll_interval_s: 3, records_drop_fields: [x], surfaces: {${sections}}`,
      ),
    ),
  ).toMatchObject({
    pollIntervalS: 2,
    surfaces: { a: { timeoutS: 9, dropFields: ['x'] }, b: { timeoutS: 1, dropFields: ['x', 'y'] } },
  })
  expect(parse(verifier(`${rest}, poll_interval_s: 3`)).pollIntervalS).toBe(3)
})
