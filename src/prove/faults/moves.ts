import { identityOf, keyOf } from '../../model/rows-after.js'
import {
  cell,
  differingColumns,
  fingerprint,
  pick,
  type Row,
  sameValue,
  type Value,
} from '../../model/value.js'
import type { PlacedChange, FaultTarget, FaultContext } from './fault.js'
import { otherValue } from './other-value.js'

/** What takes a row from `before` to `after`. Where that changes its key, it is a removal and an addition. */
export function movesOf(place: FaultTarget, before: Row | undefined, after: Row | undefined): PlacedChange[] {
  const row = after ?? before
  if (!row) return []
  const base = { table: place.name, key: keyOf(place, row) }
  if (!before || !after) {
    const sides = after ? { change: 'added' as const, after } : { change: 'removed' as const, before }
    return [{ place, change: { ...base, ...sides, columns: Object.keys(row) } }]
  }
  const columns = differingColumns(before, after)
  if (columns.length === 0) return []
  if (identityOf(place, before) === identityOf(place, after))
    return [{ place, change: { ...base, change: 'changed', columns, before, after } }]
  return [...movesOf(place, before, undefined), ...movesOf(place, undefined, after)]
}

/** The clean write's moves, with others in the place of one. */
export function instead(
  { moves }: FaultContext,
  move: PlacedChange,
  others: readonly PlacedChange[],
): PlacedChange[] {
  return moves.flatMap((one) => (one === move ? others : [one]))
}

export function withValue(row: Row, column: string, value: Value): Row {
  return { ...row, ...Object.fromEntries([[column, value]]) }
}

/** The row with another value in each of the columns. */
export function altered(place: FaultTarget, row: Row, columns: readonly string[]): Row {
  const typeOf = (column: string) => place.table?.columns.find(({ name }) => name === column)?.type
  const others = columns.map((column) => [column, otherValue(cell(row, column), typeOf(column))])
  return { ...row, ...Object.fromEntries(others) }
}

/** The row under a key that no known row has. Of a key of several columns, those in `kept` stay if they can. */
export function rekeyed(
  context: FaultContext,
  place: FaultTarget,
  row: Row,
  kept: readonly string[] = [],
): Row {
  const column = place.key.findLast((name) => !kept.includes(name)) ?? place.key.at(-1)
  if (column === undefined) return row
  const rows = [...place.rows(), ...movedRows(context, place)]
  const taken = new Set(rows.map((known) => fingerprint(cell(known, column))))
  let fresh = altered(place, row, [column])
  for (let tries = 0; tries < 20 && taken.has(fingerprint(cell(fresh, column))); tries++)
    fresh = altered(place, fresh, [column])
  return fresh
}

export function movedRows({ moves }: FaultContext, place: FaultTarget): Row[] {
  return moves
    .filter((move) => move.place === place)
    .flatMap(({ change }) => [change.before, change.after].filter((row) => row !== undefined))
}

/** The known rows that the clean write left alone. */
export function bystanders(context: FaultContext, place: FaultTarget): Row[] {
  const moved = new Set(movedRows(context, place).map((row) => identityOf(place, row)))
  return place.rows().filter((row) => !moved.has(identityOf(place, row)))
}

/** The bystander that is easiest to mistake for the row. */
export function nearestBystander(context: FaultContext, place: FaultTarget, row: Row): Row | undefined {
  const columns = Object.keys(row)
  let nearest: { row: Row; shared: number } | undefined
  for (const other of bystanders(context, place)) {
    const shared = columns.filter((column) => sameValue(cell(row, column), cell(other, column))).length
    if (!nearest || shared > nearest.shared) nearest = { row: other, shared }
  }
  return nearest?.row
}

/** A value of the column that some other row holds and no moved row does; failing that, a made-up one. */
export function strangerValue(context: FaultContext, place: FaultTarget, row: Row, column: string): Value {
  const own = new Set(movedRows(context, place).map((moved) => fingerprint(cell(moved, column))))
  const stranger = place
    .rows()
    .map((other) => cell(other, column) ?? null)
    .find((value) => value !== null && !own.has(fingerprint(value)))
  return stranger ?? cell(altered(place, row, [column]), column) ?? null
}

/** The same edit or removal, done to another row. */
export function doneTo({ place, change }: PlacedChange, other: Row): PlacedChange[] {
  if (!change.after) return movesOf(place, other, undefined)
  const edited = { ...other, ...pick(change.after, change.columns) }
  const moves = movesOf(place, other, edited)
  return moves.length > 0 ? moves : movesOf(place, altered(place, other, change.columns), edited)
}
