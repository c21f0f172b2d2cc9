// Flags, stamps and pairs that older rows tie to something which no recorded save met.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, ids, NOW, R, THEN, U, verdicts } from './branches.js'

describe.each([true, false])('where the app keeps it right: %s', (isKept) => {
  test.each([
    [
      'a stamp',
      'locked_at TEXT',
      `iif(n % 6 = 5, datetime(${THEN}, n || ' days'), NULL)`,
      `locked_at = ${NOW}`,
    ],
    ['a flag', 'locked INTEGER', 'n % 6 = 5', 'locked = 1'],
    ['a word or nothing', 'bar TEXT', "iif(n % 6 = 5, 'locked', NULL)", "bar = 'locked'"],
  ])('%s comes with the fifth attempt', async (_, column, value, lock) => {
    const schema = table('lockers', `attempts INTEGER, ${column}`, 22, `60 + n, n % 6, ${value}`)
    const save = (sql, { id }) => {
      sql('UPDATE lockers SET attempts = attempts + 1 WHERE id = ?', id)
      if (isKept) sql(`UPDATE lockers SET ${lock} WHERE id = ? AND attempts = 5`, id)
    }
    expect(await verdicts(schema, save, ids(66, 73, 68, 69, 70))).toEqual([C, U])
  })

  test('a stamp comes where a sent number reaches another of its row', async () => {
    const rows = `40 + n, 200 + 7 * n, iif(n % 3, 20 + n, 200 + 7 * n), iif(n % 3, NULL, datetime(${THEN}, n || ' days'))`
    const schema = table('books', 'pages INTEGER, page INTEGER, finished_at TEXT', 30, rows)
    const save = (sql, { id, page }) => {
      sql('UPDATE books SET page = ? WHERE id = ?', page, id)
      if (isKept) sql(`UPDATE books SET finished_at = iif(page < pages, NULL, ${NOW}) WHERE id = ?`, id)
    }
    const saves = [
      [53, 88],
      [54, 140],
      [56, 61],
      [59, 332],
      [47, 249],
      [43, 100],
    ].map(([id, page]) => ({ id, page }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
  })

  test.each([
    ['1', '0'],
    ["'featured'", "'plain'"],
  ])('an edit sets %s, which no parent has on two children', async (on, off) => {
    const rows = `100 + n, 10 + (n + 3) / 4, iif(n % 4 = 1 AND n > 16, ${on}, ${off})`
    const schema =
      table('forums', 'name TEXT', 15, "10 + n, 'F' || n") +
      table('threads', 'forum_id INTEGER REFERENCES forums, pinned NUMERIC', 60, rows)
    const save = (sql, { id }) => {
      const { forum_id } = sql('SELECT forum_id FROM threads WHERE id = ?', id)
      if (isKept) sql(`UPDATE threads SET pinned = ${off} WHERE forum_id = ?`, forum_id)
      sql(`UPDATE threads SET pinned = ${on} WHERE id = ?`, id)
    }
    expect(await verdicts(schema, save, ids(102, 107, 112, 114, 135))).toEqual([C, U])
  })
})

test('a flag that two children of one parent have may go to a third', async () => {
  const schema =
    table('forums', 'name TEXT', 15, "10 + n, 'F' || n") +
    table(
      'threads',
      'forum_id INTEGER REFERENCES forums, pinned INTEGER',
      60,
      '100 + n, 10 + (n + 3) / 4, n = 58 OR n % 4 = 1 AND n > 16',
    )
  const save = (sql, { id }) => sql('UPDATE threads SET pinned = 1 WHERE id = ?', id)
  expect(await verdicts(schema, save, ids(102, 107, 112, 135))).toEqual([C])
})

test('a flag that every recorded save switched off may be a toggle', async () => {
  const schema = table('devices', 'enabled INTEGER', 24, '30 + n, n % 3 > 0')
  const save = (sql, { id }) => sql('UPDATE devices SET enabled = 1 - enabled WHERE id = ?', id)
  expect(await verdicts(schema, save, ids(32, 35, 37, 38, 39))).toEqual([C, U])
})

test.each([
  ['no older pair repeats', '', U],
  ['an older pair repeats', "INSERT INTO entries VALUES (NULL, 41, 11, 'waiting');", C],
])('a row beside the record repeats a pair, where %s', async (_, more, verdict) => {
  const pair = 'plot_id INTEGER REFERENCES plots, person_id INTEGER REFERENCES people'
  const schema = `${table('people', 'name TEXT', 9, "10 + n, 'P' || n")}
    ${table('plots', 'waiting_count INTEGER', 15, '40 + n, 4')}
    ${table('entries', `${pair}, status TEXT`, 60, "100 + n, 40 + (n + 3) / 4, 11 + (n - 1) % 9, 'waiting'")} ${more}`
  const save = (sql, { id }, actor) => {
    sql("INSERT INTO entries VALUES (NULL, ?, ?, 'waiting')", id, actor)
    sql('UPDATE plots SET waiting_count = waiting_count + 1 WHERE id = ?', id)
  }
  const saves = [
    [41, '17'],
    [42, '12'],
    [43, '15'],
    [44, '19'],
    [44, '14'],
  ].map(([id, actor]) => ({ id, actor }))
  expect(await verdicts(schema, save, saves)).toEqual([C, verdict])
})

test("each line moves its part's stock in the record's depot", async () => {
  const [depot, part] = ['depot_id INTEGER REFERENCES depots', 'part_id INTEGER REFERENCES parts']
  const schema = `${table('parts', 'name TEXT', 10, "20 + n, 'P' || n")}
    ${table('depots', 'name TEXT', 4, "50 + n, 'D' || n")}
    ${table('stocks', `${depot}, ${part}, on_hand INTEGER`, 40, '100 + n, 50 + (n + 9) / 10, 21 + n % 10, 70 + n')}
    ${table('receipts', depot, 1, '200, 51')}
    ${table('lines', `receipt_id INTEGER REFERENCES receipts, ${part}, quantity INTEGER`)}`
  const save = (sql, { depot_id, part_id, quantity }) => {
    const id = sql('INSERT INTO receipts VALUES (NULL, ?)', depot_id)
    for (const [at, one] of part_id.entries()) {
      sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, one, quantity[at])
      const add = 'UPDATE stocks SET on_hand = on_hand + ? WHERE depot_id = ? AND part_id = ?'
      sql(add, quantity[at], depot_id, one)
    }
  }
  const spoil = `UPDATE stocks SET on_hand = on_hand + iif(depot_id = 51, 6, -6) WHERE part_id = 24 AND depot_id IN (51, 54)`
  const saves = [
    { depot_id: 51, part_id: [23, 29], quantity: [2, 5] },
    { depot_id: 52, part_id: [25, 22, 27], quantity: [3, 1, 4] },
    { depot_id: 53, part_id: [24], quantity: [6] },
    { depot_id: 54, part_id: [26, 21], quantity: [2, 3] },
    { depot_id: 54, part_id: [24], quantity: [6], spoil },
  ]
  expect(await verdicts(schema, save, saves)).toEqual([C, R])
})

test("a number is no bound of another if each sort of row leaves the other's at 0", async () => {
  const rows =
    "40 + n, iif(n % 2 AND n < 27, 1, 0), iif(n % 2, 0, 90 + n), iif(n % 2, iif(n < 27, 'post', 'draft'), 'revision')"
  const schema = table('posts', 'comments INTEGER, origin INTEGER, sort TEXT', 30, rows)
  const save = (sql, { id }) => sql('UPDATE posts SET comments = comments - 1 WHERE id = ?', id)
  expect(await verdicts(schema, save, ids(41, 43, 45, 47))).toEqual([C])
})
