// A PostgreSQL sequence takes no notice of the ids that rows hold, so it can be left standing just before one of them.
import { isSetBack, type Period, type TakenId } from './observation.js'

/** Those that still stand when the last of the periods closes, as a part of one period. */
export function takenIdsOf(...periods: readonly Period[]): Pick<Period, 'takenIds'> {
  let takenIds: TakenId[] = []
  for (const { counters, takenIds: own = [] } of periods) {
    if (takenIds.length + counters.length + own.length === 0) continue
    const stands = ({ table, column }: TakenId): boolean =>
      counters.every((move) => move.table !== table || move.column !== column)
    // A counter that goes back may land before a row that an earlier period added.
    const passed = counters.filter(isSetBack).map(({ table, column, after, increment }) => ({
      table,
      column,
      id: String(BigInt(after) + BigInt(increment)),
    }))
    takenIds = [...takenIds.filter(stands), ...passed, ...own]
  }
  return takenIds.length > 0 ? { takenIds } : {}
}
