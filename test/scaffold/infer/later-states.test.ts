// Each app here does the wrong thing in a state that no recording met. That write must be in doubt, and a usual one not.
import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const USUAL_THEN_DOUBTED = ['CONFIRMED', 'INDETERMINATE']
const note = (n) => `Asked about it ${n * 37} times`
const byId = (...ids) => ids.map((id) => ({ id, note: note(id) }))

/** Infers a check from the first three saves, and gives the verdicts of the others. `later` is SQL that runs in between. */
async function verdicts(schema, save, saves, { segments = {}, later = '' } = {}) {
  let run
  const check = await app(
    schema,
    (sql, ...rest) => save((run = sql), ...rest),
    segments,
  )(...saves.slice(0, 3))
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  if (later) run(later)
  const found = []
  for (const one of saves.slice(3)) found.push(await check.verdict(one))
  return found
}

test.each(['date', 'datetime'])('a payment that renews a member whose %s has not passed', async (kind) => {
  const schema =
    table('members', 'paid_until TEXT', 9, `40 + n, ${kind}('now', iif(n = 9, 9, -n) || ' days')`) +
    table('payments', 'member_id INTEGER REFERENCES members, note TEXT')
  const save = (sql, { id, note: text }) => {
    sql('INSERT INTO payments VALUES (NULL, ?, ?)', id, text)
    sql(`UPDATE members SET paid_until = ${kind}('now', '14 days') WHERE id = ?`, id)
  }
  expect(await verdicts(schema, save, byId(42, 45, 43, 46, 49), { segments: { id: 'members' } })).toEqual(
    USUAL_THEN_DOUBTED,
  )
})

test('a second edit, where each recorded one got version 2', async () => {
  const schema =
    table('pages', 'note TEXT', 9, "40 + n, 'Old ' || n") +
    table('audits', 'page_id INTEGER REFERENCES pages, version INTEGER', 9, 'n, 40 + n, 1')
  const save = (sql, { id, note: text }) => {
    sql('UPDATE pages SET note = ? WHERE id = ?', text, id)
    sql('INSERT INTO audits VALUES (NULL, ?, 2)', id)
  }
  const saves = [...byId(42, 45, 43, 46), { id: 42, note: note(1) }]
  expect(await verdicts(schema, save, saves, { segments: { id: 'pages' } })).toEqual(USUAL_THEN_DOUBTED)
})

test('a loan of a kind for which older loans are shorter', async () => {
  const made = "'2026-03-01 10:00:00', n || ' days'"
  const schema =
    table('items', 'kind TEXT', 30, "40 + n, iif(n % 5, 'book', 'film')") +
    table(
      'loans',
      'item_id INTEGER REFERENCES items, note TEXT, created_at TEXT, due_at TEXT',
      30,
      `n, 40 + n, 'Old ' || n, datetime(${made}), datetime(${made}, iif(n % 5, '21 days', '7 days'))`,
    )
  const save = (sql, { id, note: text }) =>
    sql("INSERT INTO loans VALUES (NULL, ?, ?, datetime('now'), datetime('now', '21 days'))", id, text)
  expect(await verdicts(schema, save, byId(42, 47, 43, 46, 45), { segments: { id: 'items' } })).toEqual(
    USUAL_THEN_DOUBTED,
  )
})

test("a customer's first address, where each older customer has a default one", async () => {
  const schema =
    table('customers', 'name TEXT', 9, "40 + n, 'Customer ' || char(64 + n)") +
    table(
      'addresses',
      'customer_id INTEGER REFERENCES customers, note TEXT, is_default INTEGER',
      16,
      "n, 41 + n % 8, 'Old ' || n, n <= 8",
    )
  const save = (sql, { id, note: text }) => sql('INSERT INTO addresses VALUES (NULL, ?, ?, 0)', id, text)
  expect(await verdicts(schema, save, byId(42, 45, 43, 46, 49), { segments: { id: 'customers' } })).toEqual(
    USUAL_THEN_DOUBTED,
  )
})

test('points that pass those of every older customer in their tier', async () => {
  const schema =
    table('customers', 'points INTEGER, tier TEXT', 30, "40 + n, 50 * n, iif(n < 20, 'basic', 'gold')") +
    table('purchases', 'customer_id INTEGER REFERENCES customers, points INTEGER')
  const save = (sql, { id, points }) => {
    sql('INSERT INTO purchases VALUES (NULL, ?, ?)', id, points)
    sql('UPDATE customers SET points = points + ? WHERE id = ?', points, id)
  }
  const saves = [43, 51, 62, 47, 59].map((id, at) => ({ id, points: 125 + 17 * at }))
  expect(await verdicts(schema, save, saves, { segments: { id: 'customers' } })).toEqual(USUAL_THEN_DOUBTED)
})

