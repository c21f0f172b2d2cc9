import { afterEach, expect, test, vi } from 'vitest'
import { UnreadableError } from '../../src/model/errors.js'
import { toParams } from '../../src/model/json.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { judgeWindow } from '../../src/monitor/result.js'
import { openWindow } from '../../src/monitor/window.js'
import { DAMAGE, HISTORY, ORDER, OWES_HISTORY, params, shop } from './shop.js'

// Time passes only while the check sleeps, so that a loaded machine cannot reorder events.
const clock = vi.hoisted(() => ({ now: 0 }))
vi.mock('node:timers/promises', async (original) => {
  const timers = await original()
  // The check's own sleeps are those that can be aborted; a source's stay real.
  const setTimeout = async (ms, value, options) =>
    options ? (clock.now += ms) : timers.setTimeout(ms, value)
  return { ...timers, setTimeout }
})
afterEach(() => vi.restoreAllMocks())

/** Runs each SQL of `timeline` once its second has come, on a real database. The write ends at 0. */
async function play(changes, timeline, alter = (period) => period) {
  const { db, contract } = await shop({ ...changes, database: { settle_s: 1, ...changes.database } })
  const write = { contract: { ...contract, pollIntervalS: 0.25 }, params: toParams(params), actor: '7' }
  const window = await openWindow(write, await openDatabase(contract.database.connection))
  const pending = [...timeline]
  const looks = []
  const watch = {
    tables: window.watch.tables,
    read: (read) => window.watch.read(read),
    async next() {
      const second = clock.now / 1000
      looks.push(second)
      while (pending[0]?.[0] <= second) await db.exec(pending.shift()[1])
      alter(undefined, second)
      return alter(await window.watch.next(), second)
    },
  }
  clock.now = 0
  vi.spyOn(performance, 'now').mockImplementation(() => clock.now)
  try {
    return { ...(await judgeWindow(write, { ...window, watch }, {})), looks }
  } finally {
    await window.watch.close()
  }
}

const everyHalfSecond = (sql) => Array.from({ length: 40 }, (_, n) => [n / 2, sql])
const downAt = (isDown) => (period, second) => {
  if (isDown(second)) throw new UnreadableError('the server went away')
  return period
}

test('a prompt write costs one settle interval', async () => {
  expect(await play({ effect: { timeout_s: 5 } }, [[0, ORDER]])).toMatchObject({
    verdict: 'CONFIRMED',
    looks: [0, 1],
  })
})

test('a slow write is polled for, and then settles', async () => {
  const result = await play({ effect: { timeout_s: 5 } }, [[0.4, ORDER]])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', looks: [0, 0.25, 0.5, 1.5] })
})

test('a lost write is refuted at its timeout, whose quiet counts as the settle', async () => {
  const result = await play({ effect: { timeout_s: 2 } }, [])
  expect(result).toMatchObject({ verdict: 'REFUTED', outcome: 'halted_before_effect' })
  expect(result.looks.at(-1)).toBe(2)
})

test('a duplicate that lands during the settle is refuted', async () => {
  const twin = "INSERT INTO orders VALUES (2, 'ref-zebra', 7)"
  expect(
    await play({}, [
      [0, ORDER],
      [0.5, twin],
    ]),
  ).toMatchObject({ verdict: 'REFUTED' })
})

test.each([0.5, 2.5, 3])('F19: a job that writes at %s s, before the recheck, refutes', async (second) => {
  const result = await play({ database: { recheck_after_s: 3 } }, [
    [0, ORDER],
    [second, DAMAGE],
  ])
  expect(result).toMatchObject({
    verdict: 'REFUTED',
    frame: { status: 'refuted', moves: [{ table: 'staff' }] },
  })
})

test.each([
  [0.5, [0, 2, 3]],
  [2.5, [0, 2, 3, 4]],
])('a related row at %s s is confirmed after one quiet interval', async (second, looks) => {
  const changes = { database: { recheck_after_s: 3 }, frame: OWES_HISTORY }
  const result = await play(changes, [
    [0, ORDER],
    [second, HISTORY],
  ])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', looks, recheckedAfterS: 3 })
})

test('a recheck sooner than settle_s still forgives the rows that it waits for', async () => {
  const changes = { database: { recheck_after_s: 0.5 }, frame: OWES_HISTORY }
  expect(
    await play(changes, [
      [0, ORDER],
      [0.3, HISTORY],
    ]),
  ).toMatchObject({ verdict: 'CONFIRMED', looks: [0, 1, 2] })
})

test('F20: a database that never stops changing is undecided after its attempts', async () => {
  const churn = everyHalfSecond('UPDATE staff SET visits = visits + 1')
  const result = await play({ database: { settle_attempts: 3 } }, [[0, ORDER], ...churn])
  expect(result).toMatchObject({
    verdict: 'INDETERMINATE',
    frame: { status: 'not_checked' },
    looks: [0, 1, 2, 3],
  })
  expect(result.reasons.join()).toMatch(/never settled.* in staff; .*something else/)
})

test('a last interval that was not quiet is never confirmed, though every row is explained', async () => {
  const result = await play({ frame: OWES_HISTORY }, [
    [0, ORDER],
    [0.5, HISTORY],
  ])
  expect(result.verdict).toBe('INDETERMINATE')
})

test('F21: log tables may grow between the settle reads', async () => {
  const growth = everyHalfSecond('INSERT INTO log VALUES (NULL)')
  const result = await play({ database: { allow_tables: ['log'] } }, [[0, ORDER], ...growth])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', looks: [0, 1] })
})

test('a permanent gap is not waited out', async () => {
  const hidden = (period) => period && { ...period, gaps: [{ table: 'orders', reason: 'it is hidden' }] }
  const result = await play({ effect: { timeout_s: 60 }, database: { recheck_after_s: 60 } }, [], hidden)
  expect(result).toMatchObject({ verdict: 'INDETERMINATE', looks: [0] })
  expect(result.evidence.frame.recheck).toEqual({ after_s: 60, done: false })
})

test('a look that fails is made up for by the next', async () => {
  const result = await play(
    { effect: { timeout_s: 5 } },
    [[0, ORDER]],
    downAt((second) => second < 0.5),
  )
  expect(result.verdict).toBe('CONFIRMED')
})

test.each([
  ['from the first look', 0, [[0, ORDER]]],
  ['at the last look', 1, [[0, ORDER]]],
  ['before a slow write lands', 0.25, [[0.5, ORDER]]],
])('a store that is lost %s is undecided, with its cause', async (_, from, timeline) => {
  const result = await play(
    { effect: { timeout_s: 1 } },
    timeline,
    downAt((second) => second >= from),
  )
  expect(result.verdict).toBe('INDETERMINATE')
  expect(result.reasons.join()).toMatch(/the server went away/)
})
