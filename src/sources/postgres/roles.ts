// Roles belong to the whole server, so these queries pick the ones that concern this database.

export const DATABASE = '(SELECT oid FROM pg_database WHERE datname = current_database())'

/**
 * Those count that have a right in this database, have power over every database, or are members of one that counts
 * or of a predefined one. The other queries here must follow it.
 */
export const WITH_CONCERNED = `
  WITH RECURSIVE concerned AS (
    SELECT oid FROM pg_roles WHERE rolsuper OR rolcreaterole OR rolname ~ '^pg_'
    UNION SELECT refobjid FROM pg_shdepend WHERE dbid = ${DATABASE}
      AND objid NOT IN (SELECT oid FROM pg_class WHERE relpersistence = 't')
    UNION SELECT refobjid FROM pg_shdepend WHERE dbid = 0 AND classid = 'pg_database'::regclass AND objid = ${DATABASE}
    UNION SELECT m.member FROM pg_auth_members m JOIN concerned c ON c.oid = m.roleid)`

export const ROLES = `ARRAY(
  SELECT ROW(rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolbypassrls,
    rolvaliduntil, ARRAY(SELECT ROW(roleid::regrole, admin_option)::text FROM pg_auth_members WHERE member = r.oid ORDER BY 1))::text
  FROM pg_roles r WHERE oid IN (SELECT oid FROM concerned) ORDER BY 1)::text`

/** Roles that can log in, and that no right or membership ties to any database. */
export const LOOSE_LOGINS = `ARRAY(
  SELECT ROW(rolname, rolreplication, rolbypassrls, rolcreatedb)::text FROM pg_roles r
  WHERE rolcanlogin AND oid NOT IN (SELECT oid FROM concerned)
    AND NOT EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid)
    AND NOT EXISTS (SELECT FROM pg_shdepend WHERE refclassid = 'pg_authid'::regclass AND refobjid = r.oid OFFSET 0)
    AND (rolreplication OR has_database_privilege(oid, ${DATABASE}, 'CONNECT'))
  ORDER BY 1)::text`

export const LOOSE_LOGIN_DOUBT =
  'a role that can log in, and has no rights in any database, was created, changed or dropped: ' +
  'see whether the write did that'
