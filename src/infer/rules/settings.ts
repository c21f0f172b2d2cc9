// A constant may be one of the app's settings, or name its current sprint, and someone changes that after the recordings.
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import {
  type Explanation,
  isSpellable,
  type Question,
  readingsOf,
  spellLiteral,
  valuesIn,
} from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { stemOf, wordsOf } from './names.js'
import { references } from './relatives.js'
import { hasPlainKey, otherThan, plainColumns } from './surroundings.js'
import { writtenRows } from './written-rows.js'

const CURRENT = /^(active|current|default|open|running)$/

/** The cells that hold the column's value under its name: in a table of one row, or in a table of names and values. */
export function rivalSettings(question: Question): Explanation[] {
  const { evidence, table: own, column } = question
  const [value] = valuesIn(question)
  if (isBlank(value) || evidence.schema.refers(own, column)) return []
  const words = stemOf(column.name)
  const isNamed = (name: string): boolean =>
    words.length > 0 && words.every((word) => stemOf(name).includes(word))
  return [...evidence.schema.tables.values()]
    .filter((table) => table !== own && /setting|config|option|preference/i.test(table.name))
    .flatMap((table) => {
      const rows = evidence.saves[0]!.before(table.name)
      const names = table.columns.map(({ name }) => name).filter((name) => !name.includes('.'))
      const keyOf = (row: Row, holder: string): string | undefined =>
        rows.length === 1 && isNamed(holder)
          ? table.key[0]
          : names.find((name) => {
              const text = plain(cell(row, name))
              return isNamed(text) && rows.filter((other) => plain(cell(other, name)) === text).length === 1
            })
      return rows.flatMap((row) =>
        names.flatMap((holder): Explanation[] => {
          const key = plain(cell(row, holder)) === plain(value) ? keyOf(row, holder) : undefined
          if (key === undefined || key === holder || !isSpellable(cell(row, key))) return []
          const spelled = {
            lookup: `${table.name}.${holder}`,
            where: { [key]: spellLiteral(cell(row, key)) },
          }
          return [{ spelled, kind: 'copy', holds: () => true }]
        }),
      )
    })
}

/** A constant reference to the one row that is marked as current holds only while that row is. */
export function currentRows(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules).flatMap(({ named, terms }) =>
    references(evidence, named.table).flatMap((reference) => {
      const [id] = readingsOf(cell(terms, reference))
      const table = evidence.schema.targetOf(named.table, reference)
      const row = table && typeof id === 'string' ? evidence.saves[0]!.find(table, id) : undefined
      if (!table || !row || !hasPlainKey(table)) return []
      return plainColumns(evidence, table)
        .filter((column) => !/name|title|label|code|slug/i.test(column))
        .flatMap((column): Condition[] => {
          const [value, all] = [cell(row, column), evidence.schema.valuesOf(table, column)]
          const isMark =
            !isBlank(value) && wordsOf(`${column} ${plain(value)}`).some((word) => CURRENT.test(word))
          const isAlone = all.length > 1 && all.filter((other) => sameValue(other, value)).length === 1
          if (!isMark || !isAlone || !isSpellable(value) || !isChoice(value)) return []
          const columns = { [column]: otherThan(column, spellLiteral(value)) }
          const comment = `Every save chose the one row of ${table.name} with this ${column}.`
          return [
            {
              table,
              link: { [table.key.join()]: id },
              columns,
              count: 0,
              title: `former_${table.name}`,
              comment,
            },
          ]
        })
    }),
  )
}
