import type { Cause } from '../../model/gap.js'
import type { Snapshot } from '../source.js'
import type { MysqlConnection, TextRow } from './connection.js'
import { isHarmless } from './errors.js'

// A short UUID starts with the second at which the server started, and a long one ends with bits that it drew then.
const MOMENT = `SELECT concat(uuid_short() >> 24, substring(uuid(), 19)),
  time_format(timediff(convert_tz(utc_timestamp(), '+00:00', @@global.time_zone), utc_timestamp()), '%H:%i')`

export type Moment = Pick<Snapshot, 'counterEpoch' | 'zones'>

export async function readMoment(connection: MysqlConnection): Promise<Moment> {
  const [[epoch, offset] = []] = await connection.text(MOMENT)
  return { counterEpoch: epoch ?? '', zones: offset ? [offset.replace(/^(?!-)/, '+')] : [] }
}

/** A replica that has stopped shows only by being read-only, or to an account that may ask for its status. */
export async function whyStale(connection: MysqlConnection): Promise<Cause | undefined> {
  const [[version, readOnly] = []] = await connection.text(
    'SELECT version(), @@global.read_only OR @@global.innodb_read_only',
  )
  const signs = version?.includes('MariaDB')
    ? ["SHOW GLOBAL STATUS WHERE variable_name = 'Slaves_running' AND value > 0", 'SHOW ALL SLAVES STATUS']
    : [
        "SELECT 1 FROM performance_schema.replication_connection_status WHERE channel_name NOT LIKE 'group%'",
        /^(5\.|8\.0\.)/.test(version ?? '') ? 'SHOW SLAVE STATUS' : 'SHOW REPLICA STATUS',
      ]
  let isReplica = readOnly === '1'
  for (const sign of signs) isReplica ||= ((await ifAllowed(connection, sign)) ?? []).length > 0
  if (!isReplica) return undefined
  const reason = 'the server is a replica or read-only, and may not have every commit yet: read the primary'
  return { code: 'stale-replica', reason }
}

/** The rows of a statement, unless the account lacks the right to it. */
export async function ifAllowed(connection: MysqlConnection, sql: string): Promise<TextRow[] | undefined> {
  try {
    return await connection.text(sql)
  } catch (error) {
    if (isHarmless(error)) return undefined
    throw error
  }
}
