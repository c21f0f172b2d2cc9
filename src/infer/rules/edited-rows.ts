// A form sends every field back, so a guard on an edited column holds only for the rows in which the write changes it.
import type { RowPair } from '../../judge/ledger.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, sameValue, type Value } from '../../model/value.js'
import type { Condition } from './condition.js'
import { hadAtMost } from './earlier-states.js'
import { otherThan } from './surroundings.js'
import type { Named } from './value-origin.js'
import { forEach, type Written } from './written-rows.js'

/** The columns that the rule lets a write change. */
export function editedColumns({ rule: { keys } }: Written): string[] {
  return Object.keys(isJsonObject(keys.columns) ? keys.columns : {}).filter((name) => !name.includes('.'))
}

/** Selects, among a rule's rows, those whose column moved. */
export function isEdited(column: string): Record<string, unknown> {
  return { [column]: otherThan(column, { same_as: `self.${column}`, before: true }) }
}

/** What the column of an edited or deleted row held before the write. */
export function valueBefore({ name, change }: Named, column: string): unknown {
  return { same_as: `${name}.${column}`, ...(change === 'changed' && { before: true }) }
}

/** Whether no recorded save that changed the column, or that moved the row at all if none is named, met such rows. */
export function metNone(
  { evidence, named, savedBy }: Written,
  own: string | undefined,
  table: Table,
  holding: (row: RowPair) => Record<string, Value>,
): boolean {
  return named.rows
    .flat()
    .every(
      (row, at) =>
        (own !== undefined && sameValue(cell(row.before, own), cell(row.after, own))) ||
        hadAtMost(evidence, table, 0, (save) => (save === savedBy[at] ? holding(row) : undefined)),
    )
}

/** Conditions on one row of a named rule, made to hold for each of the written rows that fit the link. */
export function forEachThat(
  { evidence, named }: Written,
  link: Condition['link'],
  conditionsOn: (name: string) => Condition[],
): Condition[] {
  const plain = conditionsOn(named.name)
  if (plain.length === 0 || Object.keys(link).length === 0) return forEach(named, plain)
  const name = evidence.newName(`${named.name}_with_${Object.keys(link).join('_and_')}`)
  const comment = 'The preconditions below hold for these rows of the write.'
  return [
    { name, table: named.table, among: named.name, link, count: 'all', comment },
    ...conditionsOn(name).map((one) => ({ ...one, each: name })),
  ]
}
