import { expect, onTestFinished, test, vi } from 'vitest'
import { Feed } from '../../src/monitor/feed.js'
import { Monitor } from '../../src/monitor/monitor.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { ORDER, params, shop } from './shop.js'

test("an older write's poll gives way to a write in flight, but not for long", async () => {
  const { db, contract } = await shop({ database: { settle_s: 1 } })
  await db.exec('PRAGMA journal_mode = WAL')
  const clock = {
    ms: 0,
    now: () => clock.ms,
    after(ms, call) {
      clock.timer = { at: clock.ms + ms, call }
      const immediate = ms <= 0 ? setImmediate(call) : undefined
      return () => clearImmediate(immediate)
    },
  }
  const source = await openDatabase({ url: db.readerUrl })
  const monitor = new Monitor(new Feed(undefined, await source.watch()), { clock, isUrgent: true })
  onTestFinished(() => monitor.close().then(() => source.close()))
  const older = monitor.begin()
  older.describe({ contract, params, actor: '7' })
  await older.ready
  await db.exec(ORDER)
  older.answered()
  await vi.waitUntil(() => clock.timer.at === 1000, 30_000)

  clock.ms = 990
  await monitor.begin().ready
  await vi.waitFor(() => expect(clock.timer.at).toBe(1090), 5000)
  clock.ms = 1090
  clock.timer.call()
  expect((await older.final).judgment.verdict).toBe('CONFIRMED')
})
