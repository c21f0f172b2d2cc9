import { describe, expect, test } from 'vitest'
import { contract, judgeSteps, NOW, table } from '../support/timeline.js'

const tables = [
  table('users', { id: 'integer', role: 'text', seen: 'integer', logins: 'integer', theme: 'text' }),
  table('tokens', { id: 'integer', owner: 'integer', issuer: 'integer', used: 'integer' }),
  table('visits', { id: 'integer', user_id: 'integer', at: 'integer', note: 'text' }),
  table('shops', { id: 'integer', sales: 'integer', touched: 'integer' }),
  table('orders', {
    id: 'integer',
    ref: 'text',
    state: 'text',
    rev: 'integer',
    price: 'integer',
    shop: 'integer',
  }),
]
const seed = {
  users: [7, 8].map((id) => ({ id, role: 'clerk', seen: 1, logins: 1, theme: 'light' })),
  tokens: [
    { id: 1, owner: 7, issuer: 7, used: 1 },
    { id: 7, owner: 8, issuer: 8, used: 1 },
    { id: 3, owner: 8, issuer: 7, used: 1 },
    { id: 4, owner: 7, issuer: 7, used: 1 },
  ],
  visits: [{ id: 1, user_id: 7, at: 1 }],
  shops: [1, 2].map((id) => ({ id, sales: 0, touched: 1 })),
  orders: ['A', 'a', 'B'].map((ref, at) => ({ id: at + 1, ref, state: 'open', rev: 1, price: 5, shop: 1 })),
}
const actorRow = (table, columns, actor_column, more) => ({
  table,
  columns,
  change: 'changed',
  relation: 'actor_row',
  actor_column,
  ...more,
})
const EXCUSES = [
  actorRow('users', ['seen', 'logins'], 'id', { shapes: { seen: 'clock', logins: 'step' }, max_rows: 1 }),
  actorRow('users', ['theme'], 'id'),
  actorRow('tokens', ['used'], 'issuer', { actor_columns: ['issuer', 'owner'], max_rows: 1 }),
  actorRow('visits', ['id', 'user_id', 'at'], 'user_id', {
    change: 'added',
    shapes: { at: 'clock' },
    max_rows: 1,
  }),
  { table: 'orders', columns: ['rev'], change: 'changed', relation: 'target' },
  { table: 'shops', columns: ['touched'], change: 'changed', relation: 'target', rule: 'shop' },
]

function closing(excuses = EXCUSES, related = []) {
  const shop = {
    name: 'shop',
    table: 'shops',
    change: 'changed',
    link: { id: { same_as: 'order.shop' } },
    columns: { sales: { step: 1 } },
  }
  const learned = {
    excuses,
    proposal_sha256: `sha256:${'0'.repeat(64)}`,
    approved_by: 'test',
    approved_at: 'now',
  }
  return contract(`effects: [{kind: record_updated, name: order, table: orders, match: {ref: {param: ref}}, columns: {state: closed}}]
frame: ${JSON.stringify({ related: [shop, ...related], learned })}`)
}

function close(rows, at) {
  rows.orders[at].state = 'closed'
  rows.shops[0].sales++
}

function judged(step, { actor = '7', under = closing(), ...more } = {}) {
  const write = { contract: under, params: { ref: 'A' }, actor: actor ?? undefined }
  return judgeSteps(tables, seed, [write], (rows) => {
    close(rows, 0)
    step(rows)
    return more
  })[0]
}

const set = (table, at, values) => (rows) => Object.assign(rows[table][at], values)
const add =
  (table, ...added) =>
  (rows) =>
    rows[table].push(...added)
const all =
  (...steps) =>
  (rows) =>
    steps.forEach((step) => step(rows))
const signIn = set('users', 0, { seen: NOW, logins: 2 })
const useToken = set('tokens', 0, { used: NOW })
const visit = add('visits', { id: 2, user_id: 7, at: NOW })
const revise = set('orders', 0, { rev: 2 })
const touchShop = set('shops', 0, { touched: NOW })

