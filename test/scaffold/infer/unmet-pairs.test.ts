// A cell goes with a state in older rows, a write changes that state, and no recorded save had to move the cell.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
const ids = (...all) => all.map((id) => ({ id }))

describe('a resolution that only closed tickets have', () => {
  const tickets = (state, resolution = 'n BETWEEN 9 AND 22') =>
    table(
      'tickets',
      'state TEXT, resolution TEXT',
      48,
      `300 + n, ${state}, iif(${resolution}, 'Fix ' || n, NULL)`,
    )
  const STATUS = "iif(n <= 24, 'closed', 'open')"
  const clear = (id) => `UPDATE tickets SET resolution = NULL WHERE id = ${id}`
  const reopen = (sql, { id }) => sql("UPDATE tickets SET state = 'open' WHERE id = ?", id)

  test.each([
    ['a constant', STATUS, "'open'"],
    ['a stamp that is cleared', "iif(n <= 24, datetime('2020-01-01', n || ' days'), NULL)", 'NULL'],
    ['a stamp that is set', "iif(n <= 24, NULL, datetime('2020-01-01', n || ' days'))", "datetime('now')"],
  ])('is in doubt where the state is %s', async (_, older, state) => {
    const save = (sql, { id }) => sql(`UPDATE tickets SET state = ${state} WHERE id = ?`, id)
    const { verdict } = await app(tickets(older), save)(...ids(302, 305, 303))
    expect(await verdict({ id: 306 })).toBe(C)
    expect(await verdict({ id: 310 })).toBe(U)
    expect(await verdict({ id: 311 }, clear(311))).toBe(U)
    expect(await verdict({ id: 307 }, "UPDATE tickets SET resolution = 'x' WHERE id = 307")).toBe(R)
  })

  test('is in doubt only where a sent state is one that has none', async () => {
    const save = (sql, { id, state }) => sql('UPDATE tickets SET state = ? WHERE id = ?', state, id)
    const { verdict } = await app(tickets("iif(n <= 24, iif(n % 2, 'solved', 'parked'), 'open')"), save)(
      { id: 302, state: 'open' },
      { id: 305, state: 'parked' },
      { id: 330, state: 'solved' },
    )
    expect(await verdict({ id: 306, state: 'open' })).toBe(C)
    expect(await verdict({ id: 310, state: 'solved' })).toBe(C)
    expect(await verdict({ id: 311, state: 'open' })).toBe(U)
    expect(await verdict({ id: 312, state: 'open' }, clear(312))).toBe(U)
  })

  test.each([
    ['a recorded save kept one', undefined, 312],
    ['an open ticket has one', 'n BETWEEN 9 AND 22 OR n = 40', 303],
    ['so few have one that it may be chance', 'n BETWEEN 9 AND 12', 303],
  ])('stays if %s', async (_, resolution, third) => {
    const { verdict } = await app(tickets(STATUS, resolution), reopen)(...ids(302, 305, third))
    expect(await verdict({ id: 310 })).toBe(C)
    expect(await verdict({ id: 311 }, clear(311))).toBe(R)
  })
})

test('a flag that is set just where a date has passed is in doubt when the date crosses the present', async () => {
  const day = "date('now', iif(n > 20, -n, n + 2) || ' days')"
  const schema = table('tasks', 'due_on TEXT, overdue INTEGER', 36, `300 + n, ${day}, n > 20`)
  const save = (sql, { id, due_on }) => sql('UPDATE tasks SET due_on = ? WHERE id = ?', due_on, id)
  const due = (id, days) => ({ id, due_on: new Date(Date.now() + days * 864e5).toISOString().slice(0, 10) })
  const { verdict } = await app(schema, save)(due(302, 50), due(305, 71), due(303, 64))
  expect(await verdict(due(306, 80))).toBe(C)
  expect(await verdict(due(325, -90))).toBe(C)
  expect(await verdict(due(324, -90), 'UPDATE tasks SET overdue = 0 WHERE id = 324')).toBe(R)
  expect(await verdict(due(326, 80))).toBe(U)
  expect(await verdict(due(327, 80), 'UPDATE tasks SET overdue = 0 WHERE id = 327')).toBe(U)
  expect(await verdict(due(307, -90))).toBe(U)
})

describe('a list that is completed just where all its items are done', () => {
  const SCHEMA = `${table('lists', 'completed_at TEXT', 25, "40 + n, iif(n BETWEEN 11 AND 24, datetime('2020-01-01', n || ' days'), NULL)")}
    ${table('items', 'list_id INTEGER REFERENCES lists, text TEXT, done INTEGER', 72, "300 + n, 41 + (n - 1) / 3, 'Item ' || n, n > 30 OR n % 3 > 0")}`
  const unmark = (id) => `UPDATE lists SET completed_at = NULL WHERE id = ${id}`
  const add = (sql, { list_id, text }) => sql('INSERT INTO items VALUES (NULL, ?, ?, 0)', list_id, text)
  const item = (list_id) => ({ list_id, text: `Buy ${list_id * 7} eggs` })

  test('is in doubt when it gets an open item', async () => {
    const { verdict } = await app(SCHEMA, add)(item(42), item(45), item(43))
    expect(await verdict(item(46))).toBe(C)
    expect(await verdict(item(65))).toBe(C)
    expect(await verdict(item(55))).toBe(U)
    expect(await verdict(item(56), unmark(56))).toBe(U)
  })

  test('is in doubt when an item is reopened', async () => {
    const save = (sql, { id }) => sql('UPDATE items SET done = 0 WHERE id = ?', id)
    const { verdict } = await app(SCHEMA, save)(...ids(304, 311, 307))
    expect(await verdict({ id: 313 })).toBe(C)
    expect(await verdict({ id: 340 })).toBe(U)
    expect(await verdict({ id: 343 }, unmark(55))).toBe(U)
  })

  test('stays so if a recorded save left it so', async () => {
    const { verdict } = await app(SCHEMA, add)(item(42), item(45), item(53))
    expect(await verdict(item(55))).toBe(C)
  })
})
