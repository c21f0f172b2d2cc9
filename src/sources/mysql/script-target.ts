import { groupBy } from '../../model/collections.js'
import type { Referrer, ScriptTable, ScriptTarget } from '../script/target.js'
import type { DatabaseOptions } from '../source.js'
import { readCatalog } from './catalog.js'
import { MysqlConnection, quoteName, type TextRow } from './connection.js'
import { dialect, textLiteral } from './dialect.js'
import { PLAIN_MODES } from './snapshot.js'
import type { MysqlTable } from './tables.js'

/** A foreign key may come from any database of the server. An account is shown those of the tables that it has a right on. */
const KEYS = 'information_schema.key_column_usage'
const KEY_NAME = 'table_schema, table_name, constraint_name'

const list = (texts: TextRow): string => `(${texts.map((text) => textLiteral(text ?? '')).join(', ')})`

export async function scriptTarget(url: string, options: DatabaseOptions): Promise<ScriptTarget> {
  const connection = await MysqlConnection.open(url)
  try {
    await connection.text(PLAIN_MODES)
    const { relations, schemas } = await readCatalog(connection, url, options)
    const parts = await connection.text(
      `SELECT ${KEY_NAME}, column_name, referenced_column_name, referenced_table_schema, referenced_table_name
        FROM ${KEYS} WHERE referenced_table_schema IN ${list(schemas)} ORDER BY ${KEY_NAME}, ordinal_position`,
    )
    const [home] = schemas
    const sqlNameOf = (schema: string, bare: string): string =>
      schema === home ? quoteName(bare) : `${quoteName(schema)}.${quoteName(bare)}`
    const nameOf = new Map(relations.map(({ schema, bare, table }) => [sqlNameOf(schema, bare), table.name]))
    const referrerOf = (key: readonly TextRow[]): Referrer => {
      const source = sqlNameOf(key[0]?.[0] ?? '', key[0]?.[1] ?? '')
      const [columns, references] = [key.map((part) => part[3] ?? ''), key.map((part) => part[4] ?? '')]
      return { table: nameOf.get(source), source, columns, references }
    }
    const tables = relations.map((relation): ScriptTable => {
      const { table, schema, bare, storage } = relation
      const inward = parts.filter((part) => part[5] === schema && part[6] === bare)
      const keys = groupBy(inward, (part) => list(part.slice(0, 3)))
      return {
        ...table,
        sqlName: sqlNameOf(schema, bare),
        source: sqlNameOf(schema, bare),
        referrers: [...keys.values()].map(referrerOf),
        hasNoOtherReferrer: (columns) => noKeyBut([...keys.keys()], relation, columns),
        ignoresRollback: storage !== 'InnoDB',
      }
    })
    return { dialect, tables }
  } finally {
    await connection.close()
  }
}

function noKeyBut(
  known: readonly string[],
  { schema, bare }: MysqlTable,
  columns: readonly string[],
): string {
  const tests = [
    `(referenced_table_schema, referenced_table_name) = ${list([schema, bare])}`,
    `referenced_column_name IN ${list(columns)}`,
    ...(known.length > 0 ? [`(${KEY_NAME}) NOT IN (${known.join(', ')})`] : []),
  ]
  return `NOT EXISTS (SELECT 1 FROM ${KEYS} WHERE ${tests.join(' AND ')})`
}
