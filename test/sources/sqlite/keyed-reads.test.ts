import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { keyedFilter } from '../../../src/sources/sqlite/keyed-filter.js'
import { database } from '../../support/databases.js'
import { watchOn } from '../shared/watching.js'

const declared = [
  'INTEGER',
  'TEXT',
  'REAL',
  'NUMERIC',
  'BLOB',
  '',
  'UUID',
  'TEXT COLLATE NOCASE',
  'TEXT COLLATE RTRIM',
]
const stored =
  `NULL; 7; 7.0; -0.0; 12.5; 0.1; 1e21; 9e999; 9007199254740993; 1234567890123456768.0; ''; '7'; '007';
  '12.50'; 'Ab'; 'ab '; 'é'; x'37'; x'00ff'; 'a' || char(0) || 'b'; CAST(x'ff' AS TEXT)`.split(';')

function spellings(value) {
  if (value?.hex !== undefined) return [value.hex, Buffer.from(value.hex, 'hex').toString()]
  return value?.num ? [value.num.replace(/\.0$/, '').replace('1e+21', `1${'0'.repeat(21)}`)] : [value]
}

test.each(['UTF-8', 'UTF-16le'])(
  'in %s, every value is found under any affinity and collation',
  async (encoding) => {
    const app = await database(
      'sqlite',
      `PRAGMA encoding = '${encoding}';
     CREATE TABLE t (id INTEGER PRIMARY KEY, ${declared.map((type, n) => `c${n} ${type}`)});
     ${declared.map((_, n) => `CREATE INDEX i${n} ON t (c${n});`).join('')}
     INSERT INTO t VALUES ${stored.map((value) => `(NULL, ${declared.map(() => value)})`)}`,
    )
    const { watch } = await watchOn(app, { method: 'log' })
    const { rows } = await (await watchOn(app)).watch.read({ table: 't', where: {} })
    expect(rows).toHaveLength(stored.length)
    for (const row of rows) {
      for (const [column, value] of Object.entries(row)) {
        for (const text of spellings(value)) {
          const found = await watch.read({ table: 't', where: { [column]: [text] } })
          expect(found.rows, `${column} = ${text}`).toContainEqual(row)
        }
      }
    }
  },
)

test('a collation that only the app has, and more keys than SQL can bind', async () => {
  const app = await database(
    'sqlite',
    `CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT COLLATE NOCASE); CREATE INDEX by_v ON t (v);
     INSERT INTO t VALUES (1, 'a'), (2, 'b')`,
  )
  new Sqlite(app.url.slice('sqlite:'.length))
    .unsafeMode()
    .exec(`PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'NOCASE', 'own')`)
    .close()
  const { watch } = await watchOn(app, { method: 'log' })
  for (const where of [{ v: ['b'] }, { id: Array.from({ length: 9000 }, (_, n) => String(n + 2)) }]) {
    expect(await watch.read({ table: 't', where })).toMatchObject({ rows: [{ v: 'b' }] })
  }
})

test("a read uses the app's indexes", () => {
  const db = new Sqlite(':memory:').exec(
    'CREATE TABLE t (id INTEGER PRIMARY KEY, email TEXT COLLATE NOCASE); CREATE INDEX by_email ON t (email)',
  )
  const table = { name: 't', columns: [{ name: 'id' }, { name: 'email' }] }
  for (const where of [{ id: ['7', '8'] }, { email: ['a@example.com', null] }]) {
    const { sql, params } = keyedFilter({ db }, table, where)
    const plan = db.prepare(`EXPLAIN QUERY PLAN SELECT * FROM t ${sql}`).all(params)
    expect(plan.map(({ detail }) => detail).join()).toMatch(/^(?!.*SCAN).*SEARCH/)
  }
  db.close()
})
