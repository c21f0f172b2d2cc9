import { namedTables } from '../../contract/check-mentions.js'
import type { Contract } from '../../contract/contract.js'
import { likelyTargets } from '../../model/table-links.js'
import { wordsOf } from '../rules/names.js'
import { groupsOf, sortedSet } from './groups.js'
import type { ProposedBackground } from './proposal-format.js'
import type { AppKnowledge } from './sightings.js'
import type { Sketch } from './sketch.js'

/** A table with no links may hold records too, as one of coupons or settings does. */
const UPKEEP =
  /^(log|metric|stat|heartbeat|tick|ping|sample|cron|worker|scheduler|lock|lease|queue|cache|session)$/

/** The moves that were seen at least `least` times while no write was open. */
export function findBackground(
  idle: readonly Sketch[],
  contracts: readonly Contract[],
  app: AppKnowledge,
  least: number,
): Omit<ProposedBackground, 'id'>[] {
  const records = recordTables(contracts, app)
  const sightings = idle.flatMap(({ moves, count }) => {
    const withRecords = moves.some(({ table }) => records.has(table))
    return moves.map((move) => ({ ...move, count, withRecords }))
  })
  const total = (some: typeof sightings): number => some.reduce((sum, { count }) => sum + count, 0)
  return groupsOf(sightings, ({ table, change }) => [table, change]).flatMap((group) => {
    const [{ table, change }] = group
    const apart = group.filter(({ withRecords }) => !withRecords)
    const isApart = total(apart) >= least
    const seen = isApart ? apart : group
    const columns = sortedSet(seen.flatMap((one) => one.columns)).filter(
      (column) => total(seen.filter((one) => one.columns.includes(column))) >= least,
    )
    if (total(seen) < least || (change === 'changed' && columns.length === 0)) return []
    const isUpkeep = wordsOf(table).some((word) => UPKEEP.test(word))
    const why = records.has(table)
      ? `${table} holds records`
      : `${table} ${isApart ? 'may hold' : 'moved along with'} records`
    const warning = `${why}, so this may be a person's work, and a write that does the same damage in a transaction of its own would be CONFIRMED.`
    return { table, change, columns, seen: total(seen), warnings: isApart && isUpkeep ? [] : [warning] }
  })
}

/** Those that a contract reads, the users, and those that refer to another table or are referred to. */
function recordTables(contracts: readonly Contract[], { users, tables = [] }: AppKnowledge): Set<string> {
  const linked = tables.flatMap((table) =>
    table.columns
      .flatMap(({ name: column }) => likelyTargets({ table, column }, tables))
      .flatMap((target) => [table.name, target.table.name]),
  )
  return new Set([
    ...contracts.flatMap(namedTables),
    ...contracts.flatMap(({ learned }) => learned?.excuses.map(({ table }) => table) ?? []),
    ...(users ? [users.table] : []),
    ...linked,
  ])
}
