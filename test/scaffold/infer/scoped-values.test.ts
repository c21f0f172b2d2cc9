// Keys, texts and copies that look fixed because the recordings stayed in one project, or with like customers.
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const TITLES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard']
const POSTS = `
  CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT); ${fill('projects', 3, "n + 60, 'Project ' || n")}
  CREATE TABLE posts (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects, title TEXT);
  ${fill('posts', 20, "n + 200, iif(n > 15, 62, 61), 'Post number ' || n")}`
const edit = (id, at) => ({ post_id: id, title: TITLES[at], actor: '1' })

// Each app always names project 61, which is right in the recordings and wrong for post 218.
test.each([
  [
    "a cache entry's key",
    `CREATE TABLE cache (name TEXT PRIMARY KEY, content TEXT, until INTEGER); ${fill('cache', 5, "'menu:' || n, 'x', 4102444800")}`,
    "REPLACE INTO cache VALUES ('project:61:latest', ?2, 4102444800)",
  ],
  [
    "a counter's name",
    `CREATE TABLE stats (name TEXT PRIMARY KEY, value INTEGER);
     INSERT INTO stats VALUES ('project:61:edits', 14), ('project:62:edits', 33)`,
    "UPDATE stats SET value = value + 1 WHERE name = 'project:61:edits'",
  ],
  [
    "an event's address",
    'CREATE TABLE events (id INTEGER PRIMARY KEY, post_id INTEGER REFERENCES posts, url TEXT)',
    "INSERT INTO events (post_id, url) VALUES (?1, '/projects/61/feed')",
  ],
])('the one recorded project in %s is not taken for fixed text', async (_, schema, statement) => {
  const infer = app(POSTS + schema, (sql, { post_id: id, title }) => {
    sql('UPDATE posts SET title = ? WHERE id = ?', title, id)
    sql(statement.replace('?1', id).replace('?2', `'${title}'`))
  })
  const { verdict, misses } = await infer(edit(201, 0), edit(204, 1), edit(207, 2))
  expect(misses).toEqual([])
  expect(await verdict(edit(209, 3))).toBe('CONFIRMED')
  expect(await verdict(edit(218, 4))).toBe('INDETERMINATE')
})

const USERS = `CREATE TABLE users (id INTEGER PRIMARY KEY, login TEXT); ${fill('users', 5, "n, 'user' || n")}`

function recordCounter(users) {
  const schema = `${POSTS} ${users}
    CREATE TABLE stats (name TEXT PRIMARY KEY, value INTEGER); ${fill('stats', 5, "'user:' || n || ':edits', n * 7")}`
  const infer = app(schema, (sql, { post_id: id, title }) => {
    sql('UPDATE posts SET title = ? WHERE id = ?', title, id)
    sql("UPDATE stats SET value = value + 1 WHERE name = 'user:1:edits'")
  })
  return infer(edit(201, 0), edit(204, 1), edit(207, 2))
}

test.each([
  ['sessions refer', 'CREATE TABLE sessions (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users);'],
  ['nothing refers', ''],
])("the one recorded user in a counter's name is not fixed text, where %s to the users", async (_, more) => {
  const { verdict, misses } = await recordCounter(USERS + more)
  expect(misses).toEqual([])
  expect(await verdict(edit(209, 3))).toBe('CONFIRMED')
  expect(await verdict({ ...edit(210, 4), actor: '3' })).toBe('INDETERMINATE')
})

test("with no table of users, the one recorded user in a counter's name is an open question", async () => {
  const { misses } = await recordCounter('')
  expect(misses).toEqual([expect.stringContaining('Record a save as another user')])
})

const beside = (name, value, key = 'customer_id INTEGER PRIMARY KEY', id = '') =>
  `CREATE TABLE ${name} (${key} REFERENCES customers, city TEXT); ${fill(name, 9, `${id}n + 40, ${value}`)}`
const MOVED = "iif(n > 7, 'Bergen', 'Oslo')"

// Each app ignores `shipping`, which agrees with it in the recordings and not for customer 49.
test.each([
  ['a constant', beside('shipping', MOVED), "'Oslo'"],
  [
    'a constant, under a key of its own',
    beside('shipping', MOVED, 'id INTEGER PRIMARY KEY, customer_id INTEGER', 'n + 500, '),
    "'Oslo'",
  ],
  [
    'another such table',
    beside('billing', "'Town ' || n") + beside('shipping', "iif(n > 7, 'Depot ', 'Town ') || n"),
    '(SELECT city FROM billing WHERE customer_id = customers.id)',
  ],
])('a table with one row for each parent is a reading beside %s', async (_, tables, city) => {
  const schema = `CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT); ${fill('customers', 9, "n + 40, 'Firm ' || n")}
    CREATE TABLE parcels (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, label TEXT, city TEXT); ${tables}`
  const infer = app(schema, (sql, { customer_id: id, label }) => {
    sql(
      `INSERT INTO parcels (customer_id, label, city) SELECT id, ?, ${city} FROM customers WHERE id = ?`,
      label,
      id,
    )
  })
  const parcel = (id, at) => ({ customer_id: id, label: TITLES[at] })
  const { verdict } = await infer(parcel(41, 0), parcel(43, 1), parcel(45, 2))
  expect(await verdict(parcel(42, 3))).toBe('CONFIRMED')
  expect(await verdict(parcel(49, 4))).toBe('INDETERMINATE')
})
