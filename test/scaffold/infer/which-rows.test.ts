// The recordings leave open which rows beside the record a write must move.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, ids, THEN, U, verdicts } from './branches.js'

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

test("a cancellation's tasks are in doubt if one has a state that no recorded one had", async () => {
  const status = "iif(n = 9, 'done', iif(n % 2, 'todo', 'doing'))"
  const schema =
    table('orders', 'status TEXT', 10, "100 + n, 'placed'") +
    table('tasks', 'order_id INTEGER REFERENCES orders, status TEXT', 10, `n, 100 + n, ${status}`)
  const save = (sql, { id }) => {
    sql("UPDATE orders SET status = 'off' WHERE id = ?", id)
    sql("UPDATE tasks SET status = 'dropped' WHERE order_id = ?", id)
  }
  expect(await verdicts(schema, save, ids(101, 102, 103, 104, 109))).toEqual([C, U])
})

test('a deletion by parent is in doubt if the row has a mark that no recorded one had', async () => {
  const schema =
    table('visits', 'name TEXT', 10, "100 + n, 'V' || n") +
    table(
      'alarms',
      'visit_id INTEGER REFERENCES visits, sent_at TEXT',
      10,
      `n, 100 + n, iif(n = 9, ${THEN}, NULL)`,
    )
  const save = (sql, { visit_id }) => sql('DELETE FROM alarms WHERE visit_id = ?', visit_id)
  expect(
    await verdicts(
      schema,
      save,
      [101, 102, 103, 104, 109].map((visit_id) => ({ visit_id })),
    ),
  ).toEqual([C, U])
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

test.each([
  ['another kind', 'kind TEXT', "iif(n > 8, 'debit', 'credit')"],
  ['a tax', 'tax INTEGER', 'iif(n > 8, 7 * n, 0)'],
  ['a quantity', 'pieces INTEGER', 'iif(n > 8, n, 1)'],
  ['a further reference', 'payer_id INTEGER REFERENCES buyers', 'iif(n > 8, 21, NULL)'],
])('a stored amount may count otherwise in a record with %s', async (_, column, value) => {
  const payments = `100 + n, 20 + n, 300 + 17 * n, ${value}, 'made'`
  const schema =
    table('buyers', 'balance INTEGER', 10, '20 + n, 50 + n') +
    table(
      'payments',
      `buyer_id INTEGER REFERENCES buyers, amount INTEGER, ${column}, status TEXT`,
      10,
      payments,
    )
  const save = (sql, { id }) => {
    sql("UPDATE payments SET status = 'undone' WHERE id = ?", id)
    sql('UPDATE buyers SET balance = balance + ? WHERE id = ?', 300 + 17 * (id - 100), id - 80)
  }
  expect(await verdicts(schema, save, ids(101, 102, 103, 104, 109))).toEqual([C, U])
})

test('the last seats may set a flag of any name', async () => {
  const schema =
    table('events', 'seats INTEGER, sold_out INTEGER', 12, '20 + n, iif(n > 9, 0, 10 + n), n > 9') +
    table('bookings', 'event_id INTEGER REFERENCES events, quantity INTEGER')
  const save = (sql, { event_id, quantity }) => {
    sql('INSERT INTO bookings VALUES (NULL, ?, ?)', event_id, quantity)
    sql('UPDATE events SET seats = seats - ? WHERE id = ?', quantity, event_id)
  }
  const saves = [3, 7, 2, 4, 15].map((quantity, at) => ({ event_id: 21 + at, quantity }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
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
