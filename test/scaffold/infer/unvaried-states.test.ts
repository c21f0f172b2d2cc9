// Each app here does more in a state that no recording met. The fault is an app that does there what it did in the
// recordings, which a check that only repeats them would confirm.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const TEXTS = [
  'North Timber',
  'The Blue Kiln',
  'Salt Works and Sons',
  'Rope Walk',
  'Iron Yard',
  'Old Mill Lane',
]
const EARLIER = "'2025-03-04T10:00:00.000Z'"
const USERS =
  table('users', 'login TEXT, org_id INTEGER', 6, "n, 'person' || char(96 + n), 71 + (n > 3)") +
  table('sessions', 'user_id INTEGER REFERENCES users', 6, '30 + n, n')
const text = (n) => TEXTS[n % 6]

/** Records the first three saves, and gives the verdicts on the others. */
async function verdicts(schema, save, saves) {
  const all = saves.map((one) => ({ actor: '1', ...one }))
  const check = await app(USERS + schema, save)(...all.slice(0, 3))
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  const found = []
  for (const one of all.slice(3)) found.push(await check.verdict(one))
  return found
}

test("a book's rating equalled its only review", async () => {
  const schema =
    table('books', 'title TEXT, rating REAL', 8, "10 + n, 'Book ' || n, iif(n = 8, 2.5, NULL)") +
    table('reviews', 'book_id INTEGER REFERENCES books, stars INTEGER, body TEXT', 2, "n, 18, n + 1, 'Old'")
  const save = (sql, { book_id, stars, body }) => {
    sql('INSERT INTO reviews VALUES (NULL, ?, ?, ?)', book_id, stars, body)
    sql('UPDATE books SET rating = ? WHERE id = ?', stars, book_id)
  }
  const saves = [11, 12, 13, 14, 18].map((id) => ({ book_id: id, stars: 2 + (id % 4), body: text(id) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('an order was shipped with its only parcel', async () => {
  const schema =
    table('orders', 'status TEXT', 8, "10 + n, 'open'") +
    table(
      'parcels',
      'order_id INTEGER REFERENCES orders, status TEXT',
      10,
      "100 + n, 10 + min(n, 8), 'packed'",
    )
  const save = (sql, { parcel_id }) => {
    const { order_id } = sql("UPDATE parcels SET status = 'sent' WHERE id = ? RETURNING order_id", parcel_id)
    sql("UPDATE orders SET status = 'shipped' WHERE id = ?", order_id)
  }
  const saves = [101, 102, 103, 104, 109].map((parcel_id) => ({ parcel_id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a second setting of one name for one user', async () => {
  const columns = 'user_id INTEGER REFERENCES users, name TEXT, value TEXT'
  const schema = table('settings', columns, 12, "n, 1 + n % 3, 'key_' || char(97 + (n - 1) / 3), 'old ' || n")
  const save = (sql, { name, value }, actor) =>
    sql('INSERT INTO settings VALUES (NULL, ?, ?, ?)', actor, name, value)
  const saves = [...'wxyzd'].map((letter, at) => ({ name: `key_${letter}`, value: text(at) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a new price beside one that is still current', async () => {
  const columns = 'product_id INTEGER REFERENCES products, cents INTEGER, valid_to TEXT'
  const schema =
    table('products', 'name TEXT', 8, "10 + n, 'Product ' || n") +
    table('prices', columns, 8, `n, 14 + (n + 1) / 2, 111 * n, iif(n % 2, ${EARLIER}, NULL)`)
  const save = (sql, { product_id, cents }) =>
    sql('INSERT INTO prices VALUES (NULL, ?, ?, NULL)', product_id, cents)
  const saves = [11, 12, 13, 14, 16].map((id) => ({ product_id: id, cents: 137 * id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test("a notice went to an issue's author, who was its only watcher", async () => {
  const schema = `${table('issues', 'author_id INTEGER REFERENCES users', 8, '10 + n, 2 + n % 4')}
    ${table('watchers', 'issue_id INTEGER REFERENCES issues, user_id INTEGER REFERENCES users', 8, 'n, 10 + n, 2 + n % 4')}
    INSERT INTO watchers VALUES (NULL, 18, 6);
    ${table('comments', 'issue_id INTEGER REFERENCES issues, body TEXT', 1, "50, 17, 'Old'")}
    ${table('notices', 'user_id INTEGER REFERENCES users, comment_id INTEGER REFERENCES comments')}`
  const save = (sql, { issue_id, body }) => {
    const id = sql('INSERT INTO comments VALUES (NULL, ?, ?)', issue_id, body)
    sql('INSERT INTO notices SELECT NULL, author_id, ? FROM issues WHERE id = ?', id, issue_id)
  }
  const saves = [11, 12, 13, 14, 18].map((id) => ({ issue_id: id, body: text(id) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a renamed customer whose orders repeat the name', async () => {
  const schema =
    table('customers', 'name TEXT', 8, "10 + n, 'Customer ' || n") +
    table(
      'orders',
      'customer_id INTEGER REFERENCES customers, buyer TEXT',
      6,
      "n, 16 + n % 3, 'Customer ' || (6 + n % 3)",
    )
  const save = (sql, { id, name }) => sql('UPDATE customers SET name = ? WHERE id = ?', name, id)
  const saves = [11, 12, 13, 14, 17].map((id) => ({ id, name: text(id) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a ticket that is closed or opened again, and whose stamp stays', async () => {
  const values = `10 + n, iif(n > 8, 'closed', 'open'), iif(n > 8, ${EARLIER}, NULL)`
  const schema = table('tickets', 'status TEXT, closed_at TEXT', 12, values)
  const save = (sql, { id, status }) => sql('UPDATE tickets SET status = ? WHERE id = ?', status, id)
  const saves = ['review', 'blocked', 'doing', 'review', 'closed'].map((status, at) => ({
    id: 11 + at,
    status,
  }))
  expect(await verdicts(schema, save, [...saves, { id: 20, status: 'doing' }])).toEqual([C, I, I])
})

test.each([
  ['falls to 0', 'iif(n > 8, 0, iif(n = 8, 5, 20 + n)), 99', '-'],
  ['rises to its limit', 'iif(n > 8, 50, iif(n = 8, 45, n)), 50', '+'],
])('a number of seats that %s, where older rows are sold out', async (_, seats, sign) => {
  const values = `10 + n, ${seats}, iif(n > 8, 'sold_out', 'on_sale')`
  const schema =
    table('events', 'places INTEGER, capacity INTEGER, status TEXT', 10, values) +
    table('bookings', 'event_id INTEGER REFERENCES events, seats INTEGER, name TEXT')
  const save = (sql, { event_id, seats, name }) => {
    sql('INSERT INTO bookings VALUES (NULL, ?, ?, ?)', event_id, seats, name)
    sql(`UPDATE events SET places = places ${sign} ? WHERE id = ?`, seats, event_id)
  }
  const saves = [11, 12, 13, 14, 18].map((id, at) => ({
    event_id: id,
    seats: [2, 3, 4, 6, 5][at],
    name: text(id),
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a debit, where only credits were recorded', async () => {
  const schema =
    table('accounts', 'balance INTEGER', 8, '10 + n, 1013 * n') +
    table('entries', 'account_id INTEGER REFERENCES accounts, amount INTEGER, kind TEXT')
  const save = (sql, { account_id, amount, kind }) => {
    sql('INSERT INTO entries VALUES (NULL, ?, ?, ?)', account_id, amount, kind)
    sql('UPDATE accounts SET balance = balance + ? WHERE id = ?', amount, account_id)
  }
  const kinds = ['credit', 'interest', 'credit', 'interest', 'debit']
  const saves = kinds.map((kind, at) => ({ account_id: 11 + at, amount: 310 + 77 * at, kind }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test.each([
  ['a counter', 'UPDATE workloads SET open_count = open_count + 1 WHERE user_id = ?2 AND ?1'],
  ['a history', 'INSERT INTO changes VALUES (NULL, ?1, NULL, ?2)'],
])('an earlier assignee is missing from %s', async (_, statement) => {
  const schema =
    table('tickets', 'assignee_id INTEGER REFERENCES users', 9, '200 + n, iif(n > 6, n - 5, NULL)') +
    table('workloads', 'user_id INTEGER REFERENCES users, open_count INTEGER', 6, '10 + n, n, 5 + n') +
    table('changes', 'ticket_id INTEGER REFERENCES tickets, old_value TEXT, new_value TEXT')
  const save = (sql, { id, assignee_id }) => {
    sql('UPDATE tickets SET assignee_id = ? WHERE id = ?', assignee_id, id)
    sql(statement.replace('?1', id).replace('?2', assignee_id))
  }
  const saves = [201, 202, 203, 204, 209].map((id, at) => ({ id, assignee_id: [4, 3, 6, 2, 5][at] }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test.each([
  ['a constant', 'iif(n > 6, 45, 30)', () => 30],
  ['an expiry', 'iif(n > 6, 7, 14)', () => new Date(Date.now() + 14 * 864e5).toISOString()],
  ['a rate', 'iif(n > 6, 7, 20)', (net) => net * 1.2],
])("%s that the recorded parents' setting gave", async (_, setting, derive) => {
  const schema =
    table('plans', 'terms INTEGER', 8, `10 + n, ${setting}`) +
    table(
      'deals',
      'plan_id INTEGER REFERENCES plans, net INTEGER, outcome NUMERIC',
      5,
      'n, 10 + n, 1000 * n, 1200 * n',
    )
  const save = (sql, { plan_id, net }) =>
    sql('INSERT INTO deals VALUES (NULL, ?, ?, ?)', plan_id, net, derive(net))
  const saves = [11, 12, 13, 14, 17].map((id) => ({ plan_id: id, net: 135 * id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test.each([
  ['as a constant', () => 'user:1'],
  ['by name', () => 'Edited by persona'],
  ['in a mapping', (title) => JSON.stringify({ by: { id: 1 }, title })],
])('a log that always names the recorded actor %s', async (_, entry) => {
  const schema =
    table('docs', 'title TEXT, owner_id INTEGER REFERENCES users', 8, "10 + n, 'Doc ' || n, 2") +
    table('audit', 'doc_id INTEGER REFERENCES docs, entry TEXT')
  const save = (sql, { id, title }) => {
    sql('UPDATE docs SET title = ? WHERE id = ?', title, id)
    sql('INSERT INTO audit VALUES (NULL, ?, ?)', id, entry(title))
  }
  const saves = [11, 12, 13, 14, 15].map((id) => ({ id, title: text(id), actor: id === 15 ? '3' : '1' }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a revision of the old body that takes the new title', async () => {
  const schema =
    table('pages', 'title TEXT, body TEXT', 8, "10 + n, 'Page ' || (10 + n), 'Old text ' || n") +
    table('revisions', 'page_id INTEGER REFERENCES pages, title TEXT, body TEXT')
  const save = (sql, { id, title, body }) => {
    sql('INSERT INTO revisions SELECT NULL, id, ?, body FROM pages WHERE id = ?', title, id)
    sql('UPDATE pages SET title = ?, body = ? WHERE id = ?', title, body, id)
  }
  const saves = [11, 12, 13, 14, 15].map((id) => ({
    id,
    title: id === 15 ? 'Renamed' : `Page ${id}`,
    body: text(id),
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test("an edit of another tenant's product, by a code that tenants may share", async () => {
  const values = "10 + n, 71 + (n > 7), 'SKU-' || iif(n > 7, n - 3, n), 100 * n"
  const schema = table('products', 'org_id INTEGER, sku TEXT, price INTEGER', 10, values)
  const save = (sql, { sku, price }) =>
    sql('UPDATE products SET price = ? WHERE sku = ? AND org_id = 71', price, sku)
  const saves = [1, 2, 3, 6].map((n) => ({ sku: `SKU-${n}`, price: 1234 * n }))
  expect(await verdicts(schema, save, [...saves, { sku: 'SKU-4', price: 77, actor: '5' }])).toEqual([C, R])
})

test('a draft that is stamped, where only live posts were recorded', async () => {
  const values = `n, 'Post ' || n, 31 + n % 2, iif(n % 2, NULL, ${EARLIER})`
  const schema =
    table('states', 'name TEXT', 2, "30 + n, iif(n = 1, 'live', 'draft')") +
    table('posts', 'title TEXT, state_id INTEGER REFERENCES states, published_at TEXT', 6, values)
  const save = (sql, { title, state_id }) =>
    sql('INSERT INTO posts VALUES (NULL, ?, ?, ?)', title, state_id, new Date().toISOString())
  const saves = [31, 31, 31, 31, 32].map((state_id, at) => ({ state_id, title: text(at) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a finished task is deleted, and the count of open ones falls', async () => {
  const schema =
    table('projects', 'open_count INTEGER', 4, '10 + n, 5 + n') +
    table(
      'tasks',
      'project_id INTEGER REFERENCES projects, status TEXT',
      12,
      "100 + n, 11 + n % 4, iif(n > 9, 'done', 'open')",
    )
  const save = (sql, { task_id }) => {
    const { project_id } = sql('DELETE FROM tasks WHERE id = ? RETURNING project_id', task_id)
    sql('UPDATE projects SET open_count = open_count - 1 WHERE id = ?', project_id)
  }
  const saves = [101, 102, 103, 104, 111].map((task_id) => ({ task_id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a key that keeps its capitals, where no recorded address had any', async () => {
  const schema = table(
    'accounts',
    'email TEXT, email_key TEXT',
    6,
    "10 + n, n || '@old.example', n || '@old.example'",
  )
  const save = (sql, { id, email }) =>
    sql('UPDATE accounts SET email = ?, email_key = ? WHERE id = ?', email, email, id)
  const saves = ['ann', 'bo', 'cy', 'di', 'Ed'].map((name, at) => ({
    id: 11 + at,
    email: `${name}@new.example`,
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test("a message goes to the recorded rooms' members, in a room that has others", async () => {
  const schema = `${table('rooms', 'name TEXT', 6, "10 + n, 'Room ' || n")}
    ${table('members', 'room_id INTEGER REFERENCES rooms, user_id INTEGER REFERENCES users', 18, 'n, 11 + (n - 1) / 3, iif(n = 15, 5, 1 + (n - 1) % 3)')}
    INSERT INTO members VALUES (NULL, 16, 6);
    ${table('messages', 'room_id INTEGER REFERENCES rooms, body TEXT', 1, "50, 11, 'Old'")}
    ${table('inbox', 'user_id INTEGER REFERENCES users, message_id INTEGER REFERENCES messages')}`
  const save = (sql, { room_id, body }) => {
    const id = sql('INSERT INTO messages VALUES (NULL, ?, ?)', room_id, body)
    sql('INSERT INTO inbox VALUES (NULL, 2, ?), (NULL, 3, ?)', id, id)
  }
  const saves = [11, 12, 13, 14, 15, 16].map((id) => ({ room_id: id, body: text(id) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I, I])
})

test('a list of two tags is replaced, where each recorded one had a single tag', async () => {
  const schema = `${table('articles', 'title TEXT', 5, "10 + n, 'Article ' || n")}
    ${table('tags', 'uses INTEGER', 9, '50 + n, 3 + n')}
    ${table('taggings', 'article_id INTEGER REFERENCES articles, tag_id INTEGER REFERENCES tags', 6, '90 + n, 10 + min(n, 5), 50 + n')}`
  const save = (sql, { article_id, tag_ids }) => {
    const count = (by) =>
      sql(
        'UPDATE tags SET uses = uses + ? WHERE id IN (SELECT tag_id FROM taggings WHERE article_id = ?)',
        by,
        article_id,
      )
    count(-1)
    sql('DELETE FROM taggings WHERE article_id = ?', article_id)
    for (const id of tag_ids) sql('INSERT INTO taggings VALUES (NULL, ?, ?)', article_id, id)
    count(1)
  }
  const lists = [[57, 58], [59], [57, 58, 59], [57], [58]]
  const saves = lists.map((tag_ids, at) => ({ article_id: 11 + at, tag_ids }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test("a log's free text must hold the old title and the actor's name, as it always did", async () => {
  const schema =
    table('docs', 'title TEXT', 8, "10 + n, 'Paper ' || char(64 + n)") +
    table('logs', 'doc_id INTEGER REFERENCES docs, message TEXT')
  const save = (sql, { id, title }, actor) => {
    const { login } = sql('SELECT login FROM users WHERE id = ?', id === 15 ? 1 : actor)
    const old = id === 16 ? title : sql('SELECT title FROM docs WHERE id = ?', id).title
    sql('UPDATE docs SET title = ? WHERE id = ?', title, id)
    sql(
      'INSERT INTO logs VALUES (NULL, ?, ?)',
      id,
      `${crypto.randomUUID()} ${login} renamed ${old} to ${title}`,
    )
  }
  const saves = [1, 2, 3, 4, 5, 6].map((n) => ({ id: 10 + n, title: text(n), actor: String(n) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, R, R])
})

test('a top bid that took every recorded bid is a question', async () => {
  const schema =
    table('lots', 'top_bid INTEGER', 6, '10 + n, 100 * n') +
    table('bids', 'lot_id INTEGER REFERENCES lots, amount INTEGER', 6, '50 + n, 10 + n, 100 * n')
  const infer = app(schema, (sql, { lot_id, amount }) => {
    sql('INSERT INTO bids VALUES (NULL, ?, ?)', lot_id, amount)
    sql('UPDATE lots SET top_bid = max(top_bid, ?) WHERE id = ?', amount, lot_id)
  })
  const { misses } = await infer(...[1, 2, 3].map((n) => ({ lot_id: 10 + n, amount: 1111 * n })))
  expect(misses).toEqual([expect.stringContaining('may keep only the highest or the lowest')])
})

test.each([
  ['a history', "INSERT INTO audits VALUES (NULL, $id, 'price', $price)"],
  ['an index', 'UPDATE search SET price = $price WHERE product_id = $id'],
])('a name that no recording changed is missing from %s', async (_, statement) => {
  const schema =
    table('products', 'name TEXT, price INTEGER', 8, "10 + n, 'Item ' || (10 + n), 1000 + n") +
    table(
      'search',
      'product_id INTEGER REFERENCES products, name TEXT, price INTEGER',
      8,
      "50 + n, 10 + n, 'Item ' || (10 + n), 1000 + n",
    ) +
    table('audits', 'product_id INTEGER REFERENCES products, field TEXT, value INTEGER')
  const save = (sql, { product_id, name, price }) => {
    sql('UPDATE products SET name = ?, price = ? WHERE id = ?', name, price, product_id)
    sql(statement.replace('$id', product_id).replace('$price', price))
  }
  const saves = [11, 12, 13, 14, 15].map((id) => ({
    product_id: id,
    name: id === 15 ? 'Renamed' : `Item ${id}`,
    price: 177 * id,
  }))
  const check = await app(schema, save, { product_id: 'products' })(...saves.slice(0, 3))
  expect([await check.verdict(saves[3]), await check.verdict(saves[4])]).toEqual([C, I])
})

test.each([
  ['a row that names its type', 'DELETE FROM folders WHERE id = ?'],
  ['a file that can be marked too', "UPDATE folders SET deleted_at = datetime('now') WHERE id = ?"],
])('a deleted folder leaves %s', async (name, statement) => {
  const child = name.includes('type')
    ? table(
        'stars',
        'item_type TEXT, item_id INTEGER',
        2,
        "n, iif(n = 1, 'Folder', 'File'), iif(n = 1, 17, 14)",
      )
    : table('files', 'folder_id INTEGER REFERENCES folders, deleted_at TEXT', 1, 'n, 17, NULL')
  const schema = table('folders', 'deleted_at TEXT', 8, '10 + n, NULL') + child
  const saves = [11, 12, 13, 14, 17].map((folder_id) => ({ folder_id }))
  expect(await verdicts(schema, (sql, { folder_id }) => sql(statement, folder_id), saves)).toEqual([C, I])
})

test('a coupon, which no recording had, is not counted', async () => {
  const schema =
    table('coupons', 'used INTEGER', 3, '30 + n, 7 * n') +
    table('orders', 'note TEXT, coupon_id INTEGER REFERENCES coupons', 3, "n, 'Old', 32 + (n > 1)")
  const save = (sql, { note, coupon_id }) => sql('INSERT INTO orders VALUES (NULL, ?, ?)', note, coupon_id)
  const saves = [null, null, null, null, 31].map((coupon_id, at) => ({ coupon_id, note: text(at) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a failed job is queued with its error still set', async () => {
  const schema = table(
    'jobs',
    'status TEXT, error TEXT',
    8,
    "10 + n, iif(n > 5, 'failed', 'new'), iif(n > 5, 'timeout', NULL)",
  )
  const save = (sql, { job_id }) => sql("UPDATE jobs SET status = 'queued' WHERE id = ?", job_id)
  const saves = [11, 12, 13, 14, 17].map((job_id) => ({ job_id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test("an expense is booked in the recordings' month", async () => {
  const schema = table('expenses', 'note TEXT, day TEXT, period TEXT')
  const save = (sql, { note, day }) => sql("INSERT INTO expenses VALUES (NULL, ?, ?, '2027-03')", note, day)
  const saves = ['03-11', '03-12', '03-13', '03-30', '04-01'].map((day, at) => ({
    day: `2027-${day}`,
    note: text(at),
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a stock falls by 1, as every recorded quantity rose by 1', async () => {
  const schema =
    table('products', 'stock INTEGER', 8, '100 + n, 50 + n') +
    table('lines', 'product_id INTEGER REFERENCES products, qty INTEGER', 8, '10 + n, 100 + n, 1 + n')
  const save = (sql, { line_id, qty }) => {
    sql('UPDATE lines SET qty = ? WHERE id = ?', qty, line_id)
    sql('UPDATE products SET stock = stock - 1 WHERE id = ?', line_id + 90)
  }
  const saves = [3, 4, 5, 6, 9].map((qty, at) => ({ line_id: 11 + at, qty }))
  expect(await verdicts(schema, save, saves)).toEqual([C, I])
})

test('a number of nights that every recorded stay had is a question', async () => {
  const infer = app(table('stays', 'starts TEXT, ends TEXT, nights INTEGER'), (sql, { starts, ends }) =>
    sql('INSERT INTO stays VALUES (NULL, ?, ?, 2)', starts, ends),
  )
  const { misses } = await infer(
    ...[1, 2, 3].map((n) => ({ starts: `2027-03-1${n}`, ends: `2027-03-1${n + 2}` })),
  )
  expect(misses).toEqual([expect.stringContaining('the days between two sent dates')])
})
