import { USER_SCHEMA } from './catalog-queries.js'
import { ROLES, WITH_CONCERNED } from './roles.js'

// NULL stands for the default rights, which a GRANT that is revoked again leaves spelled out.
const access = (kind: string, owner: string, list: string): string => `ROW(${owner}::regrole,
  ARRAY(SELECT item::text FROM unnest(coalesce(${list}, acldefault((${kind})::"char", ${owner}))) item ORDER BY 1))::text`

export const DATABASE_ACCESS = `SELECT ${access("'d'", 'datdba', 'datacl')} FROM pg_database WHERE datname = current_database()`

/** Who owns each object and who may use it, as rows of a definition. */
export const RIGHTS = `
  SELECT 'access to' AS object, n.nspname::text AS schema, c.relname::text AS name,
    ${access("CASE c.relkind WHEN 'S' THEN 's' ELSE 'r' END", 'c.relowner', 'c.relacl')} || ARRAY(
      SELECT attname || ' ' || item::text FROM pg_attribute, unnest(attacl) item
      WHERE attrelid = c.oid AND NOT attisdropped ORDER BY 1)::text AS text
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND ${USER_SCHEMA}
  UNION ALL SELECT 'access to', n.nspname, p.proname || '(' || pg_get_function_identity_arguments(p.oid) || ')',
    ${access("'f'", 'p.proowner', 'p.proacl')}
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE ${USER_SCHEMA}
  UNION ALL SELECT 'access to the type', n.nspname, t.typname, ${access("'T'", 't.typowner', 't.typacl')}
  FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.typtype IN ('e', 'd') AND ${USER_SCHEMA}
  UNION ALL SELECT 'access to the schema', NULL, n.nspname, ${access("'n'", 'n.nspowner', 'n.nspacl')}
  FROM pg_namespace n WHERE ${USER_SCHEMA}
  UNION ALL SELECT 'access to the database', NULL, current_database(), (${DATABASE_ACCESS})
  UNION ALL SELECT 'list of', NULL, 'default privileges', ARRAY(
    SELECT ROW(defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype, item)::text
    FROM pg_default_acl, unnest(defaclacl) item ORDER BY 1)::text
  UNION ALL SELECT 'list of', NULL, 'roles and their members', (${WITH_CONCERNED} SELECT ${ROLES})`
