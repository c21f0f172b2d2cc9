import { mergeAll, rowIdentity } from '../../model/merge-periods.js'
import {
  emptyPeriod,
  isSetBack,
  type TakenId,
  type KeyedRead,
  type Period,
  type RowChange,
  type Rows,
  type Transaction,
} from '../../model/observation.js'
import { rewound } from '../../model/rewind.js'
import { type ColumnKey, keysOfRead, MoveIndex } from './moves.js'

/** Work that needs rows of the latest snapshot. It yields each read, and is given the answer. A bare `yield` offers a pause. */
export type Reading<T> = Generator<KeyedRead | undefined, T, Rows | undefined>

/** A transaction with its place in the history. */
export interface Commit extends Transaction {
  readonly seq: number
  readonly period: number
  /** Of the rows in `changes`, in their order. */
  readonly identities: readonly string[]
}

/** One moved row of a transaction. */
export interface Move {
  readonly commit: Commit
  readonly change: RowChange
}

/** One period, indexed so that a write need not look at the transactions that plainly are other writes'. */
interface Indexed {
  readonly period: Period
  readonly commits: readonly Commit[]
  /** Those that are not known to be one write's by its record. */
  readonly loose: Set<Commit>
  readonly byTable: ReadonlyMap<string, MoveIndex<Move>>
  /** By the identities of their rows, and by their tags. */
  readonly byMark: ReadonlyMap<string, readonly Commit[]>
}

/** The transactions that open writes may still need, in commit order, and the database between any two. */
export class CommitHistory {
  /** By the number of the period. */
  readonly #periods = new Map<number, Indexed>()
  /** The periods in which more happened than their rows tell. */
  #eventful: number[] = []
  #seq = 0
  last = -1
  readonly #takenIds = new Map<number, readonly TakenId[]>()
  /** How many eventful periods there have been. */
  events = 0

  /** A period that lists no transactions counts as one. */
  add(number: number, period: Period): void {
    const whole: Transaction = { id: `period ${number}`, changes: period.changes, isMerged: true }
    const commits = (period.transactions ?? [whole])
      .filter(({ changes }) => changes.length > 0)
      .map((one) => ({ seq: this.#seq++, period: number, identities: one.changes.map(rowIdentity), ...one }))
    this.#periods.set(number, indexed(period, commits))
    const { gaps, overflow, structure, counters } = period
    if (gaps.length + overflow.length + structure.length > 0 || counters.some(isSetBack)) {
      this.#eventful.push(number)
      this.events++
    }
    if (period.takenIds) this.#takenIds.set(number, period.takenIds)
    this.last = number
  }

  forgetBefore(first: number): void {
    for (const number of this.#takenIds.keys()) if (number < first) this.#takenIds.delete(number)
    for (const number of this.#periods.keys()) {
      if (number >= first) break
      this.#periods.delete(number)
    }
    this.#eventful = this.#eventful.filter((number) => number >= first)
  }

  /** Both ends are included, here and below. */
  count(first: number, last: number): number {
    return this.#between(first, last).reduce((sum, { commits }) => sum + commits.length, 0)
  }

  /** The commits that hold no write's record, or may be several transactions. */
  loose(first: number, last = this.last): Commit[] {
    const found: Commit[] = []
    for (const { loose } of this.#between(first, last)) for (const commit of loose) found.push(commit)
    return found
  }

  /** The commit holds a write's record. */
  settle(commit: Commit): void {
    if (!commit.isMerged) this.#periods.get(commit.period)?.loose.delete(commit)
  }

  /** The commits that moved one of the rows with these identities, or carry one of these tags. */
  marked(marks: ReadonlySet<string>, first: number, last: number): Commit[] {
    const found: Commit[] = []
    for (const { byMark } of this.#between(first, last)) {
      for (const mark of marks.size < byMark.size ? marks : byMark.keys())
        if (marks.has(mark)) found.push(...(byMark.get(mark) ?? []))
    }
    return found
  }

  /** The moves of the rows with these identities. */
  movesOfRows(identities: ReadonlySet<string>, first: number, last: number): Move[] {
    return [...new Set(this.marked(identities, first, last))].flatMap((commit) =>
      commit.changes.flatMap((change, at) =>
        identities.has(commit.identities[at]!) ? { commit, change } : [],
      ),
    )
  }

  /** The table's moves that may have the keys, before or after. */
  moves(table: string, keys: readonly ColumnKey[], first: number, last: number): Move[] {
    const found: Move[] = []
    for (const { byTable } of this.#between(first, last))
      for (const move of byTable.get(table)?.candidates(keys) ?? []) found.push(move)
    return found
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
    const takenIds = [...this.#takenIds].flatMap(([at, ids]) => (at >= first && at <= last ? ids : []))
    return { ...mergeAll([ends[0]!, ...events, ends[1]!]), ...(takenIds.length > 0 && { takenIds }) }
  }

  /** Answers a read as the database stood in period `period`, after the commit `seq`. */
  *readAfter(read: KeyedRead, period: number, seq: number): Reading<Rows> {
    const answer = (yield read)!
    const table = this.#periods.get(this.last)?.period.tables.find(({ name }) => name === read.table)
    if (!table || !('rows' in answer)) return answer
    const later = this.moves(table.name, keysOfRead(table, read), period, this.last)
    const changes = later.filter(({ commit }) => commit.seq > seq).map(({ change }) => change)
    const events = this.eventful(period).map((one) => ({ ...one, changes: [] }))
    return rewound(table, answer.rows, [...events, { ...emptyPeriod(0, 0), changes }], read)
  }

  #between(first: number, last: number): Indexed[] {
    const found: Indexed[] = []
    for (let number = first; number <= Math.min(last, this.last); number++) {
      const one = this.#periods.get(number)
      if (one?.commits.length) found.push(one)
    }
    return found
  }
}

function indexed(period: Period, commits: readonly Commit[]): Indexed {
  const [byTable, byMark] = [new Map<string, MoveIndex<Move>>(), new Map<string, Commit[]>()]
  for (const commit of commits) {
    for (const change of commit.changes) {
      if (!byTable.has(change.table)) byTable.set(change.table, new MoveIndex())
      byTable.get(change.table)!.all.push({ commit, change })
    }
    for (const mark of [...commit.identities, ...(commit.tags ?? [])])
      if (!byMark.get(mark)?.push(commit)) byMark.set(mark, [commit])
  }
  return { period, commits, loose: new Set(commits), byTable, byMark }
}
