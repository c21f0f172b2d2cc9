import { expect, onTestFinished, test } from 'vitest'
import { rowFingerprint } from '../../src/model/value.js'
import { maskedFormat, unmaskedParts } from '../../src/model/mask.js'
import { Secrets } from '../../src/masking/secrets.js'
import { answerRead } from '../../src/recording/answer-read.js'
import { captureDatabase } from '../../src/recording/capture-database.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { database } from '../support/databases.js'

async function capture(setup, save, options = {}) {
  const db = await database('sqlite', setup)
  const watch = await (await openDatabase({ url: db.url })).watch()
  onTestFinished(() => watch.close())
  const first = async (table) => (await watch.read({ table, where: {} })).rows
  const before = new Map(await Promise.all(watch.tables.map(async ({ name }) => [name, await first(name)])))
  await db.exec(save)
  const period = await watch.next()
  const about = { url: db.url, sent: [], lateS: 0, lateTables: [], ...options }
  return { before, watch, recorded: await captureDatabase({ watch, period, ...about }) }
}

const sorted = (rows) => rows.map(rowFingerprint).sort()

const SMALL = `CREATE TABLE a (id INTEGER PRIMARY KEY, v TEXT); CREATE TABLE log (v TEXT);
  INSERT INTO a VALUES (1, 'x'), (2, 'y'), (3, NULL); INSERT INTO log VALUES ('same'), ('same'), ('old')`
const SAVE = `INSERT INTO a VALUES (4, 'x'); UPDATE a SET v = 'z' WHERE id = 1; DELETE FROM a WHERE id = 2;
  INSERT INTO log VALUES ('same'); DELETE FROM log WHERE v = 'old'`

test('undoing the moves gives the rows before the save', async () => {
  const { before, recorded } = await capture(SMALL, SAVE)
  for (const table of ['a', 'log'])
    expect(sorted(recorded.before[table].rows)).toEqual(sorted(before.get(table)))
})

test('a recording answers a read as the database does', async () => {
  const { watch, recorded } = await capture(SMALL, SAVE)
  for (const read of [
    { table: 'a', where: {} },
    { table: 'log', where: { v: ['same', 'old'] } },
    { table: 'a', where: { id: ['1', '2', '3'], v: ['z', null] } },
  ]) {
    expect(sorted(answerRead(recorded, read).rows)).toEqual(sorted((await watch.read(read)).rows))
  }
  expect(answerRead(recorded, { table: 'a', where: { v: ['x'] } }, []).rows).toEqual([
    { id: { num: '1' }, v: 'x' },
  ])
  expect(answerRead(recorded, { table: 'b', where: {} })).toEqual({ gap: 'there is no table b' })
  expect(answerRead(recorded, { table: 'a', where: { w: [] } })).toEqual({ gap: 'a has no column w' })
})

