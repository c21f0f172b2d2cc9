import { UnreadableError } from '../../model/errors.js'
import { type DecodedCommit, CommitReader, MAX_CHANGE_BYTES, unknownCommit } from './commits.js'
import type { HeldSnapshot, Schema } from './held-snapshots.js'
import type { Pool } from './pool.js'
import { TAKEN_FOR_STANDBY, WOULD_BE_STANDBY } from './requirements.js'
import { ReplicationSlot } from './slot.js'
import { Visibility } from './xids.js'

const MAX_BYTES = 24 * 1024 * 1024
/** If the log is further behind than this, it is decoding a bulk write, and comparing row versions is faster. */
const CATCH_UP_MS = 2000
const TIDY_MS = 1000

// An asynchronous commit cannot be decoded until it is on disk. This puts it there, and writes no table.
const FENCE = [
  'BEGIN READ WRITE',
  'SET LOCAL synchronous_commit = local',
  "SELECT pg_catalog.pg_logical_emit_message(true, 'readback', '')",
  'COMMIT',
]

// A transaction holds the lock on its own id until its commit has stopped waiting for a standby.
const STATE = `SELECT pg_catalog.pg_current_snapshot(), ${WOULD_BE_STANDBY},
  (SELECT string_agg(transactionid::text, ',') FROM pg_catalog.pg_locks WHERE locktype = 'transactionid' AND granted)`

interface State {
  readonly visibility: Visibility
  readonly wouldBeStandby: boolean
  /** The ids of the transactions that are running in any database. */
  readonly running: readonly string[]
}

/** The commits that a snapshot, taken after this began, may not see. */
export class Backlog {
  commits: DecodedCommit[]
  /** The backlog grew too large and was dropped, so it is incomplete. */
  overrun = false
  #bytes = 0
  #changeBytes = 0

  constructor(commits: readonly DecodedCommit[] = []) {
    this.commits = []
    for (const commit of commits) this.add(commit)
  }

  add(commit: DecodedCommit): void {
    this.#bytes += commit.bytes
    if (this.#changeBytes + changeBytesOf(commit) > MAX_CHANGE_BYTES) commit.changes = undefined
    this.#changeBytes += changeBytesOf(commit)
    this.overrun ||= this.#bytes > MAX_BYTES
    if (this.overrun) this.commits = []
    else this.commits.push(commit)
  }

  forget(seen: Visibility): void {
    this.commits = this.commits.filter(({ xid }) => !seen.sees(xid))
    this.#bytes = this.commits.reduce((sum, { bytes }) => sum + bytes, 0)
    this.#changeBytes = this.commits.reduce((sum, commit) => sum + changeBytesOf(commit), 0)
  }
}

function changeBytesOf({ changes, changeBytes }: DecodedCommit): number {
  return changes ? changeBytes : 0
}

/** The commits from one replication slot, shared by any number of watches. It does not reconnect. */
export class ChangeLog {
  readonly #pool: Pool
  readonly #slot: ReplicationSlot
  /** A commit is decoded before it becomes visible, so that a new watch needs the latest ones too. */
  readonly #recent: Backlog
  readonly #backlogs: Set<Backlog>
  readonly #timer: NodeJS.Timeout
  #tidying = false
  #confirmed = 0n
  /** A position, and the transactions that may have a commit waiting before it. */
  #unconfirmed: { readonly lsn: bigint; readonly running: readonly string[] } | undefined

  private constructor(pool: Pool, slot: ReplicationSlot, recent: Backlog, backlogs: Set<Backlog>) {
    this.#pool = pool
    this.#slot = slot
    this.#recent = recent
    this.#backlogs = backlogs
    this.#timer = setInterval(() => void this.#tidy(), TIDY_MS).unref()
  }

