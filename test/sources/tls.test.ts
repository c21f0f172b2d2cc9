import { execFile, execFileSync } from 'node:child_process'
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { UnreadableError } from '../../src/model/errors.js'
import { openDatabase, queryDatabase } from '../../src/sources/open-database.js'
import { isOracle } from '../support/mysql-flavors.js'
import { available } from '../support/needs.js'
import { startServer, workerServer } from '../support/servers.js'

let dir
const at = (name) => join(dir, name)

/** The server's certificate is for `localhost`, and so is another host's at 127.0.0.1. */
beforeAll(() => {
  dir = mkdtempSync(join(tmpdir(), 'readback-tls-'))
  chmodSync(dir, 0o755)
  const make = (name, more) => {
    const words = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.crt ${more}`
    execFileSync('openssl', words.split(' '), { cwd: dir, stdio: 'pipe' })
  }
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'
  make('ca', '-subj /CN=ours')
  make('other', '-subj /CN=theirs')
  make('name', `-subj /CN=localhost ${signed} -addext subjectAltName=DNS:localhost`)
  make('address', `-subj /CN=db ${signed} -addext subjectAltName=IP:127.0.0.1`)
  make('client', `-subj /CN=bycert ${signed}`)
  return () => rmSync(dir, { recursive: true })
})

const urlOf = (base, host, query, user = 'app') =>
  `${base.replace('app@127.0.0.1', `${user}@${host}`)}?${query.replace(/\w+\.(crt|key)/g, at)}`

function refused(error) {
  if (!(error instanceof UnreadableError)) throw error
  return 'refused'
}

describe.runIf(available('postgres-server'))('a PostgreSQL URL means what it means to psql', () => {
  const SQL =
    "SELECT CASE WHEN ssl THEN 'tls' ELSE 'clear' END AS way FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
  const ours = (url) => queryDatabase({ url }, SQL, {}, 5000).then(([row]) => row.way, refused)
  const psql = (url, sql = SQL) =>
    promisify(execFile)('psql', ['-XAtw', url, '-c', sql]).then(
      ({ stdout }) => stdout.trim(),
      () => 'refused',
    )
  let server

  beforeAll(async () => {
    if (process.getuid() === 0) execFileSync('chown', ['postgres', at('name.key')])
    const rules = [
      'hostssl all tlsonly all trust',
      'hostnossl all clearonly all trust',
      'hostssl all bycert all cert',
      'host all byscram all scram-sha-256',
      'host all byword all password',
    ]
    writeFileSync(at('hba'), [...rules, 'host all app all trust'].join('\n'))
    const settings = ['ssl=on', `ssl_cert_file=${at('name.crt')}`, `ssl_key_file=${at('name.key')}`]
    const more = [`ssl_ca_file=${at('ca.crt')}`, `hba_file=${at('hba')}`]
    server = await startServer(
      'postgres',
      [...settings, ...more].flatMap((setting) => ['-c', setting]),
    )
    await psql(
      server.url,
      `CREATE USER tlsonly; CREATE USER clearonly; CREATE USER bycert; CREATE TABLE t (id int PRIMARY KEY);
       CREATE USER byscram PASSWORD 'throwaway'; CREATE USER byword PASSWORD 'throwaway'`,
    )
  }, 60_000)
  afterAll(() => server?.stop())

  test.each([
    ['127.0.0.1', '', 'tls'],
    ['127.0.0.1', 'sslmode=disable', 'clear'],
    ['127.0.0.1', 'sslmode=allow', 'clear'],
    ['127.0.0.1', 'sslmode=allow', 'tls', 'tlsonly'],
    ['127.0.0.1', 'sslmode=prefer', 'tls'],
    ['127.0.0.1', 'sslmode=prefer', 'clear', 'clearonly'],
    ['127.0.0.1', 'sslmode=require', 'tls'],
    ['127.0.0.1', 'ssl=true', 'tls'],
    ['127.0.0.1', 'sslmode=require', 'refused', 'clearonly'],
    ['127.0.0.1', 'sslmode=require&sslrootcert=ca.crt', 'tls'],
    ['127.0.0.1', 'sslmode=require&sslrootcert=other.crt', 'refused'],
    ['127.0.0.1', 'sslmode=verify-ca', 'refused'],
    ['127.0.0.1', 'sslmode=verify-ca&sslrootcert=ca.crt', 'tls'],
    ['127.0.0.1', 'sslmode=verify-ca&sslrootcert=other.crt', 'refused'],
    ['127.0.0.1', 'sslmode=verify-full&sslrootcert=ca.crt', 'refused'],
    ['localhost', 'sslmode=verify-full&sslrootcert=ca.crt', 'tls'],
    ['localhost', 'sslmode=verify-full&sslrootcert=missing.crt', 'refused'],
    ['localhost', 'sslmode=verify-full', 'refused'],
    ['localhost', 'sslmode=required', 'refused'],
    ['localhost', 'sslmode=require&sslcert=client.crt&sslkey=client.key', 'tls', 'bycert'],
    ['localhost', 'channel_binding=require', 'tls', 'byscram:throwaway'],
    ['localhost', 'channel_binding=require&sslmode=disable', 'refused', 'byscram:throwaway'],
    ['localhost', 'channel_binding=require', 'refused', 'byword:throwaway'],
    ['localhost', 'channel_binding=require', 'refused'],
  ])('%s with "%s": %s', async (host, query, way, user = 'app') => {
    const url = urlOf(server.url, host, query, user)
    expect([await ours(url), await psql(url)]).toEqual([way, way])
  })

  test.each([
    ['sslmode=require&sslaccept=strict', 'refused'],
    ['sslaccept=strict&sslcert=other.crt', 'refused'],
    ['sslaccept=strict&sslcert=ca.crt', 'tls'],
    ['sslaccept=accept_invalid_certs', 'tls'],
    ['ssl=verify-full', 'refused'],
    ['ssl={"rejectUnauthorized":true}', 'refused'],
  ])("another driver's %s: %s", async (query, way) => {
    expect(await ours(urlOf(server.url, 'localhost', query))).toBe(way)
  })

  test.each([
    ['ssl_mode=require', 'refused'],
    ['channel_binding=require', 'refused'],
    ['sslmode=prefer', 'clear'],
    ['sslmode=require', 'refused'],
  ])('a server without TLS, with %s: %s', async (query, way) => {
    expect(await ours(`${await workerServer('postgres')}?${query}`)).toBe(way)
  })

  test('the log is read over TLS', async () => {
    const database = await openDatabase({ url: `${server.url}?sslmode=require` }, { method: 'log' })
    const watch = await database.watch()
    await psql(server.url, 'INSERT INTO t VALUES (1)')
    expect(await watch.next()).toMatchObject({ changes: [{ table: 't' }], gaps: [] })
    await watch.close()
    await database.close()
  })
})

describe.runIf(available('mysql-server'))('a MySQL URL that asks for TLS', () => {
  const SQL = `SELECT IF(variable_value = '', 'clear', 'tls') AS way
    FROM ${isOracle ? 'performance_schema' : 'information_schema'}.session_status WHERE variable_name = 'SSL_CIPHER'`
  const ours = (url) => queryDatabase({ url }, SQL, {}, 5000).then(([row]) => row.way, refused)
  const servers = {}

  beforeAll(async () => {
    for (const name of ['name', 'address'])
      servers[name] = await startServer('mysql', [
        `--ssl-cert=${at(`${name}.crt`)}`,
        `--ssl-key=${at(`${name}.key`)}`,
      ])
    // MySQL makes itself a certificate, unless it is told to offer no TLS.
    if (isOracle) servers.clear = await startServer('mysql', ['--tls-version='])
  }, 120_000)
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())))

  test.each([
    ['name', '127.0.0.1', 'ssl-mode=DISABLED', 'clear'],
    ['name', '127.0.0.1', 'ssl-mode=PREFERRED', 'tls'],
    ['name', '127.0.0.1', 'ssl-mode=REQUIRED', 'tls'],
    ['name', '127.0.0.1', 'sslMode=required', 'tls'],
    ['name', '127.0.0.1', 'useSSL=true&verifyServerCertificate=false', 'tls'],
    ['name', '127.0.0.1', 'ssl-mode=REQUIERD', 'refused'],
    ['name', '127.0.0.1', 'enabledTLSProtocols=TLSv1.3', 'refused'],
    ['name', '127.0.0.1', 'ssl-mode=VERIFY_CA', 'refused'],
    ['name', '127.0.0.1', 'ssl-mode=VERIFY_CA&ssl-ca=ca.crt', 'tls'],
    ['name', '127.0.0.1', 'ssl_ca=other.crt', 'refused'],
    ['name', '127.0.0.1', 'ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', 'refused'],
    ['name', 'localhost', 'ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', 'tls'],
    ['name', 'localhost', 'ssl-mode=VERIFY_IDENTITY', 'refused'],
    ['name', 'localhost', 'ssl={"rejectUnauthorized":false}', 'tls'],
    ['address', '127.0.0.1', 'ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', 'tls'],
    ['address', 'localhost', 'ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.crt', 'refused'],
  ])('a certificate by %s, at %s with %s: %s', async (server, host, query, way) => {
    expect(await ours(urlOf(servers[server].url, host, query))).toBe(way)
  })

  test("the driver's own form checks the host name too", async () => {
    const ssl = encodeURIComponent(
      JSON.stringify({ rejectUnauthorized: true, ca: readFileSync(at('ca.crt'), 'utf8') }),
    )
    const ways = ['localhost', '127.0.0.1'].map((host) =>
      ours(`${urlOf(servers.name.url, host, '')}ssl=${ssl}`),
    )
    expect(await Promise.all(ways)).toEqual(['tls', 'refused'])
  })

  test.each([
    ['ssl-mode=PREFERRED', 'clear'],
    ['ssl-mode=REQUIRED', 'refused'],
    ['tls=true', 'refused'],
  ])('a server without TLS, with %s: %s', async (query, way) => {
    expect(await ours(`${servers.clear?.url ?? (await workerServer('mysql'))}?${query}`)).toBe(way)
  })

  test('the binlog is read over TLS', async () => {
    const { port } = new URL(servers.name.url)
    const run = (sql) =>
      execFileSync('mariadb', ['--no-defaults', '-h127.0.0.1', `-P${port}`, '-uapp', 'app', '-e', sql])
    run('CREATE TABLE t (id int PRIMARY KEY)')
    const database = await openDatabase({ url: `${servers.name.url}?ssl-mode=REQUIRED` }, { method: 'log' })
    const watch = await database.watch()
    run('INSERT INTO t VALUES (1)')
    expect(await watch.next()).toMatchObject({ changes: [{ table: 't' }], gaps: [] })
    await watch.close()
    await database.close()
  })
})
