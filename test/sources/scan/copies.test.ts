import { expect, test } from 'vitest'
import { database } from '../../support/databases.js'
import { inOrder } from '../../support/random-writes.js'
import { plainScanOf, series, watchOn } from '../shared/watching.js'

/** Each write must move so many rows, and SQLite's comparison must list what the plain scan does. */
async function besidePlainScan(setup, writes) {
  const app = await database('sqlite', setup)
  const [{ after }, oracle] = [await watchOn(app), await plainScanOf(app)]
  for (const [write, count] of writes) {
    const [period, truth] = [await after(write), await oracle.next()]
    expect([inOrder(period.changes), period.gaps], write).toEqual([inOrder(truth.changes), []])
    if (count !== undefined) expect(period.changes, write).toHaveLength(count)
  }
}

test('values that are equal to SQL are told apart, in a column of any type', () => {
  const types = [
    '',
    'INT',
    'REAL',
    'NUMERIC',
    'BLOB',
    'TEXT COLLATE NOCASE',
    'TEXT COLLATE RTRIM',
    'FLOATING POINT',
  ]
  const values = [
    '0',
    '0.0',
    '-0.0',
    "'a'",
    "'A'",
    "'A '",
    "x'4120'",
    'NULL',
    '-9223372036854775808',
    '-9223372036854775808.0',
  ]
  return besidePlainScan(
    types
      .map(
        (type, at) =>
          `CREATE TABLE t${at} (id INTEGER PRIMARY KEY, v ${type}); INSERT INTO t${at} VALUES (1, 1)`,
      )
      .join(';'),
    values.map((value) => [types.map((_, at) => `UPDATE t${at} SET v = ${value}`).join(';')]),
  )
})

test('no row is lost between the slices of a large table', () =>
  besidePlainScan(
    `CREATE TABLE t (id INTEGER PRIMARY KEY, rowid); INSERT INTO t SELECT 2 * n, 0 FROM ${series('sqlite', 9000)}`,
    [
      ['UPDATE t SET rowid = 1 WHERE id BETWEEN 8190 AND 8196 OR id IN (2, 18000)', 6],
      ['DELETE FROM t WHERE id IN (100, 8192); INSERT INTO t VALUES (101, 0), (8193, 0)', 4],
      ['INSERT INTO t VALUES (-9223372036854775808, 0), (9223372036854775807, 0)', 2],
      ['DELETE FROM t WHERE id > 8000', 5001],
    ],
  ))

test('a row that only has another rowid has not moved', () =>
  besidePlainScan(
    "CREATE TABLE t (k TEXT PRIMARY KEY, v); INSERT INTO t VALUES ('a', 1), ('b', 2); CREATE TABLE log AS SELECT v FROM t",
    [
      ["REPLACE INTO t VALUES ('a', 1); UPDATE log SET v = 3 - v", 0],
      ["REPLACE INTO t VALUES ('a', 5); DELETE FROM log WHERE v = 2; VACUUM", 2],
    ],
  ))
