import type { ScriptTarget } from '../script/target.js'
import type { DatabaseOptions } from '../source.js'
import { BUILT_INS_ONLY, readCatalog, SERVER } from './catalog.js'
import { asJson } from './catalog-queries.js'
import { PostgresConnection } from './connection.js'
import { dialect } from './dialect.js'
import { sourceOf } from './read-table.js'

interface ReferrerRow {
  readonly relation: string
  readonly target: string
  readonly source: string
  readonly columns: readonly string[]
  readonly references: readonly string[]
}

const names = (relation: string, numbers: string): string => `ARRAY(
  SELECT attname FROM unnest(${numbers}) WITH ORDINALITY AS part (number, place)
    JOIN pg_attribute ON attrelid = ${relation} AND attnum = number ORDER BY place)`

/** The catalog's tables lack the keys that begin or end at a single partition. */
const REFERRERS = `
  SELECT conrelid AS relation, coalesce(pg_partition_root(confrelid)::oid, confrelid) AS target,
    CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || conrelid::regclass::text AS source,
    ${names('conrelid', 'conkey')} AS columns, ${names('confrelid', 'confkey')} AS references
  FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
  WHERE contype = 'f' AND conparentid = 0 ORDER BY conname`

export async function scriptTarget(url: string, options: DatabaseOptions): Promise<ScriptTarget> {
  const connection = await PostgresConnection.open(url)
  try {
    const [server] = await connection.run([SERVER, BUILT_INS_ONLY])
    const { relations } = await readCatalog(connection, options, server)
    const [keys] = await connection.run([asJson(REFERRERS)])
    const referrers = JSON.parse(keys?.rows[0]?.[0] ?? '[]') as ReferrerRow[]
    const nameOf = new Map(relations.map(({ oid, table }) => [oid, table.name]))
    const tables = relations.map((relation) => ({
      ...relation.table,
      sqlName: relation.sqlName,
      source: sourceOf(relation),
      referrers: referrers
        .filter(({ target }) => target === relation.oid)
        .map((row) => ({ ...row, table: nameOf.get(row.relation) })),
    }))
    return { dialect, tables }
  } finally {
    await connection.close()
  }
}
