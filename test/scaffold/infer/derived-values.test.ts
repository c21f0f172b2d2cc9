// Values that an app works out for itself. Each test records three saves, and then judges correct and spoiled ones.
import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { app } from './app.js'
import { table } from '../small-app.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const TEXTS = [
  'North Timber',
  'The Blue Kiln',
  'Salt Works and Sons',
  'Rope Walk',
  'Iron Yard',
  'Old Mill Lane',
]
const last = (name, change) => `UPDATE ${name} SET ${change} WHERE rowid = (SELECT max(rowid) FROM ${name})`

/** The check for these saves, which must leave no question open. */
async function working(schema, save, saves) {
  const check = await app(schema, save)(...saves)
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  return check
}

test('a percentage of two counts, though it rose by one in each recording', async () => {
  const schema =
    table('goals', 'total INTEGER, done INTEGER, progress INTEGER', 2, 'n, iif(n = 1, 99, 7), 0, 0') +
    table('tasks', 'goal_id INTEGER REFERENCES goals, state TEXT', 20, "n, 1 + (n > 10), 'open'")
  const close = (sql, { id }) => {
    sql("UPDATE tasks SET state = 'done' WHERE id = ?", id)
    const goal = 'id = (SELECT goal_id FROM tasks WHERE id = ?)'
    sql(`UPDATE goals SET done = done + 1, progress = (done + 1) * 100 / total WHERE ${goal}`, id)
  }
  const { verdict } = await working(schema, close, [{ id: 4 }, { id: 5 }, { id: 6 }])
  expect(await verdict({ id: 11 })).toBe(C)
  // 2 of 7 is 28.57, and no recording showed how that is rounded.
  expect(await verdict({ id: 12 })).toBe(I)
  expect(await verdict({ id: 7 }, 'UPDATE goals SET progress = 6 WHERE id = 1')).toBe(R)
})

test("a list's prices land in an index with their tax, and another rate is undecided", async () => {
  const schema = `${table('items', 'price INTEGER', 20, 'n, 1000 + n * 10')}
    ${table('listings', 'item_id INTEGER REFERENCES items, price INTEGER, gross INTEGER, rate_code TEXT')}
    INSERT INTO listings SELECT id + 50, id, price, round(price * iif(id = 20, 1.07, 1.2)), NULL FROM items;
    ${table('jobs', 'queue TEXT, payload TEXT')}`
  const reprice = (sql, { id, price }) => {
    for (const [at, one] of id.entries()) {
      sql('UPDATE items SET price = ? WHERE id = ?', price[at], one)
      const gross = Math.round(price[at] * (one === 20 ? 1.07 : 1.2))
      sql('UPDATE listings SET price = ?, gross = ? WHERE item_id = ?', price[at], gross, one)
    }
    sql("INSERT INTO jobs VALUES (NULL, 'search', ?)", JSON.stringify({ ids: id.toSorted((a, b) => a - b) }))
  }
  const save = (...id) => ({ id, price: id.map((one) => 2000 + 37 * one) })
  const { verdict } = await working(schema, reprice, [save(1, 2), save(3, 4, 5), save(6, 7)])
  expect(await verdict(save(8, 9, 10, 11))).toBe(C)
  expect(await verdict(save(12), 'UPDATE listings SET gross = gross + 2 WHERE item_id = 12')).toBe(R)
  expect(await verdict(save(13), 'UPDATE listings SET price = 1000, gross = 1200 WHERE item_id = 13')).toBe(R)
  expect(await verdict(save(14, 15), last('jobs', `payload = '{"ids":[14]}'`))).toBe(R)
  expect(await verdict(save(17, 16))).toBe(I)
  expect(await verdict(save(19, 20))).toBe(I)
})

test('a multiple that older rows contradict stays a question', async () => {
  const schema = table('sales', 'net INTEGER, gross INTEGER', 9, 'n, 1000 * n, iif(n > 1, 1200, 1070) * n')
  const infer = app(schema, (sql, { net }) => sql('INSERT INTO sales VALUES (NULL, ?, ?)', net, net * 1.2))
  const { accounts } = await infer({ net: 1235 }, { net: 4560 }, { net: 7895 })
  expect(accounts.questions.map(({ name }) => name)).toEqual(['sales.gross'])
})

