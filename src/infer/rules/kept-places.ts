// A number that no two children of one parent share gives a row's place in a list. A save that takes or leaves a place
// may have to move the other rows, or to look at them, and recordings at the end of a list do not show that.
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { Condition } from './condition.js'
import { familiesOf } from './counted-states.js'
import { editedColumns, forEachThat, isEdited, valueBefore } from './edited-rows.js'
import { readingsOf } from './explanation.js'
import { distinctCount, plain } from './indexed-save.js'
import { soundsLikeState, soundsLikeType } from './names.js'
import { isState, seldomApart } from './regularities.js'
import { sameAs } from './relatives.js'
import type { Subject } from './shaped-rows.js'
import { isReplaced, otherThan, type Parent, plainColumns } from './surroundings.js'
import { forEach } from './written-rows.js'

const ENOUGH_LISTS = 3

interface Places {
  readonly column: string
  /** The columns that the rows of one list share: a parent, or a parent and a state, as on a board. */
  readonly scope: readonly string[]
  /** Where the numbers start, if no list has a gap. */
  readonly first?: number
}

const isPlaced = (row: Row | undefined, column: string): boolean => (cell(row, column) ?? null) !== null
const numberIn = (row: Row | undefined, column: string): number => Number(plain(cell(row, column)))
const listOf = (row: Row | undefined, scope: readonly string[]): string =>
  JSON.stringify(scope.map((name) => plain(cell(row, name))))

export function keptPlaces(subject: Subject, parent: Parent): Condition[] {
  return placesUnder(subject, parent).flatMap((places) => [
    ...leavesLast(subject, places),
    ...takesFree(subject, places),
  ])
}

function placesUnder({ evidence, record: { table } }: Subject, parent: Parent): Places[] {
  const all = familiesOf(evidence, table, parent.reference, parent.table).flatMap(({ children }) => children)
  const columns = plainColumns(evidence, table)
  const states = columns.filter((name) => isState(all.map((row) => cell(row, name))))
  // Each of an issue's few events may be of another type, and the next one need not be.
  const numbered = columns.filter((name) => !soundsLikeType(name) && !soundsLikeState(name))
  return numbered.flatMap((column): Places[] => {
    const rows = all.filter((row) => isPlaced(row, column))
    if (!rows.every((row) => isNumber(cell(row, column)))) return []
    const scopes = [[], ...states.filter((name) => name !== column).map((name) => [name])]
    for (const scope of scopes.map((kind) => [parent.reference, ...kind])) {
      const lists = [...groupBy(rows, (row) => listOf(row, scope)).values()].map((own) =>
        own.map((row) => numberIn(row, column)).sort((a, b) => a - b),
      )
      if (lists.some((numbers) => new Set(numbers).size < numbers.length)) continue
      const long = lists.filter(({ length }) => length > 1)
      const isGapless =
        long.length >= ENOUGH_LISTS &&
        long.every((numbers) => numbers[0]! <= 1 && numbers.every((one, at) => one === numbers[0]! + at))
      if (isGapless) return [{ column, scope, first: long.reduce((a, [b]) => Math.max(a, b!), -Infinity) }]
      const numbers = rows.map((row) => plain(cell(row, column)))
      const keys = rows.map((row) => listOf(row, scope))
      // One of many states may keep equal numbers apart by chance, so a state counts only with no gaps.
      return scope.length === 1 && seldomApart(numbers, keys) ? [{ column, scope }] : []
    }
    return []
  })
}

/** The numbers that the other rows of this row's list had before the recorded save. */
function numbersBeside(subject: Subject, { column, scope }: Places, row: Row, at: number): number[] {
  const { table } = subject.record
  const key = table.key.join()
  return subject.savedBy[at]!.before(table.name)
    .filter((other) => listOf(other, scope) === listOf(row, scope) && isPlaced(other, column))
    .filter((other) => !sameValue(cell(other, key), cell(row, key)) && !isReplaced(subject, other, row))
    .map((other) => numberIn(other, column))
}

/** Selects the other rows that have a place in a list. A limit alone would let those with none pass. */
function inList(
  { record: { table }, others }: Subject,
  { column, scope }: Places,
  shared: (column: string) => unknown,
  place?: unknown,
): Pick<Condition, 'table' | 'link' | 'columns'> {
  return {
    table,
    link: {
      ...Object.fromEntries(scope.map((name) => [name, shared(name)])),
      [column]: otherThan(column, { is: null }),
    },
    columns: { ...others, ...(place !== undefined && { [column]: place }) },
  }
}

