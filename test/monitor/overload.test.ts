import { expect, test } from 'vitest'
import { Feed } from '../../src/monitor/feed.js'
import { Monitor } from '../../src/monitor/monitor.js'
import { orderContract, params, parse } from './shop.js'

test('beyond 5,000 open writes the answered ones are given up, and say so, and one in flight stays open', async () => {
  const monitor = new Monitor(new Feed(undefined))
  const write = { contract: parse(orderContract('sqlite:shop.db')), params, actor: '7' }
  const inFlight = monitor.begin('latest')
  inFlight.describe(write)
  const finals = Array.from({ length: 5000 }, () => {
    const pending = monitor.begin('latest')
    pending.describe(write)
    pending.answered()
    return pending.final
  })
  expect(monitor.openWrites).toEqual([inFlight])
  const said = (await Promise.all(finals)).map(
    ({ judgment }) => `${judgment.verdict}: ${judgment.reasons[0]}`,
  )
  expect([...new Set(said)]).toEqual([expect.stringMatching(/^INDETERMINATE: more than 5000 writes/)])
  await monitor.close()
})