const NOTES = `${table('pages', 'title TEXT', 9, "n, 'Page ' || n")}
  ${table('notes', 'page_id INTEGER REFERENCES pages, place INTEGER, body TEXT')}
  INSERT INTO notes SELECT NULL, a.id, b.id, 'Old' FROM pages a, pages b WHERE b.id <= 9 - a.id;`

test('a number that is handed out in turn under its parent', async () => {
  const add = (sql, { page_id, body }) =>
    sql(
      'INSERT INTO notes SELECT NULL, ?, 1 + ifnull(max(place), 0), ? FROM notes WHERE page_id = ?',
      page_id,
      body,
      page_id,
    )
  const note = (page_id) => ({ page_id, body: `${TEXTS[page_id % 6]} ${page_id}` })
  const { verdict } = await working(NOTES, add, [1, 2, 4].map(note))
  expect([await verdict(note(3)), await verdict(note(9))]).toEqual([C, C])
  expect(await verdict(note(5), last('notes', 'place = place + 1'))).toBe(R)
  expect(await verdict(note(6), last('notes', 'place = place - 1'))).toBe(R)
  // Page 5 now has a gap in its numbers, so an app that counts its notes would give 6.
  expect(await verdict({ ...note(5), body: 'Again' }, last('notes', 'place = 6'))).toBe(I)
})

test('a form sends back the version that it was shown', async () => {
  const schema = table('pages', 'body TEXT, stamp INTEGER', 9, "n, 'Old', 7000 + n * n")
  const edit = (sql, { id, body }) =>
    sql('UPDATE pages SET body = ?, stamp = stamp + 1 WHERE id = ?', body, id)
  const save = (id) => ({ id, body: TEXTS[id % 6], stamp: 7000 + id * id })
  const { verdict } = await working(schema, edit, [2, 3, 4].map(save))
  expect([await verdict(save(5)), await verdict({ ...save(6), stamp: 7001 })]).toEqual([C, I])
})

test("an order's total is the sum of its lines", async () => {
  const schema = `${table('orders', 'ref TEXT, total INTEGER')}
    ${table('lines', 'order_id INTEGER REFERENCES orders, sku TEXT, quantity INTEGER, price INTEGER')}`
  const order = (sql, { ref, sku, quantity, price }) => {
    const total = price.reduce((sum, one, at) => sum + one * quantity[at], 0)
    const id = sql('INSERT INTO orders VALUES (NULL, ?, ?)', ref, total)
    for (const [at, one] of sku.entries())
      sql('INSERT INTO lines VALUES (NULL, ?, ?, ?, ?)', id, one, quantity[at], price[at])
  }
  const save = (n, ...quantity) => ({
    ref: TEXTS[n],
    quantity,
    sku: quantity.map((_, at) => `SKU-${n}-${at}`),
    price: quantity.map((_, at) => 1100 + 130 * n + 17 * at),
  })
  const { verdict } = await working(schema, order, [save(0, 2, 3), save(1, 4, 5, 6), save(2, 7, 2)])
  expect(await verdict(save(3, 9, 8, 7, 6))).toBe(C)
  expect(await verdict(save(4, 2, 5), last('orders', 'total = total + 1'))).toBe(R)
})

test("a text's size and checksum, a phone's digits, and an expiry", async () => {
  const schema = table('letters', 'body TEXT, size INTEGER, sum INTEGER, phone TEXT, expires INTEGER')
  const send = (sql, { body, phone }) => {
    const expires = Math.floor(Date.now() / 1000) + 7 * 86_400 - (TEXTS.indexOf(body) % 3) * 0.25
    const values = [body, Buffer.byteLength(body), crc32(body) | 0, phone.replace(/\D/g, ''), expires]
    sql('INSERT INTO letters VALUES (NULL, ?, ?, ?, ?, ?)', ...values)
  }
  const save = (n) => ({ body: TEXTS[n], phone: `+47 (22) 555-${1000 + n}` })
  const { verdict } = await working(schema, send, [0, 1, 2].map(save))
  expect(await verdict(save(3))).toBe(C)
  const spoils = ['size = size + 1', 'sum = sum + 1', "phone = '4722'", 'expires = expires + 60']
  for (const [at, spoil] of spoils.entries())
    expect(await verdict({ ...save(at), body: `Letter ${at}` }, last('letters', spoil))).toBe(R)
  // Only letters of one byte were recorded, so the size may count either.
  expect(await verdict({ ...save(4), body: 'Café au lait' })).toBe(I)
})

