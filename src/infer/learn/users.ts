import { suggest } from '../../contract/nearest-name.js'
import { InputError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import type { Users } from './proposal-format.js'
import { groupsOf } from './groups.js'

export interface UserFlags {
  /** `TABLE` or `TABLE.KEY`: where the actor's id comes from. */
  readonly users?: string
  /** `TABLE.COLUMN` for each column that holds a user's id without a foreign key. */
  readonly userColumns?: readonly string[]
}

/** `tables` is the live schema, where it was read. `moved` names the tables that the episodes show. */
export function resolveUsers(
  { users, userColumns = [] }: UserFlags,
  tables: readonly Table[] | undefined,
  moved: readonly string[],
): Users | null {
  if (users === undefined) {
    if (userColumns.length === 0) return null
    throw new InputError(
      'usage',
      '--user-column needs --users',
      'Name the table of users: --users TABLE[.KEY].',
    )
  }
  // A table outside the default schema has a dot in its own name.
  const isTable = (tables?.map(({ name }) => name) ?? moved).includes(users)
  const [table, givenKey] = (isTable ? undefined : split(users)) ?? [users]
  const primary = tables ? find('--users', tables, table, givenKey).key : ['id']
  const key = givenKey ?? (primary.length === 1 ? primary[0] : undefined)
  if (key === undefined) {
    const hint = `Name the column that holds the actor's id: --users ${table}.KEY.`
    throw new InputError('usage', `--users: "${table}" has no primary key of one column`, hint)
  }
  const referring = (tables ?? []).flatMap(({ name, foreignKeys }) =>
    foreignKeys
      .filter((foreign) => foreign.table === table)
      .flatMap(({ columns, references }) => columns.filter((_, at) => references[at] === key))
      .map((column) => ({ table: name, column, source: 'foreign_key' as const })),
  )
  const named = userColumns.map((flag) => {
    const parts = split(flag)
    if (!parts)
      throw new InputError('usage', `--user-column "${flag}" names no column`, 'Write TABLE.COLUMN.')
    if (tables) find('--user-column', tables, ...parts)
    return { table: parts[0], column: parts[1], source: 'flag' as const }
  })
  const distinct = groupsOf([...referring, ...named], (one) => [one.table, one.column])
  return { table, key, user_columns: distinct.map(([first]) => first) }
}

export function userColumnsOf(users: Users | null, table: string): string[] {
  if (!users) return []
  const columns = users.user_columns.filter((one) => one.table === table).map(({ column }) => column)
  return table === users.table ? [users.key, ...columns] : columns
}

function split(flag: string): [table: string, column: string] | undefined {
  const [, table, column] = /^(.+)\.([^.]+)$/s.exec(flag) ?? []
  return table === undefined || column === undefined ? undefined : [table, column]
}

function find(flag: string, tables: readonly Table[], name: string, column: string | undefined): Table {
  const table = tables.find((one) => one.name === name)
  if (!table) {
    const hint = suggest(
      name,
      tables.map((one) => one.name),
    )
    throw new InputError('unknown-table', `${flag}: the database has no table "${name}"`, hint)
  }
  const columns = table.columns.map((one) => one.name)
  if (column === undefined || columns.includes(column)) return table
  const problem = `${flag}: the table "${name}" has no column "${column}"`
  throw new InputError('unknown-column', problem, suggest(column, columns))
}
