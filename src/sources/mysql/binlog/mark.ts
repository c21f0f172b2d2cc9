import type { MysqlConnection, TextRow } from '../connection.js'
import { isHarmless } from '../errors.js'
import { START_SNAPSHOT } from '../snapshot.js'
import { isBefore, isSame, LOG_END, logEnd, type BinlogPosition } from './position.js'
import type { Session } from './sessions.js'

/** A snapshot holds every transaction logged before `from`, and none logged after `to`. */
export interface Bounds {
  readonly from: BinlogPosition
  readonly to: BinlogPosition
  /** Its exact position, unless another session asked for its own at the same instant. */
  readonly likely: BinlogPosition
}

/** An open snapshot. It has no bounds if the log has since been switched off, filtered or closed to us. */
export interface Mark extends Session {
  readonly bounds: Bounds | undefined
}

const COMMITTED = "SHOW STATUS LIKE 'binlog\\_snapshot\\_%'"

/**
 * Opens a snapshot, and brackets it between two log positions. The server's answer to `COMMITTED` is shared by all
 * sessions, so it may be another snapshot's. But any answer from before the snapshot is a lower bound, and the log's
 * end afterwards is an upper one. Events between the two only add rows to compare. `known` is an earlier lower
 * bound, which saves the slow query while the log has not grown.
 */
export async function takeMark(session: Session, known: BinlogPosition | undefined): Promise<Mark> {
  try {
    return { ...session, bounds: await startBounded(session.connection, known) }
  } catch (error) {
    if (!isHarmless(error)) throw error
    await session.connection.text(START_SNAPSHOT)
    return { ...session, bounds: undefined }
  }
}

async function startBounded(
  connection: MysqlConnection,
  known: BinlogPosition | undefined,
): Promise<Bounds | undefined> {
  const first = logEnd((await connection.text(`${START_SNAPSHOT}; ${LOG_END}`))[0])
  if (!first) return undefined
  if (isSame(first, known)) return { from: first, to: first, likely: first }
  for (let left = 3; ; left--) {
    const [file, offset, ownFile, ownOffset, end] = await connection.text(
      `ROLLBACK AND NO CHAIN NO RELEASE; ${COMMITTED}; ${START_SNAPSHOT}; ${COMMITTED}; ${LOG_END}`,
    )
    const bounds = boundsOf(positionIn(file, offset), positionIn(ownFile, ownOffset), logEnd(end))
    // An old answer is safe, but would bring earlier statements into the window.
    if (left === 0 || (bounds && !isBefore(bounds.from, first))) return bounds
  }
}

function positionIn(file: TextRow | undefined, offset: TextRow | undefined): BinlogPosition | undefined {
  return logEnd([file?.[1] ?? null, offset?.[1] ?? null])
}

function boundsOf(...[from, own, to]: (BinlogPosition | undefined)[]): Bounds | undefined {
  if (!from || !to || isBefore(to, from)) return undefined
  return { from, to, likely: own && !isBefore(own, from) && !isBefore(to, own) ? own : from }
}
