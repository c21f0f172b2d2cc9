// What older rows show holds for a list's items, for child rows and for composed values, as it does for a lone record.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const { verdict } = await app(schema, save)(...saves.slice(0, 3))
  const found = []
  for (const one of saves.slice(3)) found.push(await verdict(one))
  return found
}

test('an end that is made of a date and a time comes after its start, whether or not the app heeds that', async () => {
  const schema = table(
    'shifts',
    'starts_at DATETIME, ends_at DATETIME',
    12,
    "300 + n, datetime('2020-01-01 08:00', n || ' days'), datetime('2020-01-01 09:00', n || ' days', n || ' hours')",
  )
  const saves = [
    ['2031-02-13', '07:15', '15:10'],
    ['2031-02-14', '08:30', '16:30'],
    ['2031-02-15', '09:45', '17:50'],
    ['2031-04-20', '14:00', '20:30'],
    ['2031-04-22', '22:00', '06:00'],
  ].map(([date, start, end]) => ({ date, start, end }))
  for (const next of ['2031-04-22', '2031-04-23']) {
    const save = (sql, { date, start, end }) =>
      sql(
        'INSERT INTO shifts VALUES (NULL, ?, ?)',
        `${date} ${start}:00`,
        `${end < start ? next : date} ${end}:00`,
      )
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  }
})

describe("a payment's allocations", () => {
  // Customer 40 + n has the invoices 100 + n and 200 + n. Those of the last ten are paid in full.
  const part = (base) => `iif(n > 20, ${base} + 37 * n, ${base} / 50 + n)`
  const schema = `${table('customers', 'name TEXT', 30, "40 + n, 'C' || n")}
    ${table('invoices', 'customer_id INTEGER REFERENCES customers, total INTEGER', 30, '100 + n, 40 + n, 5000 + 37 * n')}
    INSERT INTO invoices SELECT id + 100, customer_id, total + 1000 FROM invoices;
    ${table('payments', 'customer_id INTEGER REFERENCES customers, reference TEXT, amount INTEGER', 30, `500 + n, 40 + n, 'P' || n, ${part(5000)} + ${part(6000)}`)}
    ${table('allocations', 'payment_id INTEGER REFERENCES payments, invoice_id INTEGER REFERENCES invoices, amount INTEGER', 30, `700 + n, 500 + n, 100 + n, ${part(5000)}`)}
    INSERT INTO allocations SELECT a.id + 100, payment_id, invoice_id + 100, p.amount - a.amount
      FROM allocations a JOIN payments p ON p.id = payment_id;`
  const save = (sql, { customer_id, reference, amount, invoice_id, line_amount }) => {
    const id = sql('INSERT INTO payments VALUES (NULL, ?, ?, ?)', customer_id, reference, amount)
    for (const [at, invoice] of invoice_id.entries())
      sql('INSERT INTO allocations VALUES (NULL, ?, ?, ?)', id, invoice, line_amount[at])
  }
  const pay = (n, line_amount, other = {}) => ({
    customer_id: 40 + n,
    reference: `B${7712 + 19 * n}`,
    amount: line_amount.reduce((a, b) => a + b),
    invoice_id: [100 + n, 200 + n],
    line_amount,
    ...other,
  })
  const recorded = [pay(2, [700, 1033]), pay(3, [791, 1124]), pay(4, [882, 1215])]

  test.each([
    ['each fit their own invoice', pay(8, [5000, 6000]), C],
    ["name another customer's invoice", pay(8, [400, 455], { invoice_id: [108, 209] }), U],
    ['exceed one invoice', pay(8, [400, 6200]), U],
    ['exceed one invoice together', pay(8, [3000, 3100], { invoice_id: [108, 108] }), U],
    ['do not add up to its amount', pay(8, [400, 455], { amount: 10 }), U],
  ])('%s', async (_, sent, verdict) => {
    expect(await verdicts(schema, save, [...recorded, sent])).toEqual([verdict])
  })

  test('are refuted if one is lost or altered, though the stored ones then break a guard', async () => {
    const { verdict } = await app(schema, save)(...recorded)
    const last = 'WHERE id = (SELECT max(id) FROM allocations)'
    expect(await verdict(pay(8, [400, 455]), `DELETE FROM allocations ${last}`)).toBe(R)
    expect(await verdict(pay(9, [400, 455]), `UPDATE allocations SET invoice_id = 101 ${last}`)).toBe(R)
  })
})

