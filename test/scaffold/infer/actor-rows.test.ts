import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const request = (actor) => ({ actor: String(actor), note: `Applied for plan ${actor * 37}` })

test.each([
  ['credit_status', "'pending'"],
  ['active', '1'],
  ['trial_used', '1'],
  ['paused_at', "datetime('now')"],
])("the actor's %s, which every save set, is owed", async (column, value) => {
  let isForgetful = false
  const infer = app(
    table('users', column, 9, 'n, NULL') + table('requests', 'user_id INTEGER REFERENCES users, note TEXT'),
    (sql, { note }, actor) => {
      sql('INSERT INTO requests VALUES (NULL, ?, ?)', Number(actor), note)
      if (!isForgetful) sql(`UPDATE users SET ${column} = ${value} WHERE id = ?`, Number(actor))
    },
  )
  const check = await infer(request(2), request(5), request(3))
  expect(await check.verdict(request(6))).toBe('CONFIRMED')
  isForgetful = true
  expect(await check.verdict(request(7))).not.toBe('CONFIRMED')
})