test("the actor's approved bookkeeping is confirmed, and the excuses used are named", () => {
  const bookkeeping = all(signIn, useToken, visit, revise, touchShop)
  expect(judged(bookkeeping)).toMatchObject({ verdict: 'CONFIRMED', frame: { excusesUsed: [0, 2, 3, 4, 5] } })
  expect(judged(bookkeeping, { under: closing([]) }).frame.collateralCount).toBe(5)
  expect(judged(() => {})).toMatchObject({ verdict: 'CONFIRMED', frame: { excusesUsed: [] } })
})

test.each([
  ["another user's row", signIn, set('users', 1, { seen: NOW, logins: 2 }), 'users'],
  ["another user's token, whose own id is the actor's", useToken, set('tokens', 1, { used: NOW }), 'tokens'],
  ["another column of the actor's row", signIn, all(signIn, set('users', 0, { role: 'admin' })), 'users'],
  ['a row moved to the actor', useToken, set('tokens', 1, { owner: 7, issuer: 7, used: NOW }), 'tokens'],
  ['a row moved away from the actor', useToken, set('tokens', 0, { owner: 8, used: NOW }), 'tokens'],
  ['a row added for another user', visit, add('visits', { id: 2, user_id: 8, at: NOW }), 'visits'],
  ['a row added for nobody', visit, add('visits', { id: 7, at: NOW }), 'visits'],
  ['a removal where changes were learned', useToken, (rows) => rows.tokens.shift(), 'tokens'],
  ['a removal where additions were learned', visit, (rows) => rows.visits.shift(), 'visits'],
  [
    'an added row where changes were learned',
    useToken,
    add('tokens', { id: 9, owner: 7, issuer: 7, used: NOW }),
    'tokens',
  ],
  ['a change where additions were learned', visit, set('visits', 0, { at: NOW }), 'visits'],
  [
    'another column of an added row',
    visit,
    add('visits', { id: 2, user_id: 7, at: NOW, note: 'x' }),
    'visits',
  ],
  ['a look-alike of the target', revise, set('orders', 1, { rev: 2 }), 'orders'],
  ['another column of the target', revise, set('orders', 0, { rev: 2, price: 0 }), 'orders'],
  [
    "the target's excused column on a second row",
    revise,
    all(revise, set('orders', 2, { rev: 2 })),
    'orders',
  ],
  ["a related row's excused column on another row", touchShop, set('shops', 1, { touched: NOW }), 'shops'],
  ['a token that the actor issued and a colleague owns', useToken, set('tokens', 2, { used: NOW }), 'tokens'],
  [
    'twenty added rows where one was learned',
    visit,
    add('visits', ...Array.from({ length: 20 }, (_, n) => ({ id: n + 2, user_id: 7, at: NOW }))),
    'visits',
  ],
  [
    'two changed rows where one was learned',
    useToken,
    all(useToken, set('tokens', 3, { used: NOW })),
    'tokens',
  ],
  [
    'the columns of two excuses at once',
    set('users', 0, { theme: 'dark' }),
    all(signIn, set('users', 0, { theme: 'dark' })),
    'users',
  ],
  ['a clock set to another time', signIn, set('users', 0, { seen: NOW + 3600 }), 'users'],
  ['a clock set to NULL', signIn, set('users', 0, { seen: null }), 'users'],
  ['a counter that jumps', signIn, set('users', 0, { logins: 50 }), 'users'],
  ['a counter that goes down', signIn, set('users', 0, { logins: 0 }), 'users'],
])('no excuse covers %s', (_, twin, fault, table) => {
  expect(judged(twin).verdict).toBe('CONFIRMED')
  const { verdict, frame } = judged(fault)
  expect(verdict).toBe('REFUTED')
  expect(new Set(frame.moves.map((move) => move.table))).toEqual(new Set([table]))
})

