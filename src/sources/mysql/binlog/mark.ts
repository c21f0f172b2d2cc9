import type { TextRow } from '../connection.js'
import { isHarmless } from '../errors.js'
import { START_SNAPSHOT } from '../snapshot.js'
import { isBefore, isSame, logEnd, type BinlogPosition } from './position.js'
import type { Session } from './sessions.js'

/** A snapshot holds every transaction logged before `from`, and none logged after `to`. */
export interface Bounds {
  readonly from: BinlogPosition
  readonly to: BinlogPosition
  /** Its exact position, as far as the server tells. */
  readonly likely: BinlogPosition
}

/** An open snapshot. It has no bounds if the log has since been switched off, filtered or closed to us. */
export interface Mark extends Session {
  readonly bounds: Bounds | undefined
}

const RESTART = 'ROLLBACK AND NO CHAIN NO RELEASE'
const COMMITTED = "SHOW STATUS LIKE 'binlog\\_snapshot\\_%'"
/** A transaction owns its GTID, or counts as anonymous, from before it is logged until it has committed. */
const COMMITTING = `SHOW GLOBAL STATUS LIKE 'Ongoing\\_anonymous\\_transaction\\_count'; SELECT @@global.gtid_owned`
const TRIES = { MariaDB: 4, MySQL: 30 }

/**
 * Opens a snapshot, and brackets it between two log positions. The log's end afterwards is an upper bound, and events
 * between the two only add rows to compare. `known` is an earlier lower bound.
 */
export async function takeMark(session: Session, known: BinlogPosition | undefined): Promise<Mark> {
  const { connection, flavor } = session
  try {
    const bounds = flavor.name === 'MariaDB' ? byOwnPosition(session) : betweenCommits(session, known)
    return { ...session, bounds: await bounds }
  } catch (error) {
    if (!isHarmless(error)) throw error
    await connection.text(START_SNAPSHOT)
    return { ...session, bounds: undefined }
  }
}

/**
 * MariaDB's answer to `COMMITTED` is shared by all sessions, so it may be another snapshot's. But any answer from before
 * the snapshot is a lower bound.
 */
async function byOwnPosition({ connection, flavor }: Session): Promise<Bounds | undefined> {
  const [firstFile, firstOffset, firstEnd] = await connection.text(
    `${COMMITTED}; ${START_SNAPSHOT}; ${flavor.logEnd}`,
  )
  const first = logEnd(firstEnd)
  if (!first || isSame(positionIn(firstFile, firstOffset), first)) return boundsOf(first, first, first)
  for (let tries = 1; ; tries++) {
    const [file, offset, ownFile, ownOffset, end] = await connection.text(
      `${RESTART}; ${COMMITTED}; ${START_SNAPSHOT}; ${COMMITTED}; ${flavor.logEnd}`,
    )
    const bounds = boundsOf(positionIn(file, offset), positionIn(ownFile, ownOffset), logEnd(end))
    // An old answer is safe, but would bring earlier statements into the window.
    if (tries === TRIES.MariaDB || (bounds && !isBefore(bounds.from, first))) return bounds
  }
}

/**
 * MySQL does not say where a snapshot lies, and logs a transaction before a snapshot can see it. So the log's end is a
 * lower bound only if nothing was committing just after it was read.
 */
async function betweenCommits(
  { connection, flavor }: Session,
  known: BinlogPosition | undefined,
): Promise<Bounds | undefined> {
  for (let [from, tries] = [known, 1]; ; tries++) {
    const [start, anonymous, owned, end] = await connection.text(
      `${RESTART}; ${flavor.logEnd}; ${COMMITTING}; ${START_SNAPSHOT}; ${flavor.logEnd}`,
    )
    if (!logEnd(end)) return undefined
    if (anonymous?.[1] === '0' && owned?.[0] === '') from = logEnd(start)
    if (tries === TRIES.MySQL || isSame(from, logEnd(end))) return boundsOf(from, from, logEnd(end))
  }
}

/** Undefined if the server does not say. */
export async function readLogEnd({ connection, flavor }: Session): Promise<BinlogPosition | undefined> {
  const [end] = await connection.text(flavor.logEnd).catch(() => [])
  return logEnd(end)
}

function positionIn(file: TextRow | undefined, offset: TextRow | undefined): BinlogPosition | undefined {
  return logEnd([file?.[1] ?? null, offset?.[1] ?? null])
}

function boundsOf(...[from, own, to]: (BinlogPosition | undefined)[]): Bounds | undefined {
  if (!from || !to || isBefore(to, from)) return undefined
  return { from, to, likely: own && !isBefore(own, from) && !isBefore(to, own) ? own : from }
}
