import { createHash, randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const KEY = 'lower(hex(randomblob(16)))'

test('a new key is none that the app had at hand', async () => {
  const infer = app(
    `CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);
     CREATE TABLE sessions (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, token TEXT);
     CREATE TABLE docs (id INTEGER PRIMARY KEY, secret TEXT);
     CREATE TABLE shares (id INTEGER PRIMARY KEY, doc_id INTEGER REFERENCES docs, user_id INTEGER REFERENCES users, email TEXT, token TEXT);
     ${fill('users', 6, "n + 20, 'user ' || n")} ${fill('sessions', 6, `n, n + 20, ${KEY}`)} ${fill('docs', 12, `n, ${KEY}`)}`,
    (sql, { doc_id, email }, actor) => {
      sql(
        'INSERT INTO shares VALUES (NULL, ?, ?, ?, ?)',
        doc_id,
        actor,
        email,
        randomBytes(16).toString('hex'),
      )
    },
  )
  const share = (n) => ({ doc_id: n + 4, email: `reader${n}@a.example`, actor: String(21 + (n % 2)) })
  const check = await infer(share(1), share(2), share(3))
  const withToken = (n, token) =>
    check.verdict(share(n), `UPDATE shares SET token = ${token} WHERE doc_id = ${n + 4}`)
  expect([
    await withToken(4, KEY),
    await withToken(5, '(SELECT secret FROM docs WHERE id = doc_id)'),
    await withToken(6, '(SELECT token FROM sessions WHERE user_id = shares.user_id)'),
    await withToken(7, `'${createHash('md5').update(share(7).email).digest('hex')}'`),
  ]).toEqual(['CONFIRMED', 'INDETERMINATE', 'INDETERMINATE', 'INDETERMINATE'])
  expect(await check.verdict(share(8), 'DELETE FROM shares WHERE doc_id = 12')).toBe('REFUTED')
})

test('a version that ran in step with the ids does not name the row', async () => {
  const infer = app(
    `CREATE TABLE projects (id INTEGER PRIMARY KEY);
     CREATE TABLE tasks (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects, name TEXT, lock_version INTEGER);
     ${fill('projects', 20, 'n')} ${fill('tasks', 20, "n, 21 - n, 'Task ' || n, n % 4")}`,
    (sql, { id, name }) =>
      sql('UPDATE tasks SET name = ?, lock_version = lock_version + 1 WHERE id = ?', name, id),
    { id: 'tasks' },
  )
  const edit = (id) => ({ id: String(id), name: `Renamed task ${id * 7}` })
  const check = await infer(edit(1), edit(2), edit(3))
  expect(await check.verdict(edit(9))).toBe('CONFIRMED')
})

test("the start of a sent value's hash is no new token", async () => {
  const request = (n) => ({ note: `Invited to plan ${n * 37}` })
  let tokenOf = (_note) => randomBytes(12).toString('hex')
  const infer = app('CREATE TABLE invites (id INTEGER PRIMARY KEY, note TEXT, token TEXT)', (sql, { note }) =>
    sql('INSERT INTO invites VALUES (NULL, ?, ?)', note, tokenOf(note)),
  )
  const check = await infer(request(2), request(5), request(3))
  expect(await check.verdict(request(6))).toBe('CONFIRMED')
  tokenOf = (note) => createHash('sha256').update(note).digest('hex').slice(0, 24)
  expect(await check.verdict(request(7))).toBe('INDETERMINATE')
})
