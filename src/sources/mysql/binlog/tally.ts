import { type BinlogPosition, isBefore } from './position.js'
import type { RowsEvent } from './row-image.js'

export type RowCounts = Record<RowsEvent['kind'], number>

export interface Totals extends RowCounts {
  readonly commits: number
}

/** Two stretches overlap only by what was logged while a snapshot was being opened. */
const MAX_OVERLAP = 1000
const NONE: Totals = { insert: 0, update: 0, delete: 0, commits: 0 }

/** How much a stretch of the log shows, over all databases of the server. */
export class Tally {
  /** NaN where they were not counted. */
  readonly rows: RowCounts = { insert: 0, update: 0, delete: 0 }
  #commits = 0
  readonly #running: (Totals & { readonly end: BinlogPosition })[] = []

  commit(end: BinlogPosition): void {
    this.#commits++
    if (this.#running.length < MAX_OVERLAP) this.#running.push({ commits: this.#commits, end, ...this.rows })
  }

  /** Leaves out the commits up to a position, which an earlier stretch has counted. */
  after(counted: BinlogPosition | undefined): Totals {
    const known = this.#running.findLast(({ end }) => counted && !isBefore(counted, end)) ?? NONE
    const rest = (kind: keyof RowCounts): number =>
      known.commits === MAX_OVERLAP ? Number.NaN : this.rows[kind] - known[kind]
    const commits = this.#commits - known.commits
    return { insert: rest('insert'), update: rest('update'), delete: rest('delete'), commits }
  }
}
