import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { project } from './cli.js'
import { forOracle, ORACLE_SESSION } from './mysql-flavors.js'
import { available } from './needs.js'
import { ownServer, workerServer } from './servers.js'

export { ownServer }

export const engines = ['sqlite', ...['postgres', 'mysql'].filter(available)]

const connectors = {
  async sqlite(url) {
    const { default: Sqlite } = await import('better-sqlite3')
    const db = new Sqlite(url.slice('sqlite:'.length))
    db.pragma('synchronous = OFF')
    return {
      exec: async (sql, params) => void (params ? db.prepare(sql).run(params) : db.exec(sql)),
      query: async (sql, params = []) => db.prepare(sql).all(params),
      close: async () => void db.close(),
    }
  },
  async postgres(url) {
    const { default: pg } = await import('pg')
    const client = new pg.Client({ connectionString: url })
    client.on('error', () => {})
    await client.connect()
    const run = (sql, params) => {
      let count = 0
      const numbered = () =>
        sql.replace(/"[^"]*"|'[^']*'|\?/g, (part) => (part === '?' ? `$${++count}` : part))
      return params ? client.query(numbered(), params) : client.query(sql)
    }
    return {
      exec: async (sql, params) => void (await run(sql, params)),
      query: async (sql, params) => (await run(sql, params)).rows,
      close: () => client.end(),
    }
  },
  async mysql(url) {
    const { createConnection } = await import('mysql2/promise')
    const client = await createConnection({ uri: url, multipleStatements: true, charset: 'utf8mb4' })
    client.on('error', () => {})
    const isOracle = !(await client.query('SELECT version() AS text'))[0][0].text.includes('MariaDB')
    if (isOracle) await client.query(ORACLE_SESSION)
    const run = (given, params) => {
      const sql = isOracle ? forOracle(given) : given
      return params ? client.execute(sql, params) : client.query(sql)
    }
    return {
      exec: async (sql, params) => void (await run(sql, params)),
      query: async (sql, params) => (await run(sql, params))[0],
      isOracle,
      close: () => client.end().catch(() => client.destroy()),
    }
  },
}

const lifecycles = {
  postgres: (name, reader) => ({
    create: [`CREATE DATABASE ${name}`, `CREATE ROLE ${reader} LOGIN PASSWORD '${PASSWORD}'`],
    grant: ['SELECT ON TABLES', 'SELECT ON SEQUENCES', 'USAGE ON SCHEMAS']
      .map((right) => `ALTER DEFAULT PRIVILEGES GRANT ${right} TO ${reader};`)
      .join(''),
    drop: [`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`, `DROP ROLE IF EXISTS ${reader}`],
  }),
  mysql: (name, reader) => ({
    create: [
      `CREATE DATABASE ${name} CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
       CREATE USER ${reader} IDENTIFIED BY '${PASSWORD}'; GRANT SELECT ON ${name}.* TO ${reader}`,
    ],
    // A snapshot that a failed test left open would hold up the DROP.
    drop: [
      (admin) => killUser(admin, reader),
      `DROP USER ${reader}; SET lock_wait_timeout = 5; DROP DATABASE IF EXISTS ${name}`,
    ],
  }),
}

const PASSWORD = 'throwaway'

/** Ends a MySQL account's sessions. */
export async function killUser({ exec, query }, user) {
  for (const { id } of await query('SELECT id AS id FROM information_schema.processlist WHERE user = ?', [
    user,
  ]))
    await exec(`KILL ${id}`).catch(() => {})
}

async function administer(engine, server, statements) {
  const admin = await connectors[engine](server)
  try {
    for (const statement of statements)
      await (typeof statement === 'string' ? admin.exec(statement) : statement(admin))
    return admin
  } finally {
    await admin.close()
  }
}

async function create(engine, own) {
  if (engine === 'sqlite') {
    const url = `sqlite:${join(project(), 'app.db')}`
    return { url, readerUrl: url }
  }
  const server = own ?? (await workerServer(engine))
  const name = `rb${randomBytes(6).toString('hex')}`
  const reader = `${name}reader`
  const lifecycle = lifecycles[engine](name, reader)
  const { isOracle } = await administer(engine, server, lifecycle.create)
  onTestFinished(() =>
    administer(engine, server, lifecycle.drop).catch((error) => {
      // A test may kill a server of its own.
      if (!own) throw error
    }),
  )
  const url = Object.assign(new URL(server), { pathname: `/${name}` }).href
  const readerUrl = Object.assign(new URL(url), {
    username: reader,
    password: PASSWORD,
    ...(isOracle && { search: 'allowPublicKeyRetrieval=true' }),
  }).href
  return { url, readerUrl, name, reader, grant: lifecycle.grant }
}

/**
 * An empty database, dropped after the test. `readerUrl` has SELECT rights only, also on later tables.
 * `exec` takes several statements, or one with `?` params. `server` is the URL of an `ownServer`.
 */
export async function database(engine, setupSql = '', server = undefined) {
  const { grant, ...place } = await create(engine, server)
  const connect = async () => {
    const connection = await connectors[engine](place.url)
    onTestFinished(connection.close)
    return connection
  }
  const { exec, query } = await connect()
  for (const sql of [grant, setupSql]) if (sql) await exec(sql)
  const mark = engine === 'mysql' ? '`' : '"'
  const quote = (name) => mark + name.replaceAll(mark, mark + mark) + mark
  return { engine, ...place, exec, query, connect, quote }
}