test("a result outside its test's range, which older results are flagged for", async () => {
  const schema =
    table('tests', 'low INTEGER, high INTEGER', 4, '40 + n, 200 * n, 200 * n + 300') +
    table(
      'results',
      'test_id INTEGER REFERENCES tests, value INTEGER, abnormal INTEGER',
      60,
      'n, 41 + n % 4, 200 * (1 + n % 4) + iif(n % 7, 3 * n, iif(n % 2, 350, -20)), n % 7 = 0',
    )
  const save = (sql, { id, value }) => sql('INSERT INTO results VALUES (NULL, ?, ?, 0)', id, value)
  const saves = [
    [41, 333],
    [42, 525],
    [44, 951],
    [43, 707],
    [41, 700],
    [44, 700],
  ].map(([id, value]) => ({ id, value }))
  expect(await verdicts(schema, save, saves, { segments: { id: 'tests' } })).toEqual([
    ...USUAL_THEN_DOUBTED,
    'INDETERMINATE',
  ])
})

test.each([
  ['status', "iif(n = 9, 'approved', 'pending')"],
  ['reminder_sent', 'n = 9'],
  ['email_verified_at', "iif(n = 9, '2026-03-01 10:00:00', NULL)"],
  ['track_stock', 'n < 9'],
])('an edit of a row with another %s', async (column, value) => {
  const schema = table('cases', `note TEXT, ${column}`, 9, `40 + n, 'Old ' || n, ${value}`)
  const save = (sql, { id, note: text }) => sql('UPDATE cases SET note = ? WHERE id = ?', text, id)
  expect(await verdicts(schema, save, byId(42, 45, 43, 46, 49), { segments: { id: 'cases' } })).toEqual(
    USUAL_THEN_DOUBTED,
  )
})

test('but not an edit that leaves the verified address alone', async () => {
  const schema = table(
    'users',
    'note TEXT, email TEXT, email_verified INTEGER',
    9,
    "40 + n, 'Old', n || '@example.org', n = 9",
  )
  const save = (sql, { id, note: text }) => sql('UPDATE users SET note = ? WHERE id = ?', text, id)
  expect(await verdicts(schema, save, byId(42, 45, 43, 49), { segments: { id: 'users' } })).toEqual([
    'CONFIRMED',
  ])
})

test('a task in the first project ever to be archived', async () => {
  const schema =
    table('projects', 'archived_at TEXT', 9, '40 + n, NULL') +
    table('tasks', 'project_id INTEGER REFERENCES projects, note TEXT')
  const save = (sql, { id, note: text }) => sql('INSERT INTO tasks VALUES (NULL, ?, ?)', id, text)
  const later = "UPDATE projects SET archived_at = datetime('now') WHERE id = 49"
  expect(
    await verdicts(schema, save, byId(42, 45, 43, 46, 49), { segments: { id: 'projects' }, later }),
  ).toEqual(USUAL_THEN_DOUBTED)
})

test('a deletion of a row that a table which was empty now refers to', async () => {
  const schema = `PRAGMA foreign_keys = OFF; ${table('posts', 'note TEXT', 9, "40 + n, 'Old ' || n")} ${table('stars', 'post_id INTEGER REFERENCES posts')}`
  const save = (sql, { id }) => sql('DELETE FROM posts WHERE id = ?', id)
  const saves = [42, 45, 43, 46, 49].map((id) => ({ id }))
  const later = 'INSERT INTO stars VALUES (1, 49)'
  expect(await verdicts(schema, save, saves, { segments: { id: 'posts' }, later })).toEqual(
    USUAL_THEN_DOUBTED,
  )
})

test('a cancelled order that used a coupon', async () => {
  const schema =
    table('coupons', 'uses INTEGER', 3, 'n, 2') +
    table(
      'orders',
      'coupon_id INTEGER REFERENCES coupons, status TEXT',
      9,
      "40 + n, iif(n = 9, 2, NULL), 'placed'",
    )
  const save = (sql, { id }) => sql("UPDATE orders SET status = 'cancelled' WHERE id = ?", id)
  const saves = [42, 45, 43, 46, 49].map((id) => ({ id }))
  expect(await verdicts(schema, save, saves, { segments: { id: 'orders' } })).toEqual(USUAL_THEN_DOUBTED)
})

