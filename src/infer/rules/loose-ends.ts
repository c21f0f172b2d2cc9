import { memoized } from '../../model/collections.js'
import type { RowChange } from '../../model/observation.js'
import { gapText } from '../scaffold/draft.js'
import type { KindEvidence, Group } from './evidence.js'
import { bySave, distinctCount } from './indexed-save.js'

const SHORTEST_RECHECK_S = 3
const RECHECK_MARGIN_S = 1.5

/** The narrowest keys of `frame.database` that would let rows with no tie to the write pass. */
export function optInFor(groups: readonly Group[]): Record<string, unknown> {
  const tablesOf = (change: Group['change']): string[] =>
    groups.filter((group) => group.change === change).map(({ table }) => table.name)
  const skipped = tablesOf('removed')
  const ignored = groups.filter(({ change, table }) => change === 'changed' && !skipped.includes(table.name))
  const allowed = [
    ...tablesOf('added').filter((table) => !skipped.includes(table)),
    ...skipped.map((table) => ({
      table,
      mode: 'skip',
      reason: 'the app removes rows here that have no tie to the write',
    })),
  ]
  return {
    ...(allowed.length > 0 && { allow_tables: allowed }),
    ...(ignored.length > 0 && {
      ignore_columns: Object.fromEntries(ignored.map((group) => [group.table.name, movedColumns(group)])),
    }),
  }
}

export const movedColumns = memoized(({ samples }: Group): readonly string[] => [
  ...new Set(samples.flatMap(({ row }) => (row as RowChange).columns)),
])

export function untiedMiss(evidence: KindEvidence, group: Group): string {
  const seen = bySave(evidence.saves, group.samples).filter((own) => own.length > 0).length
  const columns = group.change === 'changed' ? ` (${movedColumns(group).join(', ')})` : ''
  return `rows of ${group.table.name} were ${group.change}${columns} in ${seen} of ${evidence.saves.length} recordings`
}

/** What the recordings could not see, or saw that no contract can allow. */
export function blindSpots({ saves }: KindEvidence): string[] {
  return saves.flatMap(({ database: { period } }) => [
    ...period.gaps.map(gapText),
    ...period.overflow.map(({ table }) => `more rows of ${table} moved than a recording keeps`),
    ...period.structure.map(({ object, name, change }) => `the save ${change} the ${object} ${name}`),
  ])
}

export function frameKeys({ saves }: KindEvidence): Record<string, unknown> {
  const lateS = Math.max(...saves.map((save) => save.database.lateS))
  const skipping = saves.flatMap((save) =>
    save.database.period.counters.filter(({ table, before, after, increment, batches }) => {
      const added = save.added(table).length
      return (Number(after) - Number(before)) / increment > (batches && added > 0 ? 2 * added - 1 : added)
    }),
  )
  return {
    // A queue that works in batches may take longer next time than any recording shows.
    ...(lateS > 0 && {
      recheck_after_s: Math.max(SHORTEST_RECHECK_S, Math.ceil(lateS + RECHECK_MARGIN_S)),
      settle_attempts: 3,
    }),
    ...(skipping.length > 0 && { ignore_counters: [...new Set(skipping.map(({ table }) => table))] }),
  }
}

/** What further recordings would settle. */
export function whatToVary({ saves, named, actors }: KindEvidence): string[] {
  const usesActor = named.some(({ actorColumns }) => actorColumns.size > 0)
  const oneActor = distinctCount(saves.map((save) => save.actor)) === 1
  const edited =
    named[0]?.change === 'changed'
      ? named[0].rows.map((rows) => JSON.stringify((rows[0] as RowChange | undefined)?.key))
      : []
  return [
    ...(saves.length < 3
      ? ['Record three saves with different values: fewer cannot tell a constant from a coincidence.']
      : []),
    ...(actors.length === 0
      ? ['Record with --actor ID, so that the columns which name the user can be tied to the actor.']
      : []),
    ...(usesActor && oneActor ? ['Record a save by another user: every recording has the same actor.'] : []),
    ...(edited.length > 1 && new Set(edited).size === edited.length
      ? ['Record a second edit of one record: a first edit and a later one may move different rows.']
      : []),
  ]
}
