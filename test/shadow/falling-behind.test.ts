import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Feed } from '../../src/monitor/feed.js'
import { shadowed } from './shop.js'

test('a poll that took an hour does not put the next one off for two', async () => {
  const shop = await shadowed()
  const [{ next }, now] = [Feed.prototype, performance.now.bind(performance)]
  let lostMs = 0
  vi.spyOn(performance, 'now').mockImplementation(() => now() + lostMs)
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
