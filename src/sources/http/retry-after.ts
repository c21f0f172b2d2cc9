import { setTimeout as sleep } from 'node:timers/promises'
import { UnreadableError } from '../../model/errors.js'

const SHORTEST_PAUSE_MS = 1000

interface Pause {
  readonly status: number
  /** By `performance.now()`. */
  readonly until: number
}

/** By origin. A pause outlives the read that met it, or the next poll would ask again at once. */
const pauses = new Map<string, Pause>()

/** Whether the server says to come back later. If so, `awaitRetryTime` holds requests back until then. */
export function isAskedToWait({ origin }: URL, status: number, headers: Record<string, string>): boolean {
  const askedMs = retryAfterMs(headers)
  if (status !== 429 && (status !== 503 || Number.isNaN(askedMs))) return false
  pauses.set(origin, { status, until: performance.now() + Math.max(askedMs || 0, SHORTEST_PAUSE_MS) })
  return true
}

/** Waits until the server may be asked. Throws `UnreadableError` if that is past the deadline. */
export async function awaitRetryTime({ origin }: URL, deadline: number): Promise<void> {
  for (let pause = pauses.get(origin); pause && pause.until > performance.now(); pause = pauses.get(origin)) {
    const waitMs = Math.ceil(pause.until - performance.now())
    if (pause.until >= deadline) {
      throw new UnreadableError(
        `the server answered HTTP ${pause.status}, and takes no request for ${Math.ceil(waitMs / 1000)} s more; ` +
          "raise the read's timeout_s to wait for it",
      )
    }
    await sleep(waitMs)
  }
}

/** A date is by the server's own clock. NaN if the header is missing or unreadable. */
function retryAfterMs({ 'retry-after': after = '', date = '' }: Record<string, string>): number {
  if (/^\d+(\.\d+)?$/.test(after)) return 1000 * Number(after)
  return Date.parse(after) - (Date.parse(date) || Date.now())
}