test("a counter with the app's own name is stepped by every save, and one with a shop's name is not taken so", async () => {
  const schema = `${table('notes', 'body TEXT, shop TEXT')} CREATE TABLE counters (name TEXT PRIMARY KEY, n INTEGER);
    INSERT INTO counters VALUES ('note.cache', 5), ('user.cache', 5), ('north', 5);`
  const stepping =
    (name) =>
    (sql, { body }) => {
      sql("INSERT INTO notes VALUES (NULL, ?, 'north')", body)
      sql('UPDATE counters SET n = n + 1 WHERE name = ?', name)
    }
  const saves = TEXTS.map((body) => ({ body }))
  const { verdict } = await working(schema, stepping('note.cache'), saves.slice(0, 3))
  expect(await verdict(saves[3])).toBe(C)
  expect(await verdict(saves[4], "UPDATE counters SET n = n - 1 WHERE name = 'note.cache'")).toBe(R)
  expect(await verdict(saves[5], "UPDATE counters SET n = n + 1 WHERE name = 'user.cache'")).toBe(R)
  const { rule } = await app(schema, stepping('north'))(...saves.slice(0, 3))
  expect(rule('counters')?.link).not.toEqual({ name: 'north' })
})

test('a deleted page is the record, though its reason is the only new text, and columns have prefixes', async () => {
  const schema = `CREATE TABLE page (page_id INTEGER PRIMARY KEY, page_title TEXT, page_len INTEGER, page_shelf TEXT);
    CREATE TABLE archive (ar_id INTEGER PRIMARY KEY, ar_page INTEGER, ar_len INTEGER, ar_reason TEXT);
    CREATE TABLE stock (st_id INTEGER PRIMARY KEY, st_name TEXT, st_pages INTEGER);
    INSERT INTO stock VALUES (1, 'Shelf A', 9), (2, 'Shelf B', 9), (3, 'Shelf C', 9);
    WITH s(n) AS (VALUES (1), (2), (3), (4), (5), (6))
    INSERT INTO page SELECT 40 + n * n, 'Old_page_' || n, 37, 'Shelf ' || char(65 + n % 3) FROM s;`
  const remove = (sql, { title, reason }) => {
    const page = sql('SELECT * FROM page WHERE page_title = ?', title.replaceAll(' ', '_'))
    sql('INSERT INTO archive VALUES (NULL, ?, ?, ?)', page.page_id, page.page_len, reason)
    sql('UPDATE stock SET st_pages = st_pages - 1 WHERE st_name = ?', page.page_shelf)
    sql('DELETE FROM page WHERE page_id = ?', page.page_id)
  }
  const save = (n) => ({ title: `Old page ${n}`, reason: TEXTS[n - 1] })
  const { verdict, effects, rule } = await working(schema, remove, [1, 2, 3].map(save))
  expect([effects[0].keys.kind, rule('archive').columns.ar_len]).toEqual([
    'record_deleted',
    { same_as: 'page.page_len' },
  ])
  expect(await verdict(save(4))).toBe(C)
  expect(await verdict(save(5), "UPDATE stock SET st_pages = st_pages - 1 WHERE st_name = 'Shelf A'")).toBe(R)
})

const SHOP = `${table('articles', 'sku TEXT, price INTEGER, discount INTEGER, stock INTEGER', 20, "n, 'SKU-' || n, 1000 + 37 * n, iif(n = 20, 150, 0), 500 + n")}
  ${table('orders', 'ref TEXT')}
  ${table('lines', 'order_id INTEGER REFERENCES orders, article_id INTEGER REFERENCES articles, quantity INTEGER, amount INTEGER')}`
