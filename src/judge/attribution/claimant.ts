import { attempt, Indeterminate } from '../indeterminate.js'
import type { Write } from '../write.js'
import type { Commit } from './history.js'
import { type ColumnKey, hasKeys, keysOf } from './moves.js'
import type { OwnJudgment } from './own-rows.js'
import type { RecordShape } from './record-shape.js'

/** A write as the monitor knows it. Its window is counted in periods, and an end that has not come is infinite. */
export interface WriteWindow {
  /** Absent while its request is being read, and for one that has no contract. */
  readonly write: Write | undefined
  readonly mayBeJudged: boolean
  /** It gets no verdict after all, but its transactions are still its own. */
  readonly isGivenUp?: boolean
  readonly firstPeriod: number | undefined
  readonly answerPeriod: number
  readonly lastPeriod: number
}

/**
 * Why a transaction is a write's: it holds the `record`, the right row with a wrong value (`match`), another row
 * with the write's own text (`values`), rows that its rules ask for (`owed`) or allow (`allowed`), or its `tag`.
 */
export type Tie = 'record' | 'match' | 'values' | 'owed' | 'allowed' | 'tag'

/** What a judgment rests on. The writes that were judged together share one. */
interface Basis {
  readonly key: string
  readonly events: number
  /** A gap, or their number, leaves them undecided whatever other transactions they are given. */
  readonly isHopeless: boolean
  /** None of those writes has gained or lost a transaction since. */
  isCurrent: boolean
}

/** A write with a contract, and what has been found of it so far. */
export class Claimant {
  readonly window: WriteWindow
  readonly write: Write
  readonly first: number
  shapes: readonly RecordShape[]
  readonly ties = new Map<Commit, Tie>()
  /** The writes that asked for the same record at the same time, so that either may have made it. */
  readonly twins = new Set<Claimant>()
  /** The last period that was searched for its record. */
  searched: number
  /** These stand until its transactions change. */
  judged: (OwnJudgment & { readonly basis: Basis }) | undefined
  readonly tried = new Set<Commit>()
  readonly links = new Map<Commit, boolean>()
  /** Names the commits that it was last offered as a group. */
  triedTogether = ''
  /** How the rows of each of its related rules link to it. It is known once the write has retired. */
  #linkKeys: readonly { readonly table: string; readonly keys: readonly ColumnKey[] }[] | undefined

  constructor(window: WriteWindow, shapes: readonly RecordShape[]) {
    this.window = window
    this.write = window.write!
    this.first = window.firstPeriod!
    this.shapes = shapes
    this.searched = this.first - 1
  }

  get commits(): Commit[] {
    return [...this.ties.keys()].sort((a, b) => a.seq - b.seq)
  }

  /** It is read from the window, since a retry may take it back. */
  get traceId(): string | undefined {
    return this.window.write?.traceId
  }

  get isOver(): boolean {
    return this.window.lastPeriod < Infinity
  }

  tie(commit: Commit, tie: Tie | undefined): void {
    if (tie) this.ties.set(commit, tie)
    else this.ties.delete(commit)
    if (this.judged) this.judged.basis.isCurrent = false
  }

  has(...ties: Tie[]): boolean {
    for (const tie of this.ties.values()) if (ties.includes(tie)) return true
    return false
  }

  /** A write is remembered long after its verdict, for its late rows. This keeps only what tells those. */
  retire(): void {
    const context = this.judged?.context
    if (!context) return
    this.#linkKeys = this.write.contract.related.map(({ table, link, name }) => {
      const keys = attempt(() => keysOf(context.tables.store(table), link, { ...context.scope, self: name }))
      return { table, keys: keys instanceof Indeterminate ? [] : keys }
    })
    this.judged!.basis.isCurrent = false
    this.judged = undefined
    if (!this.has('match')) this.shapes = []
    this.tried.clear()
    this.links.clear()
  }

  /** Whether one of its related rules may be about a row of the commit. It errs towards yes. */
  mayLink({ changes }: Commit): boolean {
    return (
      this.#linkKeys?.some(({ table, keys }) =>
        changes.some((one) => one.table === table && hasKeys(one, keys)),
      ) ?? true
    )
  }

  holds({ period }: Commit): boolean {
    return this.first <= period && period <= this.window.lastPeriod
  }

  wasInFlight({ period }: Commit): boolean {
    return this.first <= period && period <= this.window.answerPeriod
  }
}
