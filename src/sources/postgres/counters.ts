import { assumption, inGroups } from '../server/catalog-parts.js'
import type { Counter } from '../source.js'
import { USER_SCHEMA } from './catalog-queries.js'
import type { Connection, Result } from './connection.js'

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

export interface Sequence extends Omit<Counter, 'last'> {
  readonly sqlName: string
}

/** The sequences that can show a row that came and went, and a note of the others. */
export function countingSequences(
  rows: readonly SequenceRow[],
  tableNames: ReadonlyMap<string, string>,
): { sequences: Sequence[]; assumes: string[] } {
  const closed: string[] = []
  const uneven: string[] = []
  const sequences: Sequence[] = []
  for (const { name, owner, column, increment, even, exclusive, readable } of rows) {
    const table = tableNames.get(owner ?? '')
    if (table === undefined || column === null || !even || !exclusive) uneven.push(name)
    else if (readable) sequences.push({ table, column, increment, sqlName: name })
    else closed.push(name)
  }
  const assumes = [
    ...assumption('Sequences that the account may not SELECT are not compared', closed),
    ...assumption(
      'Sequences that are cached, cycling, descending, shared or unowned are not compared',
      uneven,
    ),
  ]
  return { sequences, assumes }
}

/** A longer UNION is slow to plan. */
const SEQUENCES_PER_QUERY = 50

export function counterQueries(sequences: readonly Sequence[]): string[] {
  const selects = sequences.map(
    ({ sqlName }, index) => `SELECT ${index}, last_value, is_called FROM ${sqlName}`,
  )
  return inGroups(selects, SEQUENCES_PER_QUERY).map((group) => group.join(' UNION ALL '))
}

export function countersOf(sequences: readonly Sequence[], results: readonly Result[]): Counter[] {
  const states = new Map(
    results.flatMap(({ rows }) => rows).map(([index, ...state]) => [Number(index), state]),
  )
  return sequences.map(({ table, column, increment }, index) => {
    const [value, called] = states.get(index) ?? []
    const last = BigInt(value ?? 0) - BigInt(called === 't' ? 0 : increment)
    return { table, column, increment, last: String(last) }
  })
}

/** Sequences ignore the snapshot, so that they are read as soon after it as can be. */
export async function readCounters(
  connection: Connection,
  sequences: readonly Sequence[],
): Promise<Counter[]> {
  return countersOf(sequences, await connection.isolated(counterQueries(sequences)))
}
