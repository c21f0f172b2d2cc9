import { FIRST_USER_OID } from './catalog-queries.js'
import { DATABASE_ACCESS } from './rights.js'
import { LOOSE_LOGINS, ROLES, WITH_CONCERNED } from './roles.js'

const PUBLIC_SCHEMA_OID = 2200

const kept = (column: string): string => `${column} >= ${FIRST_USER_OID} AND ${column} <> ALL (temporary)`
const own = `oid >= ${FIRST_USER_OID}`

// An app may create a temporary table in every request, and that changes nothing that is watched.
const CATALOGS = {
  pg_class: kept('oid'),
  pg_attribute: `${kept('attrelid')} AND attnum > 0`,
  pg_attrdef: kept('adrelid'),
  pg_index: kept('indexrelid'),
  pg_inherits: kept('inhrelid'),
  pg_sequence: kept('seqrelid'),
  pg_depend: `classid = 'pg_class'::regclass AND ${kept('objid')}`,
  pg_constraint: `${own} AND conrelid <> ALL (temporary)`,
  pg_namespace: `nspname !~ '^pg_'`,
  pg_type: `${own} AND typtype <> 'c' AND typelem = 0`,
  pg_trigger: own,
  pg_event_trigger: own,
  pg_rewrite: own,
  pg_policy: own,
  pg_proc: own,
  pg_enum: own,
  pg_collation: own,
  pg_extension: own,
  pg_default_acl: own,
  pg_publication: own,
  pg_description: kept('objoid'),
}

// A condition of its own keeps each of these to an index.
const MORE_ROWS = {
  pg_depend: `refclassid = 'pg_publication'::regclass`,
  pg_description: `objoid = ${PUBLIC_SCHEMA_OID}`,
}

const versions = [...Object.entries(CATALOGS), ...Object.entries(MORE_ROWS)]
  .map(([catalog, where]) => `SELECT xmin FROM ${catalog} WHERE ${where}`)
  .join(' UNION ALL ')

// These cover every database, since picking this one's costs more at each poll than a rare needless read of the catalog.
const SHARED_VERSIONS = `SELECT sum(hashtextextended(version, 0)) FROM (
  SELECT xmin::text AS version FROM pg_db_role_setting UNION ALL SELECT xmin::text FROM pg_shdescription
  UNION ALL SELECT xmin::text FROM pg_database WHERE datname = current_database()
  UNION ALL SELECT oid || ' ' || rolconnlimit FROM pg_roles WHERE rolconnlimit >= 0) shared`

/** The setting that holds a snapshot whose fingerprint is known. */
export const KNOWN_SNAPSHOT = 'readback.known_snapshot'

/**
 * Text that changes with any definition, right or setting: a sum over the transactions that wrote the catalog's
 * rows, and the roles. VACUUM and ANALYZE write in place, and leave it alone. It gives no
 * row in the known snapshot: nothing has committed since, and the sum costs more the larger the schema is.
 */
export const FINGERPRINT = `
  SELECT (SELECT sum(hashtextextended(xmin::text, 0)) FROM (${versions}) versions),
    ARRAY(SELECT ROW(oid, rolname, rolsuper, rolbypassrls)::text FROM pg_roles WHERE pg_has_role(oid, 'USAGE') ORDER BY oid),
    (${WITH_CONCERNED} SELECT md5(${ROLES} || ${LOOSE_LOGINS})),
    (${DATABASE_ACCESS}), (${SHARED_VERSIONS}), has_table_privilege('pg_largeobject', 'SELECT')
  FROM (SELECT ARRAY(SELECT oid FROM pg_class WHERE ${own} AND relpersistence = 't') AS temporary OFFSET 0) t
  WHERE pg_is_in_recovery() OR pg_current_snapshot()::text <> current_setting('${KNOWN_SNAPSHOT}')`
