import { InputError } from '../model/errors.js'
import type { Connection } from './surface.js'
import { normaliseDatabaseUrl } from './database-url.js'
import type { ConnectionKeys } from './verifier-schema.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-connection')

export function readConnection(node: YamlNode, keys: ConnectionKeys): Connection {
  const given = ['url', 'sqlite_database', 'sql_driver'].filter((key) => node.get(key).isSet)
  if (given.length !== 1) {
    const problem = given.length === 0 ? 'it names no database' : `${given.join(' and ')} exclude each other`
    throw invalid(node, problem, 'Give one of url, sqlite_database and sql_driver.')
  }
  if (!keys.sql_driver && node.get('sql_connect_args').entries.length > 0) {
    throw invalid(node.get('sql_connect_args'), 'it goes with sql_driver only', 'Remove it.')
  }
  if (keys.password_env && keys.sql_password_env) {
    throw invalid(node, 'password_env and sql_password_env are one key', 'Keep one of them.')
  }
  const passwordEnv = keys.password_env ?? keys.sql_password_env
  const url = keys.sql_driver
    ? driverUrl(node.get('sql_connect_args'), keys)
    : givenUrl(node.get(given[0]!), keys)
  return { url, ...(passwordEnv && { passwordEnv }) }
}

function givenUrl(node: YamlNode, keys: ConnectionKeys): string {
  try {
    return normaliseDatabaseUrl(keys.url ?? `sqlite:${keys.sqlite_database?.replace(/^sqlite:/, '')}`)
  } catch (error) {
    throw error instanceof InputError ? node.refusal(error.code, error.message, error.hint) : error
  }
}

function driverUrl(node: YamlNode, { sql_driver, sql_connect_args: args = {} }: ConnectionKeys): string {
  const isPostgres = sql_driver?.startsWith('psycopg')
  const foreign = (isPostgres ? ['unix_socket', 'charset'] : ['sslmode']).find((key) => node.has(key))
  if (foreign) throw invalid(node.get(foreign), `${sql_driver} does not take it`, 'Remove it.')
  const databases = new Set([args.database, args.dbname, args.db].filter((name) => name !== undefined))
  if (databases.size > 1)
    throw invalid(node, 'it names two databases', 'Keep one of database, dbname and db.')

  const { host = 'localhost', user = '', password } = args
  const socket = host.startsWith('/') ? host : args.unix_socket
  const options = {
    [isPostgres ? 'host' : 'socketPath']: socket,
    sslmode: args.sslmode,
    charset: args.charset,
  }
  const query = Object.entries(options).flatMap(([key, value]) =>
    value ? [`${key}=${encodeURIComponent(value)}`] : [],
  )
  const login = encodeURIComponent(user) + (password ? `:${encodeURIComponent(password)}` : '')
  return [
    isPostgres ? 'postgres://' : 'mysql://',
    login && `${login}@`,
    socket ? 'localhost' : host.replace(/^[^[].*:.*|^:.*/, '[$&]'),
    args.port ? `:${args.port}` : '',
    `/${encodeURIComponent([...databases][0] ?? '')}`,
    query.length > 0 ? `?${query.join('&')}` : '',
  ].join('')
}
