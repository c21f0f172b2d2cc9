// A number that follows from others of its own row: a percentage of two counts, or a price with its tax.
// Older rows must bear such a reading out, since three saves alone fit many.
import { movedBy, unmoved } from '../../judge/ledger.js'
import { type Calculation, isResult } from '../../judge/values/arithmetic.js'
import { isPlainNumber } from '../../model/decimal.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'

const ENOUGH_ROWS = 3
const MAX_OLD_ROWS = 200
const MOST_DECIMALS = 4

/** A column of the row, or a constant. */
type Part = { readonly column: string } | string

/** Progress, such as the closed share of a milestone's issues. */
export function explainPercent(question: Question): Explanation | undefined {
  const { column, samples } = question
  const isShare = (row: Row): boolean => Number(plain(cell(row, column.name))) % 100 > 0
  if (!valuesIn(question).every((value) => isPlainNumber(plain(value)) && Number(plain(value)) <= 100))
    return undefined
  const rows = [...samples.flatMap(({ row }) => [row.before ?? {}, row.after ?? {}]), ...olderRows(question)]
  if (distinctCount(rows.filter(isShare).map((row) => cell(row, column.name))) < 2) return undefined
  const isStep = (name: string): boolean =>
    samples.every(({ row }) => /^-?1$/.test(String(movedBy(row, name)?.digits)))
  const others = numbersBeside(question).filter(
    ({ column: name }) => isSettled(question, name) || (isStep(name) && !isStep(column.name)),
  )
  const pairs = others.flatMap((part) =>
    others.filter((whole) => whole !== part).map((whole) => [part, whole]),
  )
  const [first, ...rivals] = pairs.flatMap((parts) => fitting(question, 'percent', parts, rows))
  return first && agreeing(first, rivals)
}

/** A fixed multiple of another column. The rate itself may stand nowhere that a reference leads to. */
export function explainMultiple(question: Question): Explanation | undefined {
  const { column, samples } = question
  const values = valuesIn(question)
  if (distinctCount(values) < 3 || !values.every((value) => /^-?\d\.?\d\.?\d/.test(plain(value))))
    return undefined
  // An edited row shows its own rate beforehand, which the judge holds it to. A new one has only the others'.
  const edited = samples.flatMap(({ row }) => (row.before ? [row.before] : []))
  const rows = edited.length === samples.length ? edited : olderRows(question)
  if (rows.length < ENOUGH_ROWS) return undefined
  const isSent = (name: string): boolean =>
    [...(question.items ?? []), ...question.evidence.params].some((source) =>
      samples.every((sample) => plain(source.at(sample)[0]) === plain(storedIn(sample, name))),
    )
  for (const base of numbersBeside(question).filter(
    ({ column: name }) => isSettled(question, name) || isSent(name),
  )) {
    const ratios = samples.map(
      (sample) => Number(plain(storedIn(sample, column.name))) / Number(plain(storedIn(sample, base.column))),
    )
    const mean = ratios.reduce((sum, ratio) => sum + ratio) / ratios.length
    for (let decimals = 0; decimals <= MOST_DECIMALS && Number.isFinite(mean); decimals++) {
      const factor = String(Number(mean.toFixed(decimals)))
      const [first, ...rivals] = ['0', '1'].includes(factor)
        ? []
        : fitting(question, 'product', [base, factor], rows)
      if (first) return agreeing(first, rivals)
    }
  }
  return undefined
}

/** Two columns must not explain each other, so one serves another if it comes earlier, or stood still. */
function isSettled({ table, column, samples }: Question, name: string): boolean {
  return (
    table.columns.findIndex((one) => one.name === name) < table.columns.indexOf(column) ||
    samples.every(({ row }) => sameValue(cell(row.before, name), cell(row.after, name)))
  )
}

function olderRows({ evidence, table }: Question): readonly Row[] {
  return evidence.saves[0]?.before(table.name).slice(-MAX_OLD_ROWS) ?? []
}

function numbersBeside({ evidence, table, column, samples }: Question): { column: string }[] {
  return table.columns
    .filter((one) => one !== column && !one.name.includes('.') && !table.key.includes(one.name))
    .filter((one) => samples.every((sample) => isPlainNumber(plain(storedIn(sample, one.name)))))
    .filter((one) => !evidence.schema.refers(table, one))
    .map(({ name }) => ({ column: name }))
}

/** The roundings under which the calculation fits the samples, and no older row contradicts it. */
function fitting(
  { column, samples }: Question,
  is: Calculation['is'],
  parts: readonly Part[],
  older: readonly Row[],
): Explanation[] {
  const resultIn = ({ row }: Pick<Sample, 'row'>, way: Calculation): ReturnType<typeof isResult> =>
    isResult(
      cell(row.after, column.name),
      parts.map((part) => (typeof part === 'string' ? part : cell(row.after, part.column))),
      way,
    )
  const fits = (way: Calculation): boolean =>
    samples.every((sample) => resultIn(sample, way) === true) &&
    older.every((row) => (resultIn({ row: unmoved(row) }, way) ?? true) === true)
  const ways = [0, 1, 2].map((round): Calculation[] => [
    { is, round },
    { is, round, down: true },
  ])
  return (ways.find((both) => both.some(fits)) ?? []).filter(fits).map((way) => ({
    spelled: {
      [is]: parts.map((part) => (typeof part === 'string' ? part : { same_as: `self.${part.column}` })),
      round: way.round,
      down: way.down,
    },
    kind: 'copy',
    holds: (sample) => resultIn(sample, way) === true,
  }))
}
