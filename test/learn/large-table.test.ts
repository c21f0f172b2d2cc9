import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { database } from '../support/databases.js'

const contract = (url, maxRows) => `verifier: {kind: database, url: "${url}"}
effects: [{kind: record_written, table: orders, count_new_only: true, match: {ref: A}}]
frame:
  database: {max_rows: ${maxRows}, settle_s: 0}
  learned:
    excuses: [{table: users, columns: [seen], change: changed, relation: actor_row, actor_column: id}]
    proposal_sha256: sha256:${'0'.repeat(64)}
    approved_by: the test
    approved_at: now
`

test.each([
  ['every column was compared', 3, 'seen = 1', 0, undefined],
  ['a second column moved', 3, "seen = 1, role = 'admin'", 1, [{ columns: ['seen', 'role'] }]],
  ['the table is large, and hides a second column', 2, "seen = 1, role = 'admin'", 1, [{ uncompared: true }]],
  ['the table is large, and could hide one', 2, 'seen = 1', 1, [{ uncompared: true }]],
])('with a saved baseline, where %s', async (_, maxRows, assignments, code, moves) => {
  const db = await database(
    'sqlite',
    `CREATE TABLE orders (id INTEGER PRIMARY KEY, ref TEXT);
     CREATE TABLE users (id INTEGER PRIMARY KEY, seen INT, role TEXT);
     INSERT INTO users VALUES (6, 0, 'clerk'), (7, 0, 'clerk'), (8, 0, 'clerk')`,
  )
  const cwd = project({ 'verify.yaml': contract(db.url, maxRows) })
  const step = (flag) =>
    readback(['verify-run', '--verify', 'verify.yaml', '--actor', '7', '--json', flag, 'before.json'], {
      cwd,
    })
  expect((await step('--capture-baseline')).code).toBe(0)
  await db.exec(`INSERT INTO orders (ref) VALUES ('A'); UPDATE users SET ${assignments} WHERE id = 7`)
  const run = await step('--baseline')
  expect({ code: run.code, moves: run.json().evidence.frame.moves }).toMatchObject({ code, moves })
})

test.each([
  ['holds the actor', 'used = 1 WHERE id = 1', 0],
  ['holds another user', 'used = 1 WHERE id = 7', 1],
  ['comes to hold the actor', 'used = 1, owner = 7 WHERE id = 7', 1],
])('a saved baseline tells that an actor column outside the key %s', async (_, update, code) => {
  const db = await database(
    'sqlite',
    `CREATE TABLE orders (id INTEGER PRIMARY KEY, ref TEXT);
     CREATE TABLE tokens (id INTEGER PRIMARY KEY, owner INT, used INT);
     INSERT INTO tokens VALUES (1, 7, 0), (7, 8, 0)`,
  )
  const text = contract(db.url, 9)
    .replace('users, columns: [seen]', 'tokens, columns: [used, owner]')
    .replace('column: id', 'column: owner')
  const cwd = project({ 'verify.yaml': text })
  const step = (flag) =>
    readback(['verify-run', '--verify', 'verify.yaml', '--actor', '7', flag, 'before.json'], { cwd })
  await step('--capture-baseline')
  await db.exec(`INSERT INTO orders (ref) VALUES ('A'); UPDATE tokens SET ${update}`)
  expect((await step('--baseline')).code).toBe(code)
})
