import { READER } from '../open-writers.js'
import { FIRST_USER_OID } from './catalog-queries.js'
import type { PostgresConnection, QueryResult } from './connection.js'

// What the server tells of the app's sessions.

// A transaction gets an id at its first write. Autovacuum's have no user.
// Before that, it shows its intent by the lock that it holds or awaits on a table. VACUUM locks indexes as a writer does.
// Every transaction holds a lock on its virtual id. Those of readback itself never write.
const WRITERS = `
  SELECT backend_xid::text FROM pg_catalog.pg_stat_activity
  WHERE datname = pg_catalog.current_database() AND backend_xid IS NOT NULL AND usesysid IS NOT NULL
  UNION SELECT virtualtransaction FROM pg_catalog.pg_locks
  WHERE locktype = 'relation' AND relation >= ${FIRST_USER_OID}
    AND mode IN ('RowShareLock', 'RowExclusiveLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
    AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
    AND (SELECT relkind IN ('r', 'p', 'v', 'm') AND relpersistence <> 't' FROM pg_catalog.pg_class WHERE oid = relation)
  UNION SELECT '${READER}' || virtualtransaction FROM pg_catalog.pg_locks JOIN pg_catalog.pg_stat_activity USING (pid)
  WHERE locktype = 'virtualxid' AND datname = pg_catalog.current_database() AND backend_xid IS NULL AND usesysid IS NOT NULL
    AND application_name NOT IN ('readback', pg_catalog.current_setting('application_name'))
  UNION SELECT transaction::text FROM pg_catalog.pg_prepared_xacts WHERE database = pg_catalog.current_database()`

/** The connection must be in no transaction, since one keeps its first answer. */
export async function openWriters(connection: PostgresConnection): Promise<string[]> {
  const [writers] = await connection.run([WRITERS])
  return texts(writers)
}

/**
 * The present offset of the zone that a session starts with, which NULL stands for, and of any that is set for a
 * role. It changes the session's zone, so that a savepoint must be rolled back next.
 */
export const ZONES = `
  SELECT CASE WHEN set_config('timezone', zone, true) IS NOT NULL THEN to_char(now(), 'TZH:TZM') END
  FROM (
    SELECT NULL AS zone UNION SELECT substr(setting, 10) FROM pg_db_role_setting, unnest(setconfig) setting
    WHERE setting ILIKE 'timezone=%'
      AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))) zones`

export function texts(result: QueryResult | undefined): string[] {
  return (result?.rows ?? []).flatMap(([text]) => text ?? [])
}
