import { randomUUID } from 'node:crypto'
import { codeOf } from '../server/failure.js'
import type { Definition } from '../source.js'
import { readAccounts } from './accounts.js'
import { MysqlConnection, quoteName, quoteText, type TextRow } from './connection.js'
import { isHarmless } from './errors.js'
import { ifAllowed } from './server-state.js'

/**
 * Whether the account may SELECT every table of the schema, even those that it would not be shown.
 * A table that does not exist is "missing" to such an account and "denied" to any other, so that the
 * server itself weighs roles, wildcards and partial revokes.
 */
export async function selectsAll(connection: MysqlConnection, schema: string): Promise<boolean> {
  try {
    await connection.text(`SELECT 1 FROM ${quoteName(schema)}.${quoteName(`readback-${randomUUID()}`)}`)
    return false
  } catch (error) {
    if (!isHarmless(error)) throw error
    return codeOf(error) === 'ER_NO_SUCH_TABLE'
  }
}

/** Whether a right is granted on a whole schema, to the account or to an active role. */
export type Holds = (right: string, schema: string) => boolean

export async function readGrants(connection: MysqlConnection): Promise<Holds> {
  const grants = (await connection.text('SHOW GRANTS')).flatMap(([line]) => {
    const [, rights, pattern] = /^GRANT ([A-Z_, ]+) ON (?:\*|`((?:[^`]|``)+)`)\.\* TO /.exec(line ?? '') ?? []
    return rights
      ? { rights: rights.split(/, ?/), schemas: likePattern(pattern?.replaceAll('``', '`') ?? '%') }
      : []
  })
  return (right, schema) =>
    grants.some(
      ({ rights, schemas }) =>
        schemas.test(schema) && (rights.includes(right) || rights.includes('ALL PRIVILEGES')),
    )
}

export function likePattern(pattern: string): RegExp {
  const source = pattern.replace(/\\?./gsu, (part) => {
    if (part === '%') return '.*'
    return part === '_'
      ? '.'
      : `\\u{${part.codePointAt(part.length > 1 && part[0] === '\\' ? 1 : 0)?.toString(16)}}`
  })
  return new RegExp(`^${source}$`, 'su')
}

export async function seesRoutines(connection: MysqlConnection, holds: Holds): Promise<boolean> {
  if (holds('SELECT', 'mysql') || holds('SHOW_ROUTINE', 'mysql')) return true
  const listed =
    "SELECT 1 FROM information_schema.tables WHERE table_schema = 'mysql' AND table_name = 'proc'"
  return (await connection.text(listed)).length > 0
}

/** Rights on the whole server that read or change no table. */
export const SERVER_RIGHTS =
  /^(USAGE|PROCESS|(REPLICATION|BINLOG|SLAVE|REPLICA) (SLAVE|CLIENT|MONITOR|REPLICA))$/i

/** A role and its member. Each server has one of these tables. */
const MEMBERSHIPS = [
  'SELECT role, user, host, admin_option FROM mysql.roles_mapping',
  'SELECT from_user, to_user, to_host, with_admin_option FROM mysql.role_edges',
]

/** The memberships through which the grants reach others. */
function passedOn(grants: readonly TextRow[], memberships: readonly TextRow[]): TextRow[] {
  const holders = new Set(grants.map(([, grantee]) => /^'(.*)'@'.*'$/s.exec(grantee ?? '')?.[1] ?? null))
  // A set's iterator also visits what is added meanwhile.
  for (const holder of holders)
    for (const [role, member = null] of memberships) if (role === holder) holders.add(member)
  return memberships.filter(([role = null]) => holders.has(role))
}

/**
 * Who may use the schema, its tables and its routines, and how they log in. Only an account that may SELECT `mysql`.*
 * is shown that.
 */
export async function readAccess(url: string, schema: string): Promise<Definition[]> {
  const name = quoteText(schema)
  const granted = (view: string, object: string, where: string): string =>
    `SELECT privilege_type, grantee, is_grantable, ${object} FROM information_schema.${view}_privileges WHERE ${where}`
  const queries = [
    granted('user', 'NULL', 'TRUE'),
    granted('schema', 'NULL', `${name} LIKE CONVERT(table_schema USING utf8mb4)`),
    granted('table', 'table_name', `table_schema = ${name}`),
    granted('column', 'table_name, column_name', `table_schema = ${name}`),
    `SELECT proc_priv, concat(quote(user), '@', quote(host)), routine_name FROM mysql.procs_priv WHERE db = ${name}`,
  ]
  // The grant tables are no InnoDB tables, and would stay locked for as long as a snapshot that had read them.
  const connection = await MysqlConnection.open(url)
  const rowsOf = async (all: readonly string[]): Promise<TextRow[]> => {
    const rows: TextRow[] = []
    for (const query of all) rows.push(...((await ifAllowed(connection, query)) ?? []))
    return rows
  }
  try {
    const direct = (await rowsOf(queries)).filter(([right]) => !SERVER_RIGHTS.test(right ?? ''))
    const members = passedOn(direct, await rowsOf(MEMBERSHIPS))
    const lines = [...direct, ...members].map((row) => JSON.stringify(row)).sort()
    const holders = [
      ...direct.map(([, grantee]) => grantee ?? ''),
      ...members.map(([, user, host]) => `'${user}'@'${host}'`),
    ]
    return [
      { object: 'access to the database', name: schema, text: lines.join(), isAspect: true },
      ...(await readAccounts(connection, new Set(holders))),
    ]
  } finally {
    await connection.close()
  }
}
