// A save may add rows to a table and change others. Only in an upsert does one stand in for the other.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app, fill } from './app.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const note = (id) => ({ parent_id: id, note: `Note number ${7 * id}` })
const PARENTS =
  table('parents', 'name TEXT', 20, "n, 'Parent ' || n") +
  table('notes', 'parent_id INTEGER REFERENCES parents, note TEXT') +
  table('spans', 'parent_id INTEGER REFERENCES parents, state TEXT, ended_at DATETIME')
const open = (from, to) => fill('spans', to - from + 1, `NULL, n + ${from - 1}, 'open', NULL`)
const closed = (from, to, day) =>
  fill('spans', to - from + 1, `NULL, n + ${from - 1}, 'open', datetime('2020-01-0${day}', n || ' hours')`)
const stamp = (where) =>
  `UPDATE spans SET ended_at = datetime('now') WHERE id IN (SELECT id FROM spans WHERE parent_id = :id AND ${where})`
const ADD = "INSERT INTO spans VALUES (NULL, :id, 'open', NULL)"
const CLOSE = stamp('ended_at IS NULL')
const RESTAMP = stamp('ended_at IS NOT NULL LIMIT 1')

/** Records `steps(id)` for the parents 2, 4 and 6. The result judges a write that runs other statements. */
async function checkOf(rows: string, steps: (id: number) => string[]) {
  let live: string[] | undefined
  const check = await app(PARENTS + rows, (sql, { parent_id, note }) => {
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', parent_id, note)
    for (const step of live ?? steps(parent_id)) sql(step.replace(':id', parent_id))
  })(note(2), note(4), note(6))
  const verdict = (id: number, ...statements: string[]) => {
    live = statements
    return check.verdict(note(id))
  }
  return { misses: check.misses, verdict }
}

test.each([
  ['had closed rows', 1],
  ['had no closed row', 8],
])('a save must close the open row and add one, where the recorded parents %s', async (_, from) => {
  const rows = closed(from, 20, 1) + closed(from, 20, 3) + open(1, 19)
  const { misses, verdict } = await checkOf(rows, () => [CLOSE, ADD])
  expect(misses).toEqual([])
  expect(await verdict(10, CLOSE, ADD)).toBe(C)
  expect(await verdict(11, ADD, ADD)).not.toBe(C)
  expect(await verdict(12, RESTAMP, CLOSE)).not.toBe(C)
  expect(await verdict(13, RESTAMP, ADD)).not.toBe(C)
  expect(await verdict(14, CLOSE)).toBe(R)
  expect(await verdict(20, ADD)).toBe(I)
})

test('where older closed rows share a stamp, the save may stamp them all', async () => {
  const { verdict } = await checkOf(closed(8, 20, 1) + closed(8, 20, 1) + open(1, 20), () => [CLOSE, ADD])
  expect([await verdict(10, CLOSE, ADD), await verdict(11, stamp('1'), ADD)]).toEqual([I, I])
})

test('two closed and two added rows keep a count each', async () => {
  const { verdict } = await checkOf(closed(1, 20, 1) + open(1, 20) + open(1, 20), () => [CLOSE, ADD, ADD])
  expect(await verdict(10, CLOSE, ADD, ADD)).toBe(C)
  expect(await verdict(11, stamp('ended_at IS NULL LIMIT 1'), ADD, ADD, ADD)).not.toBe(C)
})

test.each([
  ['added', ADD],
  ['changed', CLOSE],
])('a row that is removed beside one that is %s makes a draft', async (_, step) => {
  const drop = 'DELETE FROM spans WHERE parent_id = :id AND ended_at IS NOT NULL'
  const { misses } = await checkOf(closed(1, 20, 1) + open(1, 20), () => [drop, step])
  expect(misses).toEqual([expect.stringContaining('rows of spans were removed')])
})

test('the row that an upsert changes must be as the recorded ones were', async () => {
  const rows = closed(12, 16, 1) + open(4, 10) + open(14, 16)
  const { misses, verdict } = await checkOf(rows, (id) => [id === 2 ? ADD : CLOSE])
  expect(misses).toEqual([])
  expect([await verdict(10, CLOSE), await verdict(20, ADD)]).toEqual([C, C])
  expect([await verdict(12, RESTAMP), await verdict(14, RESTAMP)]).toEqual([I, I])
})

test('an upsert that replaces a state does not cover another state', async () => {
  const rows = open(4, 12) + "UPDATE spans SET state = 'void' WHERE parent_id = 12;"
  const finish = "UPDATE spans SET state = 'done' WHERE parent_id = :id"
  const { verdict } = await checkOf(rows, (id) => [id === 2 ? ADD : finish])
  expect([await verdict(10, finish), await verdict(12, finish)]).toEqual([C, I])
})

test('an upsert that left a linked row alone is a draft', async () => {
  const { misses } = await checkOf(closed(4, 20, 1) + open(4, 20), (id) => [id === 2 ? ADD : CLOSE])
  expect(misses).toContainEqual(expect.stringContaining('only some of the linked rows of spans'))
})

test('an upsert of two rows adds none beside older ones', async () => {
  const { verdict } = await checkOf(open(4, 12) + open(4, 12), (id) => (id === 2 ? [ADD, ADD] : [CLOSE]))
  expect([await verdict(10, CLOSE), await verdict(20, ADD, ADD)]).toEqual([C, C])
  expect(await verdict(11, ADD, ADD)).toBe(I)
})

test('a handover between the same two holders is no upsert for each of them', async () => {
  const rows =
    table('holders', 'name TEXT', 5, "30 + n, 'Holder ' || n") +
    table(
      'turns',
      'parent_id INTEGER REFERENCES parents, holder_id INTEGER REFERENCES holders, ended_at DATETIME',
      20,
      'n, n, 31, NULL',
    ) +
    'INSERT INTO turns VALUES (NULL, 12, 32, NULL); DELETE FROM turns WHERE id = 13;'
  const end = "UPDATE turns SET ended_at = datetime('now') WHERE parent_id = :id"
  const start = (holder) => `INSERT INTO turns VALUES (NULL, :id, ${holder}, NULL)`
  const { verdict } = await checkOf(rows, () => [end, start(32)])
  expect(await verdict(10, end, start(32))).toBe(C)
  expect([await verdict(12, end), await verdict(13, start(31), start(32))]).not.toContain(C)
})
