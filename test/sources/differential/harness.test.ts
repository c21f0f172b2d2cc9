import { expect, test, vi } from 'vitest'
import { CopyWatch } from '../../../src/sources/sqlite/copy-watch.js'
import { database } from '../../support/databases.js'
import { runAgainstScan } from './harness.js'

const faults = {
  'gives up': [
    () => ({ gaps: [{ table: 'toys', reason: 'too hard' }] }),
    /round 0: toys|to deeply equal \[\]/,
  ],
  'misses a table': [
    (period) => ({ changes: period.changes.filter(({ table }) => table !== 'special') }),
    /round/,
  ],
  'tears a transaction': [
    (period) => ({ changes: period.changes.filter(({ table }) => table !== 'savings') }),
    /half a transfer/,
  ],
}

test.each(Object.keys(faults))('the harness catches a method that %s', async (fault) => {
  const [spoil, complaint] = faults[fault]
  const { next } = CopyWatch.prototype
  const watches = new Set()
  const spy = vi.spyOn(CopyWatch.prototype, 'next').mockImplementation(async function () {
    watches.add(this)
    const period = await next.call(this)
    // The oracle is the second to be asked.
    return this === [...watches][1] ? period : { ...period, ...spoil(period) }
  })
  const app = await database('sqlite', 'PRAGMA journal_mode = WAL')
  const run = runAgainstScan(app, { method: 'scan', name: 'scan', windows: 40 }).finally(() =>
    spy.mockRestore(),
  )
  await expect(run).rejects.toThrow(complaint)
})
