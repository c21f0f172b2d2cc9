import { UnreadableError } from '../../model/errors.js'
import { mergePeriods, zonesOf } from '../../model/merge-periods.js'
import {
  type Gap,
  type KeyedRead,
  type Method,
  type Period,
  type Rows,
  readId,
} from '../../model/observation.js'
import { rewound } from '../../model/rewind.js'
import type { Table } from '../../model/schema.js'
import { Mutex } from '../../model/mutex.js'
import { counterMoves, hiddenChanges, takenIdsIn, structureChanges } from '../scan/compare-catalog.js'
import { distinct } from '../../model/collections.js'
import { assumption } from '../server/catalog-parts.js'
import { RENEW_MS } from '../server/limits.js'
import type { Capabilities, Watch } from '../source.js'
import { canHaveTransactions, withTransactions } from '../transactions/with-transactions.js'
import { holdsLargeObjects } from './catalog.js'
import type { Backlog, ChangeLog } from './change-log.js'
import type { DecodedCommit } from './commits.js'
import { compareTables, type TableMoves, type RowFinder } from './compare-tables.js'
import { EarlierRows } from './earlier-rows.js'
import type { HeldSnapshot, HeldSnapshots, Schema } from './held-snapshots.js'
import { keyedRead } from './keyed-read.js'
import { loggedRows } from './logged-rows.js'
import { replayCommits } from './replay-commits.js'

/** Gives the current change log, or the reason why there is none. */
export type LogSource = () => ChangeLog | string

/** Gives the periods of one watch their transactions from elsewhere than a replication slot. */
export interface TransactionSource {
  tell(period: Period, before: HeldSnapshot, after: HeldSnapshot, earlier: EarlierRows): Promise<Period>
  close(): Promise<void>
}

/** A snapshot, with the log's commits from before it was taken, or why there are none. */
interface Link {
  readonly snapshot: HeldSnapshot
  readonly following: { readonly log: ChangeLog; readonly backlog: Backlog } | string
}

/** The commits between two snapshots, and the rows that they wrote. */
interface Told {
  readonly commits: readonly DecodedCommit[]
  readonly findRows: RowFinder
}

const KEPT = 16
/** How often it asks whether someone waits for its snapshot. Whoever did will do so again within moments. */
const MAKE_WAY_MS = { usual: 250, again: 20, againFor: 1000 }
/** Trading a snapshot for its age takes at most this share of the time. */
const RENEWAL_SHARE = 0.02
/** What moved ahead of the caller is kept in memory, so beyond this many rows a snapshot is not traded for its age. */
const MAX_ROWS_AHEAD = 50_000
const IS_AWAITED = `SELECT FROM pg_locks WHERE locktype = 'virtualxid' GROUP BY virtualxid
  HAVING bool_or(pid = pg_backend_pid()) AND NOT bool_and(granted)`
const NOTHING: TableMoves = { changes: [], overflow: [], gaps: [], surveyed: [] }

/** A chain of held snapshots. The log, or else row versions, name the rows to read from two of them. */
export class SnapshotWatch implements Watch {
  readonly openedAt: number
  readonly #snapshots: HeldSnapshots
  readonly #logSource: LogSource
  readonly #skip: ReadonlySet<string>
  readonly #feed: TransactionSource | undefined
  readonly #mutex = new Mutex()
  /** Short answers, which stand until something commits. */
  readonly #answers = new Map<string, Rows>()
  #link: Link
  #tables: readonly Table[]
  /** What moved from the caller's latest snapshot to the one that is held, if that is later. */
  #ahead: Period | undefined
  #timer: NodeJS.Timeout | undefined
  #awaitedAt = -Infinity
  #renewAfterMs = RENEW_MS
  #closed = false

  private constructor(
    snapshots: HeldSnapshots,
    logSource: LogSource,
    skip: ReadonlySet<string>,
    first: Link,
    feed: TransactionSource | undefined,
  ) {
    this.#feed = feed
    this.openedAt = first.snapshot.takenAt
    this.#snapshots = snapshots
    this.#logSource = logSource
    this.#skip = skip
    this.#link = first
    this.#tables = first.snapshot.schema.tables
    this.#planMakingWay()
  }