  static async open(url: string, pool: Pool, schema: () => Schema | undefined): Promise<ChangeLog> {
    const recent = new Backlog()
    const backlogs = new Set([recent])
    const reader = new CommitReader(schema)
    const slot = await ReplicationSlot.open(url, (line, lsn) => {
      const commit = reader.read(line, lsn)
      if (commit) for (const backlog of backlogs) backlog.add(commit)
    })
    try {
      // A running transaction may have committed before the replication slot started, and still wait for a standby. The
      // fence takes a transaction id, so that the snapshot lists all such transactions.
      const { visibility, wouldBeStandby } = await stateAfter(pool, FENCE)
      if (wouldBeStandby) throw new UnreadableError(TAKEN_FOR_STANDBY)
      for (const xid of visibility.running) recent.add(unknownCommit(xid))
      return new ChangeLog(pool, slot, recent, backlogs)
    } catch (error) {
      await slot.close()
      throw error
    }
  }

  get isLost(): boolean {
    return this.#slot.isLost || this.#recent.overrun
  }

  /** Call it before taking the first snapshot that it is to serve. */
  follow(): Backlog {
    const backlog = new Backlog(this.#recent.commits)
    this.#backlogs.add(backlog)
    return backlog
  }

  unfollow(backlog: Backlog): void {
    this.#backlogs.delete(backlog)
  }

  /** The commits that `after` sees and `before` does not, or why they are not known. */
  async between(
    backlog: Backlog,
    before: HeldSnapshot,
    after: HeldSnapshot,
  ): Promise<DecodedCommit[] | string> {
    if (!this.#slot.hasReached(after.lsn) && !backlog.overrun && !this.#slot.isLost) {
      try {
        if (!after.flushed) await stateAfter(this.#pool, FENCE)
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        return `the WAL could not be flushed: ${error.message}`
      }
      await this.#slot.reach(after.lsn, CATCH_UP_MS)
    }
    if (backlog.overrun) return 'too many rows moved to keep their keys'
    if (!this.#slot.hasReached(after.lsn))
      return `the replication slot ${this.isLost ? 'was lost' : 'fell behind'}`
    this.#recent.forget(after.visibility)
    const commits = backlog.commits.filter(
      ({ xid }) => after.visibility.sees(xid) && !before.visibility.sees(xid),
    )
    // A transaction that was running when the slot started is no longer unknown once the log has told of it.
    const told = new Set(commits.flatMap(({ xid, lsn }) => (lsn > 0n ? xid : [])))
    return commits.filter(({ xid, lsn }) => lsn > 0n || !told.has(xid))
  }

  async close(): Promise<void> {
    clearInterval(this.#timer)
    await this.#slot.close()
  }

  async #tidy(): Promise<void> {
    if (this.isLost) return this.close()
    const lsn = this.#slot.position
    if (this.#tidying || (this.#recent.commits.length === 0 && lsn === this.#confirmed)) return
    this.#tidying = true
    const state = await stateAfter(this.#pool, []).catch(() => undefined)
    this.#tidying = false
    if (!state) return
    if (state.wouldBeStandby) return this.close()
    this.#recent.forget(state.visibility)
    this.#confirmSettled(lsn, state.running)
  }

  /** The server may treat us as a synchronous standby at any moment, so we confirm only WAL that no commit waits on. */
  #confirmSettled(lsn: bigint, running: readonly string[]): void {
    const earlier = this.#unconfirmed
    if (earlier?.running.some((xid) => running.includes(xid))) return
    this.#unconfirmed = running.length > 0 ? { lsn, running } : undefined
    this.#confirmed = running.length > 0 ? (earlier?.lsn ?? this.#confirmed) : lsn
    this.#slot.confirm(this.#confirmed)
  }
}

function stateAfter(pool: Pool, statements: readonly string[]): Promise<State> {
  return pool.with(async (connection) => {
    const results = await connection.run([...statements, STATE])
    await pool.giveBack(connection, false)
    const [snapshot, standby, running] = results.at(-1)?.rows[0] ?? []
    return {
      visibility: new Visibility(snapshot ?? ''),
      wouldBeStandby: standby === 't',
      running: running?.split(',') ?? [],
    }
  })
}
