import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { systemClock } from '../../src/monitor/clock.js'
import { Feed } from '../../src/monitor/feed.js'
import { SCHEMA, shadowed } from './shop.js'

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

test('a flood that the judging thread cannot take in is not read, and each of its writes says so', async () => {
  const shop = await shadowed({ schema: `PRAGMA journal_mode = WAL; ${SCHEMA}` })
  // The app may still be taking the flood in when the last write comes.
  shop.app.handle = (save, { ref }) => (ref === 'after' ? save() : 503)
  await shop.order('first')
  // This thread is blocked until the proxy has read every request and hung up.
  const flood = `for (let n = 0; n < 1600; n++) require('net').connect(process.argv[1], '127.0.0.1').resume()
    .end('POST /shops/north/orders HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n')`
  execFileSync(process.execPath, ['-e', flood, new URL(shop.shadow.url).port])
  await vi.waitUntil(() => shop.checked.length === 1601, 60_000)
  const unread = shop.checked.filter(({ reasons }) => reasons[0].startsWith('writes came faster'))
  expect(unread.length).toBeGreaterThan(100)
  expect(new Set(unread.map(({ name, verdict }) => `${name} ${verdict}`))).toEqual(
    new Set(['order UNCERTAIN']),
  )
  await shop.order('after')
  expect((await shop.verdicts()).at(-1)).toBe('CONFIRMED')
})
