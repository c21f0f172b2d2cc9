import { type MysqlConnection, quoteText } from './connection.js'
import { ifAllowed } from './server-state.js'

export interface OpenTransaction {
  /** Only one that has written has it. */
  readonly writerId: string | undefined
  readonly thread: string | undefined
  readonly ageS: number
}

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
      const age = /^.*ACTIVE (?:\(PREPARED\) )?(\d+) sec/.exec(text)?.[1]
      const thread = /^\w+ thread id (\d+)/m.exec(text)?.[1]
      return writerId || age ? { writerId, thread, ageS: Number(age ?? 0) } : []
    })
  return { open, isWhole: Boolean(report) && !report?.includes('... truncated...') }
}

/** A session in another database is assumed to write there. */
export async function openWriters(
  connection: MysqlConnection,
  schemas: readonly string[] = [],
): Promise<string[]> {
  const { open } = await openTransactions(connection)
  const writers = open.flatMap(({ writerId, thread }) => (writerId ? { id: writerId, thread } : []))
  if (writers.length === 0) return []
  const ours = ['database()', ...schemas.map(quoteText)].join()
  const elsewhere = await connection.text(
    `SELECT id FROM information_schema.processlist WHERE db NOT IN (${ours})`,
  )
  return writers.filter(({ thread }) => !elsewhere.some(([id]) => id === thread)).map(({ id }) => id)
}
