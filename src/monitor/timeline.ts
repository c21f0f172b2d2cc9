import type { Period } from '../model/observation.js'
import type { PendingWrite } from './pending-write.js'

/** Writes that were in flight together, directly or through others. No snapshot lies cleanly between them. */
export interface SharedWindow {
  readonly firstPeriod: number
  readonly writes: readonly PendingWrite[]
  /** It has gone on for so long that its first writes are forgotten. */
  readonly isOverlong: boolean
}

/** In heavy traffic, writes are forgotten sooner, so that memory does not grow with the rate. */
const MAX_CLOSED = 1000

/** The feed's periods, numbered from 0, and the writes that were open in them. */
export class Timeline {
  /** In the order in which their windows opened. */
  #writes: PendingWrite[] = []
  readonly #periods: Period[] = []
  /** When each was added. */
  readonly #times: number[] = []
  #dropped = 0
  #droppedAt = -Infinity
  readonly #overlong = new WeakSet<PendingWrite>()

  get writes(): readonly PendingWrite[] {
    return this.#writes
  }

  /** The number that the next period will get. */
  get end(): number {
    return this.#dropped + this.#periods.length
  }

  /** No write's window reaches into the next period. */
  get isIdle(): boolean {
    return this.#writes.every(({ lastPeriod }) => lastPeriod < this.end)
  }

  add(period: Period, at: number): void {
    this.#times.push(at)
    this.#periods.push(period)
  }

  /** Opens the write's window at the last snapshot from before `sentAt`, and says whether that is still known. */
  open(write: PendingWrite, sentAt = Infinity): boolean {
    this.openAt(write, this.#dropped + this.#times.findLastIndex((at) => at <= sentAt) + 1)
    return this.#droppedAt <= sentAt
  }

  openAt(write: PendingWrite, first: number): void {
    if (write.firstPeriod !== undefined) this.remove(write)
    write.firstPeriod = first
    this.#writes.splice(this.#writes.findLastIndex((one) => one.firstPeriod! <= first) + 1, 0, write)
  }

  remove(write: PendingWrite): void {
    const at = this.#writes.lastIndexOf(write)
    if (at >= 0) this.#writes.splice(at, 1)
  }

  /** Both ends are included. */
  periods(first: number, last = Infinity): Period[] {
    return this.#periods.slice(Math.max(0, first - this.#dropped), Math.max(0, last + 1 - this.#dropped))
  }

  windows(): SharedWindow[] {
    const windows: { firstPeriod: number; writes: PendingWrite[]; isOverlong: boolean }[] = []
    let reach = -1
    for (const write of this.#writes) {
      const firstPeriod = write.firstPeriod!
      if (firstPeriod > reach) windows.push({ firstPeriod, writes: [], isOverlong: false })
      const window = windows.at(-1)!
      window.writes.push(write)
      window.isOverlong ||= this.#overlong.has(write)
      // A request that cannot be judged needs no window, and a long one must not chain all others together.
      reach = Math.max(reach, write.write ? write.answerPeriod : firstPeriod)
    }
    return windows
  }

  /** Forgets the writes that were closed before that time and overlap none that awaits a verdict, and their periods. */
  prune(time: number): void {
    const closed = this.#writes.filter((write) => write.isClosed)
    for (const write of closed) write.forgetOutcome()
    const closedBefore = Math.max(time, closed.at(-MAX_CLOSED)?.closedAt ?? time)
    const isBystander = (write: PendingWrite): boolean =>
      !write.isClosed && (write.isGivenUp || !write.mayBeJudged)
    const needed = this.#writes.find((one) => !one.isClosed && !isBystander(one))?.firstPeriod ?? Infinity
    const isStale = (write: PendingWrite): boolean =>
      write.closedAt < closedBefore && write.lastPeriod < needed
    if (this.#writes.some(isStale)) {
      for (const { writes, isOverlong } of this.windows())
        if (isOverlong || writes.some(isStale)) for (const write of writes) this.#overlong.add(write)
      this.#writes = this.#writes.filter((write) => !isStale(write))
    }
    // The latest periods stay, for a write that was sent before this thread heard of it.
    const recent = this.#dropped + this.#times.findLastIndex((at) => at < closedBefore) + 1
    const kept = Math.min(this.#writes.find((write) => !isBystander(write))?.firstPeriod ?? this.end, recent)
    // A long request that gets no verdict matters only from where the others' windows open.
    for (const write of this.#writes.filter(({ firstPeriod }) => firstPeriod! < kept)) {
      write.firstPeriod = kept
      if (!write.write) this.#overlong.delete(write)
    }
    this.#periods.splice(0, kept - this.#dropped)
    this.#droppedAt = this.#times.splice(0, kept - this.#dropped).at(-1) ?? this.#droppedAt
    this.#dropped = kept
  }
}
