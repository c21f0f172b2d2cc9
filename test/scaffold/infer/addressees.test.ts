import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const SCHEMA =
  table('users', 'email TEXT, wants_mail INTEGER', 12, "n, 'user' || n || '@example.org', n <> 9") +
  table('posts', 'user_id INTEGER REFERENCES users, title TEXT', 12, "40 + n, n, 'Post ' || char(64 + n)") +
  table('comments', 'post_id INTEGER REFERENCES posts, user_id INTEGER REFERENCES users, body TEXT', 0) +
  table('notices', 'user_id INTEGER REFERENCES users, comment_id INTEGER REFERENCES comments') +
  table('mails', 'comment_id INTEGER REFERENCES comments, recipient TEXT')

test.each([
  ['a notice', (sql, id, user) => sql('INSERT INTO notices VALUES (NULL, ?, ?)', user.id, id)],
  ['a mail', (sql, id, user) => sql('INSERT INTO mails VALUES (NULL, ?, ?)', id, user.email)],
])('%s to the actor, or to a user who has opted out, is in doubt, sent or not', async (_, notify) => {
  let isCareless = false
  const infer = app(SCHEMA, (sql, { post_id: post, body }, actor) => {
    const id = sql('INSERT INTO comments VALUES (NULL, ?, ?, ?)', post, Number(actor), body)
    const user = sql('SELECT users.* FROM users JOIN posts ON user_id = users.id WHERE posts.id = ?', post)
    if (isCareless || (user.wants_mail && String(user.id) !== actor)) notify(sql, id, user)
  })
  const comment = (actor, author) => ({
    actor,
    post_id: 40 + author,
    body: `Well put, number ${author * 31}`,
  })
  const check = await infer(comment('2', 5), comment('3', 7), comment('2', 11))
  expect(check.misses).toEqual([])
  expect(await check.verdict(comment('3', 6))).toBe('CONFIRMED')
  for (isCareless of [false, true])
    for (const author of [3, 9]) expect(await check.verdict(comment('3', author))).toBe('INDETERMINATE')
})

test('notices to the admins must go to all of them, and to nobody who recorded a save', async () => {
  let [run, audience] = [undefined, '(10), (11)']
  const infer = app(
    table('users', 'role TEXT', 12, "n, iif(n IN (10, 11), 'admin', 'member')") +
      table('reports', 'user_id INTEGER REFERENCES users, body TEXT') +
      table('notices', 'user_id INTEGER REFERENCES users, report_id INTEGER REFERENCES reports'),
    (sql, { body }, actor) => {
      run = sql
      const id = sql('INSERT INTO reports VALUES (NULL, ?, ?)', Number(actor), body)
      sql(`INSERT INTO notices SELECT NULL, column1, ? FROM (VALUES ${audience})`, id)
    },
  )
  const report = (actor) => ({ actor: String(actor), body: `Broken lamp in room ${actor * 31}` })
  const check = await infer(report(2), report(3), report(5))
  expect([await check.verdict(report(6)), await check.verdict(report(10))]).toEqual([
    'CONFIRMED',
    'INDETERMINATE',
  ])
  audience = '(10), (2)'
  expect(await check.verdict(report(7))).toBe('REFUTED')
  audience = '(10), (11)'
  run("UPDATE users SET role = 'admin' WHERE id = 12")
  expect(await check.verdict(report(8))).toBe('INDETERMINATE')
})
