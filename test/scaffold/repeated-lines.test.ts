// An order may have one article on two lines.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const SHOP =
  table('parts', 'name TEXT, stock INTEGER', 12, "n, 'Part ' || n, 100 + 7 * n") +
  table('orders', 'ref TEXT') +
  table('lines', 'order_id INTEGER REFERENCES orders, part_id INTEGER REFERENCES parts, qty INTEGER')
const order = (ref, lines) => ({
  json: {
    ref,
    lines: lines
      .split(' ')
      .map((line) => line.split('x').map(Number))
      .map(([qty, part_id]) => ({ part_id, qty })),
  },
})
const RECORDED = [order('AB-100', '2x3 7x5 4x3'), order('CD-200', '4x6 3x7 5x9'), order('EF-300', '6x11')]
const verdicts = (found) => found.map((one) => one.split(' ')[0])

test('a recording with such an order shows that the stock owes the sum', async () => {
  const handle = ({ json: { ref, lines }, bug }, sql) => {
    const id = sql('INSERT INTO orders VALUES (NULL, ?)', ref)
    for (const { part_id, qty } of lines) sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, part_id, qty)
    for (const { part_id, qty } of lines.slice(bug ? 1 : 0))
      sql('UPDATE parts SET stock = stock - ? WHERE id = ?', qty, part_id)
  }
  const later = [order('GH-400', '2x4 3x4'), order('IJ-500', '2x8 2x8 3x2'), bad(order('KL-600', '2x4 3x4'))]
  expect(verdicts(await judged(SHOP, handle, [...RECORDED, ...later]))).toEqual([
    'CONFIRMED',
    'CONFIRMED',
    'REFUTED',
  ])
})

test("a ledger has each line's quantity with a minus", async () => {
  const ledger = table(
    'moves',
    'order_id INTEGER REFERENCES orders, part_id INTEGER REFERENCES parts, delta INTEGER',
  )
  const handle = ({ json: { ref, lines }, bug }, sql) => {
    const id = sql('INSERT INTO orders VALUES (NULL, ?)', ref)
    for (const { part_id, qty } of lines) {
      sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, part_id, qty)
      sql('INSERT INTO moves VALUES (NULL, ?, ?, ?)', id, part_id, bug ? qty : -qty)
    }
  }
  const later = [order('GH-400', '2x4 3x4'), bad(order('KL-600', '2x4 3x2'))]
  expect(verdicts(await judged(SHOP + ledger, handle, [...RECORDED, ...later]))).toEqual([
    'CONFIRMED',
    'REFUTED',
  ])
})
