// The recordings leave open which rows beside the record a write must move.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, ids, R, THEN, U, verdicts } from './branches.js'

test.each([
  ['kind', "iif(n > 10, 'sick', 'paid')", 'kind', "iif(n = 9, 'sick', 'paid')", "'paid'"],
  ['year', '2011 + (n > 10)', 'starts_on', "(2011 + (n = 9)) || '-03-1' || (n % 10)", '2011'],
])("a balance's one recorded %s may be the record's", async (column, value, own, ownValue, constant) => {
  const PERSON = 'person_id INTEGER REFERENCES people'
  const schema =
    table('people', 'name TEXT', 10, "20 + n, 'P' || n") +
    table(
      'balances',
      `${PERSON}, ${column} TEXT, used INTEGER`,
      20,
      `n, 21 + (n - 1) % 10, ${value}, 5 + n`,
    ) +
    table('leaves', `${PERSON}, ${own} TEXT, status TEXT`, 10, `100 + n, 20 + n, ${ownValue}, 'asked'`)
  const approve = (sql, { id }) => {
    sql("UPDATE leaves SET status = 'granted' WHERE id = ?", id)
    sql(`UPDATE balances SET used = used + 1 WHERE person_id = ? AND ${column} = ${constant}`, id - 80)
  }
  expect(await verdicts(schema, approve, ids(101, 103, 104, 106, 109))).toEqual([C, U])
})

describe("a cancellation's children", () => {
  const orders = table('orders', 'status TEXT', 10, "100 + n, 'placed'")
  const ORDER = 'order_id INTEGER REFERENCES orders'
  const cancelling =
    (statement) =>
    (sql, { id }) => {
      sql("UPDATE orders SET status = 'off' WHERE id = ?", id)
      sql(`${statement} WHERE order_id = ?`, id)
    }

  test('are all removed, unless one has a stamp that no recorded one had', async () => {
    const schema =
      orders + table('dues', `${ORDER}, paid_at TEXT`, 20, `n, 101 + (n - 1) % 10, iif(n = 9, ${THEN}, NULL)`)
    const kept = { id: 105, spoil: 'INSERT INTO dues VALUES (5, 105, NULL)' }
    const saves = [...ids(101, 102, 103, 104, 109), kept]
    expect(await verdicts(schema, cancelling('DELETE FROM dues'), saves)).toEqual([C, U, R])
  })

  test('are in doubt if they are of a kind that no recorded order had', async () => {
    const schema =
      orders + table('dues', ORDER, 20, 'n, 101 + (n - 1) % 10') + table('coupons', ORDER, 1, 'n, 109')
    expect(await verdicts(schema, cancelling('DELETE FROM dues'), ids(101, 102, 103, 104, 109))).toEqual([
      C,
      U,
    ])
  })

  test('are in doubt if one has a state that no recorded one had', async () => {
    const status = "iif(n = 9, 'done', iif(n % 2, 'todo', 'doing'))"
    const schema = orders + table('tasks', `${ORDER}, status TEXT`, 10, `n, 100 + n, ${status}`)
    const save = cancelling("UPDATE tasks SET status = 'dropped'")
    expect(await verdicts(schema, save, ids(101, 102, 103, 104, 109))).toEqual([C, U])
  })
})

test("a subaccount's charge is in doubt, whichever balance takes it", async () => {
  const schema =
    table(
      'accounts',
      'parent_id INTEGER REFERENCES accounts, balance INTEGER',
      10,
      '20 + n, iif(n > 8, 21, NULL), 7 * n',
    ) + table('charges', 'account_id INTEGER REFERENCES accounts, amount INTEGER')
  const charge = (sql, { account_id, amount }) => {
    sql('INSERT INTO charges VALUES (NULL, ?, ?)', account_id, amount)
    sql('UPDATE accounts SET balance = balance + ? WHERE id = ?', amount, account_id === 30 ? 21 : account_id)
  }
  const saves = [22, 23, 25, 26, 29, 30].map((account_id, at) => ({ account_id, amount: 45 + 17 * at }))
  expect(await verdicts(schema, charge, saves)).toEqual([C, U, U])
})

test("a payment's method may name the balance that it goes back to", async () => {
  const schema =
    table('buyers', 'voids INTEGER, store_credit INTEGER', 10, '20 + n, n, 50 + n') +
    table(
      'payments',
      'buyer_id INTEGER REFERENCES buyers, method TEXT, status TEXT',
      10,
      "100 + n, 20 + n, iif(n = 9, 'store_credit', iif(n = 4, 'cash', 'card')), 'made'",
    )
  const save = (sql, { id }) => {
    sql("UPDATE payments SET status = 'undone' WHERE id = ?", id)
    sql('UPDATE buyers SET voids = voids + 1 WHERE id = ?', id - 80)
  }
  expect(await verdicts(schema, save, ids(101, 102, 103, 104, 109))).toEqual([C, U])
})

test.each([
  ['a second address', 'billing_email TEXT', "'ap@x.test'"],
  ['a delegate', 'delegate_id INTEGER REFERENCES buyers', '21'],
])('%s may take the place of the one that is copied', async (_, column, value) => {
  const schema =
    table(
      'buyers',
      `email TEXT, ${column}`,
      10,
      `20 + n, 'b' || n || '@x.test', iif(n > 8, ${value}, NULL)`,
    ) + table('quotes', 'buyer_id INTEGER REFERENCES buyers, email TEXT')
  const save = (sql, { buyer_id }) =>
    sql('INSERT INTO quotes SELECT NULL, id, email FROM buyers WHERE id = ?', buyer_id)
  expect(
    await verdicts(
      schema,
      save,
      [22, 23, 25, 26, 29].map((buyer_id) => ({ buyer_id })),
    ),
  ).toEqual([C, U])
})

test("an expense that goes to its approver's delegate is not refuted", async () => {
  const users = "10 + n, 'u' || n, iif(n > 4, 11 + n % 4, NULL), iif(n = 4, 11, NULL)"
  const USER = 'INTEGER REFERENCES users'
  const schema =
    table('users', `login TEXT, manager_id ${USER}, delegate_id ${USER}`, 12, users) +
    table('expenses', `user_id ${USER}, approver_id ${USER}, amount INTEGER`)
  const save = (sql, { amount }, actor) =>
    sql(
      `INSERT INTO expenses SELECT NULL, u.id, coalesce(m.delegate_id, m.id), ?
        FROM users u JOIN users m ON m.id = u.manager_id WHERE u.id = ?`,
      amount,
      actor,
    )
  const saves = ['15', '16', '18', '19', '17'].map((actor, at) => ({ actor, amount: 45 + 17 * at }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})
