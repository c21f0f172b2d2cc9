// The simple things that can be said of an edited row, of a row's parents and of theirs, the actor among them: a cell's
// state, whether it is empty or above some number, and whether a time had passed. Each can be read for older rows, and
// can be demanded of a write.
import { isInOrder } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { numbersOf } from './counted-states.js'
import { isSpellable, readingsOf } from './explanation.js'
import { isBlank, numberIn, plain } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { bandsOf, EMPTY, FILLED, isState, LEAST_TIME, PASSED, statesOf, TO_COME } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import { hasPlainKey, otherThan, ownRows, plainColumns, SOME } from './surroundings.js'
import { hasDueDate, type Written } from './written-rows.js'

/** The edited row itself, or the one that one reference leads to, or two. */
export interface Ancestor {
  readonly table: Table
  /** Finds it in a precondition. */
  readonly link: Readonly<Record<string, unknown>>
  /** The one of each older row, and of each recorded one. */
  readonly older: readonly (Row | undefined)[]
  readonly met: readonly (Row | undefined)[]
  /** The parent through which a grandparent is reached. */
  readonly via?: Ancestor
  /** The columns that the write sets, and in which older rows no longer show what they held. */
  readonly set?: readonly string[]
}

export interface Feature {
  readonly ancestor: Ancestor
  readonly column: string
  /** What it was for each older row, and for each recorded one. Undefined where that cannot be told. */
  readonly older: readonly (string | undefined)[]
  readonly met: readonly (string | undefined)[]
  /** The precondition that it is one of these. */
  demand(side: ReadonlySet<string | undefined>): Omit<Condition, 'comment'>[]
}

/** The parents and grandparents that every recorded row had. */
export function ancestorsOf(subject: Written): Ancestor[] {
  const { evidence, named, sent, saved, savedBy, older } = subject
  const follow = (
    from: Pick<Ancestor, 'table' | 'older' | 'met'>,
    reference: string,
    key: unknown,
  ): Ancestor[] => {
    const table = evidence.schema.targetOf(from.table, reference)
    if (!table || !hasPlainKey(table)) return []
    const met = savedBy.map((save, at) => save.find(table, cell(from.met[at], reference)))
    if (met.includes(undefined)) return []
    const rows = from.older.map((row) => evidence.saves[0]?.find(table, cell(row, reference)))
    return [{ table, link: { [table.key.join()]: key }, older: rows, met }]
  }
  // A history's row tells what happened to the record, and so goes with the record's state for no other reason.
  const parents = references(evidence, named.table)
    .filter((reference) => named.isEffect || named.listed || sent.has(reference) || hasDueDate(subject))
    .flatMap((one) => follow({ table: named.table, older, met: saved }, one, sameAs(named, one)))
  const grandparents = parents.flatMap((via) =>
    references(evidence, via.table)
      .flatMap((one) => follow(via, one, { lookup: `${via.table.name}.${one}`, where: via.link }))
      .map((ancestor) => ({ via, ...ancestor })),
  )
  return [...parents, ...grandparents]
}

/** Nothing for a new row. */
export function itselfOf({ named, terms, older }: Written): Ancestor[] {
  const own = ownRows(named)
  return own ? [{ ...own, older, set: Object.keys(terms) }] : []
}

/** Where two references name rows of one table, as a follower and the followed, whether a row has them the other way round. */
export function reversalsOf({ evidence, named, older, saved, savedBy }: Written): Feature[] {
  const { table } = named
  const all = named.change === 'added' ? references(evidence, table) : []
  const targetOf = (column: string): Table | undefined => evidence.schema.targetOf(table, column)
  return all.flatMap((from, at) =>
    all
      .slice(at + 1)
      .filter((to) => targetOf(to) && targetOf(to) === targetOf(from))
      .map((to): Feature => {
        const pairOf = (row: Row, a: string, b: string): string =>
          `${plain(cell(row, a))} ${plain(cell(row, b))}`
        const reverseAmong = (rows: readonly Row[]): ((row: Row) => Row | undefined) => {
          const byPair = new Map(rows.map((row) => [pairOf(row, to, from), row]))
          return (row) => byPair.get(pairOf(row, from, to))
        }
        const link = { [from]: sameAs(named, to), [to]: sameAs(named, from) }
        const met = saved.map((row, one) => reverseAmong(savedBy[one]!.before(table.name))(row))
        const ancestor = { table, link, older: older.map(reverseAmong(older)), met }
        const isThere = (row: Row | undefined): string => (row ? FILLED : EMPTY)
        return {
          ancestor,
          column: 'reverse row',
          older: ancestor.older.map(isThere),
          met: met.map(isThere),
          demand: (side) => [
            { table, link, count: side.has(FILLED) ? SOME : 0, title: `reverse_${table.name}` },
          ],
        }
      }),
  )
}

