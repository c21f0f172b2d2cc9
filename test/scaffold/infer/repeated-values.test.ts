import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const order = (n) => ({ note: `Leave it at door ${n * 37} please` })

/** Each save adds an order and a task. `cells` gives their other columns, and is told which fault to commit. */
async function shop(cells) {
  let fault
  const infer = app(
    `CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, meta TEXT);
     CREATE TABLE tasks (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, uid TEXT, payload TEXT);
     ${fill('orders', 30, "n, 'Note ' || n, NULL")}`,
    (sql, { note }) => {
      const text = (value) => (typeof value === 'object' ? JSON.stringify(value) : (value ?? null))
      const key = randomUUID()
      const { meta, uid, payload } = cells({ note, key, copy: fault ? randomUUID() : key, fault })
      const id = sql('INSERT INTO orders VALUES (NULL, ?, ?)', note, text(meta))
      sql('INSERT INTO tasks VALUES (NULL, ?, ?, ?)', id, text(uid), text(payload))
    },
  )
  const check = await infer(order(1), order(2), order(3))
  const verdict = (planted?: string) => {
    fault = planted
    return check.verdict(order(4))
  }
  return { misses: check.misses, verdict }
}

test.each([
  ['a column and a member', ({ key, copy }) => ({ uid: key, payload: { id: copy, kind: 'mail' } })],
  ['two members', ({ key, copy }) => ({ payload: { id: key, headers: { root: copy, kind: 'mail' } } })],
  ['a member and a column of another row', ({ key, copy }) => ({ meta: { job: { id: key } }, uid: copy })],
  ['members of two rows', ({ key, copy }) => ({ meta: { trace: key }, payload: { trace: copy } })],
])('one fresh value in %s must stay one', async (_, cells) => {
  const { misses, verdict } = await shop(cells)
  expect(misses).toEqual([])
  expect([await verdict(), await verdict('another key')]).toEqual(['CONFIRMED', 'REFUTED'])
})

test('a list that departs from its pattern by another fresh value is in doubt', async () => {
  const { misses, verdict } = await shop(({ note, key, copy }) => ({
    uid: key,
    payload: { args: [note, copy] },
  }))
  expect(misses).toEqual([])
  expect([await verdict(), await verdict('another key')]).toEqual(['CONFIRMED', 'INDETERMINATE'])
})

test('a fresh value that stands twice in a list makes a draft', async () => {
  const { misses } = await shop(({ note, key }) => ({ payload: [note, key, { root: key }] }))
  expect(misses).toEqual([expect.stringContaining('tasks.payload')])
})

test.each([
  ['a document', (note, at) => ({ order: { note }, at })],
  ['a list', (note, at) => ({ events: [{ note, at }] })],
  ['a text', (note, at) => `Noted ${note} at ${at} by the shop`],
])('the present time in %s need not equal another reading of the clock', async (_, payloadOf) => {
  const { misses, verdict } = await shop(({ note, fault }) => {
    const now = Date.now()
    const at = new Date(now + ({ later: 1, stale: -864e5 }[fault] ?? 0)).toISOString()
    return { meta: new Date(now).toISOString(), payload: payloadOf(note, at) }
  })
  expect(misses).toEqual([])
  expect(await verdict('later')).toBe('CONFIRMED')
  expect(await verdict('stale')).not.toBe('CONFIRMED')
})

test.each(['-', ''])(
  'two keys of one write that always differed must not be one, joined by %j',
  async (dash) => {
    const { verdict } = await shop(({ key, fault }) => ({
      meta: key,
      uid: (fault ? key : randomUUID()).replaceAll('-', dash),
    }))
    expect([await verdict(), await verdict('one key')]).toEqual(['CONFIRMED', 'INDETERMINATE'])
  },
)
