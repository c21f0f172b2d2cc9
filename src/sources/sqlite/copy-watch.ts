import { isDeepStrictEqual } from 'node:util'
import { UnreadableError } from '../../model/errors.js'
import { Mutex } from '../../model/mutex.js'
import type { KeyedRead, Period, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { compareSnapshots, FILE_REPLACED, type Moves, unknownMoves } from '../scan/compare-snapshots.js'
import { asGap } from '../scan/keyed-read.js'
import type { ScannedSnapshot } from '../scan/scanned-snapshot.js'
import { asUnreadable, Spill } from '../scan/spill.js'
import type { OpenWriters, Watch } from '../source.js'
import { compareCopies } from './compare-copies.js'
import { VISIBLE_LOCKS } from './findings.js'
import { Layout } from './layout.js'
import { candidateSnapshot, readByKey, wholeSnapshot } from './mirror-snapshot.js'
import { areIdentical, type PrivateCopy, privateCopy } from './private-copy.js'
import { openWriters } from './writer-lock.js'

interface Copy extends PrivateCopy {
  readonly layout: Layout
  readonly takenAt: number
  readonly assumes: readonly string[]
}

/** The scan of SQLite: each snapshot is a copy of the file, which SQLite itself compares with the one before. */
export class CopyWatch implements Watch {
  readonly openedAt: number
  readonly capabilities = { incremental: false }
  readonly #path: string
  readonly #skip: ReadonlySet<string>
  readonly #why: string | undefined
  readonly #mutex = new Mutex()
  #copy: Copy
  #isClosed = false
  /** The latest comparison read every table of the copy, and had no gap. */
  #isSound = false

  /** Takes over the first copy. */
  constructor(path: string, first: Copy, skip: ReadonlySet<string>, why: string | undefined) {
    this.openedAt = first.takenAt
    this.#path = path
    this.#copy = first
    this.#skip = skip
    this.#why = why
  }

  get tables(): readonly Table[] {
    return this.#copy.layout.catalog.tables
  }

  next(): Promise<Period> {
    return this.#withSpill(async (spill) => {
      const [before, after] = [this.#copy, await takeCopy(this.#path)]
      const closedAt = Date.now()
      try {
        const moves = await this.#compare(before, after, spill)
        this.#copy = after
        this.#isSound = moves.gaps.length === 0
        const assumes = [...new Set([...before.assumes, ...after.assumes])]
        const method = { name: 'scan', ...(this.#why && { whyNotFaster: this.#why }), assumes }
        return { openedAt: before.takenAt, closedAt, method, tables: this.tables, ...moves }
      } finally {
        discard(this.#copy === after ? before : after)
      }
    })
  }

  read(read: KeyedRead): Promise<Rows> {
    return this.#withSpill((spill) => readByKey(this.#copy.layout, read, spill, this.#skip)).catch(asGap)
  }

  openWriters: OpenWriters = (moment) => openWriters(this.#path, moment)

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    await this.#mutex.take(async () => discard(this.#copy))
  }

  async #compare(before: Copy, after: Copy, spill: Spill): Promise<Moves> {
    if (before.inode !== after.inode) return unknownMoves(FILE_REPLACED)
    if (this.#isSound && (await areIdentical(before, after)))
      return { changes: [], overflow: [], structure: [], counters: [], gaps: [] }
    const isAlike = isDeepStrictEqual(before.layout.catalog.definitions, after.layout.catalog.definitions)
    const candidates = isAlike && (await compareCopies(before.file, after.layout, this.#skip))
    const read = ({ layout }: Copy, side: 'before' | 'after'): Promise<ScannedSnapshot> =>
      candidates
        ? candidateSnapshot(layout, layout.catalog, candidates, side, spill, this.#skip)
        : wholeSnapshot(layout, spill, this.#skip)
    return compareSnapshots(await read(before, 'before'), await read(after, 'after'), spill, this.#skip)
  }

  #withSpill<T>(work: (spill: Spill) => Promise<T>): Promise<T> {
    return this.#mutex.take(async () => {
      if (this.#isClosed) throw new UnreadableError('the window is closed')
      const spill = new Spill()
      try {
        return await work(spill)
      } catch (error) {
        throw asUnreadable(error)
      } finally {
        spill.close()
      }
    })
  }
}

/** Opening the copy makes SQLite replay the committed part of its log. Throws `UnreadableError`. */
export async function takeCopy(path: string): Promise<Copy> {
  const takenAt = Date.now()
  const copy = await privateCopy(path)
  try {
    const layout = new Layout(copy.file)
    const assumes = layout.db.pragma('journal_mode', { simple: true }) === 'wal' ? [] : [VISIBLE_LOCKS]
    return { ...copy, layout, takenAt, assumes }
  } catch (error) {
    copy.remove()
    throw error
  }
}

export function discard(copy: Copy): void {
  copy.layout.close()
  copy.remove()
}