/** For each number that parts the rows where something held from the others, whether it is on their side. */
export function thresholdsOf(
  { evidence }: Written,
  ancestor: Ancestor,
  held: readonly (boolean | undefined)[],
): Feature[] {
  const { table, link, older, met, via, set = [] } = ancestor
  const known = [...held.keys()].filter((at) => held[at] !== undefined && older[at])
  const rows = [...known.map((at) => older[at]!), ...met.filter((row) => row !== undefined)]
  const outcomes = rows.map((_, at) => String(at >= known.length || held[known[at]!]))
  return (via ? [] : numbersOf(evidence, table, rows))
    .filter((column) => !set.includes(column) && !isState(rows.map((row) => cell(row, column))))
    .filter((column) => !tellsAge(table, rows, column))
    .flatMap((column): Feature[] => {
      const bands = bandsOf(
        rows.map((row) => numberIn(row, column)),
        outcomes,
      )
      const band = bands.find(({ outcome }) => outcome === 'true')
      if (!band || bands.length < 2) return []
      const limit =
        band.most === undefined ? { at_least: String(band.least) } : { at_most: String(band.most) }
      const demand = () => [{ table, link, columns: { [column]: limit }, count: 1 }]
      const sides = held.map((one, at) => (one === undefined || !older[at] ? undefined : String(one)))
      return [{ ancestor, column, older: sides, met: met.map(() => 'true'), demand }]
    })
}

/** A stamp or a running number parts any rows that were made in two phases. */
function tellsAge({ key }: Table, rows: readonly Row[], column: string): boolean {
  const numbers = rows
    .toSorted((a, b) => numberIn(a, key.join()) - numberIn(b, key.join()))
    .map((row) => numberIn(row, column))
  return (
    numbers.some((one) => one > LEAST_TIME) || numbers.every((one, at) => one >= (numbers[at - 1] ?? one))
  )
}

/** The features in which older rows differ. */
export function featuresOf(subject: Written, ancestor: Ancestor): Feature[] {
  const { evidence } = subject
  const isKept = (column: string): boolean => !ancestor.set?.includes(column)
  const columns = plainColumns(evidence, ancestor.table).filter(isKept)
  const rows = [...new Set([...ancestor.older, ...ancestor.met])].filter((row) => row !== undefined)
  const olderCount = new Set(ancestor.older.filter(Boolean)).size
  return [
    ...columns.map((column) => state(ancestor, column, rows, olderCount)),
    // Which row a reference names is no state, so it is only empty or filled.
    ...references(evidence, ancestor.table)
      .filter(isKept)
      .map((column) => state(ancestor, column, rows, 0)),
    // A stamp of the latest edit no longer shows what it was when an older row was made, and a parent is
    // always made before its child.
    ...columns
      .filter((column) => !soundsLikeLatest(column) && !/creat/i.test(column))
      .flatMap((column) => timing(subject, ancestor, column, rows)),
  ].filter(({ older }) => new Set(older.filter((one) => one !== undefined)).size > 1)
}

