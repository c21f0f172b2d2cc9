import type { CheckedRoute } from '../../contract/route.js'
import type { Write } from '../../judge/judge.js'
import type { Reason } from '../../model/reason.js'
import type { Exchange } from '../../proxy/exchange.js'
import type { SurfaceRows } from '../../monitor/read-surfaces.js'

/** One request of an episode. Its times are by `performance.now()`. */
export interface Attempt {
  readonly seq: number
  readonly method: string
  /** As sent: it may hold values. */
  readonly path: string
  readonly arrivedAt: number
  /** Set once it has been let through. */
  releasedAt?: number
  endedAt?: number
  status?: number
  error?: string
  /** Kept only where a refuted write is to be saved. */
  readonly exchange?: Exchange
}

/** What a request turned out to be. */
export interface Intent {
  readonly route?: CheckedRoute
  readonly actor?: string
  /** Absent where `problem` says why it cannot be judged. */
  readonly write?: Write
  /** Equal for a request and its retry. */
  readonly digest?: string
  readonly problem?: Reason
}

/** A write and its retries, from its arrival to its final verdict. */
export class OpenWrite {
  readonly attempts: Attempt[]
  /** Epoch milliseconds. */
  readonly arrivedAt: number
  readonly doubts: Reason[] = []
  /** Why it has no baseline on a database. That matters only on the one that its contract reads. */
  readonly doubtsByLane = new Map<object, Reason>()
  /** Unset until the request has been read, and found to be no retry. */
  intent: Intent | undefined
  surfacesBefore: SurfaceRows = {}
  surfacesAfter: SurfaceRows = {}
  /** What a look before the recheck found. */
  firstLook: 'held' | 'open' | undefined
  /** Its verdict waits until then, for the late rows of its neighbours. Its own time is over. */
  awaitsNeighboursUntil: number | undefined
  isFinal = false

  constructor(first: Attempt, arrivedAt: number) {
    this.attempts = [first]
    this.arrivedAt = arrivedAt
  }

  get first(): Attempt {
    return this.attempts[0]!
  }

  /** When its last request ended; infinite while one is in flight. */
  get endedAt(): number {
    return Math.max(...this.attempts.map(({ endedAt }) => endedAt ?? Infinity))
  }

  get isAcknowledged(): boolean {
    return this.attempts.some(({ status }) => status !== undefined && status < 400)
  }

  /** When its last look is due. */
  dueAt(quietS: number): number {
    const recheckS = this.intent?.write?.contract.database?.recheckAfterS ?? 0
    return this.awaitsNeighboursUntil ?? this.endedAt + 1000 * Math.max(quietS, recheckS)
  }

  nextLookAt(quietS: number): number {
    const isFirst = !this.firstLook && this.awaitsNeighboursUntil === undefined
    return isFirst ? this.endedAt + 1000 * quietS : this.dueAt(quietS)
  }
}
