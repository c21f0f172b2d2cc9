// What is set on the database and its objects, apart from their definitions and rights.
import { FIRST_USER_OID, USER_SCHEMA } from './catalog-queries.js'
import { DATABASE, WITH_CONCERNED } from './roles.js'

// With the settings that a role has only here, and those of `ALTER ROLE ALL`.
const database = `
  SELECT 'configuration of the database', NULL, datname, ROW(datconnlimit, datallowconn, datistemplate, shobj_description(oid, 'pg_database'), ARRAY(
    SELECT ROW(setdatabase = 0, setrole::regrole, setting)::text FROM pg_db_role_setting, unnest(setconfig) setting
    WHERE setdatabase = d.oid OR setdatabase = 0 AND setrole = 0 ORDER BY 1))::text
  FROM pg_database d WHERE oid = ${DATABASE}`

const roles = `
  SELECT 'configuration of the role', NULL, rolname, ROW(rolconnlimit, ARRAY(SELECT unnest(rolconfig) ORDER BY 1))::text
  FROM pg_roles WHERE oid IN (SELECT oid FROM concerned) AND rolname !~ '^pg_'`

const RELATIONS = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND ${USER_SCHEMA}`

// A column is listed only where it departs from the defaults, so that adding one is not reported twice.
const storage = `
  SELECT 'storage or replica identity of' AS object, n.nspname::text AS schema, c.relname::text AS name,
    ROW(ARRAY(SELECT unnest(c.reloptions) ORDER BY 1),
      ARRAY(SELECT unnest(reloptions) FROM pg_class WHERE oid = c.reltoastrelid ORDER BY 1),
      c.relreplident, (SELECT min(indkey::text) FROM pg_index WHERE indrelid = c.oid AND indisreplident),
      ARRAY(
        SELECT ROW(attname, attstorage, attstattarget, attoptions)::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND (attstattarget >= 0 OR attoptions IS NOT NULL
          OR attstorage <> (SELECT typstorage FROM pg_type WHERE oid = atttypid)) ORDER BY attnum))::text AS text
  FROM ${RELATIONS} AND c.relkind IN ('r', 'p', 'm')`

const relationComments = `
  SELECT 'comment on', n.nspname, c.relname, ARRAY(
    SELECT ROW(objsubid, md5(description))::text FROM pg_description
    WHERE objoid = c.oid AND classoid = 'pg_class'::regclass ORDER BY objsubid)::text
  FROM ${RELATIONS}`

// A large object is a row, and no part of the catalog.
const otherComments = `
  SELECT 'list of', NULL, 'comments', ARRAY(
    SELECT ROW(o.type, o.identity, md5(description))::text
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid) o
    WHERE (objoid >= ${FIRST_USER_OID} OR classoid = 'pg_namespace'::regclass) AND classoid <> 'pg_largeobject'::regclass
      AND NOT (classoid = 'pg_class'::regclass AND objoid IN (SELECT c.oid FROM ${RELATIONS}))
      AND o.identity !~ 'pg_temp' ORDER BY 1)::text`

// Each release adds columns, so whole rows are taken. Before 15 there is no catalog of published schemas to name.
const publications = `
  SELECT 'list of', NULL, 'publications', ARRAY(
    SELECT ROW(to_jsonb(p) - 'oid',
      ARRAY(SELECT ROW(prrelid::regclass, to_jsonb(r) - 'oid' - 'prpubid' - 'prrelid')::text
            FROM pg_publication_rel r WHERE prpubid = p.oid ORDER BY 1),
      ARRAY(SELECT s.refobjid::regnamespace::text FROM pg_depend d JOIN pg_depend s USING (classid, objid)
            WHERE d.refclassid = 'pg_publication'::regclass AND d.refobjid = p.oid
              AND s.refclassid = 'pg_namespace'::regclass ORDER BY 1))::text
    FROM pg_publication p ORDER BY pubname)::text`

const schemas = `
  SELECT 'list of', NULL, 'schemas', ARRAY(SELECT nspname FROM pg_namespace n WHERE ${USER_SCHEMA} ORDER BY 1)::text`

/** As rows of a definition. Each is an aspect, so that a baseline which lacks it can still be compared. */
export const OBJECT_SETTINGS = [
  `${WITH_CONCERNED} ${storage}`,
  relationComments,
  otherComments,
  publications,
  schemas,
  database,
  roles,
].join('\nUNION ALL ')
