import type { Requirement } from '../../model/diagnosis.js'
import { UnreadableError } from '../../model/errors.js'
import { isOutage } from '../server/failure.js'
import type { PostgresConnection } from './connection.js'
import { VISIBILITY, WAL_POSITION } from './xids.js'

/** What the server and the account are, and what each faster method lacks. */
export interface PostgresRequirements {
  readonly server: string
  readonly account: string

  readonly xmin: readonly Requirement[]
  /** Beyond what `xmin` lacks. */
  readonly logical: readonly Requirement[]
  /** A pooler stands between, so that `auto` leaves the log alone. */
  readonly isPooled: boolean
}

interface Facts {
  readonly version: string
  readonly number: number
  readonly account: string

  readonly pid: number
  readonly standby: boolean
  readonly connections: number
  readonly replication: boolean
  readonly level: string
  readonly synchronous: boolean
  /** Null unless the server is one of Amazon's, where a role stands in for REPLICATION. */
  readonly rds_replication: boolean | null
  readonly slots: number
  readonly senders: number
  readonly slots_used: number
  readonly senders_used: number
}

export const WOULD_BE_STANDBY = `(strpos(current_setting('synchronous_standby_names'), '*') > 0
  OR lower(current_setting('application_name'))
    = ANY (regexp_split_to_array(lower(current_setting('synchronous_standby_names')), '[\\s,()"]+')))`
export const TAKEN_FOR_STANDBY = 'synchronous_standby_names would take readback for a standby'

const FACTS = `
  SELECT pg_catalog.row_to_json(facts) FROM (
    SELECT current_setting('server_version') AS version, current_setting('server_version_num')::int AS number,
      quote_ident(rolname) AS account, pg_backend_pid() AS pid,
      pg_is_in_recovery() AS standby, CASE WHEN rolsuper THEN -1 ELSE rolconnlimit END AS connections,
      rolsuper OR rolreplication AS replication, current_setting('wal_level') AS level,
      ${WOULD_BE_STANDBY} AS synchronous,
      (SELECT pg_has_role(oid, 'USAGE') FROM pg_roles WHERE rolname = 'rds_replication') AS rds_replication,
      current_setting('max_replication_slots')::int AS slots, current_setting('max_wal_senders')::int AS senders,
      (SELECT count(*) FROM pg_replication_slots) AS slots_used,
      (SELECT count(*) FROM pg_stat_replication) AS senders_used
    FROM pg_catalog.pg_roles WHERE rolname = session_user) facts`

const RESTART = '-- then restart the server'

/** The connection must be in no transaction. */
export async function readRequirements(connection: PostgresConnection): Promise<PostgresRequirements> {
  const [result] = await connection.run([FACTS])
  const facts = JSON.parse(result?.rows[0]?.[0] ?? '{}') as Facts
  const { account, slots, senders } = facts
  const isAmazon = facts.rds_replication !== null
  const unless = (met: boolean, problem: string, ...fix: string[]): Requirement[] =>
    met ? [] : [{ problem, fix }]
  return {
    server: `PostgreSQL ${facts.version.split(' ')[0]}`,
    account,
    isPooled: facts.pid !== connection.processId,
    xmin: [
      ...unless(facts.number >= 130_000, 'the server is older than PostgreSQL 13'),
      ...unless(
        !facts.standby,
        'the server is a standby, whose snapshots can hide a commit: use the primary',
      ),
      ...unless(
        facts.connections < 0 || facts.connections >= 3,
        'the account may have fewer than 3 connections',
        `ALTER ROLE ${account} CONNECTION LIMIT 10;`,
      ),
      ...(facts.number >= 130_000 ? await refusal(connection, VISIBILITY, 'tell what a snapshot sees') : []),
    ],
    logical: [
      ...(isAmazon
        ? unless(
            facts.replication || facts.rds_replication === true,
            'the account lacks the role rds_replication',
            `GRANT rds_replication TO ${account};`,
          )
        : unless(facts.replication, 'the account lacks REPLICATION', `ALTER ROLE ${account} REPLICATION;`)),
      ...unless(
        facts.level === 'logical',
        `wal_level is ${facts.level}, not logical`,
        isAmazon
          ? '-- set rds.logical_replication to 1 in the parameter group'
          : 'ALTER SYSTEM SET wal_level = logical;',
        RESTART,
      ),
      ...(facts.level === 'logical'
        ? await refusal(connection, WAL_POSITION, 'tell its place in the WAL')
        : []),
      ...unless(
        !facts.synchronous,
        TAKEN_FOR_STANDBY,
        "ALTER SYSTEM SET synchronous_standby_names = 'NAMES OF THE STANDBYS';",
        'SELECT pg_reload_conf();',
      ),
      ...unless(
        facts.slots_used < slots,
        'no replication slot is free',
        `ALTER SYSTEM SET max_replication_slots = ${slots + 4};`,
        RESTART,
      ),
      ...unless(
        facts.senders_used < senders,
        'no WAL sender is free',
        `ALTER SYSTEM SET max_wal_senders = ${senders + 4};`,
        RESTART,
      ),
    ],
  }
}

/** A managed server may refuse a function whatever the catalog says, so the only test is to call it. */
async function refusal(
  connection: PostgresConnection,
  query: string,
  purpose: string,
): Promise<Requirement[]> {
  try {
    await connection.run([query])
    return []
  } catch (error) {
    if (!(error instanceof UnreadableError) || isOutage(error)) throw error
    return [{ problem: `the server refuses to ${purpose}: ${error.message}`, fix: [] }]
  }
}
