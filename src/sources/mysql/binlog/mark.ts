import type { MysqlConnection } from '../connection.js'
import { isHarmless } from '../errors.js'
import { START_SNAPSHOT } from '../snapshot.js'
import { isBefore, isSame, LOG_END, logEnd, type BinlogPosition } from './position.js'
import type { Session } from './sessions.js'

/** A snapshot holds every transaction logged before `from`, and none logged after `to`. */
export interface Bounds {
  readonly from: BinlogPosition
  readonly to: BinlogPosition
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
  if (isSame(first, known)) return { from: first, to: first }
  for (let left = 3; ; left--) {
    const [file, offset, end] = await connection.text(
      `ROLLBACK AND NO CHAIN NO RELEASE; ${COMMITTED}; ${START_SNAPSHOT}; ${LOG_END}`,
    )
    const [from, to] = [logEnd([file?.[1] ?? null, offset?.[1] ?? null]), logEnd(end)]
    const bounds = from && to && !isBefore(to, from) ? { from, to } : undefined
    // An old answer is safe, but would bring earlier statements into the window.
    if (left === 0 || (bounds && !isBefore(bounds.from, first))) return bounds
  }
}
