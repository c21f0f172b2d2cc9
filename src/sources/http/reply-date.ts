// A cache that names itself in no header still keeps the `Date` of the reply that it stored. A server's clock may be
// wrong too, but it runs: a reply with an unexpected Date is asked for again until its Date moves.
import { setTimeout as sleep } from 'node:timers/promises'
import { UnreadableError } from '../../model/errors.js'
import { cameFromCache } from './cache-signs.js'

/** A Date is in whole seconds. */
const SLACK_MS = 1100
/** Some servers renew their Date only about once a second. */
const PATIENCE_MS = 2500
const PAUSE_MS = 250
/** The machines behind one origin may disagree by this much. */
const SPREAD_MS = 30_000
const MEMORY_MS = 600_000

interface Reply {
  readonly status: number
  readonly headers: Readonly<Record<string, string>>
}

interface Clock {
  /** How far it is ahead of `performance.now()`, which nobody sets. */
  readonly aheadMs: number
  readonly seenAt: number
}

/** By origin. */
const clocks = new Map<string, Clock>()

/** A reply that the server made just now. Throws `UnreadableError`. */
export async function currentReply<R extends Reply>({ origin }: URL, send: () => Promise<R>): Promise<R> {
  const known = clocks.get(origin)
  const clock = known && performance.now() - known.seenAt < MEMORY_MS ? known : undefined
  const aheadMs = clock?.aheadMs ?? Date.now() - performance.now()
  let first: { date: number; at: number } | undefined
  for (;;) {
    const sentAt = performance.now()
    const reply = await send()
    const date = dateOf(reply)
    if (date === undefined) return reply
    const seenAt = performance.now()
    const lateMs = sentAt + aheadMs - date
    const isExpected = lateMs <= SLACK_MS && date <= seenAt + aheadMs + SLACK_MS
    const hasMoved = first !== undefined && date > first.date && (!clock || lateMs <= SPREAD_MS)
    if (isExpected || hasMoved) {
      clocks.set(origin, { aheadMs: isExpected ? aheadMs : date - seenAt, seenAt })
      return reply
    }
    first ??= { date, at: seenAt }
    if (sentAt - first.at > PATIENCE_MS) {
      throw new UnreadableError(
        "the reply's Date stands still or has gone back, as that of a stored copy does; read from the server " +
          'behind the cache, or, if its own clock is stopped, have it send Cache-Control: no-store',
      )
    }
    await sleep(PAUSE_MS)
  }
}

/** Undefined where the reply has no Date, or where other signs decide whether it is a stored one. */
function dateOf({ status, headers }: Reply): number | undefined {
  if (status >= 300 || cameFromCache(headers) || /no-store/i.test(headers['cache-control'] ?? ''))
    return undefined
  return Date.parse(headers.date ?? '') || undefined
}
