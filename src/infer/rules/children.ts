// A deletion shows what becomes of a kind of child only if there was one. Each other kind becomes a precondition.
import type { Table } from '../../model/schema.js'
import { distinct } from '../../model/collections.js'
import { cell, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { hadAtMost, isMoved, valuesOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, plain } from './indexed-save.js'
import { isTypeOf, likeness, WHOLE_NAME } from './names.js'
import type { Named } from './value-origin.js'

/** Of a longer list of records, the first stand for all. */
const MOST_RECORDS = 20

export function noOtherChildren(evidence: KindEvidence, named: Named): Condition[] {
  const [key, other] = named.table.key
  if (key === undefined || other !== undefined || key.includes('.')) return []
  const most = Math.min(Math.max(...named.rows.map(({ length }) => length)), MOST_RECORDS)
  return [...evidence.schema.tables.values()].flatMap((table) =>
    table.columns.flatMap(({ name: column }) =>
      waysToRefer(evidence, table, column, named.table).flatMap((type): Condition[] => {
        const hadNone = (at: number): boolean =>
          hadAtMost(evidence, table, 0, (save) => {
            const id = cell(valuesOf(named, [key], at)(save), key)
            return id === undefined ? undefined : { ...type, ...Object.fromEntries([[column, id]]) }
          })
        if (!Array.from({ length: most }, (_, at) => at).every(hadNone)) return []
        const link = { ...Object.fromEntries([[column, { same_as: `${named.name}.${key}` }]]), ...type }
        return [
          { table, link, count: 0, comment: 'No such row referred to a deleted one in the recordings.' },
        ]
      }),
    ),
  )
}

/** A record that is only marked as deleted may pass that on to the children that have the same mark. */
export function noChildrenToHide(evidence: KindEvidence, named: Named): Condition[] {
  const marks = named.table.columns
    .map(({ name }) => name)
    .filter((name) => /delet|trash|archiv|discard/i.test(name) && isMoved(named, name))
  return (marks.length > 0 ? noOtherChildren(evidence, named) : []).filter(({ table }) =>
    table.columns.some(({ name }) => marks.includes(name)),
  )
}

/** What else a row holds where its column refers to the parent: nothing, or the parent's name in a column of types. */
function waysToRefer({ schema }: KindEvidence, table: Table, column: string, parent: Table): Row[] {
  if (schema.targetOf(table, column) === parent)
    return schema.mayHaveRow(table, (row) => !isBlank(cell(row, column))) ? [{}] : []
  return table.columns
    .filter(({ name }) => isTypeOf(name, column))
    .flatMap(({ name }) =>
      distinct(schema.valuesOf(table, name), plain).flatMap((type) =>
        typeof type === 'string' && likeness(type, parent.name) >= WHOLE_NAME
          ? [Object.fromEntries([[name, type]])]
          : [],
      ),
    )
}
