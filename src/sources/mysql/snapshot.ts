import { UnreadableError } from '../../model/errors.js'
import type { Row } from '../../model/value.js'
import { decodeRows } from '../server/decode-rows.js'
import type { DatabaseOptions, Snapshot } from '../source.js'
import { readCatalog } from './catalog.js'
import { MysqlConnection } from './connection.js'
import { readMoment } from './server-state.js'
import type { MysqlTable } from './tables.js'
import { decoder } from './values.js'

/** Modes change how names are quoted, CHAR is padded and tables are printed. */
export const PLAIN_MODES = "SET sql_mode = '', sql_quote_show_create = 1"
export const START_SNAPSHOT = 'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY'

/** The server keeps the table's definition locked from here until the snapshot is closed. */
export async function* readTable(
  connection: MysqlConnection,
  relation: MysqlTable | undefined,
  clause = '',
): AsyncGenerator<Row[]> {
  if (!relation) throw new UnreadableError('it is not in this snapshot')
  if (relation.hidden) throw new UnreadableError(relation.hidden)
  const columns = relation.table.columns.map(({ name, type }) => ({ name, decode: decoder(type) }))
  for await (const batch of connection.stream(
    `SELECT ${relation.selection.join(', ')} FROM ${relation.sqlName} ${clause}`,
  )) {
    yield decodeRows(columns, batch)
  }
}

export async function snapshot(url: string, options: DatabaseOptions): Promise<Snapshot> {
  const connection = await MysqlConnection.open(url)
  try {
    await connection.text(PLAIN_MODES)
    await connection.text(START_SNAPSHOT)
    const { relations, gaps, definitions, counters, assumes } = await readCatalog(connection, url, options)
    const byName = new Map(relations.map((relation) => [relation.table.name, relation]))
    return {
      gaps,
      definitions,
      counters,
      ...(await readMoment(connection)),
      assumes,
      tables: relations.map((relation) => relation.table),
      rows: (table) => readTable(connection, byName.get(table.name)),
      close: () => connection.close(),
    }
  } catch (error) {
    await connection.close()
    throw error
  }
}
