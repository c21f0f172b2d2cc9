import { expect, onTestFinished, test, vi } from 'vitest'
import { Attributor } from '../../src/judge/attribution/attribute.js'
import { Feed } from '../../src/monitor/feed.js'
import { Monitor } from '../../src/monitor/monitor.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { ORDER, params, shop } from './shop.js'

/** A monitor on a log, whose time passes and whose long timers ring only when the test says so. */
async function monitored() {
  const { db, contract } = await shop()
  await db.exec('PRAGMA journal_mode = WAL')
  const clock = {
    skippedMs: 0,
    long: new Map(),
    now: () => performance.now() + clock.skippedMs,
    after(ms, call) {
      const timer = ms < 10_000 ? setTimeout(call, ms) : void clock.long.set(ms, call)
      return () => clearTimeout(timer)
    },
  }
  const source = await openDatabase({ url: db.readerUrl })
  const monitor = new Monitor(new Feed(undefined, await source.watch()), { clock })
  onTestFinished(() => monitor.close().then(() => source.close()))
  const send = (ref = params.ref) => {
    const pending = monitor.begin('latest')
    pending.describe({ contract, params: { ref }, actor: '7' })
    return pending
  }
  const answer = (pending) => {
    const { final } = pending
    pending.answered()
    return final.then(({ judgment }) => `${judgment.verdict}: ${judgment.reasons[0]}`)
  }
  /** Requests that need no verdict come and go, and a minute later the monitor polls. */
  const pass = async (count) => {
    for (let n = 0; n < count; n++) monitor.begin('latest').close()
    await monitor.snapshot()
    clock.skippedMs += 60_000
    await monitor.snapshot()
  }
  return { db, clock, monitor, send, answer, pass }
}

test('beyond 5,000 open writes all are given up and say so, one in flight once it is answered', async () => {
  const { db, monitor, send, answer } = await monitored()
  const inFlight = send('slow')
  const said = Array.from({ length: 4999 }, (_, n) => answer(send(`ref-${n}`)))
  const next = send()
  expect(monitor.openWrites).toEqual([inFlight, next])
  await db.exec(`INSERT INTO orders VALUES (2, 'slow', 7)`)
  await db.exec(ORDER)
  said.push(answer(inFlight))
  expect([...new Set(await Promise.all(said))]).toEqual([
    expect.stringMatching(/^INDETERMINATE: more than 5000 writes/),
  ])
  // The row of the one that was given up is still known to be that one's.
  expect(await answer(next)).toMatch(/^CONFIRMED/)
})

test('a write that 10,000 others overtake is given up, and the later ones are not', async () => {
  const { db, monitor, send, answer, pass } = await monitored()
  const slow = send('slow')
  await pass(9000)
  expect(slow.isGivenUp).toBe(false)
  const later = send()
  await pass(1000)
  expect(monitor.periods(0, 0)).toEqual([])
  expect(await answer(slow)).toMatch(/^INDETERMINATE: 10000 later writes/)
  await db.exec(ORDER)
  expect(await answer(later)).toMatch(/^CONFIRMED/)
})

test('a long request that gets no verdict keeps nothing in memory, and a write beside it is judged', async () => {
  const { db, monitor, send, answer, pass } = await monitored()
  monitor.begin('latest').describe(undefined)
  await pass(10)
  expect(monitor.periods(0, 0)).toEqual([])
  const order = send()
  await db.exec(ORDER)
  expect(await answer(order)).toMatch(/^CONFIRMED/)
})

test('judging a crowd is broken off after 20 s, and the next write is judged', async () => {
  const { db, clock, send, answer } = await monitored()
  const endless = vi.spyOn(Attributor.prototype, 'advance').mockImplementationOnce(function* () {
    for (;;) yield
  })
  onTestFinished(() => endless.mockRestore())
  const said = Array.from({ length: 500 }, (_, n) => answer(send(`ref-${n}`)))
  await vi.waitUntil(() => endless.mock.calls.length > 0, 30_000)
  clock.long.get(20_000)()
  expect([...new Set(await Promise.all(said))]).toEqual([expect.stringMatching(/^INDETERMINATE: .* 20 s/)])
  const order = send()
  await db.exec(ORDER)
  expect(await answer(order)).toMatch(/^CONFIRMED/)
})
