import { UnreadableError } from '../../../model/errors.js'
import type { KeyedRead, Period, Rows } from '../../../model/observation.js'
import type { Table } from '../../../model/schema.js'
import { Mutex } from '../../../model/mutex.js'
import { ChangeList } from '../../scan/change-list.js'
import { asGap } from '../../scan/keyed-read.js'
import { RENEW_MS } from '../../server/limits.js'
import type { Capabilities, Watch } from '../../source.js'
import type { Audit } from './audit.js'
import { ASSUMES, compareRows, periodOf } from './compare.js'
import { type Footprint, XA_DOUBT } from './footprint.js'
import type { BinlogSnapshot } from './binlog-snapshot.js'
import { keyedRead } from './keyed-read.js'
import type { Log } from './log.js'
import { type Mark, readLogEnd } from './mark.js'
import { isSame } from './position.js'
import { TableCopier } from './table-copier.js'

/** A snapshot that has read a table holds up DDL on it, and every statement that queues behind the DDL. */
const LOCKED_MS = 50
/** Trading it costs twice as much as a poll. After a period of many rows, the next poll will end it within this time. */
const BUSY = { rows: 20, lockedMs: 200 }
const RETAKES = 3
const RETAKE_MS = 500

export class BinlogWatch implements Watch {
  readonly openedAt: number
  readonly capabilities: Capabilities
  readonly #log: Log
  readonly #skip: ReadonlySet<string>
  readonly #audit: Audit | undefined
  readonly #copier: TableCopier
  readonly #mutex = new Mutex()
  #snapshot: BinlogSnapshot
  #renewal: NodeJS.Timeout | undefined
  #holdsLocks = false
  #lockedMs = LOCKED_MS
  /** An XA COMMIT is logged just before it takes effect, so that its rows may show one snapshot later. */
  #followsXaCommit = false
  #closed = false

