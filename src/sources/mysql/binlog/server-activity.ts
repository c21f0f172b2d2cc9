import type { MysqlCatalog } from '../catalog.js'
import { type MysqlConnection, quoteText, type TextRow } from '../connection.js'
import { type OpenTransaction, openTransactions } from '../open-writers.js'
import type { MysqlTable } from '../tables.js'
import type { RowCounts } from './tally.js'

/** A table's times, in whole seconds. */
export interface Stamps {
  /** Of the last transaction that wrote to it. Null if none has since the server opened it. */
  readonly written: number | null
  /** It changes when the table is rebuilt, and on MariaDB also when it is altered or renamed. */
  readonly defined: number | null
}

/** The write counters and table times that the server keeps even for unlogged writes. */
export interface ServerActivity {
  /** The server's time, in whole seconds. */
  readonly at: number
  /** The rows that the whole server has tried to write. */
  readonly rows: RowCounts
  /** The statements on definitions and rights that the whole server has begun. */
  readonly statements: number
  /** Those of them that may rename a table. */
  readonly renames: number
  /** How many ids InnoDB has drawn for transactions. NaN on MySQL. */
  readonly transactionIds: number
  /** Undefined where the account is not shown them all. */
  readonly open: readonly OpenTransaction[] | undefined
  /** A table's update time is that at which its last writer began. */
  readonly stampsAtBegin: boolean
  stampsOf(relation: MysqlTable): Stamps | undefined
}

const STATEMENT = /^Com_(alter|create|drop|rename|truncate|repair|grant|revoke)(?!_temporary)/
/** One statement costs MySQL a third of what several do. A kind of statement that never ran is left out. */
const STATUS = `SHOW GLOBAL STATUS WHERE variable_name LIKE 'Handler\\_%te'
  OR variable_name IN ('Innodb_rows_inserted', 'Innodb_max_trx_id') OR variable_name LIKE 'Com\\_%' AND value > 0`

export async function readActivity(
  connection: MysqlConnection,
  { schemas, isMariaDb, seesWriters }: MysqlCatalog,
): Promise<ServerActivity> {
  // The counters are read last, so that every write that shows in a table's time is also counted.
  const rows = await connection.text(
    [stampsQuery(schemas), "SELECT 'now', unix_timestamp()", STATUS].join(';'),
  )
  // After the counters, so that a write that they hold has either ended or is listed.
  const listed = seesWriters ? await openTransactions(connection) : undefined
  const end = rows.findIndex(([name]) => name === 'now')
  const counts = new Map(rows.slice(end).map(([name, value]) => [name ?? '', Number(value)]))
  const count = (name: string): number => counts.get(name) ?? Number.NaN
  return {
    at: count('now'),
    rows: {
      // MySQL's own count includes the rows of temporary tables, such as this query fills.
      insert: count(isMariaDb ? 'Handler_write' : 'Innodb_rows_inserted'),
      update: count('Handler_update'),
      delete: count('Handler_delete'),
    },
    statements: [...counts].reduce((sum, [name, value]) => (STATEMENT.test(name) ? sum + value : sum), 0),
    renames: (counts.get('Com_rename_table') ?? 0) + (counts.get('Com_alter_table') ?? 0),
    transactionIds: count('Innodb_max_trx_id'),
    open: listed?.isWhole ? listed.open : undefined,
    stampsAtBegin: isMariaDb,
    stampsOf: stampsIn(rows.slice(0, end), schemas),
  }
}

export async function readStamps(
  connection: MysqlConnection,
  schemas: readonly string[],
): Promise<ServerActivity['stampsOf']> {
  return stampsIn(await connection.text(stampsQuery(schemas)), schemas)
}

function stampsQuery(schemas: readonly string[]): string {
  const queries = schemas.map(
    (schema, index) => `SELECT ${index}, table_name, unix_timestamp(update_time), unix_timestamp(create_time)
      FROM information_schema.tables WHERE table_schema = ${quoteText(schema)}`,
  )
  return queries.join(';')
}

function stampsIn(rows: readonly TextRow[], schemas: readonly string[]): ServerActivity['stampsOf'] {
  const time = (text: string | null | undefined): number | null => (text ? Number(text) : null)
  const stamps = new Map(
    rows.map(([index, table, written, defined]) => [
      `${index} ${table}`,
      { written: time(written), defined: time(defined) },
    ]),
  )
  return ({ schema, bare }) => stamps.get(`${schemas.indexOf(schema)} ${bare}`)
}