function state(ancestor: Ancestor, column: string, rows: readonly Row[], count: number): Feature {
  const { table, link, via } = ancestor
  const values = rows.map((row) => cell(row, column))
  const states = statesOf(values, count)
  const stateOf = new Map<Row | undefined, string | undefined>(rows.map((row, at) => [row, states[at]]))
  return {
    ancestor,
    column,
    older: ancestor.older.map((row) => stateOf.get(row)),
    met: ancestor.met.map((row) => stateOf.get(row)),
    demand(side) {
      const isFilled = side.has(FILLED)
      const some = values.filter((value, at) => (isFilled ? isBlank(value) : side.has(states[at])))
      if (!some.every(isSpellable)) return []
      // A write whose parent has no such parent is not in doubt.
      if (via && !isFilled)
        return [{ table, link, columns: { [column]: otherThan(column, anyOf(some)) }, count: 0 }]
      return [{ table, link: { ...link, [column]: anyOf(some) }, count: isFilled ? 0 : 1 }]
    },
  }
}

interface Timing extends Pick<Feature, 'older' | 'met'> {
  readonly clock: unknown
}

/** Whether the time that goes with each older and each recorded row had passed at its write, which its own stamp tells. */
export function timingOf(subject: Written, older: readonly Cell[], met: readonly Cell[]): Timing | undefined {
  const [stamp, clock] = stampOf(subject) ?? []
  const times = [...older, ...met].filter((value) => !isBlank(value))
  if (stamp === undefined || !times.every((time) => isLike(time, cell(subject.saved[0], stamp))))
    return undefined
  const compared = (own: readonly Row[], theirs: readonly Cell[]): (string | undefined)[] =>
    own.map((row, at) => {
      const [made, time] = [cell(row, stamp), theirs[at]]
      if (isBlank(made) || time === undefined) return undefined
      if (isBlank(time)) return EMPTY
      // The same second may count to either side, and so may a date's own day.
      if (plain(made).startsWith(plain(time))) return undefined
      return isInOrder(made, time) ? TO_COME : PASSED
    })
  const sides = compared(subject.older, older)
  return sides.includes(PASSED) && sides.includes(TO_COME)
    ? { older: sides, met: compared(subject.saved, met), clock }
    : undefined
}

function timing(subject: Written, ancestor: Ancestor, column: string, rows: readonly Row[]): Feature[] {
  const timesOf = (some: Ancestor['older']): Cell[] => some.map((row) => cell(row, column))
  const found = timingOf(subject, timesOf(ancestor.older), timesOf(ancestor.met))
  if (!found) return []
  const { older, met, clock } = found
  const { table, link } = ancestor
  const blanks = anyOf([null, ...timesOf(rows).filter(isBlank)])
  const isSet = { ...link, [column]: otherThan(column, blanks) }
  const demand: Feature['demand'] = (side) =>
    [
      ...(side.has(PASSED) ? [] : [{ link: isSet, columns: { [column]: { at_most: clock } } }]),
      ...(side.has(TO_COME) ? [] : [{ link: isSet, columns: { [column]: { at_least: clock } } }]),
      ...(side.has(EMPTY) || !older.includes(EMPTY) ? [] : [{ link: { ...link, [column]: blanks } }]),
    ].map((test) => ({ table, count: 0, ...test }))
  return [{ ancestor, column, older, met, demand }]
}

/** The column that says when the row was written, with its clock. One that later edits move is the last choice. */
export function stampOf({ terms }: Written): [string, unknown] | undefined {
  const stamps = Object.entries(terms).flatMap(([column, term]): [string, unknown][] => {
    const [clock] = readingsOf(term)
    if (!isJsonObject(clock) || clock.is !== 'clock' || 'plus_s' in clock) return []
    const { unit, zone } = clock
    return [[column, { is: 'clock', ...(unit ? { unit } : {}), ...(zone ? { zone } : {}) }]]
  })
  const lasting = stamps.filter(([column]) => !soundsLikeLatest(column))
  return lasting.find(([column]) => /creat/i.test(column)) ?? lasting[0] ?? stamps[0]
}

/** Whether both are written as times, or are counts of the same unit since 1970. */
function isLike(time: Cell, stamp: Cell): boolean {
  const [a, b] = [plain(time), plain(stamp)]
  return parseTime(b) ? parseTime(a) !== undefined : Math.abs(Math.log10(Number(a) / Number(b))) < 0.3
}
