import type { Table } from './schema.js'
import { wordsOf } from './secret-names.js'

export interface ColumnAt {
  readonly table: Table
  readonly column: string
}

const NAMING_WORD = /^(name|username|login|email|code|slug|sku|ref|reference|number|no|index|key|title|mrn)$/
const PEOPLE = /^(user|account|member|staff|people|person|employee|agent)s?$/

function isSoleKey({ table, column }: ColumnAt): boolean {
  return table.key.length === 1 && table.key[0] === column
}

function isIdLike(column: string): boolean {
  return /^(id|uid|pid|uuid|guid)$/.test(wordsOf(column).at(-1) ?? '')
}

function columnsOf(tables: readonly Table[]): ColumnAt[] {
  return tables.flatMap((table) => table.columns.map(({ name }) => ({ table, column: name })))
}

export function keyColumns(tables: readonly Table[]): ColumnAt[] {
  return columnsOf(tables).filter(isSoleKey)
}

/** The columns by which a request may name a row. */
export function namingColumns(tables: readonly Table[]): ColumnAt[] {
  const names = (column: string): boolean =>
    isIdLike(column) || NAMING_WORD.test(wordsOf(column).at(-1) ?? '')
  return columnsOf(tables).filter((at) => isSoleKey(at) || names(at.column))
}

/** Returns, for a column, those that may hold the same id: by foreign key, or else by their names. */
export function linksAmong(tables: readonly Table[]): (from: ColumnAt) => ColumnAt[] {
  const keys = keyColumns(tables)
  const references = columnsOf(tables).flatMap((at) => {
    const declared = declaredTargets(at, tables)
    if (declared.length > 0) return [{ at, targets: declared, sure: true }]
    if (!isIdLike(at.column) || (isSoleKey(at) && wordsOf(at.column).length === 1)) return []
    const named = keys.filter(({ table }) => isNamedBy(table, at.column))
    // `poster_id` names no table, so that it may lead to any, but none leads back to it.
    return [{ at, targets: named.length > 0 ? named : keys, sure: named.length > 0 }]
  })
  return (from) => {
    const isFrom = ({ table, column }: ColumnAt): boolean => table === from.table && column === from.column
    return references.flatMap(({ at, targets, sure }) => {
      if (isFrom(at)) return [...targets, at]
      return at.column === from.column || (sure && targets.some(isFrom)) ? [at] : []
    })
  }
}

/** The keys that a column refers to: by foreign key, or else by its name. One such as `assignee_id` may be a user's. */
export function likelyTargets(at: ColumnAt, tables: readonly Table[]): ColumnAt[] {
  const declared = declaredTargets(at, tables)
  if (declared.length > 0 || !isIdLike(at.column) || isSoleKey(at)) return declared
  const keys = keyColumns(tables)
  const named = keys.filter(({ table }) => isNamedBy(table, at.column))
  return named.length > 0 ? named : keys.filter(({ table }) => PEOPLE.test(wordsOf(table.name).at(-1) ?? ''))
}

function declaredTargets({ table, column }: ColumnAt, tables: readonly Table[]): ColumnAt[] {
  return table.foreignKeys.flatMap((key) => {
    const target = tables.find(({ name }) => name === key.table)
    const referenced = key.references[key.columns.indexOf(column)]
    return target && referenced !== undefined ? [{ table: target, column: referenced }] : []
  })
}

/** `repo_id` names `repository`, and `category_id` names `shop_categories`. */
function isNamedBy(table: Table, column: string): boolean {
  const stem = wordsOf(column).at(-2)?.replace(/y$/, '')
  return stem !== undefined && wordsOf(table.name).some((word) => word.startsWith(stem))
}
