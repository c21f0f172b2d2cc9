// SQLite gives a new row the id of one that was just deleted. So where a save replaces the newest rows of a table, as
// the tags of the latest post, its recording shows edits in place of removals and additions.
import { withPairs } from '../../judge/reused-ids.js'
import type { RowChange } from '../../model/observation.js'
import type { Save } from '../scaffold/draft.js'

/** The saves with such edits read as pairs, in tables to which some save also adds or removes rows. Undefined if there are none. */
export function withReusedIds(saves: readonly Save[]): Save[] | undefined {
  const changes = saves.flatMap(({ database: { period } }): RowChange[] => {
    const reusing = new Set(period.tables.flatMap(({ name, reusesIds }) => (reusesIds ? name : [])))
    return period.changes.filter(({ table }) => reusing.has(table))
  })
  const resized = new Set(changes.flatMap(({ table, change }) => (change === 'changed' ? [] : table)))
  const edits = new Set(changes.filter(({ table, change }) => change === 'changed' && resized.has(table)))
  if (edits.size === 0) return undefined
  return saves.map((save) => ({
    ...save,
    database: { ...save.database, period: withPairs(save.database.period, edits) },
  }))
}
