import { READER } from '../open-writers.js'
import { type MysqlConnection, quoteText } from './connection.js'
import { ifAllowed } from './server-state.js'

export interface OpenTransaction {
  /** Only one that has written has it. */
  readonly writerId: string | undefined
  /** The same id, from when it holds or awaits a lock for writing. */
  readonly lockerId: string | undefined
  readonly thread: string | undefined
  readonly ageS: number
}

/** InnoDB gives a transaction its id at its first lock for writing. MySQL shows a reader with a number from here on. */
const FIRST_READER_ID = 2 ** 48
const WRITING = /^(?:\s|\/\*(?:[^*]|\*(?!\/))*\*\/|(?:#|--).*\n)*(?:INSERT|UPDATE|DELETE|REPLACE|LOAD)\b/i

/**
 * Needs the PROCESS right. It reads InnoDB's status report, because the server's table of transactions is a cache
 * that is not refreshed while anyone keeps reading it. The server cuts a long report short.
 */
export async function openTransactions(
  connection: MysqlConnection,
): Promise<{ readonly open: OpenTransaction[]; readonly isWhole: boolean }> {
  const [[, , report] = []] = (await ifAllowed(connection, 'SHOW ENGINE INNODB STATUS')) ?? []
  const open = (report ?? '')
    .split('\n---TRANSACTION ')
    .slice(1)
    .flatMap((text) => {
      const writerId = /^(\d+),(?:.*\n){1,2}.*undo log entries \d/.exec(text)?.[1]
      const id = /^(\d+),(?:.*\n){1,2}(?:[A-Z ]+ )?[1-9]\d* lock struct/.exec(text)?.[1]
      const lockerId = Number(id) < FIRST_READER_ID ? id : undefined
      const age = /^.*ACTIVE (?:\(PREPARED\) )?(\d+) sec/.exec(text)?.[1]
      const thread = /^\w+ thread id (\d+)/m.exec(text)?.[1]
      return writerId || age ? { writerId, lockerId, thread, ageS: Number(age ?? 0) } : []
    })
  return { open, isWhole: Boolean(report) && !report?.includes('... truncated...') }
}

/**
 * A transaction has one name for its locks and another for its rows, so that an older one that only now writes is new.
 * A session in another database is assumed to write there.
 */
export async function openWriters(
  connection: MysqlConnection,
  schemas: readonly string[] = [],
): Promise<string[]> {
  const ours = ['database()', ...schemas.map(quoteText)].join()
  // Statements are read first, so that one that ends meanwhile shows as its transaction. Only MariaDB numbers them.
  const sessions = await connection.text(
    `SELECT id, db NOT IN (${ours}), user != substring_index(user(), '@', 1) /*M! , query_id, time, left(info, 1000) */
     FROM information_schema.processlist`,
  )
  const elsewhere = new Set(sessions.flatMap(([thread, isElsewhere]) => (isElsewhere === '1' ? thread : [])))
  const open = (await openTransactions(connection)).open.filter(({ thread }) => !elsewhere.has(thread ?? ''))
  // InnoDB knows nothing of a statement that has yet to reach its table. Both ages are in whole seconds.
  const statements = sessions.flatMap(([thread, isElsewhere, , id, ageS, sql]) => {
    if (isElsewhere === '1' || !WRITING.test(sql ?? '')) return []
    const isListed = open.some((one) => one.thread === thread && one.lockerId && one.ageS > Number(ageS) + 1)
    return isListed ? [] : `statement ${id}`
  })
  // Only the account tells readback's own snapshots from an app's transactions that have only read.
  const strangers = new Set(sessions.flatMap(([thread, , isStranger]) => (isStranger === '1' ? thread : [])))
  return [
    ...open.flatMap(({ lockerId, thread = '' }) =>
      !lockerId && strangers.has(thread) ? READER + thread : [],
    ),
    ...open.flatMap(({ writerId }) => writerId ?? []),
    ...open.flatMap(({ lockerId, thread }) => (lockerId && thread ? `locks ${lockerId}` : [])),
    ...statements,
  ]
}