  static async open(
    snapshots: HeldSnapshots,
    logSource: LogSource,
    skip: ReadonlySet<string>,
    feed?: TransactionSource,
  ): Promise<SnapshotWatch> {
    return new SnapshotWatch(snapshots, logSource, skip, await takeLink(snapshots, logSource), feed)
  }

  get tables(): readonly Table[] {
    return this.#tables
  }

  get capabilities(): Capabilities {
    const hasLog = typeof this.#link.following !== 'string' || this.#feed !== undefined
    return { incremental: hasLog, transactions: hasLog, ...(this.#feed && { lags: true }) }
  }

  next(): Promise<Period> {
    return this.#mutex.take(async () => {
      const period = await this.#step()
      this.#ahead = undefined
      this.#tables = period.tables
      return period
    })
  }

  read(read: KeyedRead): Promise<Rows> {
    return this.#mutex.take(async () => {
      const { snapshot } = this.#link
      const gap = this.#skip.has(read.table) ? `${read.table} is skipped` : snapshot.whyLost()
      if (gap) return { gap }
      const answer = this.#answers.get(readId(read)) ?? (await keyedRead(read, snapshot))
      const isShort = 'rows' in answer && answer.rows.length <= KEPT && this.#answers.size < KEPT
      if (isShort) this.#answers.set(readId(read), answer)
      const table = this.#tables.find(({ name }) => name === read.table)
      return this.#ahead && table && 'rows' in answer ? rewound(table, answer.rows, [this.#ahead]) : answer
    })
  }

  openWriters(): Promise<string[]> {
    return this.#snapshots.openWriters()
  }

  close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#timer)
    return this.#mutex.take(async () => void (await Promise.all([release(this.#link), this.#feed?.close()])))
  }

  /** Moves on to a new snapshot, and gives all that moved since the caller's latest snapshot. */
  async #step(): Promise<Period> {
    if (this.#closed) throw new UnreadableError('the window is closed')
    const [before, after] = [this.#link, await takeLink(this.#snapshots, this.#logSource)]
    try {
      const period = await this.#compare(before, after.snapshot)
      const lost = after.snapshot.whyLost()
      if (lost) throw new UnreadableError(lost)
      if (!isStill(before.snapshot, after.snapshot)) this.#answers.clear()
      this.#link = after
      return this.#ahead ? mergePeriods(this.#ahead, period) : period
    } finally {
      void release(this.#link === after ? before : after)
      this.#planMakingWay()
    }
  }

  /** Trades the snapshot for a new one when it is old enough to hinder VACUUM, or CREATE INDEX CONCURRENTLY waits for it. */
  #planMakingWay(): void {
    clearTimeout(this.#timer)
    if (this.#closed) return
    const makeWay = async (): Promise<void> => {
      const { snapshot } = this.#link
      if (this.#closed || snapshot.whyLost()) return
      const [awaited] = await snapshot.connection.isolated([IS_AWAITED])
      const startedAt = Date.now()
      if (awaited?.rows.length) this.#awaitedAt = startedAt
      else if (startedAt - snapshot.takenAt < this.#renewAfterMs || rowsIn(this.#ahead) > MAX_ROWS_AHEAD)
        return this.#planMakingWay()
      this.#ahead = await this.#step()
      this.#renewAfterMs = Math.max(RENEW_MS, (Date.now() - startedAt) / RENEWAL_SHARE)
    }
    const ms = Date.now() - this.#awaitedAt < MAKE_WAY_MS.againFor ? MAKE_WAY_MS.again : MAKE_WAY_MS.usual
    // A failure shows at the next snapshot.
    this.#timer = setTimeout(() => void this.#mutex.take(makeWay).catch(() => {}), ms).unref()
  }

  async #compare(link: Link, after: HeldSnapshot): Promise<Period> {
    const closedAt = Date.now()
    const before = link.snapshot
    const [old, now] = [before.schema, after.schema]
    const hidden = old === now ? now.gaps : distinct([...old.gaps, ...now.gaps])
    const unread = new Set([...this.#skip, ...hidden.map(({ table }) => table), ...unused(old, now)])
    const structure = redefinitions(old, now)
    const doubts = old === now ? [] : hiddenChanges(old.definitions, now.definitions)
    const lostEarly = before.whyLost()
    const told = lostEarly ?? (await toldByLog(link, after))
    const findRows: RowFinder = typeof told === 'string' ? () => 'unknown' : told.findRows
    const earlier = typeof told === 'string' && !this.#feed ? undefined : new EarlierRows()
    const { surveyed, gaps, ...moves } = lostEarly
      ? NOTHING
      : await compareTables(before, after, { unread, structure }, findRows, earlier)
    const lost = lostEarly ?? (gaps.length > 0 ? before.whyLost() : undefined)
    const unseen: readonly Gap[] = lost ? [{ table: '*', code: 'snapshot-lost', reason: lost }] : gaps
    for (const { table } of gaps) unread.add(table)
    const period = {
      openedAt: before.takenAt,
      closedAt,
      method: { ...methodOf(link, told, surveyed), assumes: [...new Set([...old.assumes, ...now.assumes])] },
      tables: now.tables,
      ...moves,
      structure,
      ...zonesOf(before, after),
      counters: counterMoves(before.counters, after.counters).filter(({ table }) => !unread.has(table)),
      ...takenIdsIn(after.counters, moves.changes),
      gaps: [...hidden, ...unseen, ...doubts].filter(({ table }) => !this.#skip.has(table)),
    }
    if (this.#feed && earlier) return this.#feed.tell(period, before, after, earlier)
    if (typeof link.following === 'string' || !canHaveTransactions(period)) return period
    const logged = earlier && typeof told !== 'string' ? replayCommits(told.commits, now, earlier) : undefined
    return withTransactions(period, logged, unread)
  }
}

function rowsIn(period: Period | undefined): number {
  return [period, ...(period?.transactions ?? [])].reduce((sum, one) => sum + (one?.changes.length ?? 0), 0)
}

/** The tables of large objects, where neither snapshot has a use for them. */
function unused(old: Schema, now: Schema): string[] {
  if (old.usesLargeObjects || now.usesLargeObjects) return []
  return now.relations.filter(holdsLargeObjects).map(({ table }) => table.name)
}

/** As in a scan, a table that only one snapshot may read is a gap, whatever closed it. */
function redefinitions(old: Schema, now: Schema): Period['structure'] {
  if (old === now) return []
  return structureChanges(old.definitions, now.definitions).filter(({ name }) => {
    const [was, is] = [old.byName.get(name), now.byName.get(name)]
    return !was || !is || !was.hidden === !is.hidden
  })
}

async function takeLink(snapshots: HeldSnapshots, logSource: LogSource): Promise<Link> {
  const log = logSource()
  const following = typeof log === 'string' ? log : { log, backlog: log.follow() }
  try {
    return { snapshot: await snapshots.take(), following }
  } catch (error) {
    unfollow(following)
    throw error
  }
}

function unfollow(following: Link['following']): void {
  if (typeof following !== 'string') following.log.unfollow(following.backlog)
}

function release({ snapshot, following }: Link): Promise<void> {
  unfollow(following)
  return snapshot.release()
}

/** On a primary, equal snapshots mean that nothing committed. */
function isStill(before: HeldSnapshot, after: HeldSnapshot): boolean {
  return before.visibility.text === after.visibility.text && !after.schema.standby && !before.whyLost()
}

/** What tells the moved rows cheaply, or why nothing does. */
async function toldByLog({ snapshot: before, following }: Link, after: HeldSnapshot): Promise<Told | string> {
  if (isStill(before, after)) return { commits: [], findRows: () => 'untouched' }
  if (typeof following === 'string') return following
  // The log names tables and columns as they were called at the time, and leaves out rewrites.
  if (before.schema.layout !== after.schema.layout) return 'the catalog changed in the window'
  const commits = await following.log.between(following.backlog, before, after)
  if (typeof commits === 'string') return commits
  const findRows = loggedRows(commits, after.schema)
  return findRows ? { commits, findRows } : 'the log does not say which tables a transaction wrote'
}

function methodOf(
  { following }: Link,
  told: Told | string,
  surveyed: readonly string[],
): Omit<Method, 'assumes'> {
  if (typeof following === 'string') return { name: 'xmin', whyNotFaster: following }
  if (typeof told === 'string') return { name: 'xmin', whyNotFaster: told }
  const [whyNotFaster] = assumption(
    'the log has no keys for these tables, which were compared by xmin',
    surveyed,
  )
  return { name: 'logical', ...(whyNotFaster && { whyNotFaster }) }
}
