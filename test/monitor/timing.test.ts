import { afterEach, expect, test, vi } from 'vitest'
import { verify } from '../../src/index.js'
import { UnreadableError } from '../../src/model/errors.js'
import { Feed } from '../../src/monitor/feed.js'
import { virtualClock } from '../support/virtual-clock.js'
import { DAMAGE, HISTORY, ORDER, OWES_HISTORY, params, shop } from './shop.js'

afterEach(() => vi.restoreAllMocks())

/** Runs each SQL of `timeline` once its second has come, on a real database. The write ends at 0. */
async function play(changes, timeline, alter = (period) => period) {
  const { db, contract } = await shop({ ...changes, database: { settle_s: 1, ...changes.database } })
  const clock = virtualClock(timeline.map(([second, sql]) => [second, () => db.exec(sql)]))
  const polls = []
  const { next } = Feed.prototype
  const spyOnPolls = () =>
    vi.spyOn(Feed.prototype, 'next').mockImplementation(async function () {
      const second = clock.ms / 1000
      polls.push(second)
      alter(undefined, second)
      return alter(await next.call(this), second)
    })
  const options = { params, actor: '7' }
  return { ...(await verify({ ...contract, pollIntervalS: 0.25 }, options, spyOnPolls)), polls }
}

const everyHalfSecond = (sql) => Array.from({ length: 40 }, (_, n) => [n / 2, sql])
const downAt = (isDown) => (period, second) => {
  if (isDown(second)) throw new UnreadableError('the server went away')
  return period
}

test('a prompt write costs one settle interval', async () => {
  expect(await play({ effect: { timeout_s: 5 } }, [[0, ORDER]])).toMatchObject({
    verdict: 'CONFIRMED',
    polls: [0, 1],
  })
})

test('a slow write is polled for, and then settles', async () => {
  const result = await play({ effect: { timeout_s: 5 } }, [[0.4, ORDER]])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', polls: [0, 0.25, 0.5, 1.5] })
})

test('a lost write is refuted at its timeout, whose quiet counts as the settle', async () => {
  const result = await play({ effect: { timeout_s: 2 } }, [])
  expect(result).toMatchObject({ verdict: 'REFUTED', outcome: 'halted_before_effect' })
  expect(result.polls.at(-1)).toBe(2)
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

test.each([0.5, 2.5, 3])('a job that writes at %s s, before the recheck, refutes', async (second) => {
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
])('a related row at %s s is confirmed after one quiet interval', async (second, polls) => {
  const changes = { database: { recheck_after_s: 3 }, frame: OWES_HISTORY }
  const result = await play(changes, [
    [0, ORDER],
    [second, HISTORY],
  ])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', polls, recheckedAfterS: 3 })
})

test('a recheck sooner than settle_s still forgives the rows that it waits for', async () => {
  const changes = { database: { recheck_after_s: 0.5 }, frame: OWES_HISTORY }
  expect(
    await play(changes, [
      [0, ORDER],
      [0.3, HISTORY],
    ]),
  ).toMatchObject({ verdict: 'CONFIRMED', polls: [0, 1, 2] })
})

test('a database that never stops changing is undecided after its attempts', async () => {
  const churn = everyHalfSecond('UPDATE staff SET visits = visits + 1')
  const result = await play({ database: { settle_attempts: 3 } }, [[0, ORDER], ...churn])
  expect(result).toMatchObject({
    verdict: 'INDETERMINATE',
    frame: { status: 'not_checked' },
    polls: [0, 1, 2, 3],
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

test('log tables may grow between the settle reads', async () => {
  const growth = everyHalfSecond('INSERT INTO log VALUES (NULL)')
  const result = await play({ database: { allow_tables: ['log'] } }, [[0, ORDER], ...growth])
  expect(result).toMatchObject({ verdict: 'CONFIRMED', polls: [0, 1] })
})

test('a permanent gap is not waited out', async () => {
  const hidden = (period) => period && { ...period, gaps: [{ table: 'orders', reason: 'it is hidden' }] }
  const result = await play({ effect: { timeout_s: 60 }, database: { recheck_after_s: 60 } }, [], hidden)
  expect(result).toMatchObject({ verdict: 'INDETERMINATE', polls: [0] })
  expect(result.evidence.frame.recheck).toEqual({ after_s: 60, done: false })
})

test('a poll that fails is made up for by the next', async () => {
  const result = await play(
    { effect: { timeout_s: 5 } },
    [[0, ORDER]],
    downAt((second) => second < 0.5),
  )
  expect(result.verdict).toBe('CONFIRMED')
})

test.each([
  ['from the first poll', 0, [[0, ORDER]]],
  ['at the last poll', 1, [[0, ORDER]]],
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
