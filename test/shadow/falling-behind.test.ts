import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Looks } from '../../src/gateways/shadow/looks.js'
import { shadowed } from './shop.js'

test('a look that took an hour does not put the next one off for two', async () => {
  const shop = await shadowed()
  const [{ judge }, now] = [Looks.prototype, performance.now.bind(performance)]
  let lostMs = 0
  vi.spyOn(performance, 'now').mockImplementation(() => now() + lostMs)
  vi.spyOn(Looks.prototype, 'judge').mockImplementationOnce(async function (...given) {
    await judge.apply(this, given)
    lostMs = 3_600_000
  })
  onTestFinished(() => void vi.restoreAllMocks())
  for (const [before, ref] of ['A', 'B'].entries()) {
    await shop.order(ref)
    while (shop.checked.length === before) await sleep(10)
  }
  expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED'])
})
