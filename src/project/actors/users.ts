import { likeness, soundsLikeUsers, stemOf, wordsOf } from '../../infer/rules/names.js'
import type { Table } from '../../model/schema.js'

const PEOPLE = /^(account|member|person|people|clerk|agent|operator|login|principal)$/
const AUTHORS =
  /(^| )(author|poster|creator|editor|actor|doer|reporter|sender|clerk|act user|by|(create|write) uid)$/

/** The table of those who sign in, by its name. */
export function usersTable(tables: readonly Table[]): Table | undefined {
  const rank = ({ name }: Table): number => {
    const last = wordsOf(name).at(-1) ?? ''
    return last === 'user' ? 3 : soundsLikeUsers(name) ? 2 : PEOPLE.test(last) ? 1 : 0
  }
  const signsIn = ({ columns }: Table): number =>
    Number(columns.some(({ name }) => /pass|pwd|login|user_?name|e_?mail/i.test(name)))
  return tables
    .filter((table) => table.key.length === 1 && rank(table) > 0)
    .sort(
      (a, b) =>
        rank(b) - rank(a) || wordsOf(a.name).length - wordsOf(b.name).length || signsIn(b) - signsIn(a),
    )[0]
}

export function namesAuthor(column: string): boolean {
  return AUTHORS.test(stemOf(column).join(' '))
}

export function refersToUsers(table: Table, column: string, users: Table | undefined): boolean {
  const declared = table.foreignKeys.find(({ columns }) => columns.length === 1 && columns[0] === column)
  if (declared) return declared.table === users?.name
  const typeIn = (one: Table, name?: string) => one.columns.find((other) => other.name === name)?.type
  if (users && typeIn(table, column) !== typeIn(users, users.key[0])) return false
  const stem = stemOf(column).join(' ')
  return (
    namesAuthor(column) ||
    /^(uid|user|owner)$/.test(stem) ||
    (users !== undefined && likeness(column, users.name) > 0)
  )
}
