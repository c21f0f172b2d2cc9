/** Objects that initdb did not make. Their catalog rows are found by index. */
export const FIRST_USER_OID = 16_384

/** Other sessions' temporary schemas and the server's own are no part of the record. */
export const USER_SCHEMA = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

/** The relations `c` whose rows are compared: the app's, and the two that hold its large objects. */
const WATCHED = `(${USER_SCHEMA} OR c.oid IN ('pg_largeobject_metadata'::regclass, 'pg_largeobject'::regclass)
  AND has_table_privilege(c.oid, 'SELECT'))`

/** One JSON array of a query's rows. Oids arrive as text. */
export function asJson(query: string): string {
  return `SELECT coalesce(json_agg(q), '[]') FROM (${query}) q`
}

export interface RelationRow {
  readonly oid: string
  readonly schema: string
  readonly name: string
  /** `r` table, `p` partitioned table, `m` materialized view, `f` foreign table. */
  readonly kind: 'r' | 'p' | 'm' | 'f'
  /** Set for a partition. */
  readonly parent: string | null
  readonly filenode: string
  readonly populated: boolean
  readonly reachable: boolean
  readonly filtered: boolean
  /** The account may SELECT the table as a whole, and so its system columns. */
  readonly granted: boolean
  /** Its changes can be decoded from the WAL. */
  readonly logged: boolean
  /** The WAL holds the old primary key of a row that is updated or deleted. */
  readonly logsKey: boolean
  /** It holds that row's other values too. */
  readonly logsRow: boolean
}

export const RELATIONS = `
  SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind, c.relfilenode AS filenode,
    (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition) AS parent,
    c.relispopulated AS populated, has_schema_privilege(n.oid, 'USAGE') AS reachable,
    row_security_active(c.oid) AS filtered, has_table_privilege(c.oid, 'SELECT') AS granted,
    c.relpersistence = 'p' AND n.nspname <> 'pg_catalog' AS logged, c.relreplident = 'f' AS "logsRow",
    c.relreplident = 'f' OR EXISTS (
      SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid
        AND (c.relreplident = 'd' OR c.relreplident = 'i' AND indisreplident)) AS "logsKey"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'm', 'f') AND ${WATCHED} ORDER BY n.nspname, c.relname`

export interface ColumnRow {
  readonly relation: string
  readonly number: number
  readonly name: string
  /** The type as SQL spells it, with its length or scale. */
  readonly declared: string
  /** The oid of the type under any domains. */
  readonly base: string
  /** The `atttypmod` that holds, which may be a domain's. */
  readonly modifier: number
  /** The `typcategory` of that type. */
  readonly category: string
  /** The oid of an array's items, or of a range's bounds. */
  readonly part: string | null
  readonly partCategory: string | null
  readonly identity: boolean
  readonly generated: boolean
  readonly readable: boolean
  readonly expression: string | null
  /** The expression's parse tree. */
  readonly tree: string | null
}

export const COLUMNS = `
  WITH RECURSIVE domains AS (
    SELECT oid, typbasetype AS base, typtypmod AS modifier FROM pg_type WHERE typtype = 'd'
    UNION ALL SELECT d.oid, t.typbasetype, t.typtypmod FROM domains d JOIN pg_type t ON t.oid = d.base AND t.typtype = 'd')
  SELECT a.attrelid AS relation, a.attnum AS number, a.attname AS name,
    format_type(a.atttypid, a.atttypmod) AS declared, coalesce(b.base, a.atttypid) AS base,
    coalesce(b.modifier, a.atttypmod) AS modifier, u.typcategory AS category,
    p.oid AS part, p.typcategory AS "partCategory",
    a.attidentity <> '' AS identity, a.attgenerated <> '' AS generated,
    has_column_privilege(a.attrelid, a.attnum, 'SELECT') AS readable,
    coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0)) AS expression,
    coalesce(d.adbin, t.typdefaultbin)::text AS tree
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
    LEFT JOIN domains b ON b.oid = a.atttypid AND b.base NOT IN (SELECT oid FROM domains)
    JOIN pg_type u ON u.oid = coalesce(b.base, a.atttypid)
    LEFT JOIN pg_range r ON r.rngtypid = u.oid
    LEFT JOIN pg_type p ON p.oid = CASE u.typcategory WHEN 'A' THEN u.typelem ELSE r.rngsubtype END
  WHERE c.relkind IN ('r', 'p', 'm') AND NOT c.relispartition AND ${WATCHED} ORDER BY a.attrelid, a.attnum`

export interface KeyRow {
  readonly relation: string
  readonly columns: readonly number[]
  /** Null for a primary key. */
  readonly target: string | null
  readonly references: readonly number[] | null
}

export const KEYS = `
  SELECT conrelid AS relation, conkey AS columns, nullif(confrelid, 0) AS target, confkey AS references
  FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = k.connamespace
  WHERE contype IN ('p', 'f') AND conparentid = 0 AND ${WATCHED} ORDER BY conname`

export interface SchemaRow {
  readonly name: string
  readonly reachable: boolean
}

export const SCHEMAS = `SELECT nspname AS name, has_schema_privilege(oid, 'USAGE') AS reachable FROM pg_namespace`
