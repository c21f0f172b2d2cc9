import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { portOf } from '../../scripts/port.js'

const script = fileURLToPath(new URL('../../scripts/apps/db.sh', import.meta.url))

const recursiveSeries = (first, last) =>
  `(WITH RECURSIVE s(n) AS (SELECT ${first} UNION ALL SELECT n + 1 FROM s WHERE n < ${last}) SELECT n FROM s)`

const BINLOG = {
  setup: [
    `CREATE USER reader@'127.0.0.1'`,
    `GRANT SELECT ON app.* TO reader@'127.0.0.1'`,
    `GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader@'127.0.0.1'`,
  ],
  beforeFill: 'SET sql_log_bin = 0',
  cases: [{ label: 'binlog', method: 'auto', faster: 260, growth: 2, isLog: true }],
}

/**
 * A case's `faster` and `growth` are its targets, against the scan at a million rows and against its own time at the
 * smallest size. `isLog` says that the targets for shadow mode apply.
 */
export const engines = {
  sqlite: {
    name: 'SQLite',
    start: async (folder) => {
      const url = `sqlite:${join(folder, 'app.db')}`
      return { url, readerUrl: url }
    },
    setup: [],
    series: recursiveSeries,
    beforeFill: 'PRAGMA journal_mode = DELETE',
    cases: [
      {
        label: 'WAL',
        method: 'auto',
        prepare: 'PRAGMA journal_mode = WAL',
        faster: 40,
        growth: 2,
        isLog: true,
      },
      { label: 'rollback', method: 'auto', prepare: 'PRAGMA journal_mode = DELETE', faster: 8 },
    ],
  },
  postgres: {
    name: 'PostgreSQL',
    start: (folder) =>
      startServer('postgres', folder, ['-c', 'shared_buffers=512MB', '-c', 'max_wal_size=4GB']),
    setup: ['CREATE ROLE reader LOGIN', 'GRANT pg_read_all_data TO reader'],
    series: (first, last) => `generate_series(${first}, ${last}) AS s(n)`,
    afterFill: 'VACUUM ANALYZE',
    cases: [
      { label: 'SELECT only', method: 'auto', prepare: 'ALTER ROLE reader NOREPLICATION', faster: 8 },
      {
        label: 'log',
        method: 'auto',
        prepare: 'ALTER ROLE reader REPLICATION',
        faster: 130,
        growth: 2,
        isLog: true,
      },
    ],
  },
  mysql: {
    name: 'MariaDB',
    start: (folder) =>
      startServer('mariadb', folder, ['--innodb-buffer-pool-size=2G', '--innodb-log-file-size=512M']),
    series: (first, last) => `(SELECT seq AS n FROM seq_${first}_to_${last}) AS s`,
    ...BINLOG,
  },
  oracle: {
    name: 'MySQL',
    start: (folder) =>
      startServer('mysql', folder, [
        '--innodb-buffer-pool-size=2G',
        '--innodb-redo-log-capacity=512M',
        '--cte-max-recursion-depth=10000000',
      ]),
    series: (first, last) => `${recursiveSeries(first, last)} AS s`,
    ...BINLOG,
    cases: [{ ...BINLOG.cases[0], keepsUpWith: 'mysql' }],
  },
}

async function startServer(kind, folder, options) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const port = portOf(probe)
  await once(probe.close(), 'close')
  const url = execFileSync(script, ['up', kind, folder, String(port), ...options], {
    encoding: 'utf8',
  }).trim()
  return { url, readerUrl: Object.assign(new URL(url), { username: 'reader' }).href }
}

/** It does nothing where no server runs. */
export function stopServer(folder) {
  execFileSync(script, ['down', folder])
}

/** The app's own connection: `{ exec, close }`. */
export async function connectApp(url) {
  if (url.startsWith('sqlite:')) {
    const { default: Sqlite } = await import('better-sqlite3')
    // With no busy timeout, any lock of readback's would show as an error.
    const db = new Sqlite(url.slice('sqlite:'.length), { timeout: 0 }).exec('PRAGMA synchronous = OFF')
    return { exec: async (sql) => void db.exec(sql), close: async () => void db.close() }
  }
  if (url.startsWith('postgres:')) {
    const { default: pg } = await import('pg')
    const client = new pg.Client({ connectionString: url })
    await client.connect()
    let last = Promise.resolve()
    const exec = (sql) => (last = last.catch(() => {}).then(() => client.query(sql)))
    return { exec, close: () => client.end() }
  }
  const { createConnection } = await import('mysql2/promise')
  const client = await createConnection({ uri: url, multipleStatements: true })
  return { exec: (sql) => client.query(sql), close: () => client.end() }
}

export async function runSql(url, statements) {
  const app = await connectApp(url)
  try {
    for (const sql of statements) if (sql) await app.exec(sql)
  } finally {
    await app.close()
  }
}
