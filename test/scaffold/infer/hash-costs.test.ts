// The start of a password's hash names its method and cost, which a new hash must keep.
import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { app } from './app.js'

test.each([
  ['password_digest', '$2b$12$', '$2b$04$'],
  ['password_hash', 'pbkdf2_sha256$600000$', 'pbkdf2_sha256$100000$'],
  ['verifier', 'pbkdf2_sha256$600000$', 'pbkdf2_sha256$100000$'],
  ['verifier', '$argon2id$v=19$m=65536,t=3,p=4$', '$argon2id$v=19$m=16384,t=1,p=4$'],
])('a %s that starts with %s is in doubt if it starts with %s', async (column, strong, weak) => {
  const infer = app(
    `CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, ${column} TEXT)`,
    (sql, { name }) => {
      const rest = createHash('sha512').update(`salt ${name}`).digest('base64').slice(0, 53)
      sql('INSERT INTO staff VALUES (NULL, ?, ?)', name, (name === 'Ed Fox' ? weak : strong) + rest)
    },
  )
  const check = await infer({ name: 'Ann Berg' }, { name: 'Bo Chen' }, { name: 'Cy Diaz' })
  expect([await check.verdict({ name: 'Di Eze' }), await check.verdict({ name: 'Ed Fox' })]).toEqual([
    'CONFIRMED',
    'INDETERMINATE',
  ])
})

test('a hash that should have been replaced and stayed is refuted, though it has the right start', async () => {
  const hashOf = (salt) => `$2b$12$${createHash('sha512').update(salt).digest('base64').slice(0, 53)}`
  const staff = [1, 2, 3, 4].map((id) => `(${id}, 'none', '${hashOf(`old ${id}`)}')`)
  const infer = app(
    `CREATE TABLE staff (id INTEGER PRIMARY KEY, hint TEXT, password_digest TEXT); INSERT INTO staff VALUES ${staff}`,
    (sql, { id, hint }) => {
      const digest = hashOf(id === 4 ? 'old 4' : hint)
      sql('UPDATE staff SET hint = ?, password_digest = ? WHERE id = ?', hint, digest, id)
    },
  )
  const check = await infer({ id: 1, hint: 'amber' }, { id: 2, hint: 'brook' }, { id: 3, hint: 'cedar' })
  expect(await check.verdict({ id: 4, hint: 'delta' })).toBe('REFUTED')
})
