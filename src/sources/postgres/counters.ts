import { assumption, inGroups } from '../server/catalog-parts.js'
import type { Counter } from '../source.js'
import { USER_SCHEMA } from './catalog-queries.js'
import type { PostgresConnection, QueryResult } from './connection.js'
import type { DefinitionRow } from './definitions.js'

export interface SequenceRow {
  /** Qualified and quoted. */
  readonly name: string
  readonly schema: string
  readonly bare: string
  readonly increment: number
  readonly cycles: boolean
  readonly options: string
  /** A RESTART changes this value, which is how a restart is noticed. */
  readonly filenode: string
  /** Its table has a unique key without its column. */
  readonly upserts: boolean
  readonly readable: boolean
  /** It counts up in even steps: each session's cache, or a cycle, would skip ids. */
  readonly even: boolean
  readonly owner: string | null
  readonly column: string | null
  /** It feeds the column that owns it, and no other. */
  readonly exclusive: boolean | null
  /** The columns whose default calls it, each as its table's oid and its name. */
  readonly callers: readonly (readonly [table: string, column: string])[] | null
}

export const SEQUENCES = `
  SELECT format('%I.%I', n.nspname, c.relname) AS name, s.seqincrement AS increment,
    n.nspname AS schema, c.relname AS bare, s.seqcycle AS cycles, c.relfilenode AS filenode,
    ROW(s.seqtypid, s.seqstart, s.seqincrement, s.seqmax, s.seqmin, s.seqcache, s.seqcycle)::text AS options,
    EXISTS (SELECT FROM pg_index WHERE indrelid = o.refobjid AND indisunique AND o.refobjsubid <> ALL (indkey)) AS upserts,
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
    s.seqcache = 1 AND NOT s.seqcycle AND s.seqincrement > 0 AS even,
    o.refobjid AS owner, a.attname AS column,
    ARRAY(
      SELECT d.adrelid || '.' || d.adnum FROM pg_depend u JOIN pg_attrdef d ON d.oid = u.objid
      WHERE u.classid = 'pg_attrdef'::regclass AND u.refclassid = 'pg_class'::regclass AND u.refobjid = c.oid
        AND NOT (SELECT relispartition FROM pg_class WHERE oid = d.adrelid)
    ) = CASE o.deptype WHEN 'i' THEN '{}' ELSE ARRAY[o.refobjid || '.' || o.refobjsubid] END AS exclusive,
    (
      SELECT json_agg(ARRAY[d.adrelid::text, f.attname] ORDER BY d.adrelid, d.adnum) FROM pg_depend u JOIN pg_attrdef d ON d.oid = u.objid
        JOIN pg_attribute f ON f.attrelid = d.adrelid AND f.attnum = d.adnum
      WHERE u.classid = 'pg_attrdef'::regclass AND u.refclassid = 'pg_class'::regclass AND u.refobjid = c.oid
        AND pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%'
    ) AS callers
  FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_depend o ON o.classid = 'pg_class'::regclass AND o.objid = c.oid
      AND o.refclassid = 'pg_class'::regclass AND o.deptype IN ('a', 'i')
    LEFT JOIN pg_attribute a ON a.attrelid = o.refobjid AND a.attnum = o.refobjsubid
  WHERE ${USER_SCHEMA} ORDER BY 1`

export interface Sequence {
  readonly counter: Omit<Counter, 'last'>
  readonly sqlName: string
}

/** The column whose ids it hands out one by one, so that it can show a row that came and went. */
function countedBy(
  { owner, column, even, exclusive, upserts }: SequenceRow,
  tableNames: ReadonlyMap<string, string>,
): Pick<Counter, 'table' | 'column' | 'upserts'> | undefined {
  const table = tableNames.get(owner ?? '')
  if (table === undefined || column === null || !even || !exclusive) return undefined
  return { table, column, ...(upserts && { upserts }) }
}

/** The sequences whose place is compared, and a note of those that the account cannot read. */
export function countingSequences(
  rows: readonly SequenceRow[],
  tableNames: ReadonlyMap<string, string>,
): { sequences: Sequence[]; assumes: string[] } {
  // A cycling sequence goes back by itself, so its position says nothing.
  const compared = rows.filter(({ readable, cycles }) => readable && !cycles)
  const sequences = compared.map((row): Sequence => {
    const counted = countedBy(row, tableNames) ?? { table: row.name, column: '', isLoose: true as const }
    const feeds = (row.callers ?? [[row.owner ?? '', row.column ?? '']]).flatMap(([oid, column]) => {
      const table = tableNames.get(oid)
      return table === undefined || row.increment < 0 ? [] : { table, column }
    })
    return { counter: { ...counted, increment: row.increment, feeds }, sqlName: row.name }
  })
  const closed = rows.filter(({ readable }) => !readable).map(({ name }) => name)
  return {
    sequences,
    assumes: assumption('Sequences that the account may not SELECT can be set unseen', closed),
  }
}

/** The options of each sequence, and whether it was restarted where no count of rows would show that. */
export function sequenceDefinitions(
  rows: readonly SequenceRow[],
  tableNames: ReadonlyMap<string, string>,
): DefinitionRow[] {
  const unowned = rows.filter(({ owner }) => owner === null).map(({ name }) => name)
  return [
    { object: 'list of', schema: null, name: 'sequences', text: unowned.join() },
    ...rows.map((row) => ({
      object: 'sequence',
      schema: row.schema,
      name: row.bare,
      text: countedBy(row, tableNames) ? row.options : row.options + row.filenode,
    })),
  ]
}

/** A longer UNION is slow to plan. */
const SEQUENCES_PER_QUERY = 50

export function counterQueries(sequences: readonly Sequence[]): string[] {
  const selects = sequences.map(
    ({ sqlName }, index) => `SELECT ${index}, last_value, is_called FROM ${sqlName}`,
  )
  return inGroups(selects, SEQUENCES_PER_QUERY).map((group) => group.join(' UNION ALL '))
}

export function countersOf(sequences: readonly Sequence[], results: readonly QueryResult[]): Counter[] {
  const states = new Map(
    results.flatMap(({ rows }) => rows).map(([index, ...state]) => [Number(index), state]),
  )
  return sequences.map(({ counter }, index) => {
    const [value, called] = states.get(index) ?? []
    const last = BigInt(value ?? 0) - BigInt(called === 't' ? 0 : counter.increment)
    return { ...counter, last: String(last) }
  })
}

/** Sequences are not transactional, so they are read as soon as possible after the snapshot is taken. */
export async function readCounters(
  connection: PostgresConnection,
  sequences: readonly Sequence[],
): Promise<Counter[]> {
  return countersOf(sequences, await connection.isolated(counterQueries(sequences)))
}
