import { traceIds } from '../../transactions/trace-ids.js'
import type { MysqlTable } from '../tables.js'
import type { RowsEvent } from './row-image.js'
import type { Bounds } from './mark.js'
import { type BinlogPosition, isBefore } from './position.js'

const MAX_BYTES = 16 * 1024 * 1024
const EVENT_BYTES = 500

/** A committed transaction, with its events still undecoded. */
export interface BinlogCommit {
  readonly end: BinlogPosition
  readonly events: readonly { readonly relation: MysqlTable; readonly event: RowsEvent }[]
  readonly tags: readonly string[]
  /** It rolled back some rows that are in the log all the same, as happens beside a table without transactions. */
  readonly hasUndoneRows: boolean
}

/** Gathers a stretch of the log into commits. */
export class BinlogCommitReader {
  /** By position, since a stretch may be read twice. Undefined once a write is known to be missing from them. */
  #commits: Map<string, BinlogCommit> | undefined = new Map()
  #events: BinlogCommit['events'][number][] = []
  #tags = new Set<string>()
  #hasUndoneRows = false
  #bytes = 0

  get commits(): BinlogCommit[] | undefined {
    return this.#commits && [...this.#commits.values()]
  }

  get bytes(): number {
    return this.#bytes
  }

  begin(): void {
    this.#events = []
    this.#tags = new Set()
    this.#hasUndoneRows = false
  }

  annotate(sql: string): void {
    for (const tag of traceIds(sql)) this.#tags.add(tag)
  }

  rows(relation: MysqlTable, event: RowsEvent): void {
    this.#bytes += EVENT_BYTES + event.bytes
    if (this.#bytes > MAX_BYTES) this.giveUp()
    if (this.#commits) this.#events.push({ relation, event })
  }

  rollBack(): void {
    this.#hasUndoneRows = true
  }

  commit(end: BinlogPosition): void {
    const commit = { end, events: this.#events, tags: [...this.#tags], hasUndoneRows: this.#hasUndoneRows }
    if (commit.events.length > 0) this.#commits?.set(idOf(end), commit)
    this.begin()
  }

  giveUp(): void {
    this.#commits = undefined
    this.begin()
  }
}

/** The commits from one snapshot to a later one, over any number of snapshots in between. */
export class BinlogHistory {
  /** Undefined if they are not known. */
  commits: BinlogCommit[] | undefined = []
  /** Those that were logged while a snapshot was being opened, and so may lie on its other side. */
  disputed: BinlogCommit[] = []
  #bytes = 0

  extend(
    { commits, bytes }: BinlogCommitReader,
    earlier: Bounds | undefined,
    later: Bounds | undefined,
  ): void {
    this.#bytes += bytes
    if (!this.commits || !commits || !earlier || !later || this.#bytes > MAX_BYTES) {
      this.commits = undefined
      this.disputed = []
      return
    }
    for (const commit of commits) {
      const isIn = (from: BinlogPosition, to: BinlogPosition): boolean =>
        isBefore(from, commit.end) && !isBefore(to, commit.end)
      if (isIn(earlier.likely, later.likely)) this.commits.push(commit)
      if (isIn(earlier.from, earlier.to) || isIn(later.from, later.to)) this.disputed.push(commit)
    }
  }
}

export function idOf({ file, offset }: BinlogPosition): string {
  return `${file}:${offset}`
}