test('a display name whose old one had a further part', async () => {
  const schema = table(
    'staff',
    'first TEXT, last TEXT, display TEXT',
    9,
    "40 + n, 'Ann' || n, 'Berg', 'Ann' || n || iif(n = 9, ' Lee', '') || ' Berg'",
  )
  const save = (sql, { id, first, last }) =>
    sql('UPDATE staff SET first = ?, last = ?, display = ? WHERE id = ?', first, last, `${first} ${last}`, id)
  const saves = ['42 Alva Roe', '45 Boris Lind', '43 Cyra Foxe', '46 Dina Yule', '49 Emil Ash']
    .map((one) => one.split(' '))
    .map(([id, first, last]) => ({ id: Number(id), first, last }))
  expect(await verdicts(schema, save, saves, { segments: { id: 'staff' } })).toEqual(USUAL_THEN_DOUBTED)
})

test('a list that has an id twice', async () => {
  const schema =
    table('posts', 'note TEXT', 9, "40 + n, 'Old ' || n") +
    table('tags', 'name TEXT', 9, "70 + n, 'Tag ' || char(64 + n)") +
    table('post_tags', 'post_id INTEGER REFERENCES posts, tag_id INTEGER REFERENCES tags', 9, 'n, 40 + n, 71')
  const save = (sql, { id, note: text, tag_ids: tags }) => {
    sql('UPDATE posts SET note = ? WHERE id = ?', text, id)
    sql('DELETE FROM post_tags WHERE post_id = ?', id)
    for (const tag of tags) sql('INSERT INTO post_tags VALUES (NULL, ?, ?)', id, tag)
  }
  const lists = [[73, 75], [79], [72, 78, 74], [76, 77], [75, 75, 76]]
  const saves = byId(42, 45, 43, 46, 49).map((one, at) => ({ ...one, tag_ids: lists[at] }))
  expect(await verdicts(schema, save, saves, { segments: { id: 'posts' } })).toEqual(USUAL_THEN_DOUBTED)
})

test.each([
  [
    'a day',
    "date('2031-03-01', n || ' days') || ' 09:00:00'",
    'date(source)',
    (old) => old.replace('09:', '14:'),
    '2031-06-01 09:00:00',
  ],
  [
    'a domain',
    "'ann@shop' || n || '.example'",
    'substr(source, 5)',
    (old) => old.replace('ann', 'boris'),
    'ann@other.example',
  ],
  [
    'an excerpt',
    "n || ' is where this story begins'",
    'substr(source, 1, 20)',
    (old) => `${old}, and ends`,
    'A whole new start to the story',
  ],
])('an edit after which %s that never moved is stale', async (_, source, derived, edited, other) => {
  const schema = `${table('posts', 'source TEXT, part TEXT', 12, `40 + n, ${source}, NULL`)} UPDATE posts SET part = ${derived};`
  const olds = new Sqlite(':memory:').exec(schema).prepare('SELECT id, source FROM posts').all()
  const save = (sql, { id, source: text }) => sql('UPDATE posts SET source = ? WHERE id = ?', text, id)
  const saves = [
    ...olds.slice(1, 5).map((row) => ({ ...row, source: edited(row.source) })),
    { id: 49, source: other },
  ]
  expect(await verdicts(schema, save, saves, { segments: { id: 'posts' } })).toEqual(USUAL_THEN_DOUBTED)
})

test('a count of words that no recorded edit moved makes a draft', async () => {
  const infer = app(
    table(
      'posts',
      'note TEXT, words INTEGER',
      12,
      "40 + n, 'Old' || substr(' a b c d e f g h i j k l', 1, 2 * n), n + 1",
    ),
    (sql, { id, note: text }) => sql('UPDATE posts SET note = ? WHERE id = ?', text, id),
    { id: 'posts' },
  )
  const { misses } = await infer(...[2, 5, 3].map((n) => ({ id: 40 + n, note: `New${' word'.repeat(n)}` })))
  expect(misses).toEqual([expect.stringContaining('words follows note')])
})

test('an issue that goes into a sprint which is no longer the active one', async () => {
  const schema =
    table('sprints', 'state TEXT', 4, "10 + n, iif(n = 3, 'active', 'idle')") +
    table('issues', 'note TEXT, sprint_id INTEGER REFERENCES sprints', 9, "40 + n, 'Old ' || n, NULL")
  const save = (sql, { id, note: text }) =>
    sql('UPDATE issues SET note = ?, sprint_id = 13 WHERE id = ?', text, id)
  const found = (later) => verdicts(schema, save, byId(42, 45, 43, 46), { segments: { id: 'issues' }, later })
  const next = "UPDATE sprints SET state = iif(id = 14, 'active', 'idle')"
  expect([...(await found()), ...(await found(next))]).toEqual(USUAL_THEN_DOUBTED)
})
