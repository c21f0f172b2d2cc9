import { UnreadableError } from '../../model/errors.js'

export const CONNECT_MS = 10_000
/** The longest wait for one statement or one batch of rows. */
export const STATEMENT_MS = 30_000
/** A reader that waits for a lock holds up everyone who queues behind it. */
export const LOCK_SECONDS = 2
/** Time for a server to report its own timeout, or to say goodbye, before its socket is cut. */
export const GRACE_MS = 1000
/** A held snapshot keeps the server from clearing out old row versions, so at this age it is traded for a new one. */
export const RENEW_MS = 30_000
/** One that could not be traded is given up at this age. */
export const HOLD_MS = 600_000

/** The rows of a larger batch outlive the young heap, and then pile up as garbage in the old one. */
export const BATCH_ROWS = 500
export const BATCH_BYTES = 2_000_000

/** Waits for `work`, but calls `giveUp` and throws after `ms`. A stalled server cannot time itself out. */
export async function within<T>(ms: number, work: Promise<T>, giveUp?: () => void): Promise<T> {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const reason = `the server did not answer within ${Math.round(ms / 1000)} s`
      reject(new UnreadableError({ code: 'no-answer', reason }))
      giveUp?.()
    }, ms)
  })
  try {
    return await Promise.race([work, late])
  } finally {
    clearTimeout(timer)
  }
}
