import { type MysqlConnection, quoteText } from './connection.js'
import { ifAllowed } from './server-state.js'

/**
 * Needs the PROCESS right. It reads InnoDB's status report, because the server's table of transactions is a cache
 * that is not refreshed while anyone keeps reading it. A session in another database is assumed to write there.
 */
export async function openWriters(
  connection: MysqlConnection,
  schemas: readonly string[] = [],
): Promise<string[]> {
  const [[, , report] = []] = (await ifAllowed(connection, 'SHOW ENGINE INNODB STATUS')) ?? []
  const writers = (report ?? '')
    .split('\n---TRANSACTION ')
    .slice(1)
    .flatMap((text) => {
      const id = /^(\d+),(?:.*\n){1,2}.*undo log entries \d/.exec(text)?.[1]
      return id ? { id, thread: /^\w+ thread id (\d+)/m.exec(text)?.[1] } : []
    })
  if (writers.length === 0) return []
  const ours = ['database()', ...schemas.map(quoteText)].join()
  const elsewhere = await connection.text(
    `SELECT id FROM information_schema.processlist WHERE db NOT IN (${ours})`,
  )
  return writers.filter(({ thread }) => !elsewhere.some(([id]) => id === thread)).map(({ id }) => id)
}
