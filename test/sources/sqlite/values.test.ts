import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { queryDatabase } from '../../../src/sources/open-database.js'
import { database } from '../../support/databases.js'
import { brief, num, series, watched, watchOn } from '../shared/watching.js'

const sqlite = { engine: 'sqlite' }

test('storage classes, NULs and broken UTF-8 all differ', async () => {
  const { after } = await watched(
    sqlite,
    `CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'é'), (2, NULL), (3, 'é')`,
  )
  const texts = ['610062', '610063', 'ff', 'fe', 'efbfbd'].map((hex) => `CAST(x'${hex}' AS TEXT)`)
  const seen = []
  for (const value of ['1', '1.0', "'1'", "x'31'", '9e999', ...texts]) {
    const period = await after(`UPDATE t SET v = ${value} WHERE id = 2`)
    expect(brief(period)).toEqual(['t changed v'])
    seen.push(period.changes[0].after.v)
  }
  expect(seen).toEqual([
    num(1),
    num('1.0'),
    '1',
    { hex: '31' },
    num(Infinity),
    'a\0b',
    'a\0c',
    '\udcff',
    '\udcfe',
    '\ufffd',
  ])
})

test.each(['UTF-16le', 'UTF-16be'])('text in a %s database', async (encoding) => {
  const { after } = await watched(sqlite, `PRAGMA encoding = '${encoding}'; CREATE TABLE t (v)`)
  expect((await after(`INSERT INTO t VALUES ('é😀')`)).changes).toMatchObject([{ after: { v: 'é😀' } }])
})

test('rows whose key holds NULL are a multiset, and VACUUM and ANALYZE move nothing', async () => {
  const { after } = await watched(
    sqlite,
    `CREATE TABLE t (k TEXT PRIMARY KEY, v); INSERT INTO t VALUES ('x', 0), (NULL, 1), (NULL, 1), ('a', 1);
     DELETE FROM t WHERE k = 'x';
     CREATE TABLE w (k TEXT PRIMARY KEY, v) WITHOUT ROWID; INSERT INTO w VALUES ('a', 1)`,
  )
  expect(await after('VACUUM; ANALYZE')).toMatchObject({ changes: [], structure: [], gaps: [] })
  expect(brief(await after('INSERT INTO t VALUES (NULL, 1)'))).toEqual(['t added'])
  expect(brief(await after(`UPDATE t SET v = 2 WHERE k = 'a'; UPDATE w SET v = 2`))).toEqual([
    't changed v',
    'w changed v',
  ])
})

test('types, defaults and foreign keys', async () => {
  const { watch } = await watched(
    sqlite,
    `CREATE TABLE Parent (a TEXT, b INT, PRIMARY KEY (b, a));
     CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, ok BOOL DEFAULT false, n BIGINT DEFAULT '7',
       s VARCHAR(9) DEFAULT 'it''s', w TEXT DEFAULT "open", at DATETIME DEFAULT CURRENT_TIMESTAMP, doc JSON,
       r REAL DEFAULT 0, u BLOB DEFAULT (randomblob(4)), twice INT AS (n * 2),
       FOREIGN KEY (n, s) REFERENCES parent)`,
  )
  const value = (value) => ({ kind: 'value', value })
  expect(watch.tables.map(({ name }) => name)).toEqual(['Parent', 't'])
  const { columns, foreignKeys } = watch.tables[1]
  expect(columns.map((column) => [column.type, column.default])).toEqual([
    ['integer', { kind: 'counter' }],
    ['boolean', value(num(0))],
    ['integer', value(num(7))],
    ['text', value("it's")],
    ['text', value('open')],
    ['timestamp', { kind: 'clock' }],
    ['json', value(null)],
    ['float', value(num('0.0'))],
    ['bytes', { kind: 'expression', pattern: `^${'[\\da-f]'.repeat(8)}$` }],
    ['integer', { kind: 'computed' }],
  ])
  expect(foreignKeys).toEqual([{ columns: ['n', 's'], table: 'Parent', references: ['b', 'a'] }])
})

test('virtual tables are read through their shadow tables, with or without their module', async () => {
  const app = await database(
    'sqlite',
    'CREATE VIRTUAL TABLE found USING fts5(body); CREATE TABLE odd_data (v); CREATE TABLE far_archive (v)',
  )
  const db = new Sqlite(app.url.slice('sqlite:'.length)).unsafeMode()
  db.function('own', { deterministic: true }, (v) => v)
  db.exec(`CREATE TABLE g (v, shown AS (own(v))); INSERT INTO g VALUES (1); PRAGMA writable_schema = ON;
    INSERT INTO sqlite_master VALUES ('table', 'odd', 'odd', 0, 'CREATE VIRTUAL TABLE odd USING missing(v)'),
      ('table', 'far', 'far', 0, 'CREATE VIRTUAL TABLE far USING missing(v)')`)
  db.close()
  const { after } = await watchOn(app)
  const period = await after(`INSERT INTO found VALUES ('hello'); INSERT INTO odd_data VALUES (1)`)
  expect(brief(period)).toEqual(expect.arrayContaining(['found_content added', 'odd_data added']))
  expect(period.gaps.map(({ table }) => table)).toEqual(['far'])
})

test('large rows are capped by their size', async () => {
  const { after } = await watched(sqlite, 'CREATE TABLE t (id INTEGER PRIMARY KEY, v)')
  const { changes, overflow } = await after(
    `INSERT INTO t SELECT n, zeroblob(500000) FROM ${series('sqlite', 40)}`,
  )
  expect(changes.length).toBeLessThan(40)
  expect(overflow).toEqual([{ table: 't', added: 40 - changes.length, changed: 0, removed: 0 }])
})

test('a query binds exact params, cannot write, and is stopped in time', async () => {
  const app = await database(
    'sqlite',
    `CREATE TABLE t (id, v); INSERT INTO t VALUES (9007199254740993, 'secret')`,
  )
  const ask = (sql, params = {}, timeoutMs = 20_000) =>
    queryDatabase({ url: app.url }, sql, params, timeoutMs)
  const id = num('9007199254740993')
  expect(
    await ask(`SELECT id, CAST(x'ff' AS TEXT) AS v FROM t WHERE id = :id;`, { id, spare: null }),
  ).toEqual([{ id, v: '\udcff' }])
  await expect(ask('DELETE FROM t RETURNING id')).rejects.toThrow('not a read-only query')
  await expect(ask('SELECT * FROM nope')).rejects.toThrow('no such table: nope')
  await expect(ask(`SELECT json_extract('{}', v) FROM t`)).rejects.toThrow(/^the query failed: SQLITE_ERROR$/)
  await expect(ask(`SELECT count(*) FROM ${series('sqlite', 1e15)}`, {}, 200)).rejects.toThrow(
    'longer than 200 ms',
  )
})
