import { randomUUID } from 'node:crypto'
import { codeOf } from '../server/failure.js'
import { type Connection, quoteName } from './connection.js'
import { isHarmless } from './errors.js'

/**
 * Whether the account may SELECT every table of the schema, even those that it would not be shown.
 * A table that does not exist is "missing" to such an account and "denied" to any other, so that the
 * server itself weighs roles, wildcards and partial revokes.
 */
export async function selectsAll(connection: Connection, schema: string): Promise<boolean> {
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

export async function readGrants(connection: Connection): Promise<Holds> {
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

function likePattern(pattern: string): RegExp {
  const source = pattern.replace(/\\?./gsu, (part) => {
    if (part === '%') return '.*'
    return part === '_'
      ? '.'
      : `\\u{${part.codePointAt(part.length > 1 && part[0] === '\\' ? 1 : 0)?.toString(16)}}`
  })
  return new RegExp(`^${source}$`, 'su')
}

export async function seesRoutines(connection: Connection, holds: Holds): Promise<boolean> {
  if (holds('SELECT', 'mysql') || holds('SHOW_ROUTINE', 'mysql')) return true
  const listed =
    "SELECT 1 FROM information_schema.tables WHERE table_schema = 'mysql' AND table_name = 'proc'"
  return (await connection.text(listed)).length > 0
}