const fill = (table, values, rows = 6000) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows}) INSERT INTO ${table} SELECT ${values} FROM n;`

test('of large tables it keeps what the save leads to, and other reads are gaps', async () => {
  const { recorded, watch } = await capture(
    `CREATE TABLE users (id INTEGER PRIMARY KEY, login TEXT); ${fill('users', "i, 'u' || i", 51_000)}
     CREATE TABLE repository (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES users (id)); ${fill('repository', 'i, i + 7')}
     CREATE TABLE issue (id INTEGER PRIMARY KEY, repo_id INTEGER); ${fill('issue', 'i, i + 100')}
     CREATE TABLE watch (issue_id INTEGER, tenant_id INTEGER); ${fill('watch', '3000 + i % 2000, 1')}
     CREATE TABLE comment (id INTEGER PRIMARY KEY, issue_id INTEGER, tenant_id INTEGER)`,
    'INSERT INTO comment VALUES (1, 4000, 1)',
    { sent: ['u5555'], actor: '900' },
  )
  for (const [table, where, count] of [
    ['issue', { id: ['4000'] }, 1],
    ['repository', { id: ['4100'] }, 1],
    ['users', { id: ['4107', '900'] }, 2],
    ['users', { login: ['u5555'] }, 1],
    ['watch', { issue_id: ['4000'] }, 3],
  ]) {
    const { rows } = answerRead(recorded, { table, where })
    expect(rows).toHaveLength(count)
    expect(sorted(rows)).toEqual(sorted((await watch.read({ table, where })).rows))
  }
  for (const where of [{}, { issue_id: ['4001'] }, { tenant_id: ['1'] }]) {
    expect(answerRead(recorded, { table: 'watch', where })).toEqual({
      gap: 'the recording holds only part of watch',
    })
  }
  expect(recorded.before.users.rows.length).toBeLessThan(50)
})

function secretsOf(value) {
  const secrets = new Secrets()
  secrets.add(value)
  return secrets
}

test.each([
  ['a row that names it', 'smtp_password', 'MARK pw', ''],
  ['a row with a dotted name', 'mail.smtp.pass', 'MARK', ''],
  ['JSON', 'ldap', '{"host": "h", "bind_password": "MARK"}', '{"host": "h", "bind_password": ""}'],
  ['JSON in JSON', 'a', String.raw`{"c": "{\"token\":\"MARK\"}"}`, String.raw`{"c": "{\"token\":\"\"}"}`],
  [
    'a value before its name',
    'a',
    '[{"value":"MARK","name":"X-Api-Key"}]',
    '[{"value":"","name":"X-Api-Key"}]',
  ],
  ['a list of pairs', 'a', '[["Accept","b"],["X-Api-Key","MARK"]]', '[["Accept","b"],["X-Api-Key",""]]'],
  ['a URL', 'warehouse', 'postgres://etl:MARK@MARK@db/dw', 'postgres://etl:@db/dw'],
  ["a URL's query", 'hook', 'https://h/x?a=1&access_token=MARK', 'https://h/x?a=1&access_token='],
  ['a connection string', 'a', 'Server=h;User Id=u;Password=MARK', 'Server=h;User Id=u;Password='],
  ['YAML', 'a', '---\n:host: h\n:password: MARK\n', '---\n:host: h\n:password: \n'],
  ['PHP', 'a', 'a:2:{s:1:"a";s:1:"b";s:3:"pwd";s:6:"MA"RK;";}', 'a:2:{s:1:"a";s:1:"b";s:3:"pwd";s:6:"";}'],
  ['Ruby', 'a', '{"user"=>"u", "password"=>"MA RK"}', '{"user"=>"u", "password"=>""}'],
  ['a header line', 'a', 'Host: h\nAuthorization: Bearer MARK12345678', 'Host: h\nAuthorization: Bearer '],
  [
    'YAML, as a hash',
    'a',
    '---\n:password: $argon2id$v=19$m=65536,t=3,p=4$c2FsdHNhbHQ$MARKdGhlZGlnZXN0\n',
    '---\n:password: \n',
  ],
  ['a signed token', 'a', 'is eyJhbGciOiJIUzI1.eyJNQVJL.MARK.', 'is .'],
])('a credential in %s is masked, the rest stays, and its change shows', async (_, name, value, rest) => {
  const { recorded } = await capture(
    `CREATE TABLE options (name TEXT PRIMARY KEY, option_value TEXT); INSERT INTO options VALUES ('${name}', '${value}')`,
    "UPDATE options SET option_value = replace(option_value, 'RK', 'RQ')",
  )
  const [{ before, after }] = recorded.period.changes
  expect([before, after].map((row) => unmaskedParts(row.option_value).join(''))).toEqual([rest, rest])
  expect(after.option_value).not.toBe(before.option_value)
  expect(recorded.before.options.rows).toEqual([before])
})

test('a masked cell keeps its format, and settings and prose that only sound secret stay', async () => {
  const { recorded } = await capture(
    `CREATE TABLE settings (name TEXT, value TEXT, token TEXT, salt BLOB, dump BLOB);
     INSERT INTO settings (name, value) VALUES ('lost_password', '1'), ('password_hint', 'Basic information, as a token of thanks')`,
    `INSERT INTO settings VALUES ('a', 'b', hex(randomblob(20)), randomblob(9), CAST('{"secret":"MARK"}' AS BLOB))`,
  )
  const [{ after }] = recorded.period.changes
  expect([maskedFormat(after.token), after.salt.hex.length]).toEqual([{ alphabet: 'hex', length: 40 }, 18])
  expect(Buffer.from(after.dump.hex, 'hex').toString()).toMatch(/^\{"secret":"<secret:\w+>"\}$/)
  expect(JSON.stringify(recorded.before)).not.toContain('<secret')
})

test('credentials are masked, and equal ones stay equal', async () => {
  const run = () =>
    capture(
      `CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, passwd TEXT, api_token TEXT DEFAULT 'none', salt BLOB);
       CREATE TABLE django_session (session_key TEXT PRIMARY KEY, session_data TEXT);
       CREATE TABLE visits (id INTEGER PRIMARY KEY, via TEXT, url TEXT);
       INSERT INTO users VALUES (1, 'ann', 'MARK-1', 'none', CAST('MARK' AS BLOB)), (2, 'bo', 'MARK-1', '', NULL)`,
      `UPDATE users SET passwd = 'MARK-2' WHERE id = 1;
       INSERT INTO django_session VALUES ('MARK8f3k2j9d0s1a', 'MARK');
       INSERT INTO visits VALUES (1, 'MARK8f3k2j9d0s1a', '/a/MARK-cookie-12345')`,
      {
        secrets: secretsOf('MARK-cookie-12345'),
        url: 'postgres://app:MARK@127.0.0.1/app?password=MARK&sslmode=disable',
      },
    )
  const { recorded } = await run()
  expect(JSON.stringify(recorded)).not.toMatch(/MARK|4d41524b/)
  expect(recorded.url).toBe('postgres://app@127.0.0.1/app?sslmode=disable')
  const after = (table) => answerRead(recorded, { table, where: {} }).rows
  const [bo, ann] = recorded.before.users.rows
  expect([ann.name, ann.api_token, bo.api_token, ann.passwd]).toEqual(['ann', 'none', '', bo.passwd])
  expect(new Set(after('users').map(({ passwd }) => passwd)).size).toBe(2)
  expect(after('visits')[0].via).toBe(after('django_session')[0].session_key)
  expect((await run()).recorded.before.users.rows[0].passwd).not.toBe(bo.passwd)
})
