import { mergeAll, rowIdentity } from '../../model/merge-periods.js'
import {
  emptyPeriod,
  isSetBack,
  type KeyedRead,
  type Period,
  type RowChange,
  type Rows,
  type Transaction,
} from '../../model/observation.js'
import { rewound } from '../../model/rewind.js'

/** Work that needs rows of the latest snapshot. It yields each read, and is given the answer. */
export type Reading<T> = Generator<KeyedRead, T, Rows>

/** A transaction with its place in the history. */
export interface Commit extends Transaction {
  readonly seq: number
  readonly period: number
  /** Of the rows in `changes`, in their order. */
  readonly identities: readonly string[]
}

/** The transactions that open writes may still need, in commit order, and the database between any two. */
export class CommitHistory {
  /** By the number of the period. */
  readonly #periods = new Map<number, { readonly period: Period; readonly commits: readonly Commit[] }>()
  /** The periods in which more happened than their rows tell. */
  #eventful: number[] = []
  #seq = 0
  last = -1

  /** A period that lists no transactions counts as one. */
  add(number: number, period: Period): void {
    const whole: Transaction = { id: `period ${number}`, changes: period.changes, isMerged: true }
    const commits = (period.transactions ?? [whole])
      .filter(({ changes }) => changes.length > 0)
      .map((one) => ({ ...one, seq: this.#seq++, period: number, identities: one.changes.map(rowIdentity) }))
    this.#periods.set(number, { period, commits })
    const { gaps, overflow, structure, counters } = period
    if (gaps.length + overflow.length + structure.length > 0 || counters.some(isSetBack))
      this.#eventful.push(number)
    this.last = number
  }

  forgetBefore(first: number): void {
    for (const number of this.#periods.keys()) {
      if (number >= first) break
      this.#periods.delete(number)
    }
    this.#eventful = this.#eventful.filter((number) => number >= first)
  }

  /** Both ends are included. */
  *commits(first: number, last = this.last): Generator<Commit> {
    for (let number = first; number <= Math.min(last, this.last); number++)
      yield* this.#periods.get(number)?.commits ?? []
  }

  eventful(first: number, last = this.last): Period[] {
    return this.#eventful.flatMap((at) => (at >= first && at <= last ? this.#periods.get(at)!.period : []))
  }

  /** The periods from `first` to `last` as one, in which no row moved. It keeps their gaps and changed definitions. */
  window(first: number, last: number): Period {
    const [opening, closing] = [first, Math.min(last, this.last)].map((at) => this.#periods.get(at)?.period)
    const bare = (period: Period): Period => ({
      ...period,
      changes: [],
      transactions: undefined,
      counters: [],
    })
    if (!opening || !closing)
      return emptyPeriod(0, 0, [{ table: '*', code: 'outage', reason: 'its window is lost' }])
    const events = this.eventful(first, last).map((one) => ({
      ...bare(one),
      counters: one.counters.filter(isSetBack),
    }))
    const ends = [opening, closing].map((one) => ({ ...bare(one), overflow: [] }))
    return mergeAll([ends[0]!, ...events, ends[1]!])
  }

  /** Answers a read as the database stood in period `period`, after the commit `seq`. */
  *readAfter(read: KeyedRead, period: number, seq: number): Reading<Rows> {
    const answer = yield read
    const table = this.#periods.get(this.last)?.period.tables.find(({ name }) => name === read.table)
    if (!table || !('rows' in answer)) return answer
    const changes: RowChange[] = []
    for (const commit of this.commits(period))
      if (commit.seq > seq) for (const one of commit.changes) if (one.table === table.name) changes.push(one)
    const events = this.eventful(period).map((one) => ({ ...one, changes: [] }))
    return rewound(table, answer.rows, [...events, { ...emptyPeriod(0, 0), changes }], read)
  }
}
