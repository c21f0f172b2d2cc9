import { groupBy } from '../../model/collections.js'
import {
  type CounterMove,
  type Gap,
  isSetBack,
  type Period,
  type RowChange,
  type StructureChange,
} from '../../model/observation.js'
import { cell, isNumber, type Value } from '../../model/value.js'
import type { Counter, Definition, Snapshot } from '../source.js'

export function structureChanges(
  before: readonly Definition[],
  after: readonly Definition[],
): StructureChange[] {
  const seen = (definitions: readonly Definition[]): Definition[] => definitions.filter(({ doubt }) => !doubt)
  const [old, now] = [byName(seen(before)), byName(seen(after))]
  const all = [...new Map([...old, ...now])].sort(([a], [b]) => (a < b ? -1 : 1))
  return all.flatMap(([id, { object, name, isAspect }]): StructureChange[] => {
    if (isAspect && !(old.has(id) && now.has(id))) return []
    if (!old.has(id)) return [{ object, name, change: 'created' }]
    if (!now.has(id)) return [{ object, name, change: 'dropped' }]
    return old.get(id)?.text === now.get(id)?.text ? [] : [{ object, name, change: 'altered' }]
  })
}

/** Hidden objects that may have changed. */
export function hiddenChanges(before: readonly Definition[], after: readonly Definition[]): Gap[] {
  return before.flatMap(({ object, name, text, doubt }) => {
    if (!doubt) return []
    const now = after.find((other) => other.object === object && other.name === name)
    return now?.text === text ? [] : [{ table: '*', code: 'hidden-definition', reason: doubt }]
  })
}

/** Objects that share a name, such as overloaded routines, count as one. */
function byName(definitions: readonly Definition[]): Map<string, Definition> {
  const named = new Map<string, Definition>()
  for (const definition of definitions.toSorted(
    (a, b) => Number(a.text > b.text) - Number(a.text < b.text),
  )) {
    const id = JSON.stringify([definition.object, definition.name])
    named.set(id, { ...definition, text: `${named.get(id)?.text ?? ''}${JSON.stringify(definition.text)}` })
  }
  return named
}

/** A counter that only one snapshot has came or went with a definition, and is reported as that. */
export function counterMoves(before: readonly Counter[], after: readonly Counter[]): CounterMove[] {
  const idOf = ({ table, column }: Pick<Counter, 'table' | 'column'>): string =>
    JSON.stringify([table, column])
  const old = new Map(before.map((counter) => [idOf(counter), counter.last]))
  return after.flatMap((one) => {
    const { last, isLoose, feeds: _, ...counter } = one
    const was = old.get(idOf(counter))
    if (was === undefined || was === last) return []
    const move = { ...counter, before: was, after: last }
    return isLoose && !isSetBack(move) ? [] : [move]
  })
}

/** An app that makes its own ids, from the clock or by chance, stays further than this from a counter. */
const NEAR_STEPS = 1000n

/** The ids that rows have just taken, and that a counter will soon hand out. The counter need not have moved. */
export function takenIdsIn(
  counters: readonly Counter[],
  changes: readonly RowChange[],
): Pick<Period, 'takenIds'> {
  const moved = groupBy(changes, ({ table }) => table)
  const takenIds = counters.flatMap(({ last, increment, feeds = [] }) =>
    feeds.flatMap(({ table, column }) => {
      // A counter that never handed an id out may have no use at all.
      const reach = (BigInt(last) > 0n ? NEAR_STEPS : 1n) * BigInt(increment)
      const isNear = (id: Value | undefined): id is { num: string } => {
        const ahead = isNumber(id) && /^\d+$/.test(id.num) ? BigInt(id.num) - BigInt(last) : 0n
        return ahead > 0n && ahead <= reach && ahead % BigInt(increment) === 0n
      }
      const id = moved
        .get(table)
        ?.map(({ after, columns }) => (columns.includes(column) ? cell(after, column) : undefined))
        .find(isNear)
      return id ? { table, column, id: id.num } : []
    }),
  )
  return takenIds.length > 0 ? { takenIds } : {}
}

/** A restart skips reserved ids or hands them out again, which cannot be told from a row that came and went. */
export function doubtedCounters(
  { counterEpoch: was }: Pick<Snapshot, 'counterEpoch'>,
  { counterEpoch: is }: Pick<Snapshot, 'counterEpoch'>,
  counters: readonly CounterMove[],
  changes: readonly RowChange[],
): Gap[] {
  if (was === undefined || is === undefined || was === is) return []
  return counters.flatMap(({ table, before, after, increment }) => {
    const added = changes.filter((one) => one.table === table && one.change === 'added').length
    if (BigInt(after) - BigInt(before) === BigInt(added * increment)) return []
    return {
      table,
      code: 'server-restarted',
      reason: 'the server was restarted, which may be what moved its id counter',
    }
  })
}
