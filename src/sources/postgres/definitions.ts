import { USER_SCHEMA } from './catalog-queries.js'

export interface DefinitionRow {
  readonly object: string
  /** Null for an object of the whole database. */
  readonly schema: string | null
  readonly name: string
  readonly text: string
}

const RELATION = 'pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace'

// No text holds an oid, a file or a statistic, so that VACUUM, ANALYZE and REINDEX change none.
const relations = `
  SELECT CASE WHEN c.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END AS object,
    n.nspname::text AS schema, c.relname::text AS name,
    ROW(c.relkind, c.relpersistence, c.relrowsecurity, c.relforcerowsecurity,
      CASE WHEN c.relkind IN ('v', 'm') THEN ROW(pg_get_viewdef(c.oid), c.reloptions)::text END,
      CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END, pg_get_expr(c.relpartbound, c.oid),
      ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno),
      ARRAY(
        SELECT ROW(attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated,
          CASE WHEN attcollation NOT IN (0, 100) THEN (SELECT collname FROM pg_collation WHERE oid = attcollation) END,
          CASE WHEN atthasdef THEN
            (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END)::text
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
      ARRAY(SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid ORDER BY conname),
      (SELECT count(*) FROM pg_trigger WHERE tgrelid = c.oid AND tgisinternal AND tgenabled <> 'O'))::text AS text
  FROM ${RELATION} WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND ${USER_SCHEMA}`

// An index that enforces a constraint is part of its table's text.
const indexes = `
  SELECT 'index', n.nspname, c.relname, ROW(pg_get_indexdef(c.oid), i.indisvalid)::text
  FROM ${RELATION} JOIN pg_index i ON i.indexrelid = c.oid
  WHERE ${USER_SCHEMA} AND c.oid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))`

const triggers = `
  SELECT 'trigger', n.nspname, t.tgname, ROW(pg_get_triggerdef(t.oid), t.tgenabled)::text
  FROM ${RELATION} JOIN pg_trigger t ON t.tgrelid = c.oid WHERE NOT t.tgisinternal AND ${USER_SCHEMA}`

const eventTriggers = `
  SELECT 'trigger', NULL, evtname, ROW(evtevent, evtfoid::regprocedure, evtenabled, evttags)::text FROM pg_event_trigger`

const rules = `
  SELECT 'rule', n.nspname, r.rulename, ROW(pg_get_ruledef(r.oid), r.ev_enabled)::text
  FROM ${RELATION} JOIN pg_rewrite r ON r.ev_class = c.oid WHERE r.rulename <> '_RETURN' AND ${USER_SCHEMA}`

const policies = `
  SELECT 'policy', n.nspname, p.polname, ROW(c.relname, p.polcmd, p.polpermissive, p.polroles::regrole[],
    pg_get_expr(p.polqual, c.oid), pg_get_expr(p.polwithcheck, c.oid))::text
  FROM ${RELATION} JOIN pg_policy p ON p.polrelid = c.oid WHERE ${USER_SCHEMA}`

const routines = `
  SELECT 'routine', n.nspname, p.proname, CASE WHEN p.prokind <> 'a' THEN md5(pg_get_functiondef(p.oid))
    ELSE (SELECT ROW(aggfnoid::regprocedure, aggtransfn, aggfinalfn, agginitval)::text
          FROM pg_aggregate WHERE aggfnoid = p.oid) END
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE ${USER_SCHEMA}`

const types = `
  SELECT 'type', n.nspname, t.typname, ROW(format_type(t.typbasetype, t.typtypmod), t.typnotnull,
    pg_get_expr(t.typdefaultbin, 0),
    ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
    ARRAY(SELECT ROW(attname, format_type(atttypid, atttypmod))::text FROM pg_attribute
          WHERE attrelid = t.typrelid AND NOT attisdropped ORDER BY attnum),
    ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = t.oid ORDER BY conname))::text
  FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
  WHERE ${USER_SCHEMA} AND (t.typtype IN ('e', 'd') OR t.typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))`

const extensions = `SELECT 'extension', NULL, extname, extversion FROM pg_extension WHERE extname <> 'plpgsql'`

export const DEFINITIONS = [
  relations,
  indexes,
  triggers,
  eventTriggers,
  rules,
  policies,
  routines,
  types,
  extensions,
].join('\nUNION ALL ')