test.each([signIn, useToken, visit])(
  'the same move is refuted under another actor, and indeterminate under none (%#)',
  (step) => {
    const verdicts = ['7', '8', '07', null].map((actor) => judged(step, { actor }).verdict)
    expect(verdicts).toEqual(['CONFIRMED', 'REFUTED', 'REFUTED', 'INDETERMINATE'])
  },
)

test('a row handed to the actor is refuted even where the actor column is excused', () => {
  const under = closing([actorRow('tokens', ['used', 'owner'], 'owner')])
  expect(judged(useToken, { under }).verdict).toBe('CONFIRMED')
  expect(judged(set('tokens', 1, { owner: 7 }), { under }).verdict).toBe('REFUTED')
})

test('an excuse never overrides a column that the contract names', () => {
  const rule = {
    table: 'users',
    change: 'changed',
    link: { id: { is: 'actor' } },
    columns: { theme: 'blue' },
  }
  const dark = set('users', 0, { theme: 'dark' })
  expect(judged(dark).verdict).toBe('CONFIRMED')
  expect(judged(dark, { under: closing(EXCUSES, [rule]) }).verdict).toBe('REFUTED')
  const under = closing([
    { ...EXCUSES[4], columns: ['state'] },
    { ...EXCUSES[5], columns: ['sales'] },
  ])
  expect(judged(set('orders', 0, { state: 'void' }), { under }).verdict).toBe('REFUTED')
  expect(judged(set('shops', 0, { sales: 2 }), { under }).verdict).toBe('REFUTED')
})

test("a target excuse with no rule does not cover a related rule's row", () => {
  expect(judged(touchShop, { under: closing([{ ...EXCUSES[5], rule: undefined }]) }).verdict).toBe('REFUTED')
})

test('bookkeeping alone does not make up for a write that never landed', () => {
  const [judgment] = judgeSteps(
    tables,
    seed,
    [{ contract: closing(), params: { ref: 'A' }, actor: '7' }],
    signIn,
  )
  expect(judgment).toMatchObject({ verdict: 'REFUTED', outcome: 'halted_before_effect' })
})

describe('writes that overlap', () => {
  const together = (actors, step) => {
    const writes = ['A', 'B'].map((ref, at) => ({ contract: closing(), params: { ref }, actor: actors[at] }))
    const both = all(
      (rows) => close(rows, 0),
      (rows) => close(rows, 2),
      step,
    )
    return judgeSteps(tables, seed, writes, both).map(({ verdict }) => verdict)
  }

  test('among several actors, only an excuse with a shape explains', () => {
    const dark = set('users', 0, { theme: 'dark' })
    expect(together(['7', '8'], all(signIn, set('users', 1, { seen: NOW })))).toEqual([
      'CONFIRMED',
      'CONFIRMED',
    ])
    expect(together(['7', '7'], dark)).toEqual(['CONFIRMED', 'CONFIRMED'])
    expect(together(['7', '8'], dark)).toEqual(['INDETERMINATE', 'INDETERMINATE'])
  })

  test('each write spends its own rows', () => {
    const visits = (count) =>
      add('visits', ...Array.from({ length: count }, (_, n) => ({ id: n + 2, user_id: 7, at: NOW })))
    expect(together(['7', '7'], visits(2))).toEqual(['CONFIRMED', 'CONFIRMED'])
    expect(together(['7', '7'], visits(3))).toEqual(['INDETERMINATE', 'INDETERMINATE'])
  })
})

test("a move names its shapes and sent columns, but not a new row's id that equals a sent number", () => {
  const write = { contract: closing([]), params: { ref: 'A' }, actor: '7', sent: [{ num: '2' }, ' Dark '] }
  const step = all((rows) => close(rows, 0), set('users', 0, { seen: NOW, theme: 'dark' }), visit)
  expect(judgeSteps(tables, seed, [write], step)[0].frame.moves).toMatchObject([
    { table: 'users', actorColumns: ['id'], shapes: { seen: 'clock' }, sentColumns: ['theme'] },
    { table: 'visits', actorColumns: ['user_id'], shapes: { at: 'clock' }, sentColumns: [] },
  ])
})
