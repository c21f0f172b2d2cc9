// These apps never refuse a write, so each takes more than is left.
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const items = (stock = 'n + 20') =>
  `CREATE TABLE items (id INTEGER PRIMARY KEY, stock INTEGER); ${fill('items', 9, `n + 40, ${stock}`)}`

test.each([
  ['no older row is below zero', 'n + 20', 'INDETERMINATE'],
  ['an older row is below zero', 'iif(n = 9, -4, n + 20)', 'CONFIRMED'],
])('a booking of more than is left, where %s', async (_, stock, expected) => {
  const schema = `${items(stock)}
    CREATE TABLE bookings (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES items, seats INTEGER)`
  const infer = app(schema, (sql, { item_id: id, seats }) => {
    sql('INSERT INTO bookings (item_id, seats) VALUES (?, ?)', id, seats)
    sql('UPDATE items SET stock = stock - ? WHERE id = ?', seats, id)
  })
  const book = (id, seats) => ({ item_id: id, seats: String(seats) })
  const { verdict, misses } = await infer(book(41, 3), book(42, 7), book(43, 5))
  expect(misses).toEqual([])
  expect(await verdict(book(44, 24))).toBe('CONFIRMED')
  expect(await verdict(book(45, 26))).toBe(expected)
})

test("an adjustment by a signed amount may not overdraw the record's own column", async () => {
  const infer = app(items(), (sql, { id, delta }) => {
    sql('UPDATE items SET stock = stock + ? WHERE id = ?', delta, id)
  })
  const adjust = (id, delta) => ({ id, delta: String(delta) })
  const { verdict } = await infer(adjust(41, 3), adjust(42, -7), adjust(43, 5))
  expect(await verdict(adjust(44, -9))).toBe('CONFIRMED')
  expect(await verdict(adjust(45, -26))).toBe('INDETERMINATE')
})
