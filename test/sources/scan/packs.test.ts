import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { resumeBaseline } from '../../../src/sources/saved/resume-baseline.js'
import { saveBaseline } from '../../../src/sources/saved/save-baseline.js'
import { watchByScan } from '../../../src/sources/scan/scan-watch.js'
import { project } from '../../support/cli.js'
import { database, engines } from '../../support/databases.js'
import { onMariaDb } from '../../support/mysql-flavors.js'
import { inOrder } from '../../support/random-writes.js'
import { brief, num, series, sourceOf } from '../shared/watching.js'

// The oracle is the same database, read row by row.

const AWKWARD = [
  '',
  ' ',
  '"',
  '""',
  '\\',
  '\\"',
  '),(',
  ',',
  'NULL',
  'a\nb\r',
  'é😀\ufffd',
  "'",
  '007',
  '\\2:',
]

/** For each type, the SQL of some values. */
const TYPES = {
  postgres: {
    bigint: ['-9223372036854775808', '0'],
    numeric: ['1.50', "'NaN'", '0.007'],
    real: ['0.1', "'-0'", "'Infinity'"],
    float8: ['1e300', '0.30000000000000004'],
    boolean: ['true', 'false'],
    bytea: ["''", "'\\x00225cff'"],
    'char(4)': ["'a'", "''"],
    json: [`'{"a": "\\\\", "b": [1,2]}'`],
    jsonb: ["'null'", `'""'`],
    'text[]': [`'{"a,b","\\"",NULL}'`],
    inet: ["'10.0.0.1'"],
    timestamptz: ["'2027-01-02 03:04:05.000100+02'"],
    interval: ["'1 day 2 s'"],
    money: ['1234.5'],
    point: ["'(1,2)'"],
    int4range: ["'[1,5)'"],
    pair: ['ROW(NULL, NULL)::pair', `ROW(1, '"x"')::pair`],
    flag: ['true'],
  },
  mysql: {
    'bigint unsigned': ['18446744073709551615', '0'],
    'int(6) zerofill': ['7', '0'],
    'decimal(8, 3)': ['1.5', '-0.007'],
    float: ['0.1', '2.500001', '3e38'],
    double: ['-1.2345678901234567e-300', '0.30000000000000004', '-0.00012345678901234567'],
    'double(9, 2)': ['1.5'],
    boolean: ['true', '7'],
    'bit(9)': ['300'],
    year: ['2027'],
    blob: ["''", "x'00225cff'"],
    'binary(3)': ["x'22'"],
    'char(4)': ["'a '", "''"],
    'varchar(9) CHARACTER SET latin1': ["'é€'", "x'00'"],
    'varchar(9) CHARACTER SET utf16': ["'é😀'"],
    'varchar(9) CHARACTER SET utf8mb3': onMariaDb(["x'eda0bdedb880'"]),
    "enum('', 'a,b')": ["''", "'a,b'"],
    "set('x', 'y')": ["'x,y'", "''"],
    json: [`'{"a": "é", "b": [1,2]}'`],
    date: ["'0000-00-00'", "'2027-01-02'"],
    'time(3)': ["'-100:00:00.5'"],
    'timestamp(6) NULL': ["'2027-01-02 03:04:05.000100'"],
    uuid: ["'123e4567-e89b-12d3-a456-426614174000'"],
    ...onMariaDb({ inet6: ["'::1'"] }),
  },
}

/** The database with and without packs, and the tables that were packed to their end or read row by row. */
async function bothWays(app) {
  const source = await sourceOf(app, 'scan')
  const seen = { packed: new Set(), unpacked: new Set(), bodies: 0 }
  const changing = (change) => ({ ...source, snapshot: async () => change(await source.snapshot()) })
  const packed = changing((snapshot) => ({
    ...snapshot,
    rows: (table) => (seen.unpacked.add(table.name), snapshot.rows(table)),
    packer(table) {
      const packer = snapshot.packer(table)
      async function* packs(request) {
        for await (const batch of packer.packs(request)) {
          seen.bodies += batch.filter(({ body }) => body).length
          yield batch
        }
        seen.packed.add(table.name)
      }
      return packer && { ...packer, packs }
    },
  }))
  return { seen, sources: [packed, changing((snapshot) => ({ ...snapshot, packer: undefined }))] }
}

const closing = (watch) => (onTestFinished(() => watch.close()), watch)

