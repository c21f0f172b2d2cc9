/** Where MariaDB and Oracle's MySQL differ in how their binlogs are set up and asked for. */
export interface Flavor {
  readonly name: 'MariaDB' | 'MySQL'
  readonly release: string
  /** The statement that gives the log's end, and the right that it takes. */
  readonly logEnd: string
  readonly monitorRight: string
  /** The server's group in the option file. */
  readonly group: string
  /** The variable that brings statements into a log of rows. */
  readonly statementsVariable: string
}

/** `version` is the server's answer to `version()`. */
export function flavorOf(version: string): Flavor {
  const [release = '', major = '0', minor = '0'] = /^(\d+)\.(\d+)\.\d+/.exec(version) ?? []
  const series = 100 * Number(major) + Number(minor)
  return version.includes('MariaDB')
    ? {
        name: 'MariaDB',
        release,
        logEnd: 'SHOW MASTER STATUS',
        monitorRight: series >= 1005 ? 'BINLOG MONITOR' : 'REPLICATION CLIENT',
        group: 'mariadbd',
        statementsVariable: 'binlog_annotate_row_events',
      }
    : {
        name: 'MySQL',
        release,
        logEnd: series >= 802 ? 'SHOW BINARY LOG STATUS' : 'SHOW MASTER STATUS',
        monitorRight: 'REPLICATION CLIENT',
        group: 'mysqld',
        statementsVariable: 'binlog_rows_query_log_events',
      }
}
