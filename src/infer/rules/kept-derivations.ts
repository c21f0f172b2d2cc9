// A column may be worked out from an edited one, as a day is from a start, or an excerpt from a body, and yet have stood
// still in every recording. Older rows show that. The check then covers only edits after which it is still right.
import { isResult } from '../../judge/values/arithmetic.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { numbersOf } from './counted-states.js'
import { isMoved } from './earlier-states.js'
import { valueBefore } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { converted, type Habit } from './habit.js'
import { isBlank, plain, timeIn } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { spellHabit } from './param-sources.js'
import { decides, LEAST_OLDER_ROWS, seldomMatch } from './regularities.js'
import { cover } from './sent-choices.js'
import { ownRows, type Parent, parentsOf, plainColumns } from './surroundings.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

const MAX_OLD_ROWS = 200
const DAY_MS = 864e5
const HABITS: readonly Habit[] = [
  ...['@', '.', '/', '-', ' '].flatMap((on) => [1, 2].map((take): Habit => [{ name: 'split', on, take }])),
  ...(['month', 'week', 'weekday', 'time'] as const).map((part): Habit => [{ name: 'date', part }]),
  [{ name: 'length' }],
  [{ name: 'lower' }],
]

/** One column, and another that may follow it, in older and recorded rows where both are filled. */
interface Pair {
  readonly source: string
  readonly column: string
  readonly rows: readonly Row[]
}

const textIn = (row: Row, column: string): string => plain(cell(row, column))

export function keptDerivations(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules).flatMap((written) => {
    const { named, terms } = written
    const own = named.change === 'changed' ? ownRows(named) : undefined
    if (!own) return []
    const conditions = pairsOf(written).flatMap((pair): Condition[] => {
      const { source, column } = pair
      const habit = habitOf(pair)
      if (habit) {
        const columns = { [column]: { same_as: `${named.name}.${source}`, ...spellHabit(habit) } }
        const comment = `In older rows, ${column} follows ${source}, and no recorded save had to change it.`
        return [{ table: own.table, link: own.link, columns, count: 1, comment }]
      }
      if (!isMeasured(pair, plainColumns(evidence, named.table))) return []
      if (isMoved(named, source))
        evidence.misses.add(
          `in older rows of ${named.table.name}, ${column} follows ${source}, and no recorded save moved it. Record a save that does`,
        )
      else
        cover(
          { ...written, column: source, term: terms[source] },
          { same_as: `self.${source}`, before: true },
        )
      return []
    })
    return forEach(named, [
      ...conditions,
      ...parentsOf(evidence, named).flatMap((one) => sameRates(written, one)),
    ])
  })
}

/**
 * A line's price or total follows its parent's rate, or a depth its parent's depth, and each recorded move was between
 * parents that were alike in that.
 */
function sameRates(
  { evidence, named, terms, older, savedBy }: Written,
  { table, link, met, reference }: Parent,
): Condition[] {
  if (!isMoved(named, reference)) return []
  const rows = older.filter((row) => !isBlank(cell(row, reference))).slice(-MAX_OLD_ROWS)
  const parents = rows.map((row) => evidence.saves[0]!.find(table, cell(row, reference)))
  const left = named.rows.flat().map(({ before }, at) => savedBy[at]!.find(table, cell(before, reference)))
  const numbers = numbersOf(evidence, named.table, rows)
  const follows = (column: string, rate: string): boolean =>
    rows.every((row, at) => isResult(cell(row, column), [cell(parents[at], rate), '1'], { is: 'sum' })) ||
    [undefined, ...numbers].some((factor) =>
      rows.every((row, at) =>
        isResult(cell(row, column), [cell(parents[at], rate), factor ? cell(row, factor) : '1'], {
          is: 'product',
        }),
      ),
    )
  return numbersOf(evidence, table, met)
    .filter((rate) => met.every((row, at) => sameValue(cell(row, rate), cell(left[at], rate))))
    .filter((rate) => seldomMatch(parents.map((row) => plain(cell(row, rate)))))
    .filter((rate) => numbers.some((column) => !(column in terms) && follows(column, rate)))
    .map((rate) => {
      const where = { [table.key.join()]: valueBefore(named, reference) }
      const comment = `In older rows, a number follows ${table.name}.${rate}, and no recorded save had to change it.`
      return {
        table,
        link,
        columns: { [rate]: { lookup: `${table.name}.${rate}`, where } },
        count: 1,
        comment,
      }
    })
}

function pairsOf({ evidence, named, terms, sent, older, saved }: Written): Pair[] {
  const columns = plainColumns(evidence, named.table)
  const all = [...older.slice(-MAX_OLD_ROWS), ...saved]
  return (
    columns
      .filter((source) => sent.has(source))
      .flatMap((source) =>
        columns
          .filter((column) => !(column in terms) && saved.every((row) => !isBlank(cell(row, column))))
          .map((column) => ({
            source,
            column,
            rows: all.filter((row) => !isBlank(cell(row, source)) && !isBlank(cell(row, column))),
          })),
      )
      .filter(
        ({ column, rows }) =>
          rows.length >= LEAST_OLDER_ROWS && seldomMatch(rows.map((row) => textIn(row, column))),
      )
      // Two columns that start out equal, such as a name and a display name, may be edited apart.
      .filter(({ source, column, rows }) => rows.some((row) => textIn(row, source) !== textIn(row, column)))
  )
}

/** The transform that gives the column from its source. */
function habitOf({ source, column, rows }: Pair): Habit | undefined {
  const length = Math.max(...rows.map((row) => Array.from(textIn(row, column)).length))
  const cuts = ['', '…', '...'].map((ellipsis): Habit => [{ name: 'cut', length, unit: 'chars', ellipsis }])
  return [...cuts, ...HABITS].find((habit) =>
    rows.every((row) => plain(converted(cell(row, source) ?? null, habit)) === textIn(row, column)),
  )
}

/** Whether the column follows its source in a way that no transform can say. */
function isMeasured({ source, column, rows }: Pair, others: readonly string[]): boolean {
  const wordsIn = (row: Row): string[] => textIn(row, source).trim().split(/\s+/)
  const measures = [
    (row: Row) => wordsIn(row).length,
    (row: Row) =>
      wordsIn(row)
        .map((word) => word[0])
        .join(''),
    (row: Row) => textIn(row, source).split('.').at(-1),
    ...others.flatMap((other) =>
      [DAY_MS, 36e5, 6e4].map(
        (unit) => (row: Row) => Math.abs(timeIn(row, source) - timeIn(row, other)) / unit,
      ),
    ),
  ]
  const [span, otherSpan] = new Set(rows.map((row) => timeIn(row, column) - timeIn(row, source)))
  // A ticket's priority says how long after its start it is due.
  const setsSpan = (start: string): boolean => {
    const spans = rows.map((row) => Math.round((timeIn(row, column) - timeIn(row, start)) / 6e4))
    return (
      !spans.some(Number.isNaN) &&
      decides(
        rows.map((row) => textIn(row, source)),
        spans.map(String),
      )
    )
  }
  return (
    // Rows that were edited together share their values and their stamps, for no other reason.
    (!soundsLikeLatest(column) && others.some((start) => !soundsLikeLatest(start) && setsSpan(start))) ||
    (otherSpan === undefined && !Number.isNaN(span)) ||
    measures.some((measure) => rows.every((row) => String(measure(row)) === textIn(row, column)))
  )
}
