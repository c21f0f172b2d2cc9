// The simple things that can be said of a new row's parents and of theirs, the actor among them: a cell's state, whether
// it is empty, and whether a time had passed. Each can be read for older rows, and can be demanded of a write.
import { isInOrder } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { isSpellable, readingsOf } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { EMPTY, FILLED, PASSED, statesOf, TO_COME } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import { hasPlainKey, otherThan, plainColumns } from './surroundings.js'
import type { Written } from './written-rows.js'

/** The row that one reference leads to, or two. */
export interface Ancestor {
  readonly table: Table
  /** Finds it in a precondition. */
  readonly link: Readonly<Record<string, unknown>>
  /** The one of each older row, and of each recorded one. */
  readonly older: readonly (Row | undefined)[]
  readonly met: readonly (Row | undefined)[]
  /** The parent through which a grandparent is reached. */
  readonly via?: Ancestor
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
    .filter((reference) => named.isEffect || named.listed || sent.has(reference))
    .flatMap((one) => follow({ table: named.table, older, met: saved }, one, sameAs(named, one)))
  const grandparents = parents.flatMap((via) =>
    references(evidence, via.table)
      .flatMap((one) => follow(via, one, { lookup: `${via.table.name}.${one}`, where: via.link }))
      .map((ancestor) => ({ via, ...ancestor })),
  )
  return [...parents, ...grandparents]
}

/** The features in which older rows differ. */
export function featuresOf(subject: Written, ancestor: Ancestor): Feature[] {
  const { evidence } = subject
  const columns = plainColumns(evidence, ancestor.table)
  const rows = [...new Set([...ancestor.older, ...ancestor.met])].filter((row) => row !== undefined)
  const olderCount = new Set(ancestor.older.filter(Boolean)).size
  return [
    ...columns.map((column) => state(ancestor, column, rows, olderCount)),
    // Which row a reference names is no state, so it is only empty or filled.
    ...references(evidence, ancestor.table).map((column) => state(ancestor, column, rows, 0)),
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

/** Whether a time of the ancestor's had passed when the row was made, which the row's own stamp tells. */
function timing(subject: Written, ancestor: Ancestor, column: string, rows: readonly Row[]): Feature[] {
  const [stamp, clock] = stampOf(subject) ?? []
  const values = rows.map((row) => cell(row, column))
  const times = values.filter((value) => !isBlank(value))
  if (stamp === undefined || !times.every((time) => isLike(time, cell(subject.saved[0], stamp)))) return []
  const compared = (own: readonly Row[], theirs: Ancestor['older']): (string | undefined)[] =>
    own.map((row, at) => {
      const [made, time] = [cell(row, stamp), cell(theirs[at], column)]
      if (isBlank(made) || time === undefined) return undefined
      if (isBlank(time)) return EMPTY
      // The same second may count to either side, and so may a date's own day.
      if (plain(made).startsWith(plain(time))) return undefined
      return isInOrder(made, time) ? TO_COME : PASSED
    })
  const older = compared(subject.older, ancestor.older)
  if (!older.includes(PASSED) || !older.includes(TO_COME)) return []
  const { table, link } = ancestor
  const blanks = anyOf([null, ...values.filter(isBlank)])
  const isSet = { ...link, [column]: otherThan(column, blanks) }
  const demand: Feature['demand'] = (side) =>
    [
      ...(side.has(PASSED) ? [] : [{ link: isSet, columns: { [column]: { at_most: clock } } }]),
      ...(side.has(TO_COME) ? [] : [{ link: isSet, columns: { [column]: { at_least: clock } } }]),
      ...(side.has(EMPTY) || !older.includes(EMPTY) ? [] : [{ link: { ...link, [column]: blanks } }]),
    ].map((test) => ({ table, count: 0, ...test }))
  return [{ ancestor, column, older, met: compared(subject.saved, ancestor.met), demand }]
}

/** The column that says when the row was made, with its clock. One that later edits move is the last choice. */
function stampOf({ terms }: Written): [string, unknown] | undefined {
  const stamps = Object.entries(terms).flatMap(([column, term]): [string, unknown][] => {
    const [clock] = readingsOf(term)
    if (!isJsonObject(clock) || clock.is !== 'clock' || 'plus_s' in clock) return []
    const { unit, zone } = clock
    return [[column, { is: 'clock', ...(unit ? { unit } : {}), ...(zone ? { zone } : {}) }]]
  })
  return stamps.find(([column]) => !soundsLikeLatest(column)) ?? stamps[0]
}

/** Whether both are written as times, or are counts of the same unit since 1970. */
function isLike(time: Cell, stamp: Cell): boolean {
  const [a, b] = [plain(time), plain(stamp)]
  return parseTime(b) ? parseTime(a) !== undefined : Math.abs(Math.log10(Number(a) / Number(b))) < 0.3
}
