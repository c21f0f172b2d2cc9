import { latest } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import { type IndexedSave, isBlank, plain } from './indexed-save.js'
import { likeness, soundsLikeCounter, WHOLE_NAME, withoutPrefix } from './names.js'

const ENOUGH_ROWS = 3

/**
 * Whatever it is called, a column refers to a table if each save sets it to the key of a new row there, which refers
 * back, as a document does to its latest version. The older rows must do the same.
 */
export function latestChildTable(
  others: readonly Table[],
  saves: readonly IndexedSave[],
  table: Table,
  column: string,
): Table | undefined {
  const [key, second] = table.key
  if (!key || second || key === column || soundsLikeCounter(column)) return undefined
  const moved = saves.map((save) =>
    save.changesOf(table.name).filter((one) => one.after && one.columns.includes(column)),
  )
  if (moved.some(({ length }) => length === 0)) return undefined
  const isChild = (other: Table, back: string): boolean => {
    const refersBack = (child: Row | undefined, row: Row): boolean =>
      child !== undefined && sameValue(cell(child, back), cell(row, key))
    const isSetToNew = saves.every((save) =>
      moved[save.index]?.map(latest).every((row) => {
        const id = plain(cell(row, column))
        const child = save.added(other.name).find((one) => plain(cell(one, other.key[0]!)) === id)
        return refersBack(child, row)
      }),
    )
    if (!isSetToNew) return false
    const [save] = saves
    const older = (save?.before(table.name) ?? []).flatMap((row) => {
      const child = isBlank(cell(row, column)) ? undefined : save?.find(other, cell(row, column))
      return child ? [refersBack(child, row)] : []
    })
    return older.length >= ENOUGH_ROWS && older.every(Boolean)
  }
  const [found, rival] = others.filter(
    (other) =>
      other !== table &&
      saves.every((save) => save.added(other.name).length > 0) &&
      other.columns.some(
        ({ name }) =>
          (other.foreignKeys.some((one) => one.table === table.name && one.columns.join() === name) ||
            likeness(withoutPrefix(other, name), table.name) > WHOLE_NAME) &&
          isChild(other, name),
      ),
  )
  return rival ? undefined : found
}
