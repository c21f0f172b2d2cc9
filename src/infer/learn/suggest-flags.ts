import type { Suggestion } from './proposal-format.js'
import { counted } from '../../render/terminal.js'
import { type Episode, rowMoves } from './episode.js'
import { groupsOf, sortedSet } from './groups.js'
import type { AppKnowledge } from './sightings.js'
import { userColumnsOf } from './users.js'
import { snakeCase } from './warnings.js'

const USERS_TABLE = /(^|_)(users?|accounts?|staff|members?|people|persons?|employees?|principals?)$/
const USER_COLUMN = /user|uid|owner|actor|author|member|account|staff|creator|issuer|(^|_)by(_|$)/

/**
 * The flags that would make moved rows the actor's. They are only ever suggested: with one actor, any
 * column may hold the same number by chance, and a wrong users table would excuse strangers' rows.
 */
export function suggestFlags(episodes: readonly Episode[], app: AppKnowledge): Suggestion[] {
  const moves = episodes.flatMap((episode) =>
    rowMoves(episode)
      .filter(({ target, change }) => !target && change !== 'removed')
      .map((move) => ({ episode, ...move })),
  )
  return groupsOf(moves, ({ table }) => table).flatMap((group) => {
    const [{ table }] = group
    if (table === app.users?.table) return []
    const seen = new Set(group.map(({ episode }) => episode))
    const actors = new Set([...seen].flatMap(({ actor_sha256 }) => actor_sha256 ?? [])).size
    const strong = actors > 1
    const holding = (column: string): Set<Episode> =>
      new Set(group.filter((move) => move.actor_columns.includes(column)).map(({ episode }) => episode))
    const always = sortedSet(group.flatMap((move) => move.actor_columns)).filter(
      (column) => holding(column).size === seen.size,
    )
    const known = userColumnsOf(app.users, table)
    const likely = always.filter((column) => known.includes(column) || USER_COLUMN.test(snakeCase(column)))
    return (strong || likely.length === 0 ? always : likely).flatMap((column) => {
      const flags = known.includes(column) ? undefined : flagsFor(table, column, strong, app)
      const doubt = strong
        ? `for ${actors} different actors`
        : 'but for one actor only, so check that it is no coincidence of ids'
      const why = `${table}.${column} held the actor's id whenever that table moved (${counted(seen.size, 'check')}), ${doubt}.`
      return flags ? [{ flags, why, strong }] : []
    })
  })
}

function flagsFor(
  name: string,
  column: string,
  strong: boolean,
  { users, tables }: AppKnowledge,
): string[] | undefined {
  const table = tables?.find((one) => one.name === name)
  const isUsers = (candidate: string): boolean => !users && (strong || USERS_TABLE.test(snakeCase(candidate)))
  const foreign = table?.foreignKeys.find(({ columns }) => columns.includes(column))
  if (foreign) {
    const key = foreign.references[foreign.columns.indexOf(column)]
    const plausible = isUsers(foreign.table) || (!users && USER_COLUMN.test(snakeCase(column)))
    return plausible ? ['--users', `${foreign.table}.${key}`] : undefined
  }
  const isKey = table ? table.key.length === 1 && table.key[0] === column : column === 'id'
  if (isKey && !USER_COLUMN.test(snakeCase(column)))
    return isUsers(name) ? ['--users', `${name}.${column}`] : undefined
  if (isKey && !users && USERS_TABLE.test(snakeCase(name))) return ['--users', `${name}.${column}`]
  return [
    '--users',
    users ? `${users.table}.${users.key}` : likelyUsersTable(tables),
    '--user-column',
    `${name}.${column}`,
  ]
}

function likelyUsersTable(tables: AppKnowledge['tables']): string {
  const names = (tables ?? []).map(({ name }) => name).filter((name) => USERS_TABLE.test(snakeCase(name)))
  const rank = (name: string): number => name.length + (/users?$/i.test(name) ? 0 : 1000)
  return names.sort((a, b) => rank(a) - rank(b))[0] ?? 'TABLE'
}
