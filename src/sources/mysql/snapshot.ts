import { UnreadableError } from '../../model/errors.js'
import type { Row } from '../../model/value.js'
import { decodeRows } from '../server/decode-rows.js'
import type { ScannableSnapshot } from '../scan/scanned-snapshot.js'
import type { DatabaseOptions } from '../source.js'
import { type MysqlCatalog, readCatalog } from './catalog.js'
import { MysqlConnection, quoteText, type RawRow } from './connection.js'
import { packer } from './packer.js'
import { type Moment, readMoment } from './server-state.js'
import type { MysqlTable } from './tables.js'
import { decoder } from './values.js'

/** Modes change how names are quoted, CHAR is padded and tables are printed. */
export const PLAIN_MODES = "SET sql_mode = '', sql_quote_show_create = 1"
export const START_SNAPSHOT = 'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY'
/** A table outside transactions is locked until its last row is sent, even under SQL_BUFFER_RESULT. This bounds the wait. */
const MAX_LOCKED_MB = 64

/** The server keeps the table's definition locked from here until the snapshot is closed. */
export async function* readTable(
  connection: MysqlConnection,
  relation: MysqlTable | undefined,
  clause = '',
): AsyncGenerator<Row[]> {
  if (!relation) throw new UnreadableError('it is not in this snapshot')
  if (relation.hidden) throw new UnreadableError(relation.hidden)
  if (relation.ignoresSnapshots) await requireSmall(connection, relation)
  for await (const batch of connection.stream(rowQuery(relation, clause))) yield rowsOf(relation, batch)
}

/** Any `extras` are selected after the table's own columns. */
export function rowQuery({ selection, sqlName }: MysqlTable, clause: string, ...extras: string[]): string {
  return `SELECT ${[...selection, ...extras].join(', ')} FROM ${sqlName} ${clause}`
}

export function rowsOf({ table }: MysqlTable, batch: readonly RawRow[]): Row[] {
  return decodeRows(
    table.columns.map(({ name, type }) => ({ name, decode: decoder(type) })),
    batch,
  )
}

async function requireSmall(
  connection: MysqlConnection,
  { schema, bare, storage }: MysqlTable,
): Promise<void> {
  const [[bytes] = []] = await connection.text(
    `SELECT data_length FROM information_schema.tables
      WHERE table_schema = ${quoteText(schema)} AND table_name = ${quoteText(bare)}`,
  )
  if (Number(bytes) <= MAX_LOCKED_MB * 2 ** 20 || bytes === undefined) return
  throw new UnreadableError({
    code: 'no-snapshot',
    reason: `it is a ${storage} table of over ${MAX_LOCKED_MB} MB, whose writers would wait while it is read: convert it to InnoDB`,
  })
}

/** On a connection of its own, so that the table's definition is not kept locked, and Aria does not join the snapshot. */
async function* readOutsideSnapshot(url: string, relation: MysqlTable): AsyncGenerator<Row[]> {
  const connection = await MysqlConnection.open(url)
  try {
    await connection.text(PLAIN_MODES)
    yield* readTable(connection, relation)
  } finally {
    await connection.close()
  }
}

export async function snapshot(url: string, options: DatabaseOptions): Promise<ScannableSnapshot> {
  const connection = await MysqlConnection.open(url)
  try {
    await connection.text(PLAIN_MODES)
    await connection.text(START_SNAPSHOT)
    const catalog = await readCatalog(connection, url, options)
    return snapshotOn(connection, url, catalog, await readMoment(connection))
  } catch (error) {
    await connection.close()
    throw error
  }
}

/** For a connection whose snapshot is open already. */
export function snapshotOn(
  connection: MysqlConnection,
  url: string,
  { relations, gaps, definitions, counters, assumes }: MysqlCatalog,
  moment: Moment,
): ScannableSnapshot {
  const byName = new Map(relations.map((relation) => [relation.table.name, relation]))
  return {
    gaps,
    definitions,
    counters,
    ...moment,
    assumes,
    tables: relations.map((relation) => relation.table),
    rows(table) {
      const relation = byName.get(table.name)
      return relation?.ignoresSnapshots ? readOutsideSnapshot(url, relation) : readTable(connection, relation)
    },
    firstRows: (table, count) => readTable(connection, byName.get(table.name), `LIMIT ${count}`),
    packer: (table) => packer(connection, byName.get(table.name)),
    close: () => connection.close(),
  }
}
