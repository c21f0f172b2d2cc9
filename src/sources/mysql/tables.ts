import { UnreadableError } from '../../model/errors.js'
import type { Cause } from '../../model/gap.js'
import type { Column, ColumnDefault, ForeignKey, Table } from '../../model/schema.js'
import { cell, type Value } from '../../model/value.js'
import { assumption } from '../server/catalog-parts.js'
import { groupBy } from '../../model/collections.js'
import { natureOf, OPAQUE, SAMPLES, sampledDefault } from '../server/expression-default.js'
import { isOutage } from '../server/failure.js'
import type { Counter, Definition } from '../source.js'
import { MysqlConnection, quoteName, quoteText, type TextRow } from './connection.js'
import { type SchemaColumnRow, columnDefault, sqlOf } from './defaults.js'
import { type Actions, actionsOf, splitCreateTable } from './definitions.js'
import { explain, isHarmless } from './errors.js'
import { keepingOf } from './keeping.js'
import type { MariaDbSequence } from './sequences.js'
import { columnType, decoder, exactly } from './values.js'

export interface MysqlServer {
  readonly url: string
  readonly isMariaDb: boolean
  readonly increment: number
  /** The defaults that have been evaluated, by type and expression. */
  readonly evaluated: Map<string, ColumnDefault>
  readonly nameOf: (schema: string, name: string) => string
}

export interface MysqlTable {
  readonly table: Table
  readonly schema: string
  readonly bare: string
  /** In the order of `table.columns`. */
  readonly described: readonly SchemaColumnRow[]
  readonly links: readonly (ForeignKey & Actions)[]
  readonly isVersioned: boolean
  readonly storage: string
  /** Its engine has no transactions, so a snapshot shows its latest rows and not those of its own moment. */
  readonly ignoresSnapshots: boolean
  /** A default could not be told, as the table was empty. */
  readonly awaitsRow: boolean
  /** Qualified and quoted. */
  readonly sqlName: string
  /** For each column, the SQL that selects its exact value. `SELECT *` would leave out invisible ones. */
  readonly selection: readonly string[]
  /** Why it cannot be read whole. */
  readonly hidden: Cause | undefined
}

/** Engines without transactions whose rows change only through the server, under a lock on the whole table. */
const TABLE_LOCKING = new Set(['MyISAM', 'Aria', 'MEMORY'])

interface Tables {
  readonly relations: MysqlTable[]
  readonly definitions: Definition[]
  readonly counters: Counter[]
  readonly sequences: MariaDbSequence[]
  readonly assumes: string[]
}

export async function readTables(
  connection: MysqlConnection,
  server: MysqlServer,
  schema: string,
): Promise<Tables> {
  const list = (view: string, columns: string, order: string): Promise<TextRow[]> =>
    connection.text(
      `SELECT table_name, ${columns} FROM information_schema.${view} WHERE table_schema = ${quoteText(schema)} ORDER BY ${order}`,
    )
  const byTable = (rows: TextRow[]): Map<string, TextRow[]> => groupBy(rows, ([table]) => table ?? '')
  const nameOf = (name: string | null = ''): string => server.nameOf(schema, name ?? '')
  const listed = await list('tables', 'table_type, engine', 'table_name')
  const columnsOf = byTable(
    await list(
      'columns',
      'column_name, column_type, is_nullable, column_default, extra, character_set_name, collation_name',
      'ordinal_position',
    ),
  )
  // REFERENTIAL_CONSTRAINTS and TABLE_CONSTRAINTS are empty for an account that may only SELECT.
  const keysOf = byTable(
    await list(
      'key_column_usage',
      'constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name',
      'constraint_name, ordinal_position',
    ),
  )
  const named = (kind: string): string[] =>
    listed.filter((row) => row[1] === kind).map(([name]) => nameOf(name))
  const found: Tables = {
    relations: [],
    definitions: [],
    counters: [],
    sequences: [],
    assumes: assumption('The history of system-versioned tables is not read', named('SYSTEM VERSIONED')),
  }

  for (const [bare, kind, storage] of listed) {
    if (!bare) continue
    const name = nameOf(bare)
    const described = columnsOf.get(bare) ?? []
    const sqlName = `${quoteName(schema)}.${quoteName(bare)}`
    if (kind === 'SEQUENCE') found.sequences.push({ name, sqlName })
    if (kind === 'VIEW' || kind === 'SEQUENCE') {
      const text = JSON.stringify(described.map(([, column, type]) => [column, type]))
      found.definitions.push({ object: kind.toLowerCase(), name, text })
      continue
    }
    const { statement, refusal } = await showCreateTable(connection, sqlName)
    const ignoresSnapshots = TABLE_LOCKING.has(storage ?? '')
    const hidden: Cause | undefined =
      refusal ??
      (storage === 'InnoDB' || ignoresSnapshots
        ? undefined
        : {
            code: 'no-snapshot',
            reason: `its storage engine, ${storage}, ignores snapshots: convert it to InnoDB`,
          })
    const rows = described.map((row) => columnRow(row, statement))
    const columns: Column[] = []
    let awaitsRow = false
    for (const row of rows) {
      const known = columnDefault(row, server.isMariaDb)
      let told = known === 'ask' ? await askDefault(server, sqlName, row) : known
      if (told === 'evaluate') told = await evaluateDefault(server, row)
      awaitsRow ||= known === 'ask' && told.kind === 'expression'
      const keeps = keepingOf(row)
      columns.push({
        name: row.name,
        type: row.type,
        default: told,
        ...(keeps && { keeps }),
        ...(/\bon update\b/i.test(row.extra) && { stampsUpdates: true }),
      })
    }
    const keyRows = keysOf.get(bare) ?? []
    const { key, links } = keys(keyRows, columns, server, statement)
    const foreignKeys = links.map(({ columns, table, references }) => ({ columns, table, references }))
    const table = { name, columns, key, foreignKeys }
    const selection = rows.map((row) => exactly(quoteName(row.name), row.declared))
    found.relations.push({
      table,
      schema,
      bare,
      described: rows,
      links,
      isVersioned: kind === 'SYSTEM VERSIONED',
      storage: storage ?? '',
      ignoresSnapshots,
      awaitsRow,
      sqlName,
      selection,
      hidden,
    })

    const { definitions, nextId } = splitCreateTable(name, statement, nameOf)
    found.definitions.push(...definitions)
    const counted = rows.find((row) => row.extra.includes('auto_increment'))
    if (counted && !hidden) {
      const { increment } = server
      found.counters.push({
        table: name,
        column: counted.name,
        increment,
        batches: true,
        ...(hasOtherUniqueKey(keyRows, counted.name) && { upserts: true }),
        last: String(nextId - BigInt(increment)),
      })
    }
  }
  return found
}

