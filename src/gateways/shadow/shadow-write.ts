import type { CheckedRoute } from '../../contract/route.js'
import type { RequestIdentity } from '../../contract/route-identity.js'
import type { Write } from '../../judge/judge.js'
import type { Reason } from '../../model/reason.js'
import type { Exchange, Reply } from '../../proxy/exchange.js'
import { isRefusal } from '../../proxy/refusal.js'
import type { PendingWrite } from '../../monitor/pending-write.js'

/** One request of a write. Its times are by `performance.now()`. */
export interface Attempt {
  readonly seq: number
  /** Set where a gateway of a fleet has named it. */
  readonly id?: string
  readonly method: string
  /** As sent: it may hold values. */
  readonly path: string
  readonly arrivedAt: number
  /** Set once it has been let through. */
  releasedAt?: number
  endedAt?: number
  status?: number
  /** Kept only where a route says how its app refuses. */
  reply?: Reply
  error?: string
  /** Kept only for evidence, or where a refuted write is to be saved. */
  readonly exchange?: Exchange
}

/** With these a server in front of the app says that it gave up waiting. */
const GAVE_UP = [408, 502, 504, 520, 522, 524]

/** The app's own answer never came, so it may still be at work. */
export function isUnanswered({ status }: Pick<Attempt, 'status'>): boolean {
  return status === undefined || GAVE_UP.includes(status)
}

/** What a request turned out to be. */
export interface Intent {
  readonly route?: CheckedRoute
  readonly actor?: string
  /** Absent where `problem` says why it cannot be judged. */
  readonly write?: Write
  /** Equal for a request and its retry. */
  readonly digest?: string
  readonly identity?: RequestIdentity
  readonly problem?: Reason
}

/** A write and its retries as the proxy saw them, from its arrival to its final verdict. */
export class ShadowWrite {
  readonly attempts: Attempt[]
  /** Epoch milliseconds. */
  readonly arrivedAt: number
  /** Its place in each monitor, since a request may move rows in any of the databases. */
  readonly entries: readonly PendingWrite[]
  /** Unset until the request has been read, and found to be no retry. */
  intent: Intent | undefined
  /** Whether it held before its recheck. Unset until then, and where there is no recheck. */
  heldAtFirst: boolean | undefined
  /** An earlier write may yet take back what the judge finds of this one. */
  mayRepeat = false

  constructor(first: Attempt, arrivedAt: number, entries: readonly PendingWrite[]) {
    this.attempts = [first]
    this.arrivedAt = arrivedAt
    this.entries = entries
  }

  get first(): Attempt {
    return this.attempts[0]!
  }

  /** When its last request ended; infinite while one is in flight. */
  get endedAt(): number {
    return Math.max(...this.attempts.map(({ endedAt }) => endedAt ?? Infinity))
  }

  get isAcknowledged(): boolean {
    return this.attempts.some((attempt) => this.#acknowledges(attempt))
  }

  /** Its client got a good answer to its last request, and so has no cause to send it again. */
  get isKnownToClient(): boolean {
    const last = this.attempts.at(-1)!
    return last.error === undefined && this.#acknowledges(last)
  }

  #acknowledges({ status, reply }: Attempt): boolean {
    const signs = this.intent?.route?.refused
    return status !== undefined && status < 400 && !(signs && reply && isRefusal(signs, reply))
  }
}
