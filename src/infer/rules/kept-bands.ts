// Older rows may show that a state follows a number: a tier its customer's points, or a result's flag the range of its
// test. No recorded save crossed such a line, so the check covers only writes that stay on their side of it.
import { isGreater, isInOrder } from '../../judge/values/order.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { type Claim, contradictedClaims } from './claims.js'
import type { Condition } from './condition.js'
import { isMoved, isStep } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, readingsOf, spellLiteral } from './explanation.js'
import { distinctCount, isBlank, plain, timeIn } from './indexed-save.js'
import { soundsLikeLatest, soundsLikeLowMark } from './names.js'
import { type Ancestor, ancestorsOf } from './parent-features.js'
import {
  bandsOf,
  BY_CHANCE,
  chanceOfBands,
  chanceOfSplit,
  EMPTY,
  FILLED,
  isState,
  LEAST_OLDER_ROWS,
} from './regularities.js'
import { sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import { otherThan, ownRows, plainColumns } from './surroundings.js'
import { dayOf } from './today.js'
import { forEach, type Written, writtenRows } from './written-rows.js'

const ENOUGH_ROWS = 3
const LIMITS = ['at_least', 'at_most'] as const

const numberIn = (row: Row | undefined, column: string): number =>
  isNumber(cell(row, column)) ? Number(plain(cell(row, column))) : Number.NaN

export function keptBands(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules).flatMap((written) => {
    const { named, older, isMany, sent } = written
    if (older.length < LEAST_OLDER_ROWS) return []
    if (named.change === 'changed')
      return Object.keys(written.terms).flatMap((column) =>
        isMany
          ? forEach(named, ownBounds(written, column))
          : [steppedBands, ownBounds, lowMarks].flatMap((find) => find(written, column)),
      )
    if (named.change !== 'added' || !(named.isEffect || named.listed) || sent.size === 0) return []
    const claims = contradictedClaims(written, []).filter(({ isOwn }) => isOwn)
    const parents = ancestorsOf(written).filter(({ via }) => !via)
    return forEach(
      named,
      parents.flatMap((parent) => [
        ...claims.flatMap((claim) => parentsBounds(written, claim, parent)),
        ...withinSpan(written, parent),
      ]),
    )
  })
}

/** A column that the save leaves alone, read as a state. One with many values, such as a stamp, is only empty or filled. */
interface State {
  readonly name: string
  readonly of: (row: Row) => string
  /** A term for the states of these rows. */
  readonly among: (rows: readonly Row[]) => unknown
}

function stillStates({ evidence, named, terms, older, saved }: Written): State[] {
  return plainColumns(evidence, named.table).flatMap((name): State[] => {
    if (name in terms) return []
    const valuesIn = (rows: readonly Row[]): Cell[] => rows.map((row) => cell(row, name))
    const values = valuesIn([...older, ...saved])
    if (isState(values))
      return [{ name, of: (row) => plain(cell(row, name)), among: (rows) => anyOf(valuesIn(rows)) }]
    const [blank, ...others] = distinct(values.filter(isBlank), plain)
    if (!isSpellable(blank) || others.length > 0) return []
    const [empty, isEmpty] = [spellLiteral(blank), (row: Row): boolean => isBlank(cell(row, name))]
    return [
      {
        name,
        of: (row) => (isEmpty(row) ? EMPTY : FILLED),
        among: (rows) => (rows.every(isEmpty) ? empty : otherThan(name, empty)),
      },
    ]
  })
}

