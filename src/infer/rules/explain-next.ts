// A number that the app hands out in turn: a page's version, a comment's number, or a card's place in its column.
import { attempt } from '../../judge/indeterminate.js'
import { isNext } from '../../judge/next-number.js'
import { wholeOf } from '../../judge/values/arithmetic.js'
import { groupBy } from '../../model/collections.js'
import type { Column } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import { agreeing, type Explanation, type Question, valuesIn } from './explanation.js'
import { bySave, distinctCount, isBlank, plain, type Sample, storedIn } from './indexed-save.js'
import { alike, soundsLikeCounter } from './names.js'
import { ancestorColumns } from './row-sources.js'

const MOST_READINGS = 4

/** Each reading of the column as the number after another: after the greatest so far, or after a like-named one. */
export function explainNext(question: Question): Explanation | undefined {
  const { evidence, samples } = question
  const values = valuesIn(question)
  const isLone = bySave(evidence.saves, samples).every(({ length }) => length === 1)
  if (!isLone || distinctCount(values) < 2 || values.some((value) => wholeOf(value) === undefined))
    return undefined
  const isNew = samples.every(({ row }) => !row.before)
  const inTurn = isNew ? scopesOf(question).flatMap((scope) => nextAmong(question, scope) ?? []) : []
  const [first, ...rivals] = [...successors(question), ...inTurn.slice(0, MOST_READINGS)]
  return first && agreeing(first, rivals)
}

/** If each recorded edit was its row's first, the version looks like a constant. */
export function rivalsInTurn(question: Question): Explanation[] {
  const { evidence, column, samples } = question
  const isLone = bySave(evidence.saves, samples).every(({ length }) => length === 1)
  const isNamed =
    soundsLikeCounter(column.name) ||
    /number|position|sequence|order|rank|index|attempt|(^|_)n[or]$/i.test(column.name)
  if (!isLone || !isNamed) return []
  return scopesOf(question)
    .flatMap((scope) => nextAmong(question, scope) ?? [])
    .slice(0, 1)
}

/** A form sends the version that it was shown, and a child lies one level below its parent. */
function successors(question: Question): Explanation[] {
  const { evidence, column, samples } = question
  const sources = [
    ...evidence.params.filter(({ transformed }) => !transformed),
    ...ancestorColumns(evidence.schema, question, 1),
  ]
  return sources
    .filter(({ name, space }) => !space && alike(name, column.name))
    .map(
      (source): Explanation => ({
        spelled: { sum: [source.spelled, '1'] },
        kind: 'copy',
        holds: (sample) =>
          wholeOf(source.at(sample)[0]) === (wholeOf(storedIn(sample, column.name)) ?? 0n) - 1n,
      }),
    )
    .filter(({ holds }) => samples.every(holds))
}

/** The sets of columns that may say among which rows the number counts: none, a parent, or a parent and a kind. */
function scopesOf({ evidence: { schema }, table, column, samples }: Question): string[][] {
  const others = table.columns.filter(
    (one) =>
      one !== column &&
      !one.name.includes('.') &&
      !schema.isOwnKey(table, one.name) &&
      samples.every((sample) => !isBlank(storedIn(sample, one.name))),
  )
  // A page's versions may share only its name.
  const isShared = ({ name }: Column): boolean =>
    distinctCount(samples.map((sample) => storedIn(sample, name))) > 1 &&
    samples.every((sample) =>
      sample.save.before(table.name).some((row) => sameValue(cell(row, name), storedIn(sample, name))),
    )
  const parents = others.filter(
    (one) => schema.refers(table, one) || table.key.includes(one.name) || isShared(one),
  )
  const kinds = others.filter(
    (one) =>
      parents.includes(one) ||
      (distinctCount(samples.map((sample) => storedIn(sample, one.name))) === 1 &&
        distinctCount(schema.valuesOf(table, one.name)) > 1),
  )
  const pairs = parents.flatMap((parent) =>
    kinds
      .filter((kind) => !parents.slice(0, parents.indexOf(parent) + 1).includes(kind))
      .map((kind) => [parent, kind]),
  )
  return [...parents.map((parent) => [parent]), [], ...pairs].map((scope) => scope.map(({ name }) => name))
}

function nextAmong(
  { evidence, table, column, samples }: Question,
  scope: readonly string[],
): Explanation | undefined {
  const keyOf = (row: Row | undefined): string => JSON.stringify(scope.map((name) => plain(cell(row, name))))
  const numberIn = (row: Row): bigint | undefined => wholeOf(cell(row, column.name))
  const siblingsOf = ({ save, row }: Sample): Row[] =>
    save.before(table.name).filter((other) => keyOf(other) === keyOf(row.after))
  if (samples.filter((sample) => siblingsOf(sample).some((row) => numberIn(row) !== undefined)).length < 2)
    return undefined
  const numbered = evidence.schema.rowsOf(table).filter((row) => numberIn(row) !== undefined)
  const series = [...groupBy(numbered, keyOf).values()].map((rows) =>
    rows.map((row) => Number(numberIn(row))),
  )
  if (series.some((numbers) => new Set(numbers).size < numbers.length)) return undefined
  const starts = new Set(series.map((numbers) => numbers.reduce((a, b) => Math.min(a, b))))
  const first = starts.size === 1 ? [0, 1].find((start) => starts.has(start)) : undefined
  const holds = (sample: Sample): boolean =>
    attempt(() =>
      isNext('', column.name, storedIn(sample, column.name), { older: siblingsOf(sample), newer: [] }, first),
    ) === true
  const next = Object.fromEntries(scope.map((name) => [name, { same_as: `self.${name}` }]))
  return samples.every(holds) ? { spelled: { next, first }, kind: 'copy', holds } : undefined
}
