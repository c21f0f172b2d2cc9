import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startShop, threeNotes } from './shop.js'

test('a save is not set aside for the name of its path or its table', async () => {
  const shop = await startShop()
  shop.db.exec(`
    CREATE TABLE parking_sessions (id INTEGER PRIMARY KEY, plate TEXT, expires_at INTEGER);
    CREATE TABLE visitor_log (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, state TEXT);
    CREATE TABLE posts (id INTEGER PRIMARY KEY, likes INTEGER);
    INSERT INTO accounts VALUES (301, 'open'); INSERT INTO posts VALUES (401, 0)`)
  const settings = `${shop.read('readback.yaml')}bookkeeping: {ignore_columns: {posts: [likes]}}\n`
  writeFileSync(join(shop.cwd, 'readback.yaml'), settings)
  Object.assign(shop.routes, {
    '/parking': ({ plate }) => shop.run('INSERT INTO parking_sessions VALUES (NULL, ?, 9)', plate),
    '/parking/1/extend': () => shop.run('UPDATE parking_sessions SET expires_at = expires_at + 3600'),
    '/visitors/sign-in': ({ name }) => shop.run('INSERT INTO visitor_log VALUES (NULL, ?)', name),
    '/accounts/301/sign-off': () => shop.run("UPDATE accounts SET state = 'signed'"),
    '/posts/401/like': () => shop.run('UPDATE posts SET likes = likes + 1'),
  })
  const events = await shop.teach(async (send) => {
    for (const path of Object.keys(shop.routes))
      await send('bob', `POST ${path}`, { plate: 'AB 1234', name: 'A guest' })
    await send('bob', 'POST /login', { name: 'alice' })
  })
  expect(events.filter(({ type }) => ['passed', 'problem'].includes(type))).toEqual([
    { type: 'problem', text: expect.stringContaining('/visitors/sign-in is named as a sign-in, but saves') },
    { type: 'problem', text: expect.stringContaining('/sign-off is named as a sign-in, but saves') },
    { type: 'passed', label: 'POST /login', why: 'sign-in' },
  ])
})

test('no value that a read sent goes into readback.yaml', async () => {
  const shop = await startShop()
  const reads = {
    '/unlock': { phrase: 'opensesame', key: 'sk_live_abcdef' },
    '/vouchers/valid': { patient: 'Margarethe' },
    '/customers/jane@example.com/search': {},
    '/share/kXbQwErTyUiOpAsDfGhJ/preview': {},
    '/ajax': { type: 'totals' },
  }
  for (const path of Object.keys(reads)) shop.routes[path] = () => {}
  await shop.teach(async (send) => {
    await threeNotes(send)
    for (const user of ['alice', 'bob'])
      for (const [path, body] of Object.entries(reads)) await send(user, `POST ${path}`, body)
  })
  await shop.approve()
  expect(shop.read('readback.yaml')).not.toMatch(/opensesame|sk_live|Margarethe|jane|kXbQ/)
  expect(shop.read('readback.yaml')).toMatch(/customers\/\*\/search.*share\/\*\/preview.*type: totals/s)
})
