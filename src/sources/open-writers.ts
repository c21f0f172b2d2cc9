import { setTimeout as sleep } from 'node:timers/promises'
import type { Cause } from '../model/gap.js'
import type { ChangeFeed } from './source.js'

export const WRITER_WAIT_MS = 10_000
/** A transaction that has only read may write yet, or be a pool's connection that idles. So it is given less time, and raises no doubt. */
export const READER_WAIT_MS = 5000
/** The name of such a transaction starts so. */
export const READER = 'reader '
const POLL_MS = 50

export const STILL_OPEN: Cause = {
  code: 'open-transaction',
  reason:
    `a transaction that began to write in the window was still open after ${WRITER_WAIT_MS / 1000} s, ` +
    'and may yet commit: see what it does before any retry',
}

export function isReader(id: string): boolean {
  return id.startsWith(READER)
}

/** Waits for the transactions that are open now, but for the `older` ones, and says whether all that wrote have ended. */
export async function writersEnded(feed: ChangeFeed, older: readonly string[]): Promise<boolean> {
  const outwait = async (isAwaited: (id: string) => boolean, waitMs: number): Promise<boolean> => {
    const deadline = performance.now() + waitMs
    let awaited = (await feed.openWriters('after')).filter((id) => isAwaited(id) && !older.includes(id))
    while (awaited.length > 0 && performance.now() < deadline) {
      await sleep(POLL_MS)
      const open = await feed.openWriters('after')
      awaited = awaited.filter((id) => open.includes(id))
    }
    return awaited.length === 0
  }
  await outwait(isReader, READER_WAIT_MS)
  return outwait((id) => !isReader(id), WRITER_WAIT_MS)
}