/** The step must not take its number beyond the older rows that have the same state. */
function steppedBands(written: Written, column: string): Condition[] {
  const { named, terms, older, saved } = written
  const [step, own, rows] = [readingsOf(terms[column]).find(isStep), ownRows(named), [...older, ...saved]]
  const numbers = rows.map((row) => numberIn(row, column))
  // Two numbers are a flag, which has no threshold.
  if (!isJsonObject(step) || !own || !numbers.every(Number.isInteger) || new Set(numbers).size <= 2) return []
  const [size, isUp, states] = [sizeOf(step), Number(step.step) > 0, stillStates(written)]
  return (size ? states : []).flatMap(({ name: state, of, among }) => {
    const isRegular = chanceOfBands(older.map(of)) * states.length < BY_CHANCE
    return bandsOf(numbers, rows.map(of), isRegular).flatMap(({ outcome, least, most }): Condition[] => {
      const end = isUp ? most : least
      if (end === undefined) return []
      const beyond = isUp
        ? { at_least: { difference: [String(end + 1), size] } }
        : { at_most: { sum: [String(end - 1), size] } }
      return [
        {
          table: named.table,
          link: { ...own.link, [state]: among(rows.filter((row) => of(row) === outcome)) },
          columns: { [column]: beyond },
          count: 0,
          title: `${named.table.name}_with_turning_${state}`,
          comment: `In older rows, ${state} turns at some ${column}.`,
        },
      ]
    })
  })
}

/** A state tells on which side of another cell of its row the moved one lies, as `service_due` does for an odometer. */
function ownBounds(written: Written, column: string): Condition[] {
  const { evidence, named, terms, older, saved } = written
  const [own, rows] = [ownRows(named), [...older, ...saved]]
  const still = plainColumns(evidence, named.table).filter((one) => !(one in terms))
  const isRanked = (name: string): boolean => rows.every((row) => isInOrder(cell(row, name), cell(row, name)))
  if (!own || !isMoved(named, column) || column.includes('.') || !isRanked(column)) return []
  const states = stillStates(written)
  const pairs = still
    .filter(isRanked)
    .flatMap((bound) => states.filter(({ name }) => name !== bound).map((state) => ({ bound, state })))
  return pairs.flatMap(({ bound, state: { name: state, of: stateOf, among } }) => {
    const isOver = (row: Row): boolean => isGreater(cell(row, column), cell(row, bound))
    const isUnder = (row: Row): boolean => isGreater(cell(row, bound), cell(row, column))
    const isTied = (row: Row): boolean => !isOver(row) && !isUnder(row)
    // Where no row passes the bound, as no page passes a book's last, those that reach it are the other side.
    const [hasOver, hasUnder] = [rows.some(isOver), rows.some(isUnder)]
    const isAbove = (row: Row): boolean => (hasOver ? isOver(row) : !isUnder(row))
    const isApart = (row: Row): boolean => !(hasOver && hasUnder && isTied(row))
    const chanceIn = (some: readonly Row[]): number => chanceOfSplit(some.map(stateOf), some.map(isAbove))
    if (chanceIn(older.filter(isApart)) * pairs.length >= BY_CHANCE || chanceIn(rows.filter(isApart)) === 1)
      return []
    // Where each sort of row leaves the other's number at 0, as posts and their revisions do, neither is a bound.
    const isCompared = (row: Row): boolean => numberIn(row, column) !== 0 && numberIn(row, bound) !== 0
    if (!rows.some(isCompared)) return []
    const tied = new Set(rows.filter(isTied).map(stateOf))
    return [true, false].map((above): Condition => {
      const side = rows.filter((row) => isApart(row) && isAbove(row) === above)
      const allowsTie = tied.size > 0 && [...tied].every((one) => side.some((row) => stateOf(row) === one))
      const moved = sameAs(named, column)
      return {
        table: named.table,
        link: {
          ...own.link,
          [state]: among(side),
          ...(allowsTie && { [bound]: otherThan(bound, moved) }),
        },
        columns: { [bound]: { [above ? 'at_least' : 'at_most']: moved } },
        count: 0,
        title: `${named.table.name}_with_turning_${state}`,
        comment: `In older rows, ${state} turns where ${column} passes ${bound}.`,
      }
    })
  })
}

function sizeOf({ step, times }: Readonly<Record<string, unknown>>): unknown {
  return times ? Math.abs(Number(step)) === 1 && times : String(Math.abs(Number(step)))
}

