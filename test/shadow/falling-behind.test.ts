import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { systemClock } from '../../src/monitor/clock.js'
import { Feed } from '../../src/monitor/feed.js'
import { shadowed } from './shop.js'

test('a poll that took an hour does not put the next one off for two', async () => {
  const shop = await shadowed()
  const { next } = Feed.prototype
  let lostMs = 0
  // Only the monitor's clock jumps. The proxy's own would show that the write was held for too long.
  vi.spyOn(systemClock, 'now').mockImplementation(() => performance.now() + lostMs)
  vi.spyOn(Feed.prototype, 'next').mockImplementationOnce(async function () {
    const period = await next.call(this)
    lostMs = 3_600_000
    return period
  })
  onTestFinished(() => void vi.restoreAllMocks())
  for (const [before, ref] of ['A', 'B'].entries()) {
    await shop.order(ref)
    while (shop.checked.length === before) await sleep(10)
  }
  expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED'])
})
