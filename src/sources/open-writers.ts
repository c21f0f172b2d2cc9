import { setTimeout as sleep } from 'node:timers/promises'
import type { Cause } from '../model/gap.js'
import type { Watch } from './source.js'
import { withNext } from './with-next.js'

export const WRITER_WAIT_MS = 10_000
export const WRITER_POLL_MS = 50

export const STILL_OPEN: Cause = {
  code: 'open-transaction',
  reason:
    `a transaction that began to write in the window was still open after ${WRITER_WAIT_MS / 1000} s, ` +
    'and may yet commit: see what it does before any retry',
}

/** A watch whose snapshots wait for open transactions, but for the `older` ones. One that stays open is a gap. */
export function awaitingWriters(watch: Watch, older: readonly string[]): Watch {
  const ignored = new Set(older)
  return withNext(watch, async () => {
    const deadline = performance.now() + WRITER_WAIT_MS
    let awaited = (await watch.openWriters('after')).filter((id) => !ignored.has(id))
    // Those that begin meanwhile are left to the next snapshot, or a busy database would never have one.
    while (awaited.length > 0 && performance.now() < deadline) {
      await sleep(WRITER_POLL_MS)
      const open = await watch.openWriters('after')
      awaited = awaited.filter((id) => open.includes(id))
    }
    const period = await watch.next()
    for (const id of awaited) ignored.add(id)
    return awaited.length === 0
      ? period
      : { ...period, gaps: [...period.gaps, { table: '*', ...STILL_OPEN }] }
  })
}
