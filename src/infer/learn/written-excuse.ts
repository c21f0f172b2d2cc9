import type { Excuse } from '../../contract/learned.js'
import { sortedJson } from '../../model/json.js'
import { cell } from '../../model/value.js'
import { actorColumnsOf, type WrittenExcuse } from './proposal-format.js'

export function written(excuse: Excuse): WrittenExcuse {
  return spelled({ ...excuse, actor_columns: excuse.actorColumns, max_rows: excuse.maxRows })
}

/** The excuse's own keys in their one spelling, so that equal excuses look equal. */
export function spelled(excuse: WrittenExcuse): WrittenExcuse {
  const { table, columns, change, relation, rule, shapes = {}, max_rows } = excuse
  const actorColumns = actorColumnsOf(excuse)
  return {
    table,
    columns: columns.toSorted(),
    change,
    relation,
    ...(actorColumns.length > 0 && { actor_column: actorColumns[0], actor_columns: actorColumns }),
    ...(rule !== undefined && { rule }),
    ...(Object.keys(shapes).length > 0 && { shapes }),
    ...(max_rows !== undefined && { max_rows }),
  }
}

export function identityOf(excuse: WrittenExcuse): string {
  return sortedJson(spelled(excuse))
}

/** Whether `wide` lets pass all that `narrow` does. */
export function includes(wide: WrittenExcuse, narrow: WrittenExcuse): boolean {
  return (
    (['table', 'change', 'relation', 'rule'] as const).every((key) => wide[key] === narrow[key]) &&
    actorColumnsOf(wide).every((column) => actorColumnsOf(narrow).includes(column)) &&
    (wide.max_rows ?? Infinity) >= (narrow.max_rows ?? Infinity) &&
    narrow.columns.every(
      (column) =>
        wide.columns.includes(column) &&
        [undefined, cell(narrow.shapes, column)].includes(cell(wide.shapes, column)),
    )
  )
}
