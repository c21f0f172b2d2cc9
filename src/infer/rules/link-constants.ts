// A link that always found the balance of the kind "vacation", or of this year, may follow the record's own kind or date.
// A link cannot hold `agree`, so a precondition requires that both readings lead to the same row.
import { parseTime } from '../../judge/values/time.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, linkOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { converted, type Habit } from './habit.js'
import { distinctCount, isDistinctive, plain } from './indexed-save.js'
import { alike } from './names.js'
import { spellHabit } from './param-sources.js'
import { otherThan } from './surroundings.js'
import { type Written, writtenRows } from './written-rows.js'

const PERIODS: readonly Habit[] = [4, 7, 10].map((length) => [
  { name: 'cut', length, unit: 'chars', ellipsis: '' },
])

export function linkConstants(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = writtenRows(evidence, rules)
  const record = all.find(({ named }) => named.isEffect && named.single)
  return all
    .filter(({ named }) => named.change === 'changed' && !named.isEffect)
    .flatMap(({ named: { table }, rule, saved }) => {
      const link = linkOf(rule)
      return Object.keys(link)
        .filter(
          (column) => !/"(same_as|lookup|param|item|one_of)"|"actor"/.test(JSON.stringify(link[column])),
        )
        .filter((column) => distinctCount(saved.map((row) => cell(row, column))) === 1)
        .flatMap((column) =>
          (record ? rivalsIn(record, column, plain(cell(saved[0], column))) : []).map((rival) => ({
            table,
            link,
            columns: { [column]: otherThan(column, rival) },
            count: 0,
            title: `${table.name}_with_other_${column}`,
            comment: `The ${column} by which this row is found was always the record's too.`,
          })),
        )
    })
}

/** The record's cells, and the years, months and days of its times, that always gave the text and may give another. */
function rivalsIn({ evidence, named, rule, saved }: Written, name: string, text: string): unknown[] {
  const isFixed = (column: string): boolean => {
    const term = cell(allTerms(rule), column)
    return typeof term === 'string' || JSON.stringify(term ?? '').includes('"clock"')
  }
  return named.table.columns
    .map((column) => column.name)
    .filter((column) => !column.includes('.') && !isFixed(column) && !/creat/i.test(column))
    .flatMap((column) => {
      const values = saved.map((row) => cell(row, column) ?? null)
      const spelled = { same_as: `${named.name}.${column}` }
      if (values.every((value) => parseTime(plain(value))))
        return PERIODS.filter((habit) =>
          values.every((value) => plain(converted(value, habit)) === text),
        ).map((habit) => ({ ...spelled, ...spellHabit(habit) }))
      const mayDiffer = distinctCount(evidence.schema.valuesOf(named.table, column)) > 1
      const fits =
        values.every((value) => plain(value) === text) && (alike(column, name) || isDistinctive(text))
      return mayDiffer && fits ? [spelled] : []
    })
}
