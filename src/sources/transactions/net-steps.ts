import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { pick, type Row, sameValue } from '../../model/value.js'
import { wholeRow } from '../scan/compare-values.js'
import { columnNames, hasUsableKey, textOfColumns } from '../scan/row-line.js'

/** An insert, update or delete of one row, with the row whole on each side on which it exists. */
export type RowStep = Pick<RowChange, 'before' | 'after'>

/** One row through consecutive steps. */
interface Life {
  readonly first: Row | undefined
  last: Row
  isDeleted: boolean
}

/** The net effect of consecutive steps. A row that was inserted and deleted again is listed twice. */
export function netSteps(table: Table, steps: readonly RowStep[]): RowChange[] {
  // Most transactions move one row of a table, and it needs no pairing by content.
  if (steps.length === 1) {
    const { before, after } = steps[0]!
    return pairSides(table, before ? [before] : [], after ? [after] : [])
  }
  const columns = columnNames(table)
  const lives: Life[] = []
  const byContent = new Map<string, Life[]>()
  for (const { before, after } of steps) {
    const last = after ?? before
    if (!last) continue
    const known = before && byContent.get(textOfColumns(before, columns))?.pop()
    const life = Object.assign(known ?? { first: before }, { last, isDeleted: !after })
    if (!known) lives.push(life)
    if (after) append(byContent, textOfColumns(after, columns), life)
  }
  const gone = lives.flatMap(({ first }) => (first ? [first] : []))
  const come = lives.flatMap(({ last, isDeleted }) => (isDeleted ? [] : [last]))
  const changes = pairSides(table, gone, come)
  const passing = lives.filter(({ first, isDeleted }) => !first && isDeleted)
  if (passing.length === 0) return changes
  // A key that the transaction also found or left is listed once, by its net effect.
  const identityOf = identifier(table)
  const listed = new Set([...gone, ...come].map(identityOf))
  for (const { last } of passing) {
    if (listed.has(identityOf(last))) continue
    listed.add(identityOf(last))
    changes.push(
      wholeRow(table.name, table.key, 'added', last),
      wholeRow(table.name, table.key, 'removed', last),
    )
  }
  return changes
}

/** What a scan would list for these rows of an earlier and a later state. */
export function pairSides(table: Table, gone: readonly Row[], come: readonly Row[]): RowChange[] {
  const { name, key } = table
  const [names, identityOf] = [columnNames(table), identifier(table)]
  const earlier = new Map<string, Row[]>()
  for (const row of gone) append(earlier, identityOf(row), row)
  const written = come.flatMap((after): RowChange | [] => {
    const before = gone.length > 0 && earlier.get(identityOf(after))?.pop()
    if (!before) return wholeRow(name, key, 'added', after)
    const columns = names.filter((column) => !sameValue(before[column], after[column]))
    if (columns.length === 0) return []
    return { table: name, change: 'changed', key: pick(after, key), columns, before, after }
  })
  return [...[...earlier.values()].flat().map((row) => wholeRow(name, key, 'removed', row)), ...written]
}

/** Gives text that is equal for two states of one row. A row with no usable key is known by its content. */
export function identifier(table: Table): (row: Row) => string {
  const columns = columnNames(table)
  return (row) =>
    hasUsableKey(row, table.key) ? textOfColumns(row, table.key) : `=${textOfColumns(row, columns)}`
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key)
  if (list) list.push(item)
  else lists.set(key, [item])
}