  /**
   * Takes over the first snapshot, which `readFirst` may read. The audit must be open already, so that it covers the time
   * of the copies.
   */
  static async open(
    log: Log,
    first: BinlogSnapshot,
    skip: ReadonlySet<string>,
    audit?: Audit,
    readFirst?: (first: BinlogSnapshot) => Promise<void>,
  ): Promise<Watch> {
    const watch = new BinlogWatch(log, first, skip, audit)
    try {
      first.copies = await watch.#exclusively(() => watch.#copier.copy(first.catalog))
      if (readFirst)
        await watch.#exclusively(async () => {
          await readFirst(first)
          watch.#planRenewal(true)
        })
      return watch
    } catch (error) {
      await watch.close()
      throw error
    }
  }

  private constructor(log: Log, first: BinlogSnapshot, skip: ReadonlySet<string>, audit: Audit | undefined) {
    this.#copier = new TableCopier(log.sessions, skip)
    this.#audit = audit
    this.openedAt = first.takenAt
    this.#log = log
    this.capabilities = { incremental: true, transactions: true, ...(log.tell && { lags: true }) }
    this.#snapshot = first
    this.#skip = skip
    this.#planRenewal(false)
  }

  get tables(): readonly Table[] {
    return this.#snapshot.catalog.relations.map(({ table }) => table)
  }

  next(mayDefer = false): Promise<Period> {
    return this.#exclusively(async () => {
      const [before, takenAt] = [this.#snapshot, Date.now()]
      const periodTo = (after: BinlogSnapshot, list: ChangeList): Period => {
        const period = periodOf(before, after, list, this.#skip, this.#audit ? [] : ASSUMES)
        return this.#log.tell?.(period, before, after) ?? period
      }
      if (mayDefer && (await this.#isStill())) return periodTo(before, new ChangeList())
      // The earlier snapshot ends before the later one reads: DDL that waited for it would block us too.
      const after = await this.#nextSnapshot(takenAt)
      const reads = before.moved.size > 0 || after.catalog !== before.catalog
      try {
        const list = await compareRows(before, after, this.#skip, this.#copier)
        if (reads) await this.#noteLateDefinitions(before, after)
        this.#snapshot = after
        this.#lockedMs = list.changes.length > BUSY.rows ? BUSY.lockedMs : LOCKED_MS
        before.aside.close()
        return periodTo(after, list)
      } finally {
        this.#planRenewal(reads || this.#holdsLocks)
        await this.#copier.keepOnly(this.#snapshot.copies)
        this.#log.sessions.replenish()
      }
    })
  }

  async read(read: KeyedRead): Promise<Rows> {
    if (this.#skip.has(read.table)) return { gap: `${read.table} is skipped` }
    return this.#exclusively(async () => {
      const copy = this.#snapshot.copies.get(read.table)
      if (copy) return this.#copier.read(read, copy)
      if (!this.#holdsLocks) this.#planRenewal(true)
      return keyedRead(read, this.#snapshot)
    }).catch(asGap)
  }

  async openWriters(): Promise<string[]> {
    return this.#snapshot.catalog.seesWriters ? this.#log.openWriters() : []
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#closed = true
    await this.#mutex.take(async () => {
      clearTimeout(this.#renewal)
      this.#snapshot.aside.close()
      this.#copier.close()
      await Promise.all([this.#log.sessions.release(this.#snapshot.mark), this.#log.endWatch?.()])
    })
  }

  /** Nothing has been logged since the snapshot was taken, and it has nothing to report. */
  async #isStill(): Promise<boolean> {
    const { mark, moved, lost, copies, catalogMoved } = this.#snapshot
    if (moved.size + lost.size + copies.size > 0 || catalogMoved || this.#followsXaCommit) return false
    return isSame(await readLogEnd(mark), mark.bounds?.from)
  }

  /**
   * A write that lands between a snapshot and a copy is in this period's changes and in the next one's log, which leaves
   * both without transactions. So both are taken again, while that costs little.
   */
  async #nextSnapshot(takenAt: number): Promise<BinlogSnapshot> {
    const before = this.#snapshot
    for (let left = RETAKES; ; left--) {
      const mark = await this.#advance()
      const after = await this.#log.snapshotAt(
        takenAt,
        mark,
        before.catalogMoved ? undefined : before.catalog,
      )
      after.copies = await this.#copier.copy(after.catalog, before)
      const fresh = [...after.copies].filter(([name, copy]) => copy !== before.copies.get(name))
      if (fresh.length === 0 || left === 0 || Date.now() - takenAt > RETAKE_MS) return after
      const late = await this.#loggedSince(after)
      if (!fresh.some(([name]) => late?.touches.has(name))) return after
    }
  }

  async #loggedSince({ mark, catalog }: BinlogSnapshot): Promise<Footprint | undefined> {
    if (!mark.bounds) return undefined
    return this.#log.footprint(mark.server, mark.bounds.to, await readLogEnd(mark), catalog)
  }

  /** Opens a new server snapshot, sets aside the rows that have moved, and ends the old one. */
  async #advance(defersAudit = false): Promise<Mark> {
    const snapshot = this.#snapshot
    const [earlier, later] = [snapshot.mark, await this.#log.mark()]
    try {
      const [footprint, audit] = await Promise.all([
        this.#log.between(earlier, later, snapshot.catalog),
        this.#audit?.at(later, snapshot.catalog, defersAudit),
      ])
      if (this.#followsXaCommit) footprint.distrustAll(XA_DOUBT)
      await snapshot.moveTo(later, footprint, this.#skip, audit)
      this.#followsXaCommit = footprint.hasXaCommit
    } finally {
      void this.#log.sessions.release(snapshot.mark === later ? earlier : later)
    }
    this.#planRenewal(this.#audit?.holdsLocks ?? false)
    return later
  }

  /** A snapshot reads rows by the latest definitions, so DDL that ran just after it may have changed what we read. */
  async #noteLateDefinitions(before: BinlogSnapshot, after: BinlogSnapshot): Promise<void> {
    const footprint = await this.#loggedSince(after)
    if (!footprint) return
    const { blindness } = footprint
    before.noteStatements(footprint)
    for (const table of (await this.#audit?.redefinedSince(after.mark.connection, after.catalog)) ?? [])
      before.rebuilt.add(table)
    // If the log was unreadable earlier in this window, the period already says so.
    if (blindness && !before.wasBlind)
      for (const table of before.moved.keys())
        before.lost.set(table, { code: 'unreadable', reason: blindness })
  }

  #planRenewal(holdsLocks: boolean): void {
    this.#holdsLocks = holdsLocks
    clearTimeout(this.#renewal)
    const renewal = setTimeout(
      () => {
        this.#exclusively(async () => {
          if (this.#renewal === renewal) await this.#renew()
        }).catch(() => {})
      },
      holdsLocks ? this.#lockedMs : RENEW_MS,
    )
    this.#renewal = renewal.unref()
  }

  async #renew(): Promise<void> {
    try {
      // DDL may be waiting for our locks, and a probe of the new snapshot would then wait behind it.
      if (!this.#holdsLocks) await this.#advance()
      if (this.#holdsLocks) await this.#advance(true)
      this.#log.sessions.replenish()
    } catch {
      // Our locks must not block the app, so the snapshot is given up. Whatever moves now becomes a gap.
      if (this.#holdsLocks) await this.#snapshot.mark.connection.close()
      this.#planRenewal(false)
    }
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) return Promise.reject(new UnreadableError('the window is closed'))
    return this.#mutex.take(work)
  }
}