async function baselineOn(source, options) {
  const file = join(project(), 'baseline.json')
  const common = { database: source, binding: '', skipTables: [] }
  await saveBaseline(file, { ...common, keepValuesOf: [], maxRows: 0, surfaces: {}, ...options })
  return { file, watch: closing((await resumeBaseline(file, { ...common, maxAgeS: 600 })).watch) }
}

const FORMS = {
  'a scan': async (source) => closing(await watchByScan(source)),
  'a baseline of values': async (source) => (await baselineOn(source, { keepValuesOf: ['t'] })).watch,
  'a baseline of column hashes': async (source) => (await baselineOn(source, { maxRows: 1e6 })).watch,
  'a baseline of row hashes': async (source) => (await baselineOn(source)).watch,
}

/** Runs each write, and requires the same period of both ways. Gives the periods. */
async function compared(app, open, writes) {
  const { seen, sources } = await bothWays(app)
  const watches = await Promise.all(sources.map(open))
  const periods = []
  for (const write of writes) {
    await app.exec(write)
    const [period, oracle] = await Promise.all(watches.map((watch) => watch.next()))
    // A hash stands for the key of a removed row, and each baseline has a salt of its own.
    const told = ({ changes, gaps, structure, overflow }) => ({
      changes: changes.map((change) => JSON.stringify(change).replace(/"\(hash\)":"[^"]*"/, '')).sort(),
      rest: [gaps, structure, overflow],
    })
    expect(told(period), write).toEqual(told(oracle))
    periods.push(period)
  }
  return { seen, periods, watches }
}

describe.each(engines.filter((engine) => engine !== 'sqlite'))('%s', (engine) => {
  const filled = (shape, rows = 2000) =>
    database(
      engine,
      `CREATE TABLE t (id int NOT NULL, code varchar(20) NOT NULL, v int, note ${engine === 'mysql' ? 'longtext' : 'text'}${shape};
       INSERT INTO t SELECT n, concat(CASE n % 3 WHEN 0 THEN 'É ' WHEN 1 THEN 'e' ELSE 'F"' END, n % 700), n % 5, 'secret'
       FROM ${series(engine, rows)}`,
    )
  const BY_ID = ', PRIMARY KEY (id))'

  test('a value of any type reads as it does alone, and hashes as it does on the server', async () => {
    const types = Object.entries(TYPES[engine])
    const app = await database(
      engine,
      `${engine === 'postgres' ? 'CREATE TYPE pair AS (a int, b text); CREATE DOMAIN flag AS boolean' : "SET sql_mode = ''"};
       CREATE TABLE t (id int PRIMARY KEY, line text, ${types.map(([type], at) => `c${at} ${type}`).join()});
       INSERT INTO t (id) SELECT n FROM ${series(engine, 60)}`,
    )
    for (const [id, text] of AWKWARD.entries())
      await app.exec('UPDATE t SET line = ? WHERE id = ?', [text, id + 1])
    for (const [at, [, values]] of types.entries())
      for (const [id, sql] of values.entries())
        await app.exec(`UPDATE t SET c${at} = ${sql} WHERE id = ${id + 1}`)
    const { seen, periods, watches } = await compared(app, FORMS['a baseline of row hashes'], [
      'UPDATE t SET c0 = 5 WHERE id = 60',
    ])
    expect(periods[0].changes).toMatchObject([{ key: { id: num(60) } }])
    const rowsOf = async (watch, where) =>
      (await watch.read({ table: 't', where })).rows.toSorted((a, b) => a.id.num - b.id.num)
    expect(await rowsOf(watches[0], {})).toEqual(await rowsOf(watches[1], {}))
    for (const where of [
      { id: ['1', '13'] },
      { id: ['6'], line: ['\\"'] },
      ...AWKWARD.map((text) => ({ line: [text] })),
    ]) {
      const rows = await rowsOf(watches[0], where)
      expect(rows).toEqual(await rowsOf(watches[1], where))
      expect(rows).not.toEqual([])
    }
    expect([...seen.unpacked]).toEqual([])
  })

  const WRITES = [
    // Two rows trade values, a NULL takes the place of a value, and the first and the last row go.
    `UPDATE t SET v = 3 - v WHERE id IN (1501, 1502); UPDATE t SET note = NULL WHERE id = 7; DELETE FROM t WHERE id IN (1, 2000);
     INSERT INTO t VALUES (-1, '', 0, ''), (9000, 'zz', NULL, 'x'); UPDATE t SET v = v WHERE id % 500 = 0`,
    "UPDATE t SET code = 'moved' WHERE id % 211 = 0; UPDATE t SET note = '' WHERE id = 7",
  ]

  test.each(Object.keys(FORMS))('%s lists the same changes', async (form) => {
    const { seen, periods } = await compared(await filled(BY_ID), FORMS[form], WRITES)
    expect(periods.map(({ changes }) => changes.length)).toEqual([7, 10])
    expect([[...seen.packed], [...seen.unpacked]]).toEqual([['t'], []])
  })

  test.each([
    ['a key of text and a number', ', PRIMARY KEY (code, id))'],
    ...(engine === 'mysql'
      ? [['a key that ignores case', ', PRIMARY KEY (code DESC, id)) COLLATE utf8mb4_general_ci']]
      : [['no key', ')']]),
    [
      'partitions',
      engine === 'mysql'
        ? `${BY_ID} PARTITION BY HASH (id) PARTITIONS 3`
        : `${BY_ID} PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (200);
           CREATE TABLE high PARTITION OF t DEFAULT`,
    ],
  ])('a table with %s', async (_, shape) => {
    const { seen, periods } = await compared(await filled(shape), FORMS['a baseline of row hashes'], WRITES)
    expect(periods[0].changes.length).toBeGreaterThanOrEqual(7)
    expect([...seen.unpacked]).toEqual([])
  })

  test.each(['a baseline of values', 'a baseline of row hashes'])(
    '%s outlasts a change of the table',
    async (form) => {
      const app = await filled(BY_ID, 60)
      for (const write of [
        'ALTER TABLE t ADD extra int; UPDATE t SET v = 9 WHERE id = 2',
        'ALTER TABLE t DROP v',
        'DROP TABLE t',
      ]) {
        const { periods } = await compared(app, FORMS[form], [write])
        expect(periods[0].structure).not.toEqual([])
      }
    },
  )

  test('a change at the end of a pack that is too long for the server is seen', async () => {
    const app = await filled(BY_ID, 60)
    await app.exec("UPDATE t SET note = repeat('x', 1500000) WHERE id <= 3")
    for (const form of ['a scan', 'a baseline of row hashes']) {
      const writes = ["UPDATE t SET note = concat(note, 'y') WHERE id IN (3, 60)"]
      const { seen, periods } = await compared(app, FORMS[form], writes)
      expect(inOrder(periods[0].changes).map(({ key }) => key.id.num)).toEqual(['3', '60'])
      expect([...seen.unpacked]).toEqual([])
    }
  })

  test('a row that is too long to pack has its table read row by row, or is a gap where only hashes were kept', async () => {
    const app = await filled(BY_ID, 60)
    const { seen, sources } = await bothWays(app)
    const [values, hashes] = [
      await FORMS['a scan'](sources[0]),
      await FORMS['a baseline of row hashes'](sources[0]),
    ]
    const [{ most }] = await app.query(`SELECT ${engine === 'mysql' ? '@@max_allowed_packet' : 4e6} AS most`)
    await app.exec(`UPDATE t SET note = repeat('x', ${most}) WHERE id = 30`)
    expect(brief(await values.next())).toEqual(['t changed note'])
    expect((await hashes.next()).gaps).toMatchObject([{ table: 't', code: 'not-in-baseline' }])
    expect([...seen.unpacked]).toEqual(['t'])
  })

  test('only the packs that differ are fetched again, and a baseline of hashes holds no value', async () => {
    const app = await filled(BY_ID, 12_000)
    const { seen, sources } = await bothWays(app)
    const watch = await FORMS['a baseline of values'](sources[0])
    expect(seen.bodies).toBeGreaterThan(5)
    seen.bodies = 0
    await app.exec('UPDATE t SET v = 9 WHERE id = 6000')
    expect((await watch.next()).changes).toMatchObject([{ before: { v: num(0) }, after: { v: num(9) } }])
    expect((await watch.next()).changes).toEqual([])
    expect([1, 2]).toContain(seen.bodies)
    const { entries } = JSON.parse(readFileSync((await baselineOn(sources[0])).file, 'utf8')).state
    const packs = entries
      .filter((entry) => typeof entry === 'string')
      .map((entry) => atob(entry.split(' ')[1]))
    expect(packs.join('')).toHaveLength(12_000 * 20)
    expect(packs.join('')).not.toContain('secret')
  })
})