async function showCreateTable(
  connection: MysqlConnection,
  sqlName: string,
): Promise<{ statement: string; refusal?: Cause }> {
  try {
    return { statement: (await connection.text(`SHOW CREATE TABLE ${sqlName}`))[0]?.[1] ?? '' }
  } catch (error) {
    if (!isHarmless(error)) throw error
    return { statement: '', refusal: explain(error).why }
  }
}

function columnRow(
  [, column, type, nullable, printed = null, extra, charset = null, collation = null]: TextRow,
  statement: string,
): SchemaColumnRow {
  const name = column ?? ''
  const declared = type ?? ''
  // MariaDB's JSON is LONGTEXT with this check.
  const isJson = declared === 'longtext' && statement.includes(` CHECK (json_valid(${quoteName(name)}))`)
  return {
    name,
    declared,
    type: isJson ? 'json' : columnType(declared),
    nullable: nullable === 'YES',
    default: printed,
    extra: extra ?? '',
    charset,
    collation,
  }
}

function byConstraint(keyRows: readonly TextRow[]): Map<string, TextRow[]> {
  return groupBy(keyRows, ([, constraint]) => constraint ?? '')
}

function hasOtherUniqueKey(keyRows: readonly TextRow[], counted: string): boolean {
  const unique = byConstraint(keyRows.filter((row) => !row[4]))
  return [...unique.values()].some((parts) => parts.every((part) => part[2] !== counted))
}

function keys(
  rows: readonly TextRow[],
  columns: readonly Column[],
  server: MysqlServer,
  statement: string,
): Pick<Table, 'key'> & Pick<MysqlTable, 'links'> {
  const primary = rows.filter(([, constraint]) => constraint === 'PRIMARY').map((row) => row[2] ?? '')
  const references = byConstraint(rows.filter((row) => row[4]))
  const links = [...references].map(([constraint, parts]) => ({
    ...actionsOf(statement, constraint),
    columns: parts.map((part) => part[2] ?? ''),
    table: server.nameOf(parts[0]?.[3] ?? '', parts[0]?.[4] ?? ''),
    references: parts.map((part) => part[5] ?? ''),
  }))
  // A system-versioned table's key also lists its hidden row_end, which all current rows share.
  return { key: primary.filter((name) => columns.some((column) => column.name === name)), links }
}

/**
 * On a connection of its own, since the snapshot's would keep the table locked. For a NOT NULL column,
 * the server tells only once the table has a row.
 */
async function askDefault(
  server: MysqlServer,
  sqlName: string,
  column: SchemaColumnRow,
): Promise<ColumnDefault> {
  const value = exactly(`DEFAULT(t.${quoteName(column.name)})`, column.declared)
  const connection = await MysqlConnection.open(server.url)
  try {
    for await (const [row] of connection.stream(
      `SELECT ${value} FROM (SELECT 1) one LEFT JOIN ${sqlName} t ON TRUE LIMIT 1`,
    )) {
      if (row?.[0]) return { kind: 'value', value: decoder(column.type)(row[0]) }
    }
  } catch (error) {
    if (!isHarmless(error)) throw error
  } finally {
    await connection.close()
  }
  return { kind: 'expression' }
}

/** On a connection of its own, since a failure may end the snapshot's. */
async function evaluateDefault(
  server: MysqlServer,
  { default: printed, declared, type }: SchemaColumnRow,
): Promise<ColumnDefault> {
  const sql = sqlOf(printed ?? '', server.isMariaDb)
  const nature = natureOf(sql)
  const known = server.evaluated.get(`${declared} ${sql}`)
  if (!nature || known) return known ?? OPAQUE
  const samples: Value[] = []
  let nowS = 0
  // The column rounds what it is given.
  const cast = { integer: 'SIGNED', date: 'DATE', decimal: /^decimal\S*/.exec(declared)?.[0] }
  const target = cell(cast, type)
  const select = `SELECT ${target ? `CAST((${sql}) AS ${target})` : sql}, unix_timestamp()`
  const connection = await MysqlConnection.open(server.url)
  try {
    const query = Array.from({ length: nature === 'random' ? SAMPLES : 1 }, () => select).join(' UNION ALL ')
    for await (const batch of connection.stream(query)) {
      for (const [value, now] of batch) {
        samples.push(value ? decoder(type)(value) : null)
        nowS = Number(now?.toString())
      }
    }
  } catch (error) {
    // It may name another column.
    if (!(error instanceof UnreadableError) || isOutage(error)) throw error
  } finally {
    await connection.close()
  }
  const told = sampledDefault(sql, nature, samples, nowS)
  server.evaluated.set(`${declared} ${sql}`, told)
  return told
}
