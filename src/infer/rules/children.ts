// A deletion shows what becomes of a kind of child only if there was one. Each other kind becomes a precondition,
// as does each parent that no recorded row had.
import type { Table } from '../../model/schema.js'
import { distinct } from '../../model/collections.js'
import { cell, differingColumns, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { hadAtMost, isMoved, valuesOf } from './earlier-states.js'
import type { Group, KindEvidence } from './evidence.js'
import { bySave, isBlank, plain } from './indexed-save.js'
import {
  isTypeOf,
  likeness,
  soundsLikeBarrier,
  soundsLikeCounter,
  soundsLikeState,
  WHOLE_NAME,
} from './names.js'
import { references } from './relatives.js'
import { anyOf } from './sent-choices.js'
import { otherThan, ownRows } from './surroundings.js'
import type { Named } from './value-origin.js'

/** Of a longer list of records, the first stand for all. */
const MOST_RECORDS = 20

export function noOtherChildren(
  evidence: KindEvidence,
  named: Pick<Named, 'name' | 'table' | 'rows'>,
): Condition[] {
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

/** The same for the rows that make way for a list. Those that stay are left out, if the app was seen to keep any. */
export function noChildrenOfReplaced(
  evidence: KindEvidence,
  { table, samples }: Group,
  list: string,
  parents: readonly string[],
  someStayed: boolean,
): Condition[] {
  const name = evidence.newName(`replaced_${table.name}`)
  const rows = bySave(evidence.saves, samples).map((own) => own.map(({ row }) => row))
  const conditions = noOtherChildren(evidence, { name, table, rows })
  const [key, inList] = [table.key.join(), (column: string): unknown => ({ same_as: `${list}.${column}` })]
  const link = {
    ...Object.fromEntries(parents.map((column) => [column, inList(column)])),
    ...(someStayed && { [key]: otherThan(key, inList(key)) }),
  }
  const comment = 'The list takes the place of these rows.'
  return conditions.length > 0 && parents.length > 0
    ? [{ name, table, link, count: 'all', comment }, ...conditions]
    : []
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

/** To cancel or delete a record may give something back to a row that it names, as an order does a coupon's use. */
export function noOtherParents(evidence: KindEvidence, named: Named): Condition[] {
  const own = named.single ? ownRows(named) : undefined
  const isEnded = named.rows
    .flat()
    .every(
      ({ before, after }) =>
        !after ||
        differingColumns(before ?? {}, after).some(
          (name) => soundsLikeState(name) && soundsLikeBarrier(plain(cell(after, name))),
        ),
    )
  if (!own || !isEnded) return []
  return references(evidence, named.table).flatMap((column): Condition[] => {
    const parent = evidence.schema.targetOf(named.table, column)
    const keepsCount =
      parent !== evidence.actors[0]?.space &&
      parent?.columns.some(
        ({ name }) => soundsLikeCounter(name) || /uses|used|redeem|redempt|balance|remaining/i.test(name),
      )
    const met = own.met.map((row) => cell(row, column))
    if (!keepsCount || !met.every(isBlank)) return []
    if (!evidence.schema.mayHaveRow(own.table, (row) => !isBlank(cell(row, column)))) return []
    const comment = `No recorded row had a ${column}, whose count the app may have to take back.`
    return [{ table: own.table, link: { ...own.link, [column]: anyOf(met) }, count: 1, comment }]
  })
}

/** What else a row holds where its column refers to the parent: nothing, or the parent's name in a column of types. */
function waysToRefer({ schema }: KindEvidence, table: Table, column: string, parent: Table): Row[] {
  // A table may come into use after the recordings.
  if (schema.targetOf(table, column) === parent) return [{}]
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
