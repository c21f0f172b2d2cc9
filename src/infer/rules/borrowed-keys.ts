// `is: fresh` compares a new key with its own column. An app may instead hand out one that it had at hand: the secret
// of the row's parent, or the actor's session token.
import type { Table } from '../../model/schema.js'
import { formatOf, hasFormat } from '../../model/value-format.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { forEach, type Written, writtenRows } from './written-rows.js'

/** Some rows that a written one refers to, or that belong to its actor. */
interface AtHand {
  readonly table: Table
  readonly link: Condition['link']
}

/** No such row may hold a new key in a column of keys with the same form. */
export function borrowedKeys(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules).flatMap((written) => {
    const { named, terms, saved } = written
    const isFresh = (term: unknown): boolean => isJsonObject(term) && term.is === 'fresh'
    const conditions = Object.keys(terms).flatMap((column) => {
      const format = formatOf(cell(saved[0], column))
      if (
        !format ||
        !readingsOf(terms[column]).some(isFresh) ||
        evidence.schema.isOwnKey(named.table, column)
      )
        return []
      return rowsAtHand(written).flatMap(({ table, link }) =>
        table.columns
          .filter(({ name }) => table !== named.table || name !== column)
          .filter(({ name }) =>
            evidence.schema.valuesOf(table, name).some((value) => hasFormat(value, format)),
          )
          .map(
            ({ name }): Condition => ({
              table,
              link,
              columns: { [name]: { same_as: `${named.name}.${column}` } },
              count: 0,
              title: `${table.name}_with_the_new_${column}`,
              comment: `The new ${column} was never a copy of ${table.name}.${name}, which has its form.`,
            }),
          ),
      )
    })
    return forEach(named, conditions)
  })
}

function rowsAtHand({ evidence: { schema }, named }: Written): AtHand[] {
  return named.table.columns.flatMap(({ name }) => {
    const parent = schema.targetOf(named.table, name)
    if (!parent?.key[0] || name.includes('.')) return []
    const own = { same_as: `${named.name}.${name}` }
    const owned = [...(named.actorColumns.has(name) ? schema.tables.values() : [])]
      .filter((table) => /session|token/i.test(table.name))
      .flatMap((table) =>
        table.columns
          .filter((column) => schema.targetOf(table, column.name) === parent)
          .map((column) => ({ table, link: { [column.name]: own } })),
      )
    return [{ table: parent, link: { [parent.key[0]]: own } }, ...owned]
  })
}
