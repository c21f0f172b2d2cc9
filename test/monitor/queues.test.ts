import { describe, expect, test } from 'vitest'
import { openCheck, verify } from '../../src/index.js'
import { Waiting } from '../../src/monitor/waiting.js'
import { project, readback } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import { virtualClock } from '../support/virtual-clock.js'
import { orderContract, parse, SHOP } from './shop.js'

const JOBS = `
  CREATE TABLE jobs (id INTEGER PRIMARY KEY, state VARCHAR(20), is_done BOOLEAN DEFAULT FALSE, done_at TIMESTAMP NULL);
  CREATE TABLE keyless_jobs (tries INTEGER);`
const QUEUE = { table: 'jobs', pending: { state: ['new', 'running'] } }
const HISTORY_RULE = { table: 'history', change: 'added', link: { order_id: { same_as: 'order.id' } } }

const about = (id) => ({ params: { ref: `ref-${id}` }, actor: '7' })
const order = (id) => `INSERT INTO orders VALUES (${id}, 'ref-${id}', 7)`
const queued = (id) => `INSERT INTO jobs (id, state) VALUES (${id}, 'new')`
const history = (id, orderId = id) => `INSERT INTO history VALUES (${id}, ${orderId})`
const done = (id) => `UPDATE jobs SET state = 'done', is_done = TRUE, done_at = '2030-01-01' WHERE id = ${id}`

/** Each order owes a history row, which a job adds. Each SQL of `timeline` runs once its second has come. */
async function shop(queue, timeline, engine = 'sqlite') {
  const db = await database(engine, SHOP + JOBS)
  const allow_tables = ['jobs', 'keyless_jobs'].map((table) => ({ table, mode: 'skip', reason: 'a queue' }))
  const text = orderContract(db.readerUrl, {
    database: { settle_s: 1, allow_tables, queues: queue ? [queue] : [] },
    frame: { related: [{ ...HISTORY_RULE, columns: { id: { is: 'any' } } }] },
  })
  const contract = { ...parse(text), pollIntervalS: 0.5 }
  const clock = virtualClock(timeline.map(([second, sql]) => [second, () => db.exec(sql)]))
  const place = (id) => verify(contract, about(id), () => db.exec(order(id)))
  return { db, text, contract, clock, place }
}

const FIVE_BEHIND = [
  [0.1, queued(1)],
  [5, history(1)],
  [5, done(1)],
]

describe('a worker that is 5 s behind', () => {
  test('stops a correct write whose contract names no queue', async () => {
    const { place } = await shop(undefined, FIVE_BEHIND)
    expect((await place(1)).verdict).toBe('REFUTED')
  })

  const tests = [QUEUE.pending, { is_done: false }, { done_at: null }]
  test.each(engines.flatMap((engine) => tests.map((pending) => [engine, pending])))(
    'is waited for on %s, by %j',
    async (engine, pending) => {
      const { place, clock } = await shop({ table: 'jobs', pending }, FIVE_BEHIND, engine)
      expect((await place(1)).verdict).toBe('CONFIRMED')
      expect(clock.ms).toBe(6000)
    },
  )

  test('is waited for on a queue that is never empty, and later jobs are not', async () => {
    const others = Array.from({ length: 40 }, (_, n) => [
      [n / 2, queued(100 + n)],
      [5 + n / 2, done(100 + n)],
    ])
    const { place, clock } = await shop(QUEUE, [...FIVE_BEHIND, ...others.flat()])
    expect((await place(1)).verdict).toBe('CONFIRMED')
    expect(clock.ms).toBe(7000)
  })

  test.each([
    ['once', [], 'CONFIRMED'],
    ['twice', [[5, `${history(3, 1)}`]], 'INDETERMINATE'],
  ])('adds a row %s for one write while the next is open', async (_, more, verdict) => {
    const second = [
      [0.2, queued(2)],
      [8, history(2)],
      [8, done(2)],
    ]
    const { db, contract } = await shop(QUEUE, [...FIVE_BEHIND, ...more, ...second])
    const checks = []
    for (const id of [1, 2]) {
      checks.push(await openCheck(contract, about(id)))
      await db.exec(order(id))
    }
    const results = await Promise.all(checks.map((check) => check.finish()))
    expect(results.map((result) => result.verdict)).toEqual([verdict, verdict])
  })

  test("leaves no late row for the next write's window", async () => {
    const { place } = await shop(QUEUE, [...FIVE_BEHIND, [6.1, queued(2)], [11, history(2)], [11, done(2)]])
    for (const id of [1, 2]) expect(await place(id)).toMatchObject({ verdict: 'CONFIRMED', reasons: [] })
  })

  test('refutes the write if its job adds the row twice', async () => {
    const { place } = await shop(QUEUE, [[4, history(2, 1)], ...FIVE_BEHIND])
    expect((await place(1)).verdict).toBe('REFUTED')
  })
})

