import { realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Connection } from '../contract/surface.js'
import type { Diagnosis } from '../model/diagnosis.js'
import { InputError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'
import type { Row, Value } from '../model/value.js'
import type { Connector } from './debezium/connector.js'
import { type FeedSettings, takeFeedSettings } from './debezium/settings.js'
import type { ScriptTarget } from './script/target.js'
import {
  MYSQL_PARAMETERS,
  type ParameterRules,
  POSTGRES_PARAMETERS,
  settleParameters,
} from './server/url-parameters.js'
import type { Capture, Database, DatabaseOptions, Engine, FeedEngine } from './source.js'

interface Driver {
  load(): Promise<{ readonly engine: Engine }>
  loadFeed?(): Promise<{ readonly feedEngine: FeedEngine }>
  /** Absent for a database that is a file. */
  readonly server?: {
    readonly port: number
    readonly passwordEnv: string
    readonly parameters: ParameterRules
  }
}

type Scheme = 'sqlite' | 'postgres' | 'mysql'

const DRIVERS: Record<Scheme, Driver> = {
  sqlite: { load: () => import('./sqlite/engine.js') },
  postgres: {
    load: () => import('./postgres/engine.js'),
    loadFeed: () => import('./postgres/debezium.js'),
    server: { port: 5432, passwordEnv: 'PGPASSWORD', parameters: POSTGRES_PARAMETERS },
  },
  mysql: {
    load: () => import('./mysql/engine.js'),
    loadFeed: () => import('./mysql/debezium/feed-engine.js'),
    server: { port: 3306, passwordEnv: 'MYSQL_PWD', parameters: MYSQL_PARAMETERS },
  },
}

const URL_HINT = 'Use sqlite:PATH, postgres://USER@HOST/NAME or mysql://USER@HOST/NAME.'

/** Does not connect: an unreachable store shows when it is first read. */
export async function openDatabase(connection: Connection, options: DatabaseOptions = {}): Promise<Database> {
  const { method = 'auto' } = options
  const { driver, url, identity, feed } = locate(connection)
  const [{ engine }, { watchByMethod }] = await Promise.all([driver.load(), import('./choose-method.js')])
  const faster = async (): Promise<Capture | undefined> =>
    feed
      ? (await driver.loadFeed?.())?.feedEngine.capture(url, options, feed)
      : engine.capture?.(url, { ...options, method })
  const capture = method === 'scan' ? undefined : await faster()
  const database: Database = {
    identity,
    snapshot: () => engine.snapshot(url, options),
    openWriters: (moment) => engine.openWriters(url, options, moment),
    watch: (watchOptions = {}) =>
      watchByMethod(feed && capture ? 'debezium' : method, capture, database, watchOptions),
    bookmarks: capture?.bookmarks,
    close: async () => capture?.close(),
  }
  return database
}

/** Says what the database and the account allow, and changes nothing. Throws `UnreadableError`. */
export async function diagnoseDatabase(connection: Connection, connector?: Connector): Promise<Diagnosis> {
  const { driver, url, identity, feed } = locate(connection)
  if (connector && !feed) {
    const hint =
      'Add ?kafka=HOST:PORT&kafka_prefix=TOPIC_PREFIX to the URL of a PostgreSQL or MySQL database.'
    throw new InputError('database-url', 'a connector is given, but the database URL names no feed', hint)
  }
  const { engine } = await driver.load()
  const snapshot = await engine.snapshot(url, {})
  await snapshot.close()
  const { tables, gaps, assumes } = snapshot
  const findings = await engine.diagnose?.(url)
  // A URL that names a feed takes none of the engine's own methods.
  const fed = feed && (await (await driver.loadFeed?.())?.feedEngine.diagnose(url, feed, connector))
  const methods = fed ? [fed] : (findings?.methods ?? [])
  return { database: identity, tables: tables.length, gaps, assumes, ...findings, methods }
}

/** Runs one read-only query. Throws `UnreadableError`. */
export async function queryDatabase(
  connection: Connection,
  sql: string,
  params: Readonly<Record<string, Value>>,
  timeoutMs: number,
): Promise<Row[]> {
  const { driver, url } = locate(connection)
  const { engine } = await driver.load()
  return engine.query(url, sql, params, timeoutMs)
}

/** How the database spells a script, and its tables as they are now. Throws `UnreadableError`. */
export async function scriptTarget(
  connection: Connection,
  options: DatabaseOptions,
): Promise<ScriptTarget & { identity: string }> {
  const { driver, url, identity } = locate(connection)
  const { engine } = await driver.load()
  return { ...(await engine.scriptTarget(url, options)), identity }
}

/** Names the database as `Database.identity` does. It needs no password. */
export function identityOf({ url }: Connection): string {
  return locate({ url }).identity
}

/** The environment variable that holds the password by default. A database that is a file has none. */
export function passwordVariable(url: string): string | undefined {
  return Object.entries(DRIVERS).find(([scheme]) => url.startsWith(`${scheme}:`))?.[1].server?.passwordEnv
}

function locate(connection: Connection): {
  driver: Driver
  url: string
  identity: string
  feed?: FeedSettings | undefined
} {
  const scheme = (Object.keys(DRIVERS) as Scheme[]).find((name) => connection.url.startsWith(`${name}:`))
  if (!scheme) throw new InputError('database-url', 'the database URL names no known engine', URL_HINT)
  const driver = DRIVERS[scheme]
  if (!driver.server) {
    const path = resolve(connection.url.slice(scheme.length + 1))
    return {
      driver,
      url: `${scheme}:${path}`,
      identity: `${scheme}:${orNothing(() => realpathSync(path)) ?? path}`,
    }
  }
  if (!URL.canParse(connection.url)) {
    throw new InputError('database-url', 'the database URL is malformed', URL_HINT)
  }
  const url = new URL(connection.url)
  const feed = takeFeedSettings(url)
  settleParameters(url, driver.server.parameters)
  const setting = (name: string): string | null => url.searchParams.get(name)
  if (url.password === '' && setting('password') === null) {
    const password = passwordFor(connection, driver.server.passwordEnv)
    // A URL with no host, as for a socket, has no place for a password but its query.
    if (password && url.host === '') url.searchParams.set('password', password)
    else if (password) url.password = encodeURIComponent(password)
  }
  const host = setting('host') ?? setting('socketPath') ?? url.hostname.toLowerCase()
  const port = setting('port') ?? (url.port || driver.server.port)
  return { driver, url: url.href, identity: `${scheme}://${host}:${port}${url.pathname}`, feed }
}

function passwordFor({ passwordEnv }: Connection, usualEnv: string): string | undefined {
  const password = process.env[passwordEnv ?? usualEnv]
  if (passwordEnv === undefined || password) return password
  throw new InputError(
    'password-env',
    `the environment variable ${passwordEnv} is unset or empty`,
    `Set ${passwordEnv} to the database password.`,
  )
}
