import { assumption } from '../server/catalog-parts.js'
import type { Counter } from '../source.js'
import { USER_SCHEMA } from './catalog-queries.js'
import type { Connection } from './connection.js'

export interface SequenceRow {
  /** Qualified and quoted. */
  readonly name: string
  readonly increment: number
  readonly readable: boolean
  /** It counts up in even steps: each session's cache, or a cycle, would skip ids. */
  readonly even: boolean
  readonly owner: string | null
  readonly column: string | null
  /** It feeds the column that owns it, and no other. */
  readonly exclusive: boolean | null
}

export const SEQUENCES = `
  SELECT format('%I.%I', n.nspname, c.relname) AS name, s.seqincrement AS increment,
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
    s.seqcache = 1 AND NOT s.seqcycle AND s.seqincrement > 0 AS even,
    o.refobjid AS owner, a.attname AS column,
    ARRAY(
      SELECT d.adrelid || '.' || d.adnum FROM pg_depend u JOIN pg_attrdef d ON d.oid = u.objid
      WHERE u.classid = 'pg_attrdef'::regclass AND u.refclassid = 'pg_class'::regclass AND u.refobjid = c.oid
        AND NOT (SELECT relispartition FROM pg_class WHERE oid = d.adrelid)
    ) = CASE o.deptype WHEN 'i' THEN '{}' ELSE ARRAY[o.refobjid || '.' || o.refobjsubid] END AS exclusive
  FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_depend o ON o.classid = 'pg_class'::regclass AND o.objid = c.oid
      AND o.refclassid = 'pg_class'::regclass AND o.deptype IN ('a', 'i')
    LEFT JOIN pg_attribute a ON a.attrelid = o.refobjid AND a.attnum = o.refobjsubid
  WHERE ${USER_SCHEMA} ORDER BY 1`

/** Sequences ignore the snapshot, so that they are read as soon after it as can be. */
export async function readCounters(
  connection: Connection,
  sequences: readonly SequenceRow[],
  tableNames: ReadonlyMap<string, string>,
): Promise<{ counters: Counter[]; assumes: string[] }> {
  const closed: string[] = []
  const uneven: string[] = []
  const counted: (Omit<Counter, 'last'> & { query: string })[] = []
  for (const { name, owner, column, increment, even, exclusive, readable } of sequences) {
    const table = tableNames.get(owner ?? '')
    const query = `SELECT last_value, is_called FROM ${name}`
    if (table === undefined || column === null || !even || !exclusive) uneven.push(name)
    else if (readable) counted.push({ table, column, increment, query })
    else closed.push(name)
  }
  const results = await connection.isolated(counted.map(({ query }) => query))
  const counters = counted.map(({ table, column, increment }, index) => {
    const [value, called] = results[index]?.rows[0] ?? []
    const last = BigInt(value ?? 0) - BigInt(called === 't' ? 0 : increment)
    return { table, column, increment, last: String(last) }
  })
  const assumes = [
    ...assumption('Sequences that the account may not SELECT are not compared', closed),
    ...assumption(
      'Sequences that are cached, cycling, descending, shared or unowned are not compared',
      uneven,
    ),
  ]
  return { counters, assumes }
}