test('a job that leaves the queue before its row comes is given one more interval', async () => {
  const { place } = await shop({ table: 'jobs' }, [
    [0.1, queued(1)],
    [5, 'DELETE FROM jobs'],
    [5.5, history(1)],
  ])
  expect((await place(1)).verdict).toBe('CONFIRMED')
})

test.each([
  ['CONFIRMED', history(1)],
  ['REFUTED', `${history(1)}, (2, 1)`],
])('a job that the first one queues is waited for, and the write is %s', async (verdict, rows) => {
  const { place } = await shop(QUEUE, [
    [0.1, queued(1)],
    [3, queued(2)],
    [3, done(1)],
    [8, rows],
    [8, done(2)],
  ])
  const { verdict: found, reasons } = await place(1)
  expect([found, reasons.join()]).toEqual([verdict, expect.not.stringContaining('found 0')])
})

test('a job with no key is not taken for done when its row changes', async () => {
  const { place } = await shop({ table: 'keyless_jobs' }, [
    [0.1, 'INSERT INTO keyless_jobs VALUES (0)'],
    [2, 'UPDATE keyless_jobs SET tries = 1'],
    [5, history(1)],
    [5, 'DELETE FROM keyless_jobs'],
  ])
  expect((await place(1)).verdict).toBe('CONFIRMED')
})

test.each([
  ['has yet to come', []],
  ['has come', [[1, history(1)]]],
])('a job that is never done leaves the write undecided, when its row %s', async (_, rows) => {
  const { place, clock } = await shop({ ...QUEUE, timeout_s: 4 }, [[0.1, queued(1)], ...rows])
  const { verdict, reasons } = await place(1)
  expect([verdict, clock.ms]).toEqual(['INDETERMINATE', 4000])
  expect(reasons[0]).toMatch(/^the queue jobs still held jobs .* after 4 s.*timeout_s$/)
})

test('a column that the queue lacks is refused before the write', async () => {
  const { place } = await shop({ table: 'jobs', pending: { stat: 'new' } }, [])
  await expect(place(1)).rejects.toMatchObject({ code: 'unknown-column' })
})

test("shadow's quiet_s does not replace the wait, and a queue that cannot be read is not taken for empty", async () => {
  const waiting = new Waiting((await shop(QUEUE, [])).contract, 0, 2)
  const polls = [
    { gap: 'down' },
    { ids: new Set(['a']) },
    { gap: 'down' },
    { ids: new Set(['b']) },
    { gap: 'down' },
  ]
  const seen = polls.map((jobs) => {
    const at = waiting.dueAt
    const poll = { startedAt: at, endedAt: at, movedTables: [], movedSurfaces: [], blind: [], jobs: [jobs] }
    return [at, waiting.isOverAfter(poll)]
  })
  expect(seen).toEqual([2000, 2500, 3000, 3500, 5500].map((at) => [at, at === 5500]))
  expect(waiting.doubt).toBeUndefined()
})

test('the second step of verify-run waits for the queue too', async () => {
  const { db, text } = await shop({ ...QUEUE, timeout_s: 0 }, [])
  const cwd = project({ 'verify.yaml': text.replace('"settle_s": 1', '"settle_s": 0.01') })
  const run = (flag) =>
    readback(`verify-run --verify verify.yaml --actor 7 --param ref=ref-1 ${flag} before.json`.split(' '), {
      cwd,
    })
  expect((await run('--capture-baseline')).code).toBe(0)
  for (const sql of [order(1), history(1), queued(1)]) await db.exec(sql)
  expect((await run('--baseline')).stdout).toMatch(/INDETERMINATE[^]*the queue jobs still held jobs/)
})

test.each([
  [[{ table: 'tasks' }], 'CONFIRMED'],
  [[], 'REFUTED'],
])('with the queues %j, a job that came and went is %s', async (queues, verdict) => {
  const db = await database('sqlite', `${SHOP} CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT)`)
  const contract = parse(orderContract(db.readerUrl, { database: { queues } }))
  const write = () => db.exec(`${order(1)}; INSERT INTO tasks VALUES (NULL); DELETE FROM tasks`)
  expect((await verify(contract, about(1), write)).verdict).toBe(verdict)
})
