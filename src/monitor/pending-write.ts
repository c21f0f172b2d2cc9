import type { Attributed } from '../judge/attribution/attribute.js'
import type { Write } from '../judge/judge.js'
import { undecided } from '../judge/undecided.js'
import { type Deferred, deferred } from '../model/deferred.js'
import type { Judgment } from '../model/judgment.js'
import type { Observation, Period, Rows } from '../model/observation.js'
import { because, type Reason } from '../model/reason.js'
import { IF_MATCH } from '../model/request.js'
import { cell } from '../model/value.js'
import { STILL_OPEN } from '../sources/open-writers.js'
import { AwaitedTransactions } from './awaited-transactions.js'
import type { Clock } from './clock.js'
import type { PinnedSnapshot } from './feed.js'
import { Waiting } from './waiting.js'

export type SurfaceRows = Readonly<Record<string, Rows>>

/** What the judge made of one write at one poll. */
export interface Assessment {
  readonly judgment: Judgment
  /** What it was judged on. It holds record values, and is absent where nothing could be read. */
  readonly observation?: Observation
  /** The other writes whose rows could not be told from its own. */
  readonly neighbours: readonly PendingWrite[]
  /** Another write was open at some time when this one was. */
  readonly overlapped: boolean
  /** What it has moved since its previous poll, where its transactions are told from the others. */
  readonly ownMoves?: readonly Period[]
  /** Set where its transactions were told from the others. They hold record values. */
  readonly transactions?: Attributed<unknown>['transactions']
}

/** The final word on a write. */
export interface Conclusion extends Omit<Assessment, 'neighbours' | 'ownMoves'> {
  /** The last poll came at least this long after the answer. */
  readonly recheckedAfterS?: number
  /** The database at the last poll. */
  readonly snapshot?: PinnedSnapshot
}

/** What a pending write needs of its monitor. */
export interface WriteHost {
  readonly clock: Clock
  readonly quietS: number | undefined
  /** The number of the first period that is sure to hold all that has been committed by now. */
  readonly coveringPeriod: number
  changed(write: PendingWrite): void
}