describe("a shipment's items", () => {
  const schema = `${table('orders', 'name TEXT', 30, "40 + n, 'O' || n")}
    ${table('items', 'order_id INTEGER REFERENCES orders, qty INTEGER, shipped INTEGER', 60, '100 + n, 40 + (n + 1) / 2, 20 + n % 7, iif(n > 40, 20 + n % 7, 1 + n % 4)')}
    ${table('shipments', 'order_id INTEGER REFERENCES orders, tracking TEXT', 30, "500 + n, 40 + n, 'T' || n")}
    ${table('parcels', 'shipment_id INTEGER REFERENCES shipments, item_id INTEGER REFERENCES items, units INTEGER', 60, '700 + n, 500 + (n + 1) / 2, 100 + n, 1 + n % 4')}`
  const save = (sql, { order_id, tracking, item_id, units }) => {
    const id = sql('INSERT INTO shipments VALUES (NULL, ?, ?)', order_id, tracking)
    for (const [at, item] of [item_id].flat().entries()) {
      sql('INSERT INTO parcels VALUES (NULL, ?, ?, ?)', id, item, [units].flat()[at])
      sql('UPDATE items SET shipped = shipped + ? WHERE id = ?', [units].flat()[at], item)
    }
  }

  test.each([
    ['a list', (values) => values],
    ['one child', (values) => values.at(-1)],
  ])('as %s are of its order, within what was ordered, and not negative', async (_, sent) => {
    const ship = (n, units, last = 100 + 2 * n) => ({
      order_id: 40 + n,
      tracking: `1Z${88123 + 917 * n}`,
      item_id: sent([99 + 2 * n, last]),
      units: sent(units),
    })
    const saves = [ship(2, [2, 5]), ship(3, [3, 7]), ship(4, [6, 9]), ship(8, [4, 9])]
    const doubtful = [ship(9, [4, 9], 101), ship(10, [4, 90]), ship(11, [4, -1])]
    expect(await verdicts(schema, save, [...saves, ...doubtful])).toEqual([C, U, U, U])
  })
})

describe('a list of scores', () => {
  const schema = `${table('tests', 'max_points INTEGER', 12, '40 + n, 20 + 5 * n')}
    ${table('students', 'name TEXT', 30, "100 + n, 'S' || n")}
    ${table('scores', 'test_id INTEGER REFERENCES tests, student_id INTEGER REFERENCES students, points INTEGER', 72, '700 + n, 41 + (n - 1) / 6, 101 + n % 6, 25 + 5 * ((n - 1) / 6) - 3 * (n % 6)')}`
  const adds = (sql, { test_id, student_id, points }) => {
    for (const [at, student] of student_id.entries())
      sql('INSERT INTO scores VALUES (NULL, ?, ?, ?)', test_id, student, points[at])
  }
  const replaces = (sql, sent) => {
    sql(`DELETE FROM scores WHERE test_id = ? AND student_id IN (${sent.student_id})`, sent.test_id)
    adds(sql, sent)
  }
  const saves = [
    [43, [109, 110], [31, 24]],
    [44, [112, 113, 114], [30, 23, 16]],
    [45, [115, 116], [29, 22]],
    [47, [122, 125], [12, 55]],
    [48, [125, 102], [12, 40]],
    [49, [125, 125], [12, 40]],
    [50, [122, 125], [12, 71]],
  ].map(([test_id, student_id, points]) => ({ test_id, student_id, points }))

  test.each([
    ['adds a twin', adds],
    ['replaces the older one', replaces],
  ])('has one for a student, within the maximum, where the app %s', async (_, save) => {
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U, U])
  })
})

test('a list of new records takes no name that is taken, and none twice', async () => {
  const schema = table('products', 'sku TEXT, price INTEGER', 12, "300 + n, 'OLD-' || n, 100 * n")
  const save = (sql, { sku, price }) => {
    for (const [at, one] of sku.entries()) sql('INSERT INTO products VALUES (NULL, ?, ?)', one, price[at])
  }
  const saves = ['AB-1 AB-2', 'CD-1 CD-2', 'EF-1 EF-2', 'GH-1 GH-2', 'IJ-1 OLD-3', 'KL-1 KL-1'].map(
    (skus, at) => ({
      sku: skus.split(' '),
      price: [1250 + 731 * at, 990 + 17 * at],
    }),
  )
  expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
})

test('nobody approves their own expense', async () => {
  const schema = `${table('users', 'email TEXT', 8, "10 + n, n || '@example.com'")}
    ${table('expenses', 'user_id INTEGER REFERENCES users, approved_by INTEGER REFERENCES users', 30, '300 + n, 14 + n % 5, iif(n > 20, 11, NULL)')}`
  const save = (sql, { id }, actor) => sql('UPDATE expenses SET approved_by = ? WHERE id = ?', actor, id)
  const saves = [
    [301, '11'],
    [304, '12'],
    [307, '11'],
    [309, '13'],
    [310, '14'],
  ].map(([id, actor]) => ({ id, actor }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})