/** The app may close the gap behind a row that is deleted, moved, or taken out of its list. */
function leavesLast(subject: Subject, places: Places): Condition[] {
  const { record } = subject
  const { column, scope, first } = places
  if (first === undefined || record.change === 'added') return []
  const wasLast = (edited?: string): boolean =>
    record.rows.flat().every(({ before, after }, at) => {
      const stayed = edited !== undefined && sameValue(cell(before, edited), cell(after, edited))
      if (!before || stayed || !isPlaced(before, column)) return true
      return numbersBeside(subject, places, before, at).every((other) => other < numberIn(before, column))
    })
  const noneLater = (name: string): Condition[] => {
    const old = (one: string): unknown => valueBefore({ ...record, name }, one)
    return [
      {
        ...inList(subject, places, old, { at_least: old(column) }),
        count: 0,
        title: `${record.table.name}_with_later_${column}`,
        comment: `The ${column} has no gaps, and no recorded save took a row from before the end of its list.`,
      },
    ]
  }
  if (record.change === 'removed') return wasLast() ? forEachThat(subject, {}, noneLater) : []
  return editedColumns(subject)
    .filter((edited) => [column, ...scope].includes(edited) && wasLast(edited))
    .flatMap((edited) => forEachThat(subject, isEdited(edited), noneLater))
}

/** The app may make room for a row that comes into a list, or choose its number by the rows that are there. */
function takesFree(subject: Subject, places: Places): Condition[] {
  const { record, saved, sent, terms } = subject
  const { column, scope } = places
  const enters =
    record.change === 'added' || editedColumns(subject).some((one) => [column, ...scope].includes(one))
  // A number that a rule works out, such as the next one, needs no guard.
  const isGiven =
    sent.has(column) || !readingsOf(terms[column]).some((one) => isJsonObject(one) && !('literal' in one))
  if (!enters || !isGiven || !saved.every((row) => isPlaced(row, column))) return []
  const met = saved.map((row, at) => numbersBeside(subject, places, row, at))
  if (met.some((numbers, at) => numbers.includes(numberIn(saved[at], column)))) return []
  const isConstant =
    !sent.has(column) &&
    (record.change === 'added' || column in terms) &&
    distinctCount(saved.map((row) => cell(row, column))) === 1
  const free: Condition = {
    ...inList(subject, places, (name) => sameAs(record, name), sameAs(record, column)),
    count: 0,
    title: `${record.table.name}_with_same_${column}`,
    comment: `No two rows share ${[...scope, column].join(' and ')}.`,
  }
  return [
    ...forEach(record, [free]),
    ...(record.listed ? [] : (isConstant ? sameEnd : noGapBefore)(subject, places, met)),
  ]
}

/** A number that is counted on from the end of its list looks like a constant if every recorded list ended alike. */
function sameEnd(subject: Subject, places: Places, met: readonly number[][]): Condition[] {
  const { record, saved } = subject
  const { column } = places
  const own = numberIn(saved[0], column)
  const having = (count: number, place?: unknown): Condition => ({
    ...inList(subject, places, (name) => sameAs(record, name), place),
    count,
    title: `${record.table.name}_at_end_of_list`,
    comment: `The ${column} was always ${own}, but every recorded list ended alike.`,
  })
  if (met.every(({ length }) => length === 0)) return forEach(record, [having(0)])
  const ends = [
    ['at_least', met.map((numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity)), 1],
    ['at_most', met.map((numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity)), -1],
  ] as const
  const conditions = ends
    .filter(([, all, side]) => new Set(all).size === 1 && Math.sign(own - all[0]!) === side)
    .flatMap(([limit, [end]]) => [having(1, String(end)), having(1, { [limit]: String(end) })])
  return forEach(record, conditions)
}

/** The app may bring a row that is sent past the end of its list back to the end. */
function noGapBefore(subject: Subject, places: Places, met: readonly number[][]): Condition[] {
  const { record, saved } = subject
  const { column, first } = places
  const followed = saved.every((row, at) => {
    const own = numberIn(row, column)
    return own === first || met[at]!.includes(own - 1)
  })
  if (first === undefined || !followed) return []
  const notFirst = { [column]: otherThan(column, String(first)) }
  const moves =
    record.change === 'added'
      ? [notFirst]
      : places.scope
          .filter((name) => editedColumns(subject).includes(name))
          .map((name) => ({ ...notFirst, ...isEdited(name) }))
  return moves.flatMap((link) =>
    forEachThat(subject, link, (name) => {
      const own = (one: string): unknown => sameAs({ ...record, name }, one)
      return [
        {
          ...inList(subject, places, own, { sum: [own(column), '-1'] }),
          count: 1,
          title: `${record.table.name}_with_previous_${column}`,
          comment: `The ${column} has no gaps, and no recorded save left one.`,
        },
      ]
    }),
  )
}
