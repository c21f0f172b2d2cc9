import type { Cause } from '../../model/gap.js'
import { REPLACED } from '../server/failure.js'
import type { Relation } from './catalog.js'
import { type ColumnRow, FIRST_USER_OID } from './catalog-queries.js'

/** An old snapshot reads a table's present files and types, so a rewrite or a new type makes it incomparable. */
export function whyIncomparable(old: Relation, now: Relation, retyped: boolean): Cause | undefined {
  const files = ({ oid, stores }: Relation): string =>
    [oid, ...stores.map((store) => `${store.oid} ${store.filenode}`).sort()].join()
  if (files(old) !== files(now)) return REPLACED
  const shape = ({ number, declared, generated, expression }: ColumnRow): string =>
    JSON.stringify([number, declared, generated && expression])
  const changed = old.columns.some((column) => {
    const same = now.columns.find(({ name }) => name === column.name)
    return same && (shape(same) !== shape(column) || (retyped && Number(column.base) >= FIRST_USER_OID))
  })
  return changed
    ? {
        code: 'table-replaced',
        reason: "a column or a column's type was altered, so that its earlier values cannot be read",
      }
    : undefined
}