/** One write with its retries, from its baseline to its verdict. Its window is counted in the feed's periods. */
export class PendingWrite {
  /** Unset while the request is still being read, and for one that has no contract on this database. */
  write: Write | undefined
  /** This monitor owes it a verdict. Any other write is here because its rows may show in these windows. */
  isOwn = false
  /** The user has said that it is no write of interest, so it cannot be the cause of a wrong record. */
  isIgnored = false
  readonly doubts: Reason[] = []
  surfacesBefore: SurfaceRows = {}
  surfacesAfter: SurfaceRows = {}
  /** The surfaces whose records have changed since its previous poll. */
  readonly movedSurfaces: string[] = []
  /** The database at its baseline, until the write is described. */
  baseline: PinnedSnapshot | undefined
  /** Its baseline may be an earlier snapshot, if nothing has been logged since. */
  takesLoggedBaseline = false
  /** What kept its baseline from being read. */
  baselineError: unknown
  /** Unset while it is held for its baseline. */
  firstPeriod: number | undefined
  /** Holds the last rows that it can have committed before its answer. */
  answerPeriod = Infinity
  lastPeriod = Infinity
  /** The last period that one of its own polls has seen. */
  polledPeriod = -1
  wasPolled = false
  answeredAt = Infinity
  closedAt = Infinity
  /** The transactions that were open before it was sent, and so are not its own. */
  olderWriters: readonly string[] = []
  /** Its own time is over, and only these writes' late rows can still clear it. */
  awaited: { readonly neighbours: PendingWrite[]; readonly until: number } | undefined
  waiting: Waiting | undefined
  readonly #host: WriteHost
  readonly #ready = deferred<void>()
  #outcome: { readonly first: Deferred<Assessment>; readonly final: Deferred<Conclusion> } | undefined = {
    first: deferred(),
    final: deferred(),
  }
  #requests = 1
  #isDescribed = false
  #givenUpFor: Reason | undefined
  readonly #transactions = new AwaitedTransactions()

  constructor(host: WriteHost) {
    this.#host = host
  }

  /** Its window is open, so that the write may be sent. See `baselineError`. */
  get ready(): Promise<void> {
    return this.#ready.promise
  }

  /** Its own rows are judged. Late rows may still change the verdict. It stays pending if that poll was the last. */
  get first(): Promise<Assessment> {
    return this.#outcome!.first.promise
  }

  /** It rejects only for a fault of readback's own. Take it no later than when the write is described and answered. */
  get final(): Promise<Conclusion> {
    return this.#outcome!.final.promise
  }

  get isClosed(): boolean {
    return this.closedAt < Infinity
  }

  /** Its window is open, and the app has not answered. */
  get isInFlight(): boolean {
    return this.firstPeriod !== undefined && this.answeredAt === Infinity
  }

  /** It has a contract here, or may yet turn out to. */
  get mayBeJudged(): boolean {
    return this.write !== undefined || !this.#isDescribed
  }

  /** It will not be judged, and stays open only so that its rows are known to be its own. */
  get isGivenUp(): boolean {
    return this.#givenUpFor !== undefined
  }

  /** No poll of its own is left, though it may still await its neighbours. */
  get isOver(): boolean {
    return this.lastPeriod < Infinity
  }

  /** Its first poll need not wait for open transactions, if another is sure to follow and will. */
  get mayBeHurried(): boolean {
    return !this.wasPolled && !this.awaited && this.waiting?.pollsAgain === true
  }

  /** When it next wants a poll. */
  get dueAt(): number {
    if (this.isClosed) return Infinity
    if (this.awaited) {
      const { neighbours, until } = this.awaited
      while (neighbours.at(-1)?.isOver) neighbours.pop()
      return neighbours.length > 0 ? until : 0
    }
    return Math.max(this.waiting?.dueAt ?? Infinity, this.#transactions.askAt)
  }

  /** Says what the write is. One that is not `isOwn` gets no verdict here, and must be closed. */
  describe(write: Write | undefined, isOwn = write !== undefined): void {
    Object.assign(this, { write, isOwn, baseline: undefined })
    this.#isDescribed = true
    this.#startWaiting()
  }

  /** Call it once for each request, when that has ended in any way. */
  answered(): void {
    if (--this.#requests > 0) return
    this.answeredAt = this.#host.clock.now()
    this.answerPeriod = this.#host.coveringPeriod
    this.#startWaiting()
  }

  /** Its window is over already, so the next poll decides. */
  endedWith(write: Write, lastPeriod: number): void {
    Object.assign(this, { lastPeriod, answerPeriod: lastPeriod, answeredAt: this.#host.clock.now() })
    this.awaited = { neighbours: [], until: 0 }
    this.describe(write)
  }

  /** The same request was sent again, and is in flight. After a refusal, it may name a newer version of the record. */
  retried(again?: Write): void {
    const version = cell(again?.headers, IF_MATCH)
    if (this.write && version)
      this.write = { ...this.write, headers: { ...this.write.headers, [IF_MATCH]: version } }
    // What it does under another tag is this write's too, so that no tag can set anything aside.
    if (this.write?.traceId && again && again.traceId !== this.write.traceId)
      this.write = { ...this.write, traceId: undefined }
    this.#requests++
    Object.assign(this, { answeredAt: Infinity, answerPeriod: Infinity, waiting: undefined })
  }

  /** Ends it with no verdict. */
  close(): void {
    if (this.isClosed) return
    this.lastPeriod = Math.min(this.lastPeriod, this.#host.coveringPeriod)
    this.answerPeriod = Math.min(this.answerPeriod, this.lastPeriod)
    this.closedAt = this.#host.clock.now()
    this.#host.changed(this)
  }

  /** A closed write is remembered for its late rows, and its verdict would be most of its size. */
  forgetOutcome(): void {
    this.#outcome = this.waiting = this.awaited = undefined
  }

  opened(): void {
    this.#ready.resolve()
  }

  judged(assessment: Assessment): void {
    this.#outcome?.first.resolve(assessment)
  }

  conclude(conclusion: Conclusion): void {
    this.close()
    this.#outcome?.final.resolve(conclusion)
  }

  /** It is INDETERMINATE for that reason, as soon as the app has answered it. */
  giveUp(reason: Reason): void {
    this.#givenUpFor = reason
    if (!this.waiting) return
    this.lastPeriod = Math.min(this.lastPeriod, this.answerPeriod)
    this.conclude({ judgment: undecided(this.write!.contract, reason), overlapped: true })
  }

  fail(error: unknown): void {
    this.close()
    this.#outcome?.final.reject(error)
  }

  /** Whether its poll must be put off, since a transaction that may be its own has not ended yet. */
  awaitsWriters(open: readonly string[], now: number): boolean {
    const own = open.filter((id) => !this.olderWriters.includes(id))
    const stuck = this.#transactions.update(own, now, this.answeredAt, this.awaited === undefined)
    if (stuck.length > 0) {
      this.doubts.push(because('not-settled', STILL_OPEN.reason))
      this.olderWriters = [...this.olderWriters, ...stuck]
    }
    return this.#transactions.askAt > 0
  }

  #startWaiting(): void {
    if (this.isOwn && this.write && this.answeredAt < Infinity)
      this.waiting = new Waiting(this.write.contract, this.answeredAt, this.#host.quietS)
    this.#host.changed(this)
    if (this.#givenUpFor) this.giveUp(this.#givenUpFor)
  }
}
