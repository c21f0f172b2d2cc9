import type { Write } from '../write.js'
import type { Commit } from './history.js'
import type { OwnJudgment } from './own-rows.js'
import type { RecordShape } from './record-shape.js'

/** A write as the monitor knows it. Its window is counted in periods, and an end that has not come is infinite. */
export interface WriteWindow {
  /** Absent while its request is being read, and for one that has no contract. */
  readonly write: Write | undefined
  readonly mayBeJudged: boolean
  readonly firstPeriod: number | undefined
  readonly answerPeriod: number
  readonly lastPeriod: number
}

/**
 * Why a transaction is a write's: it holds the `record`, the right row with a wrong value (`match`), another row
 * with the write's own text (`values`), rows that its rules ask for (`owed`) or allow (`allowed`), or its `tag`.
 */
export type Tie = 'record' | 'match' | 'values' | 'owed' | 'allowed' | 'tag'

/** A write with a contract, and what has been found of it so far. */
export class Claimant {
  readonly window: WriteWindow
  readonly write: Write
  readonly first: number
  readonly shapes: readonly RecordShape[]
  readonly ties = new Map<Commit, Tie>()
  /** The writes that asked for the same record at the same time, so that either may have made it. */
  readonly twins = new Set<Claimant>()
  /** The last period that was searched for its record. */
  searched: number
  /** These stand until its transactions change. */
  judged: (OwnJudgment & { readonly key: string }) | undefined
  readonly tried = new Set<Commit>()
  readonly links = new Map<Commit, boolean>()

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

  get isOver(): boolean {
    return this.window.lastPeriod < Infinity
  }

  has(...ties: Tie[]): boolean {
    return [...this.ties.values()].some((tie) => ties.includes(tie))
  }

  holds({ period }: Commit): boolean {
    return this.first <= period && period <= this.window.lastPeriod
  }

  wasInFlight({ period }: Commit): boolean {
    return this.first <= period && period <= this.window.answerPeriod
  }
}
