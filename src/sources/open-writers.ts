import { setTimeout as sleep } from 'node:timers/promises'
import type { Cause } from '../model/gap.js'
import type { ChangeFeed } from './source.js'

export const WRITER_WAIT_MS = 10_000
const WRITER_POLL_MS = 50

export const STILL_OPEN: Cause = {
  code: 'open-transaction',
  reason:
    `a transaction that began to write in the window was still open after ${WRITER_WAIT_MS / 1000} s, ` +
    'and may yet commit: see what it does before any retry',
}

/** Waits for the transactions that are open now, but for the `older` ones, and says whether they have all ended. */
export async function writersEnded(feed: ChangeFeed, older: readonly string[]): Promise<boolean> {
  const deadline = performance.now() + WRITER_WAIT_MS
  let awaited = (await feed.openWriters('after')).filter((id) => !older.includes(id))
  while (awaited.length > 0 && performance.now() < deadline) {
    await sleep(WRITER_POLL_MS)
    const open = await feed.openWriters('after')
    awaited = awaited.filter((id) => open.includes(id))
  }
  return awaited.length === 0
}
