// What a write takes over from an older row, and may look like a constant or like a part of the request.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']

test("a discount is its coupon's, and not the number in the coupon's code", async () => {
  const infer = app(
    table(
      'coupons',
      'code TEXT, cents INTEGER',
      8,
      "20 + n, 'SAVE' || (5 * n + 5), iif(n = 6, 900, 500 * n + 500)",
    ) + table('orders', 'coupon_id INTEGER REFERENCES coupons, discount INTEGER', 9, '60 + n, NULL, 0'),
    (sql, { id, code }) =>
      sql(
        'UPDATE orders SET (coupon_id, discount) = (SELECT id, cents FROM coupons WHERE code = ?) WHERE id = ?',
        code,
        id,
      ),
    { id: 'orders' },
  )
  const check = await infer(
    { id: 62, code: 'SAVE10' },
    { id: 65, code: 'SAVE25' },
    { id: 63, code: 'SAVE15' },
  )
  expect(await check.verdict({ id: 67, code: 'SAVE35' })).toBe(C)
  expect(
    await check.verdict({ id: 68, code: 'SAVE35' }, 'UPDATE orders SET discount = 3500 WHERE id = 68'),
  ).toBe(R)
})

test.each([
  [
    'YAML',
    (row) =>
      `---\n${Object.entries(row)
        .map((pair) => `${pair.join(': ')}\n`)
        .join('')}`,
  ],
  [
    'pairs',
    (row) =>
      Object.entries(row)
        .map((pair) => `${pair.join('=')};`)
        .join(' '),
  ],
])('a snapshot in %s does not freeze a member that never varied', async (_, spell) => {
  const infer = app(
    table('notes', 'body TEXT, pinned INTEGER', 9, "40 + n, 'Note on ' || char(64 + n), n = 8") +
      table('versions', 'note_id INTEGER REFERENCES notes, object TEXT'),
    (sql, { id }) => {
      const row = sql('SELECT * FROM notes WHERE id = ?', id)
      sql('PRAGMA foreign_keys = OFF')
      sql('DELETE FROM notes WHERE id = ?', id)
      sql('INSERT INTO versions VALUES (NULL, ?, ?)', id, spell({ ...row, pinned: 0 }))
    },
    { id: 'notes' },
  )
  const check = await infer({ id: 42 }, { id: 45 }, { id: 43 })
  expect([await check.verdict({ id: 46 }), await check.verdict({ id: 48 })]).toEqual([C, U])
})

test('one older row shows that a rate may rest on a flag of its parent', async () => {
  const infer = app(
    table('products', 'name TEXT, taxable INTEGER', 12, "40 + n, 'Article ' || char(64 + n), n % 6 > 0") +
      table(
        'lines',
        'product_id INTEGER REFERENCES products, note TEXT, vat INTEGER',
        10,
        "n, 40 + n, 'Old ' || n, iif(n = 6, 0, 25)",
      ),
    (sql, { product_id: product, note }) => sql('INSERT INTO lines VALUES (NULL, ?, ?, 25)', product, note),
  )
  const line = (id) => ({ product_id: id, note: `Wrap it ${id * 7} times` })
  const check = await infer(line(42), line(45), line(43))
  expect([await check.verdict(line(47)), await check.verdict(line(52))]).toEqual([C, U])
})

test.each([
  ['a table of one row', table('settings', 'shipping_fee INTEGER', 1, 'n, 495'), 'shipping_fee'],
  [
    'names and values',
    table('options', 'name TEXT, value TEXT', 2, "n, iif(n = 1, 'shop.shipping_fee', 'theme'), 495"),
    'value',
  ],
])('a fee is in doubt once its setting, in %s, is another', async (_, settings, column) => {
  let run
  const infer = app(settings + table('orders', 'note TEXT, shipping_fee INTEGER'), (sql, { note }) =>
    (run = sql)('INSERT INTO orders VALUES (NULL, ?, 495)', note),
  )
  const order = (n) => ({ note: `Wrap it ${n * 7} times` })
  const check = await infer(order(2), order(3), order(4))
  expect(await check.verdict(order(5))).toBe(C)
  run(`UPDATE ${settings.split(' ')[2]} SET ${column} = 595`)
  expect(await check.verdict(order(6))).toBe(U)
})
