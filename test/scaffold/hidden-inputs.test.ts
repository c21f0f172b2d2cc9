// A derived value may depend on something that no recording varied. A bug that ignores it must not be confirmed.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const [C, DOUBT] = ['CONFIRMED', expect.stringMatching(/^UNCERTAIN/)]
const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
/** Three recordings, a write like them, and then a bad and a correct one that differ from them. */
const saves = (json) => NAMES.map((name, at) => bad({ json: { name, ...json(at, at > 3) } }, at === 4))

test('cents are derived only for the recorded currencies', async () => {
  const handle = ({ json: { name, currency, amount }, bug }, sql) =>
    sql(
      'INSERT INTO pays VALUES (NULL, ?, ?, ?)',
      name,
      currency,
      amount * (currency === 'JPY' && !bug ? 1 : 100),
    )
  const requests = saves((at, isOther) => ({
    currency: isOther ? 'JPY' : ['EUR', 'USD'][at % 2],
    amount: isOther ? 500 : 12.25 + 7 * at,
  }))
  const schema = table('pays', 'name TEXT, currency TEXT, minor INTEGER')
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})

test("a time is converted only in its parent's recorded zone, or one with the same clocks", async () => {
  const zones = "CASE n WHEN 4 THEN 'Europe/Oslo' WHEN 5 THEN 'Asia/Tokyo' ELSE 'Europe/Paris' END"
  const schema =
    table('rooms', 'place TEXT', 5, `n, ${zones}`) +
    table('events', 'name TEXT, room_id INTEGER REFERENCES rooms, starts TEXT')
  const handle = ({ json: { name, room_id, starts }, bug }, sql) => {
    const shift = room_id === 5 && !bug ? '-9 hours' : '-2 hours'
    sql('INSERT INTO events VALUES (NULL, ?, ?, datetime(?, ?))', name, room_id, starts, shift)
  }
  const requests = saves((at) => ({ room_id: Math.min(at + 1, 5), starts: `2027-07-1${at}T1${at}:00` }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})

test('a product holds only while a number that was always 0 still is', async () => {
  const schema =
    table('products', 'price INTEGER, off INTEGER', 30, 'n, 100 + 13 * n, iif(n > 20, 15, 0)') +
    table('lines', 'name TEXT, product_id INTEGER REFERENCES products, qty INTEGER, total INTEGER')
  const handle = ({ json: { name, product_id, qty }, bug }, sql) => {
    const row = `NULL, ?, id, ?, ? * (price - ${bug ? 0 : 'off'})`
    sql(`INSERT INTO lines SELECT ${row} FROM products WHERE id = ?`, name, qty, qty, product_id)
  }
  const requests = saves((at, isOther) => ({ product_id: (isOther ? 21 : 11) + at, qty: 2 + at }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})

const STOCK = table(
  'products',
  'price INTEGER, sale_price INTEGER, pack_size INTEGER, currency TEXT, stock INTEGER',
  60,
  "n, 100 + 13 * n, iif(n / 10 = 2, 60 + n, NULL), iif(n / 10 = 3, 6, 1), iif(n / 10 = 4, 'USD', 'EUR'), 200 + n",
)

test.each([
  ['a copied price has a second one beside it', 21],
  ['a step has a factor that was always 1', 31],
  ['a stepped row has another currency', 41],
])('a write is undecided where %s', async (_, other) => {
  const handle = ({ json: { name, product_id: id, qty }, bug }, sql) => {
    const price = bug ? 'price' : 'coalesce(sale_price, price)'
    sql(`INSERT INTO lines SELECT NULL, ?, id, ?, ${price} FROM products WHERE id = ?`, name, qty, id)
    const factor = bug ? 1 : "pack_size * iif(currency = 'USD', 2, 1)"
    sql(`UPDATE products SET stock = stock + ? * ${factor} WHERE id = ?`, qty, id)
  }
  const schema =
    STOCK + table('lines', 'name TEXT, product_id INTEGER REFERENCES products, qty INTEGER, price INTEGER')
  const requests = saves((at, isOther) => ({ product_id: (isOther ? other : 11) + at, qty: 3 + 2 * at }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})
