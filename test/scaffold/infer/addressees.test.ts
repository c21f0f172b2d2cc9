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