function order(sql, { ref, article_id, quantity }) {
  const id = sql('INSERT INTO orders VALUES (NULL, ?)', ref)
  for (const [at, article] of article_id.entries()) {
    const amount = '(SELECT (price - discount) * ? FROM articles WHERE id = ?)'
    sql(
      `INSERT INTO lines VALUES (NULL, ?, ?, ?, ${amount})`,
      id,
      article,
      quantity[at],
      quantity[at],
      article,
    )
    sql('UPDATE articles SET stock = stock - ? WHERE id = ?', quantity[at], article)
  }
}
const ordering = (...ids) => ({
  ref: `Order ${ids}`,
  article_id: ids,
  quantity: ids.map((id) => 3 + ((id * 5) % 7)),
})

test('an order with one discounted line, which no recording had, is undecided', async () => {
  const { verdict } = await working(SHOP, order, [ordering(1, 2), ordering(3, 4, 5), ordering(6, 7)])
  expect(await verdict(ordering(8, 9))).toBe(C)
  expect(await verdict(ordering(10, 20))).toBe(I)
  expect(await verdict(ordering(11, 12), last('lines', 'amount = amount - 150'))).toBe(R)
})

test("one recording shows that each line's article loses its quantity", async () => {
  const { verdict } = await working(SHOP, order, [ordering(11, 12, 13)])
  expect(await verdict(ordering(8, 9))).toBe(C)
  expect(await verdict(ordering(3, 4), 'UPDATE articles SET stock = stock + 1 WHERE id = 4')).toBe(R)
})

test("a field that always held the actor's name is pinned to it", async () => {
  const infer = app(table('notes', 'body TEXT, author TEXT'), (sql, { body }, actor) =>
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', body, actor),
  )
  const note = (actor, at) => ({ actor, body: TEXTS[at], assign_to: actor })
  const { verdict } = await infer(...['alice', 'bob', 'alice'].map(note))
  expect([await verdict(note('carol', 3)), await verdict({ ...note('bob', 4), assign_to: 'carol' })]).toEqual(
    [C, I],
  )
})

test('a null for a word that is stored as a code is undecided, since the app may have a default', async () => {
  const schema = table('tasks', 'title TEXT, priority INTEGER', 9, "n, 'Task ' || n, 1 + n % 3")
  const add = (sql, { title, priority }) =>
    sql('INSERT INTO tasks VALUES (NULL, ?, ?)', title, { low: 1, normal: 2, high: 3 }[priority] ?? 2)
  const task = (priority, at) => ({ title: TEXTS[at], priority })
  const { verdict } = await working(schema, add, ['low', 'high', 'normal'].map(task))
  expect(await verdict(task(null, 3))).toBe(I)
  expect(await verdict(task('high', 4), last('tasks', 'priority = 2'))).toBe(R)
})

test.each([
  ['of one row', 'ids (num INTEGER); INSERT INTO ids VALUES (50)', ''],
  [
    'of names',
    "ids (name TEXT, num INTEGER); INSERT INTO ids VALUES ('note', 50), ('user', 50)",
    " WHERE name = 'note'",
  ],
])('ids are handed out from a table %s that has no key', async (_, ids, where) => {
  const add = (sql, { body }) => {
    sql(`INSERT INTO notes SELECT num, ? FROM ids${where}`, body)
    sql(`UPDATE ids SET num = num + 1${where}`)
  }
  const saves = TEXTS.map((body) => ({ body }))
  const { verdict } = await working(
    `${table('notes', 'body TEXT')} CREATE TABLE ${ids};`,
    add,
    saves.slice(0, 3),
  )
  expect(await verdict(saves[3])).toBe(C)
  expect(await verdict(saves[4], `UPDATE ids SET num = num + 1${where}`)).toBe(R)
  expect(await verdict(saves[5], `DELETE FROM ids${where}`)).toBe(R)
})
