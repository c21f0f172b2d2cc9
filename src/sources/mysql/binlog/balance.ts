import type { Footprint } from './footprint.js'
import type { BinlogPosition } from './position.js'
import type { ServerActivity } from './server-activity.js'
import type { RowCounts, Totals } from './tally.js'

// Sets the server's counts against the log's. The server counts a row as it is written, and a snapshot shows it only
// once it is committed, which may be many polls later. So what the log has yet to show stays owed, and counts against
// each period in which a transaction may have ended. A rollback is owed too, until the server shows no open writer.

/** The kinds of write that a period may hold, and its log does not show. Failed attempts count too. */
export interface Excess {
  readonly inserts: boolean
  /** Updates or deletes. */
  readonly rewrites: boolean
  readonly statements: boolean
  /** Whether such a write can have left this update time on its table. */
  couldStamp(second: number): boolean
}

export interface Balance {
  readonly activity: ServerActivity
  /** The log has been counted up to here. */
  readonly counted: BinlogPosition | undefined
  readonly owed: RowCounts
  /** The server's time when nothing was last owed. */
  readonly settledAt: number
  /** The server's time when the debt last grew. */
  readonly grewAt: number
  /** Of the period that ends here. */
  readonly excess: Excess
}

const KINDS = ['insert', 'update', 'delete'] as const
/** Where open writers cannot be seen, a debt this old is taken for a rollback, or it would slow every later poll. */
const WRITE_OFF_S = 60

/** `isExact` says that nothing was logged between the snapshot and `counted`. */
export function openingBalance(
  activity: ServerActivity,
  counted: BinlogPosition | undefined,
  isExact: boolean,
): Balance {
  const owed = byKind(() => (writersOf(activity)?.length ? Infinity : 0))
  const excess = { inserts: !isExact, rewrites: !isExact, statements: false, couldStamp: () => false }
  return { activity, counted, owed, settledAt: activity.at, grewAt: activity.at, excess }
}

export function nextBalance(
  last: Balance,
  after: ServerActivity,
  counted: BinlogPosition | undefined,
  { tally, statementCount, mayBeFiltered }: Footprint,
): Balance {
  const before = last.activity
  const logged = tally.after(last.counted)
  const tried = byKind((kind) => after.rows[kind] - before.rows[kind])
  const isDue = mayHaveEnded(before, after, logged)
  const differs = (kind: keyof RowCounts): boolean =>
    tried[kind] !== logged[kind] || (isDue && last.owed[kind] > 0)
  const grewAt = KINDS.every((kind) => tried[kind] <= logged[kind]) ? last.grewAt : after.at
  const isSettled = after.open ? writersOf(after)?.length === 0 : after.at - grewAt > WRITE_OFF_S
  const owed = byKind((kind) => {
    if (isSettled) return 0
    // A restart sets the counts back, and a bulk write is not counted.
    const isKnown = tried[kind] >= 0 && !Number.isNaN(logged[kind])
    return isKnown ? Math.max(0, last.owed[kind] + tried[kind] - logged[kind]) : Infinity
  })
  const excess = {
    inserts: differs('insert'),
    rewrites: differs('update') || differs('delete'),
    statements: after.statements - before.statements > statementCount,
    // Any transaction may have had a row filtered out, and without a list of them it may have begun at any time.
    couldStamp:
      mayBeFiltered && before.stampsAtBegin && !before.open
        ? (second: number) => second > 0
        : stampsSince(before, isDue ? last.settledAt : before.at),
  }
  const settledAt = KINDS.some((kind) => owed[kind] > 0) ? last.settledAt : after.at
  return { activity: after, counted, owed, settledAt, grewAt, excess }
}

/** A write that was counted just before one snapshot may commit just after it, so an excess holds for the next period too. */
export function withCarried(own: Excess, carried: Excess): Excess {
  const hasRows = carried.inserts || carried.rewrites
  return {
    inserts: own.inserts || carried.inserts,
    rewrites: own.rewrites || carried.rewrites,
    statements: own.statements || carried.statements,
    couldStamp: (second) => own.couldStamp(second) || (hasRows && carried.couldStamp(second)),
  }
}

/** Whether a transaction that had written before the period may have ended in it. */
function mayHaveEnded(before: ServerActivity, after: ServerActivity, logged: Totals): boolean {
  const [was, is] = [writersOf(before), writersOf(after)]
  if (was && is) return was.some((id) => !is.includes(id))
  // MariaDB draws one id at a transaction's first write, and one at its end. MySQL does not tell.
  const isWhole = KINDS.every((kind) => after.rows[kind] - before.rows[kind] === logged[kind])
  const drawn = after.transactionIds - before.transactionIds
  return drawn !== 0 && !(isWhole && drawn === 2 * logged.commits)
}

/** Update times are in whole seconds. MySQL gives a table the time of the commit, and MariaDB that of the BEGIN. */
function stampsSince({ at, open, stampsAtBegin }: ServerActivity, settledAt: number): Excess['couldStamp'] {
  if (!stampsAtBegin) return (second) => second >= at - 1
  if (!open) return (second) => second >= settledAt - 1
  return (second) => second >= at - 1 || open.some(({ ageS }) => Math.abs(at - ageS - second) <= 1)
}

function writersOf({ open }: ServerActivity): string[] | undefined {
  return open?.flatMap(({ writerId }) => writerId ?? [])
}

function byKind(count: (kind: keyof RowCounts) => number): RowCounts {
  return { insert: count('insert'), update: count('update'), delete: count('delete') }
}
