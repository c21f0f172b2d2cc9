// A number that is the sum or the product of two others, as a line's total is of its quantity and its price.
import { unmoved } from '../../judge/ledger.js'
import { type Calculation, isResult } from '../../judge/values/arithmetic.js'
import { isPlainNumber } from '../../model/decimal.js'
import { cell, sameValue } from '../../model/value.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { distinctCount, plain, type Sample, storedIn, valueKey } from './indexed-save.js'
import { ancestorColumns } from './row-sources.js'
import type { ValueOrigin } from './value-origin.js'

const MOST_OPERANDS = 24
const ENOUGH_ROWS = 3
const MAX_OLD_ROWS = 200
/** Of each list, the first that fits counts. */
const CALCULATIONS: readonly (readonly Calculation[])[] = [
  [{ is: 'sum' }],
  [{ is: 'product' }, { is: 'product', round: 2 }, { is: 'product', round: 0 }],
]

export function explainTotal(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const values = valuesIn(question)
  // Among many small numbers, some two always add up to a third.
  const isTelling =
    distinctCount(values) > 2 && values.every((value) => /^-?(\d\d|\d\.\d)/.test(plain(value)))
  if (
    !isTelling ||
    !values.every((value) => isPlainNumber(plain(value))) ||
    evidence.schema.refers(table, column)
  )
    return undefined
  const operands = operandsOf(question).slice(0, MOST_OPERANDS)
  const pairs = operands.flatMap((a, at) => operands.slice(at + 1).map((b) => [a, b]))
  const [first, ...rivals] = pairs.flatMap((parts) =>
    CALCULATIONS.flatMap((ways): Explanation[] => {
      const test = (way: Calculation) => (sample: Sample) =>
        isResult(
          storedIn(sample, column.name),
          parts.map((part) => part.at(sample)[0]),
          way,
        ) === true
      const way = ways.find((one) => samples.every(test(one)))
      if (!way || isContradicted(question, parts, test(way))) return []
      return [
        {
          spelled: { [way.is]: parts.map(({ spelled }) => spelled), round: way.round },
          kind: 'copy',
          holds: test(way),
        },
      ]
    }),
  )
  return first && agreeing(first, rivals)
}

/** The numbers that varied: the row's own, and those of the request and of its parents that it does not repeat. */
function operandsOf(question: Question): ValueOrigin[] {
  const { evidence, table, column, samples } = question
  const keysOf = (source: ValueOrigin): string[] =>
    samples.map((sample) => valueKey(source.at(sample)[0] ?? null))
  const isNumber = (source: ValueOrigin): boolean =>
    !source.space && keysOf(source).every(isPlainNumber) && new Set(keysOf(source)).size > 1
  const outer = [
    ...[...(question.items ?? []), ...evidence.params].filter(
      (one) => !one.transformed && !evidence.isSegment(one),
    ),
    ...ancestorColumns(evidence.schema, question, 1),
  ].filter(isNumber)
  const given = new Set(outer.map((source) => keysOf(source).join()))
  // Two totals must not explain each other, so a cell counts if it stood still, was given, or comes earlier.
  const own = table.columns
    .filter((one) => one !== column && !one.name.includes('.') && !table.key.includes(one.name))
    .filter((one) => !evidence.schema.refers(table, one))
    .map(
      ({ name }): ValueOrigin => ({
        spelled: { same_as: `self.${name}` },
        kind: 'own_reference',
        name,
        at: (sample) => [storedIn(sample, name) ?? null],
      }),
    )
    .filter(isNumber)
    .filter(
      (source) =>
        given.has(keysOf(source).join()) ||
        table.columns.findIndex(({ name }) => name === source.name) < table.columns.indexOf(column) ||
        samples.every(({ row }) => sameValue(cell(row.before, source.name), cell(row.after, source.name))),
    )
  const repeated = new Set(own.map((source) => keysOf(source).join()))
  return [...own, ...outer.filter((source) => !repeated.has(keysOf(source).join()))]
}

/** Older rows can test a calculation from the row's own cells. One that they break has a further part, such as a discount. */
function isContradicted(
  { evidence, table }: Question,
  parts: readonly ValueOrigin[],
  holds: Explanation['holds'],
): boolean {
  const [save] = evidence.saves
  if (!save || parts.some(({ kind }) => kind !== 'own_reference')) return false
  const older = save.before(table.name).slice(-MAX_OLD_ROWS)
  return older.filter((row) => !holds({ save, row: unmoved(row) })).length >= ENOUGH_ROWS
}
