// Writes that any app makes, under the contract that a person would first write for each.
import { describe, expect, test } from 'vitest'
import { database, engines } from '../support/databases.js'
import { check, param } from './check.js'
import { SETTLE } from './clinic.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const TEAMS = `
  CREATE TABLE teams (id INTEGER PRIMARY KEY, seats INTEGER);
  CREATE TABLE users (id INTEGER PRIMARY KEY, team_id INTEGER);
  CREATE TABLE stock (sku VARCHAR(9) PRIMARY KEY, qty INTEGER);
  CREATE TABLE tags (id INTEGER PRIMARY KEY, team_id INTEGER, tag VARCHAR(9), qty INTEGER DEFAULT 0);
  CREATE TABLE wallets (id INTEGER PRIMARY KEY, balance DOUBLE PRECISION, due DOUBLE PRECISION, at VARCHAR(40));
  INSERT INTO wallets VALUES (1, 100, 0, NULL);
  INSERT INTO teams VALUES (1, 2), (2, 0);
  INSERT INTO users VALUES (1, 1), (2, 1);
  INSERT INTO stock VALUES ('a', 5), ('b', 5);
  INSERT INTO tags VALUES (1, 2, 'z', 0), (2, 1, 'a', 0), (3, 1, 'b', 0);`

async function verdictOf({ effect, related = [], params, schema = TEAMS, ...top }, sql, engine = 'sqlite') {
  const db = await database(engine, schema)
  const verifier = { kind: 'database', url: db.readerUrl }
  const contract = { verifier, effects: [effect], frame: { database: SETTLE, related }, ...top }
  return (await check(contract, params, () => db.exec(sql))).verdict
}

test.each([
  [null, 'UPDATE users SET team_id = NULL', C],
  [2, 'UPDATE users SET team_id = 2', C],
  [2, 'UPDATE users SET team_id = NULL', R],
  [2, 'UPDATE users SET team_id = 2 WHERE id = 1', R],
])("a deleted team's members go to %j: %s is %s", async (team_id, sql, verdict) => {
  const effect = { kind: 'record_deleted', table: 'teams', match: { id: param('id') } }
  const link = { team_id: { same_as: 'teams.id' } }
  const related = [{ table: 'users', change: 'changed', link, count: 'all', columns: { team_id } }]
  const write = `DELETE FROM teams WHERE id = 1; ${sql}`
  expect(await verdictOf({ effect, related, params: { id: 1 } }, write)).toBe(verdict)
})

test.each(engines)('an edit of the key on %s', async (engine) => {
  const effect = {
    kind: 'record_updated',
    table: 'stock',
    match: { sku: param('old') },
    columns: { sku: param('sku') },
  }
  const rename = (more) =>
    verdictOf({ effect, params: { old: 'a', sku: 'c' } }, `UPDATE stock SET ${more} WHERE sku = 'a'`, engine)
  expect([await rename("sku = 'c'"), await rename("sku = 'd'"), await rename("sku = 'c', qty = 0")]).toEqual([
    C,
    R,
    R,
  ])
})

test.each([
  ["(1, 'c', 0), (1, 'a', 0)", C],
  ["(1, 'c', 0), (1, 'd', 0)", R],
  ["(1, 'c', 9), (1, 'a', 0)", R],
  ["(2, 'c', 0), (1, 'a', 0)", R],
])('a list that is replaced by %s, under the ids of the old rows, is %s', async (rows, verdict) => {
  const effect = {
    kind: 'record_written',
    table: 'tags',
    replaces: true,
    count: { each: param('tags') },
    match: { team_id: param('id'), tag: { item: null } },
  }
  const write = `DELETE FROM tags WHERE team_id = 1; INSERT INTO tags (team_id, tag, qty) VALUES ${rows}`
  expect(await verdictOf({ effect, params: { id: 1, tags: ['c', 'a'] } }, write)).toBe(verdict)
})

const NEW_TAG = { kind: 'record_written', table: 'tags', count_new_only: true }

test.each([
  [0, C],
  [2, R],
])('stock that stays as it is, for a line of %i, is %s', async (qty, verdict) => {
  const effect = { ...NEW_TAG, match: { tag: param('sku'), qty: param('qty') } }
  const columns = { qty: { step: -1, times: param('qty') } }
  const related = [{ table: 'stock', change: 'changed', link: { sku: { same_as: 'tags.tag' } }, columns }]
  const write = `INSERT INTO tags VALUES (4, NULL, 'a', ${qty})`
  expect(await verdictOf({ effect, related, params: { sku: 'a', qty } }, write)).toBe(verdict)
})

test.each([
  [null, I],
  [1, R],
])("no step of the parent's counter, where the parent is %j, is %s", async (team, verdict) => {
  const effect = {
    kind: 'record_written',
    table: 'users',
    count_new_only: true,
    match: { team_id: param('team') },
  }
  const link = { id: { same_as: 'users.team_id' } }
  const related = [{ table: 'teams', change: 'changed', link, columns: { seats: { step: 1 } } }]
  const write = `INSERT INTO users VALUES (3, ${team})`
  expect(await verdictOf({ effect, related, params: { team } }, write)).toBe(verdict)
})

describe('a sent value that is stored nowhere', () => {
  const each = { ...NEW_TAG, count: { each: param('lines') } }
  const bySku = { ...each, match: { tag: { item: null, transform: { member: 'sku' } } } }
  const byCode = {
    ...each,
    match: { tag: { item: null, transform: [{ member: 'sku' }, { member: 'code' }] } },
  }
  const write = "INSERT INTO tags (id, tag) VALUES (4, 'a')"

  test.each([
    ['a list that is only counted', I, { ...each, match: { tag: 'a' } }, ['ann']],
    ['a member that is not read', I, bySku, [{ sku: 'a', qty: 5 }]],
    ['the same, named as not stored', C, bySku, [{ sku: 'a', qty: 5 }], { not_stored: ['lines.qty'] }],
    ['a member of a member', I, byCode, [{ sku: { code: 'a', size: 5 } }]],
    ['an empty member', C, bySku, [{ sku: 'a', qty: null }]],
  ])('%s is %s', async (_, verdict, effect, lines, top) => {
    expect(await verdictOf({ effect, params: { lines }, ...top }, write)).toBe(verdict)
  })
})

const WALLET = { kind: 'record_updated', table: 'wallets', match: { id: 1 } }

describe.each(engines)('money in a floating-point column on %s', (engine) => {
  test.each([
    ['89.9', C],
    ['89.91', R],
    ['89.9000001', R],
  ])('a payment of 89.9 that takes %s is %s', async (taken, verdict) => {
    const effect = { ...WALLET, columns: { balance: { step: -1, times: param('paid') } } }
    const write = `UPDATE wallets SET balance = balance - ${taken}`
    expect(await verdictOf({ effect, params: { paid: '89.9' } }, write, engine)).toBe(verdict)
  })

  test.each([
    [{ difference: [{ same_as: 'self.balance' }, param('n')] }, '99.99', 'balance - 99.99'],
    [{ sum: [{ same_as: 'self.balance' }, param('n')] }, '-99.99', 'balance - 99.99'],
    [{ param: 'n', transform: { scale: 100 } }, '19.99', 'balance * 19.99'],
  ])('%j holds to the cent', async (due, n, sql) => {
    const verdict = (more) =>
      verdictOf(
        { effect: { ...WALLET, columns: { due } }, params: { n } },
        `UPDATE wallets SET due = ${sql}${more}`,
        engine,
      )
    expect([await verdict(''), await verdict(' + 0.01')]).toEqual([C, R])
  })
})

test.each([
  ['2027-01-02T10:00:00.000+00:00', I],
  ['2027-01-02T10:00:01.000Z', R],
])('a moment that is stored as %s is %s', async (stored, verdict) => {
  const effect = { ...WALLET, columns: { at: param('at') } }
  const write = `UPDATE wallets SET at = '${stored}'`
  expect(await verdictOf({ effect, params: { at: '2027-01-02T10:00:00Z' } }, write)).toBe(verdict)
})

test('an item that stays on a list must keep what it held, also where only the columns name it', async () => {
  const effect = {
    kind: 'record_written',
    table: 'tags',
    replaces: true,
    count: { each: param('tags') },
    match: { team_id: param('id') },
    columns: { tag: { item: null } },
  }
  const db = await database('sqlite', `${TEAMS} UPDATE tags SET qty = 7 WHERE tag = 'b'`)
  const contract = {
    verifier: { kind: 'database', url: db.readerUrl },
    effects: [effect],
    frame: { database: SETTLE },
  }
  const write = "DELETE FROM tags WHERE team_id = 1; INSERT INTO tags VALUES (8, 1, 'b', 0), (9, 1, 'c', 0)"
  const { reasons } = await check(contract, { id: 1, tags: ['b', 'c'] }, () => db.exec(write))
  expect(reasons.join()).toMatch(/lost its qty/)
})

test('a record that may have been overwritten, and not replaced, is undecided', async () => {
  const effects = [
    { kind: 'record_deleted', table: 'tags', match: { tag: 'z' } },
    { ...NEW_TAG, match: { tag: 'y', team_id: 2 } },
  ]
  expect(await verdictOf({ effects, params: {} }, "UPDATE tags SET tag = 'y' WHERE id = 1")).toBe(I)
})

test("a link to a key's new value selects nothing, and is not taken to hold", async () => {
  const effect = { kind: 'record_updated', table: 'teams', match: { id: 1 }, columns: { id: 9 } }
  const team_id = { same_as: 'teams.id' }
  const verdict = (link, more) =>
    verdictOf(
      {
        effect,
        related: [{ table: 'users', change: 'changed', link, count: 'all', columns: { team_id } }],
        params: {},
      },
      `UPDATE teams SET id = 9 WHERE id = 1; ${more}`,
    )
  const old = { team_id: { ...team_id, before: true } }
  expect([
    await verdict({ team_id }, ''),
    await verdict(old, ''),
    await verdict(old, 'UPDATE users SET team_id = 9'),
  ]).toEqual([I, R, C])
})

test('a product that is rounded to a number which ends in 0 holds', async () => {
  const effect = { ...WALLET, columns: { due: { product: [param('net'), '1.2'], round: 0 } } }
  expect(await verdictOf({ effect, params: { net: 1008 } }, 'UPDATE wallets SET due = 1210')).toBe(C)
})

test.runIf(engines.includes('postgres')).each([
  ['0.5', C],
  ['0.01', I],
])('a step of %s on a 32-bit float is %s, and a wrong one is refuted', async (amount, verdict) => {
  const schema =
    'CREATE TABLE tanks (id INTEGER PRIMARY KEY, litres REAL); INSERT INTO tanks VALUES (1, 250000)'
  const columns = { litres: { step: 1, times: param('amount') } }
  const effect = { kind: 'record_updated', table: 'tanks', match: { id: 1 }, columns }
  const fill = (by) =>
    verdictOf({ effect, schema, params: { amount } }, `UPDATE tanks SET litres = litres + ${by}`, 'postgres')
  expect([await fill(amount), await fill(5)]).toEqual([verdict, R])
})

test.each([
  ['A', "UPDATE stock SET qty = 9 WHERE sku = 'a'", I],
  ['a ', "UPDATE stock SET qty = 9 WHERE sku = 'a'", I],
  ['A', "UPDATE stock SET qty = 9 WHERE sku = 'b'", R],
  ['B', "UPDATE stock SET qty = 9 WHERE sku = 'b'", R, "INSERT INTO stock VALUES ('B', 1)"],
])('an app may find the record %j in another case: %s is %s', async (sku, sql, verdict, more = '') => {
  const effect = { kind: 'record_updated', table: 'stock', match: { sku: param('sku') }, columns: { qty: 9 } }
  expect(await verdictOf({ effect, schema: TEAMS + more, params: { sku } }, sql)).toBe(verdict)
})
