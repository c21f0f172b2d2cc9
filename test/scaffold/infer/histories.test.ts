// What apps keep beside a record: revisions, log rows, indexes and sessions.
import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, R] = ['CONFIRMED', 'REFUTED']
const TITLES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const last = (name, change) => `UPDATE ${name} SET ${change} WHERE id = (SELECT max(id) FROM ${name})`

test("a revision's snapshot copies each column, also those that never varied, in JSON's spelling", async () => {
  const schema = `${table('pages', 'title TEXT, starred INTEGER, owner_id INTEGER, made TEXT', 9, "n, 'Page ' || n, 0, 1 + (n > 3), '2020-01-0' || n || ' 10:00:00.123456'")}
    ${table('revisions', 'page_id INTEGER REFERENCES pages, content TEXT')}`
  const infer = app(schema, (sql, { id, title }) => {
    sql('UPDATE pages SET title = ? WHERE id = ?', title, id)
    const { starred, owner_id: owner, made } = sql('SELECT * FROM pages WHERE id = ?', id)
    const content = { title, starred: starred === 1, owner, made: new Date(`${made}Z`) }
    sql('INSERT INTO revisions VALUES (NULL, ?, ?)', id, JSON.stringify(content))
  })
  const edit = (id) => ({ id, title: TITLES[id - 1] })
  const { verdict } = await infer(...[1, 2, 3].map(edit))
  expect(await verdict(edit(1), 'UPDATE pages SET starred = 1 WHERE id > 3')).not.toBe(C)
  expect(await verdict(edit(4))).toBe(C)
  expect(await verdict(edit(5), last('revisions', "content = json_set(content, '$.owner', 1)"))).toBe(R)
  expect(await verdict(edit(6), last('revisions', "content = replace(content, '10:00', '11:00')"))).toBe(R)
})

test('a new page is the record though it refers to its revision, and its log rows share a new id', async () => {
  const schema = `${table('revisions', 'object_id TEXT, title TEXT')}
    ${table('pages', 'title TEXT, slug TEXT, revision_id INTEGER REFERENCES revisions', 9, "n, 'Page ' || n, n, NULL")}
    ${table('log', 'page_id INTEGER REFERENCES pages, action TEXT, request TEXT')}`
  const infer = app(schema, (sql, { title, slug }) => {
    const [id, request] = [sql('INSERT INTO pages VALUES (NULL, ?, ?, NULL)', title, slug), randomUUID()]
    sql(
      'UPDATE pages SET revision_id = ? WHERE id = ?',
      sql('INSERT INTO revisions VALUES (NULL, ?, ?)', `${id}`, title),
      id,
    )
    for (const action of ['create', 'publish'])
      sql('INSERT INTO log VALUES (NULL, ?, ?, ?)', id, action, request)
  })
  const page = (n) => ({ title: TITLES[n], slug: `week-${n * 7}` })
  const { verdict, effects, accounts } = await infer(...[0, 1, 2].map(page))
  expect([effects[0].keys.table, ...accounts.questions]).toEqual(['pages'])
  expect(await verdict(page(3))).toBe(C)
  expect(await verdict(page(4), last('log', `request = '${randomUUID()}'`))).toBe(R)
  expect(
    await verdict(
      page(5),
      'UPDATE log SET request = (SELECT request FROM log WHERE id = 1) WHERE page_id = 15',
    ),
  ).toBe(R)
})

test('a parent that only the request names has its count stepped', async () => {
  const schema = `${table('folders', 'files INTEGER', 9, 'n, 5')} ${table('files', 'title TEXT, slug TEXT')}`
  const infer = app(schema, (sql, { title, slug, folder_id }) => {
    sql('INSERT INTO files VALUES (NULL, ?, ?)', title, slug)
    sql('UPDATE folders SET files = files + 1 WHERE id = ?', folder_id)
  })
  const file = (n) => ({ title: TITLES[n], slug: `week-${n * 7}`, folder_id: 9 - n })
  const { verdict } = await infer(...[0, 1, 2].map(file))
  expect(await verdict(file(3))).toBe(C)
  expect(
    await verdict(file(4), 'UPDATE folders SET files = files + iif(id = 5, -1, 1) WHERE id IN (1, 5)'),
  ).toBe(R)
})

test.each([
  [1, C],
  [2, R],
])("with %i shop(s), a write that fills in its session's shop is %s", async (shops, wanted) => {
  const schema = `${table('users', 'email TEXT', 3, "n, n || '@example.test'")} ${table('shops', 'name TEXT', shops, "n, 'Shop ' || n")}
    ${table('sessions', 'user_id INTEGER REFERENCES users, token TEXT, shop_id INTEGER REFERENCES shops', 3, 'n, n, hex(randomblob(16)), iif(n = 2, 1, NULL)')}
    ${table('notes', 'title TEXT, user_id INTEGER REFERENCES users')}`
  const infer = app(schema, (sql, { title }, actor) => {
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', title, actor)
    sql('UPDATE sessions SET shop_id = 1 WHERE user_id = ?', actor)
  })
  const { verdict } = await infer(...TITLES.slice(0, 3).map((title) => ({ actor: '2', title })))
  expect(await verdict({ actor: '3', title: TITLES[3] })).toBe(wanted)
  expect(
    await verdict({ actor: '2', title: TITLES[4] }, 'UPDATE sessions SET shop_id = 1 WHERE id = 1'),
  ).toBe(R)
})

test("a note that names the record's only comment is undecided for a record with two, or with a hidden one", async () => {
  const schema = `${table('posts', 'state TEXT', 9, "n, 'live'")} ${table('notes', 'post_id INTEGER REFERENCES posts, body TEXT')}
    ${table('comments', 'post_id INTEGER REFERENCES posts, shown TEXT', 10, "40 + n, min(n, 9), iif(n = 8, 'no', 'yes')")}`
  const infer = app(schema, (sql, { id }) => {
    const { body } = sql(
      "SELECT group_concat(id || ' was ' || shown) AS body FROM comments WHERE post_id = ?",
      id,
    )
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, body)
    sql("UPDATE comments SET shown = 'trashed' WHERE post_id = ?", id)
    sql("UPDATE posts SET state = 'trash' WHERE id = ?", id)
  })
  const { verdict } = await infer({ id: 2 }, { id: 3 }, { id: 4 })
  expect(await verdict({ id: 5 })).toBe(C)
  expect(await verdict({ id: 6 }, last('notes', "body = '41 was yes'"))).toBe(R)
  expect([await verdict({ id: 8 }), await verdict({ id: 9 })]).toEqual(['INDETERMINATE', 'INDETERMINATE'])
})
