import type { Requirement } from '../../../model/diagnosis.js'
import { codeOf } from '../../server/failure.js'
import { type MysqlConnection, quoteName, type TextRow } from '../connection.js'
import { ifAllowed } from '../server-state.js'
import { logEnd } from './position.js'
import type { Sessions } from './sessions.js'

export interface BinlogRequirements {
  readonly server: string
  /** Quoted, as a GRANT takes it. */
  readonly account: string
  readonly missing: readonly Requirement[]
  /** What would bring statements, and so their tags, into the binlog. */
  readonly tags?: readonly string[]
}

const FACTS = `SELECT current_user();
  SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format', 'log_slave_updates', 'wsrep_on',
    'binlog_annotate_row_events', 'binlog_rows_query_log_events', 'binlog_transaction_compression')`
const DENIED = /^ER_(SPECIFIC_)?ACCESS_DENIED/

/** What the binlog method needs and lacks. Rights are tried, so that the server itself weighs roles. A feed needs no dump. */
export function readRequirements(sessions: Sessions, dumps = true): Promise<BinlogRequirements> {
  return sessions.start(async ({ connection, flavor }) => {
    const [[user] = [], ...rows] = await connection.text(FACTS)
    const facts = new Map(rows.map(([name, value]) => [name?.toLowerCase(), value]))
    const account = (/^(.*)@(.*)$/s.exec(user ?? '') ?? []).slice(1).map(quoteName).join('@')
    const setting = (line: string): string =>
      `${line}  # under [${flavor.group}] in the option file; then restart the server`
    const missing: Requirement[] = []
    const lacks = (problem: string, ...fix: string[]): number => missing.push({ problem, fix })
    const grant = (right: string): number =>
      lacks(`the account lacks ${right}`, `GRANT ${right} ON *.* TO ${account};`)
    if (facts.get('log_bin') !== 'ON') lacks('log_bin is off', setting('log_bin'))
    if (facts.get('binlog_format') !== 'ROW')
      lacks(`binlog_format is ${facts.get('binlog_format')}, not ROW`, setting('binlog_format = ROW'))
    if (facts.get('wsrep_on') === 'ON' && facts.get('log_slave_updates') !== 'ON')
      lacks('the server does not log what it replicates', setting('log_slave_updates'))
    if (facts.get('binlog_transaction_compression') === 'ON')
      lacks('the binlog is compressed', 'SET PERSIST binlog_transaction_compression = OFF;')

    const ends = await ifAllowed(connection, flavor.logEnd)
    const status = ends && (ends[0] ?? [])
    if (!status) grant(flavor.monitorRight)
    else if (status.length > 0 && !logEnd(status))
      lacks(
        'the binlog is filtered by database',
        '# Remove binlog_do_db and binlog_ignore_db from the option file; then restart the server',
      )
    if (!dumps) await connection.close()
    else if (!(await mayDump(connection, status))) grant('REPLICATION SLAVE')
    const { name, release, statementsVariable } = flavor
    const tags = facts.get(statementsVariable) === 'OFF' ? [`SET GLOBAL ${statementsVariable} = ON;`] : []
    return { server: `${name} ${release}`, account, missing, tags }
  })
}

/** The server checks the right before it opens the file. The connection cannot be used after this. */
async function mayDump(connection: MysqlConnection, status: TextRow | undefined): Promise<boolean> {
  const { file, offset } = logEnd(status) ?? { file: 'readback', offset: 4 }
  try {
    await connection.dump(file, offset, () => true)
    return true
  } catch (error) {
    const code = codeOf(error) ?? ''
    if (DENIED.test(code)) return false
    if (code.endsWith('READING_BINLOG')) return true
    throw error
  } finally {
    await connection.close()
  }
}
