// Recordings show a write in one state of the database. A generated check confirms it there, and no fault elsewhere.
import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { fill } from './infer/app.js'
import { bad, judged, smallApp, table } from './small-app.js'

const [C, DOUBT] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const REFUTED = expect.stringMatching(/^REFUTED/)
const NOTES = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door']
const idOf = (path) => path.split('/')[2]
const post = (id, json) => ({ path: `/things/${id}/act`, json: { note: NOTES[id % 5], ...json } })
const remove = (id) => ({ method: 'DELETE', path: `/things/${id}` })

test('a delivery of a product that has no row of stock', async () => {
  const schema =
    table('products', 'name TEXT', 5, "10 + n, 'Product ' || n") +
    table('stock', 'product_id INTEGER REFERENCES products, on_hand INTEGER', 4, '30 + n, 10 + n, 7 * n') +
    table('deliveries', 'product_id INTEGER REFERENCES products, quantity INTEGER, note TEXT')
  const handle = ({ path, json }, sql) => {
    sql('INSERT INTO deliveries VALUES (NULL, ?, ?, ?)', idOf(path), json.quantity, json.note)
    sql('UPDATE stock SET on_hand = on_hand + ? WHERE product_id = ?', json.quantity, idOf(path))
  }
  const requests = [5, 8, 20, 6, 9].map((quantity, at) => post(11 + at, { quantity }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('a list of products, one of which has no row of stock', async () => {
  const schema =
    table('products', 'name TEXT', 9, "10 + n, 'Product ' || n") +
    table('stock', 'product_id INTEGER REFERENCES products, on_hand INTEGER', 8, '30 + n, 10 + n, 7 * n') +
    table('loans', 'note TEXT') +
    table('loan_lines', 'loan_id INTEGER REFERENCES loans, product_id INTEGER REFERENCES products')
  const handle = ({ json }, sql) => {
    const loan = sql('INSERT INTO loans VALUES (NULL, ?)', json.note)
    for (const id of json.product_ids) {
      sql('INSERT INTO loan_lines VALUES (NULL, ?, ?)', loan, id)
      sql('UPDATE stock SET on_hand = on_hand - 1 WHERE product_id = ?', id)
    }
  }
  const lists = [[11, 12], [13, 14, 15], [16], [17, 18, 11], [12, 19]]
  const requests = lists.map((ids, at) => ({ json: { note: NOTES[at], product_ids: ids } }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('a retry with the same idempotency key', async () => {
  const handle = ({ json }, sql) => sql('INSERT INTO payments VALUES (NULL, ?, ?)', json.memo, json.key)
  const requests = NOTES.slice(0, 4).map((memo) => ({ json: { memo, key: randomUUID() } }))
  const schema = table('payments', 'memo TEXT, idempotency_key TEXT')
  expect(await judged(schema, handle, [...requests, requests[3]])).toEqual([C, DOUBT])
})

test('a second refund of a cancelled order', async () => {
  const schema =
    table('orders', 'status TEXT, total INTEGER, note TEXT', 4, "10 + n, 'paid', 1370 * n, NULL") +
    table('refunds', 'order_id INTEGER REFERENCES orders, amount INTEGER')
  const handle = ({ path, json }, sql) => {
    sql("UPDATE orders SET status = 'cancelled', note = ? WHERE id = ?", json.note, idOf(path))
    sql('INSERT INTO refunds SELECT NULL, id, total FROM orders WHERE id = ?', idOf(path))
  }
  const requests = [...[11, 12, 13, 14].map((id) => post(id)), post(14, { note: 'once more' })]
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('an invoice that is paid already, or paid in part', async () => {
  const schema =
    table('invoices', 'total INTEGER, status TEXT', 5, "10 + n, 1000 + 100 * n, 'open'") +
    table('payments', 'invoice_id INTEGER REFERENCES invoices, amount INTEGER, note TEXT')
  const handle = ({ path, json }, sql) => {
    sql('INSERT INTO payments VALUES (NULL, ?, ?, ?)', idOf(path), json.amount, json.note)
    sql("UPDATE invoices SET status = 'paid' WHERE id = ?", idOf(path))
  }
  const requests = [11, 12, 13, 14, 14].map((id) => post(id, { amount: id * 100 }))
  expect(await judged(schema, handle, [...requests, post(15, { amount: 200 })])).toEqual([C, DOUBT, DOUBT])
})

test.each([
  ['its name', "'post'", "'photo'", [C, REFUTED]],
  ['a number', '7', '8', [DOUBT, DOUBT]],
])('comments on another type of thing with the same id, told by %s', async (_, own, other, wanted) => {
  const schema =
    table('posts', 'title TEXT', 5, "10 + n, 'Post ' || n") +
    table('comments', 'model TEXT, object_id INTEGER', 5, `50 + n, ${own}, 10 + n`) +
    fill('comments', 2, `60 + n, ${other}, 13 + n`)
  const handle = ({ path, bug }, sql) => {
    sql(`DELETE FROM comments WHERE object_id = ? AND (model = ${own} OR ?)`, idOf(path), bug ? 1 : 0)
    sql('DELETE FROM posts WHERE id = ?', idOf(path))
  }
  expect(await judged(schema, handle, [...[11, 12, 13, 14].map(remove), bad(remove(15))])).toEqual(wanted)
})

test('a step by either of two sent amounts', async () => {
  const schema =
    table('products', 'stock INTEGER', 5, '10 + n, 7 * n') +
    table('receipts', 'product_id INTEGER REFERENCES products, ordered INTEGER, received INTEGER, note TEXT')
  const handle = ({ path, json: { ordered, received, note } }, sql) => {
    sql('INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?)', idOf(path), ordered, received, note)
    sql('UPDATE products SET stock = stock + ? WHERE id = ?', ordered, idOf(path))
  }
  const whole = [5, 8, 20, 6].map((ordered, at) => post(11 + at, { ordered, received: ordered }))
  expect(await judged(schema, handle, [...whole, post(15, { ordered: 30, received: 24 })])).toEqual([
    C,
    DOUBT,
  ])
})

test("a step of 1 that may be a parent's cost", async () => {
  const schema =
    table('classes', 'credit_cost INTEGER', 5, '10 + n, iif(n < 5, 1, 3)') +
    table('members', 'credits INTEGER', 5, '20 + n, 10 * n') +
    table('bookings', 'class_id INTEGER REFERENCES classes, member_id INTEGER REFERENCES members, note TEXT')
  const handle = ({ path, json }, sql) => {
    sql('INSERT INTO bookings VALUES (NULL, ?, ?, ?)', idOf(path), json.member_id, json.note)
    sql('UPDATE members SET credits = credits - 1 WHERE id = ?', json.member_id)
  }
  const requests = [11, 12, 13, 14, 15].map((id) => post(id, { member_id: id + 10 }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test("a step of 1 that may be a line's quantity", async () => {
  const line = 'order_id INTEGER REFERENCES orders, product_id INTEGER REFERENCES products, quantity INTEGER'
  const schema =
    table('products', 'stock INTEGER', 5, '30 + n, 7 * n') +
    table('orders', 'note TEXT', 5, '10 + n, NULL') +
    table('order_lines', line, 5, '50 + n, 10 + n, 30 + n, iif(n < 5, 1, 4)')
  const handle = ({ path, json }, sql) => {
    sql('UPDATE orders SET note = ? WHERE id = ?', json.note, idOf(path))
    sql('UPDATE products SET stock = stock + 1 WHERE id = 20 + ?', idOf(path))
  }
  const requests = [11, 12, 13, 14, 15].map((id) => post(id))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('a count that always went from 1 to 0', async () => {
  const schema = table('chats', 'unread_count INTEGER, note TEXT', 5, '10 + n, iif(n < 5, 1, 5), NULL')
  const handle = ({ path, json }, sql) =>
    sql('UPDATE chats SET unread_count = unread_count - 1, note = ? WHERE id = ?', json.note, idOf(path))
  const requests = [11, 12, 13, 14, 15].map((id) => post(id))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test("a date that was both today and the parent's", async () => {
  const schema =
    table('lessons', 'date TEXT', 5, "10 + n, iif(n < 5, date('now'), '2020-11-03')") +
    table('attendance', 'lesson_id INTEGER REFERENCES lessons, date TEXT, note TEXT')
  const handle = ({ path, json }, sql) =>
    sql("INSERT INTO attendance VALUES (NULL, ?, date('now'), ?)", idOf(path), json.note)
  const requests = [11, 12, 13, 14, 15].map((id) => post(id))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test("a template's fixed text that is the one recorded parent's code", async () => {
  const schema =
    table('projects', 'code TEXT', 2, "10 + n, iif(n = 1, 'WEB', 'OPS')") +
    table(
      'tickets',
      'project_id INTEGER REFERENCES projects, note TEXT, ref TEXT',
      1,
      "101, 11, 'Old', 'WEB-101'",
    )
  const handle = ({ path, json }, sql) => {
    const id = sql('INSERT INTO tickets VALUES (NULL, ?, ?, NULL)', idOf(path), json.note)
    sql("UPDATE tickets SET ref = 'WEB-' || id WHERE id = ?", id)
  }
  const requests = NOTES.map((note, at) => ({
    path: `/projects/${at < 4 ? 11 : 12}/tickets`,
    json: { note },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test("a flag that each save clears on the actor's other rows", async () => {
  const schema =
    table('users', 'name TEXT', 3, "n, 'User ' || n") +
    table(
      'goals',
      'user_id INTEGER REFERENCES users, title TEXT, is_active INTEGER',
      2,
      "10 + n, 1, 'Old', n - 1",
    )
  const handle = ({ json, bug }, sql) => {
    if (!bug) sql('UPDATE goals SET is_active = 0')
    sql('INSERT INTO goals VALUES (NULL, 1, ?, 1)', json.title)
  }
  const requests = NOTES.map((title, at) => bad({ json: { title } }, at === 4))
  expect(await judged(schema, handle, requests)).toEqual([C, REFUTED])
})

test('two columns that hold one fresh value', async () => {
  const handle = ({ json, bug }, sql) => {
    const uuid = randomUUID()
    sql('INSERT INTO documents VALUES (NULL, ?, ?, ?)', json.title, uuid, bug ? randomUUID() : uuid)
  }
  const requests = NOTES.map((title, at) => bad({ json: { title } }, at === 4))
  const schema = table('documents', 'title TEXT, uuid TEXT, version_group TEXT')
  expect(await judged(schema, handle, requests)).toEqual([C, REFUTED])
})

test('rows that are chosen by a reference which the save clears', async () => {
  const member = 'project_id INTEGER REFERENCES projects, user_id INTEGER REFERENCES users'
  const schema =
    table('users', 'name TEXT', 4, "20 + n, 'User ' || n") +
    table('projects', 'name TEXT', 3, "10 + n, 'Project ' || n") +
    table('memberships', member, 3, '50 + n, 10 + n, 20 + n') +
    table('tasks', member, 3, '70 + n, 10 + n, 20 + n') +
    fill('tasks', 3, '80 + n, 10 + n, 24')
  const app = await smallApp(schema, ({ path }, sql) => {
    sql('DELETE FROM memberships WHERE id = ?', idOf(path))
    sql('UPDATE tasks SET user_id = NULL WHERE id = 20 + ?', idOf(path))
  })
  const { check } = await app.generate(...[51, 52, 53].map(remove))
  expect(Object.values(check.open_questions).join()).toContain('memberships.user_id as their user_id before')
})