/** An app may raise an alert or an order when a step takes a number down to its row's own mark, as a `reorder_level`. */
function lowMarks({ evidence, named, terms, saved }: Written, column: string): Condition[] {
  const [step, own] = [readingsOf(terms[column]).find(isStep), ownRows(named)]
  const size = isJsonObject(step) && Number(step.step) < 0 && sizeOf(step)
  if (!size || !own) return []
  return plainColumns(evidence, named.table)
    .filter(
      (mark) => soundsLikeLowMark(mark) && saved.every((row) => numberIn(row, column) > numberIn(row, mark)),
    )
    .map((mark) => ({
      table: named.table,
      link: own.link,
      columns: { [column]: { at_most: { sum: [{ same_as: `self.${mark}` }, size] } } },
      count: 0,
      title: `${named.table.name}_at_${mark}`,
      comment: `No recorded save took ${column} down to ${mark}.`,
    }))
}

/** Each row's sent time lies between two of its parent's, as a lesson's does in its term. */
function withinSpan({ evidence, named, sent, older, saved }: Written, parent: Ancestor): Condition[] {
  const { table, link } = parent
  const [rows, parents] = [
    [...older, ...saved],
    [...parent.older, ...parent.met],
  ]
  const dayIn = (row: Row | undefined, column: string): number => dayOf(timeIn(row, column))
  const ends = plainColumns(evidence, table).filter((name) => !soundsLikeLatest(name) && !/creat/i.test(name))
  return (new Set(parents).size > 1 ? [...sent] : []).flatMap((column) => {
    const start = ends.find((end) => rows.every((row, at) => dayIn(parents[at], end) <= dayIn(row, column)))
    const stop = ends.find(
      (end) => end !== start && rows.every((row, at) => dayIn(parents[at], end) >= dayIn(row, column)),
    )
    if (start === undefined || stop === undefined) return []
    const own = sameAs(named, column)
    const comment = `In older rows, ${column} lies between its parent's ${start} and ${stop}.`
    return [
      { table, link, columns: { [start]: { at_most: own }, [stop]: { at_least: own } }, count: 1, comment },
    ]
  })
}

/** The claim holds of just those older rows whose sent number lies within their parent's bounds. */
function parentsBounds(
  { evidence, named, sent, older, saved }: Written,
  claim: Claim,
  parent: Ancestor,
): Condition[] {
  const broken = [...older.keys()].filter((at) => claim.held[at] === false)
  if (
    broken.length < ENOUGH_ROWS ||
    distinctCount(broken.map((at) => cell(parent.older[at], parent.table.key.join()))) < 2
  )
    return []
  return plainColumns(evidence, named.table)
    .filter((own) => sent.has(own))
    .flatMap((own) => {
      const bounds = plainColumns(evidence, parent.table)
        .flatMap((column) =>
          LIMITS.map((limit) => {
            const sign = limit === 'at_least' ? 1 : -1
            const room = (row: Row | undefined, of: Row | undefined): number =>
              sign * (numberIn(of, column) - numberIn(row, own))
            return {
              column,
              limit,
              room,
              isPassed: (at: number): boolean => room(older[at], parent.older[at]) < 0,
            }
          }),
        )
        .filter(
          ({ room, isPassed }) =>
            saved.every((row, at) => room(row, parent.met[at]) >= 0) &&
            broken.some(isPassed) &&
            !older.some((_, at) => claim.held[at] && isPassed(at)),
        )
      if (!broken.every((at) => bounds.some(({ isPassed }) => isPassed(at)))) return []
      return bounds.map(({ column, limit }) => ({
        table: parent.table,
        link: parent.link,
        columns: { [column]: { [limit]: sameAs(named, own) } },
        count: 1,
        comment: `In older rows, ${claim.label} is another where ${own} passes this ${column}.`,
      }))
    })
}
