// Where precedents show that a claim holds for only some of the values that a request may send, those are pinned.
import { parseTime } from '../../judge/values/time.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { Claim } from './claims.js'
import { isBlank, plain } from './indexed-save.js'
import { isProse } from './marked-words.js'
import { alike } from './names.js'
import { timingOf } from './parent-features.js'
import {
  type Band,
  bandsOf,
  BY_CHANCE,
  chanceOfNone,
  chanceOfSplit,
  decides,
  isState,
  MOST_STATES,
  PASSED,
  statesOf,
  TO_COME,
} from './regularities.js'
import { references } from './relatives.js'
import { anyOf, type Cell, cover } from './sent-choices.js'
import { otherThan, plainColumns } from './surroundings.js'
import type { Spelled } from './value-origin.js'
import type { Written } from './written-rows.js'

/** Fewer rows may have been edited since. */
const ENOUGH_ROWS = 3

export const columnOf = (rows: readonly (Row | undefined)[], name: string): Cell[] =>
  rows.map((row) => cell(row, name))
export const numbersIn = (values: readonly Cell[]): number[] => values.map((value) => Number(plain(value)))

export function sentColumns({ evidence, named, sent }: Written): string[] {
  return plainColumns(evidence, named.table).filter((name) => sent.has(name))
}

/** Tells whether it found any. */
export function pinSentCauses(subject: Written, claim: Claim): boolean {
  const older = subject.older.filter((_, at) => claim.held[at] !== undefined)
  const held = claim.held.filter((one) => one !== undefined)
  const plainOnes = sentColumns(subject)
  const pinned = [...subject.sent].filter((column) => {
    const [values, isPlain] = [columnOf(older, column), plainOnes.includes(column)]
    if (isPlain && (pinBand(subject, column, values, held) || pinTiming(subject, column, claim))) return true
    if (isPlain && isState(values)) return pinChoices(subject, column, values, held)
    return mayRestOnBlank(subject, claim, column) && pinBlank(subject, column, values, held)
  })
  return pinned.length > 0
}

/** Pins a sent choice to those under which the claim never failed. It need not always fail under the others. */
function pinChoices(
  subject: Written,
  column: string,
  values: readonly Cell[],
  held: readonly boolean[],
): boolean {
  const failed = values.filter((_, at) => !held[at])
  const broken = new Set(failed.map(plain))
  const safe = values.filter((value) => !broken.has(plain(value)))
  const chance = chanceOfNone(safe.length, values.length - safe.length, failed.length)
  const isCause =
    (chance * MOST_STATES < BY_CHANCE || decides(values.map(plain), held.map(String))) &&
    columnOf(subject.saved, column).every((one) => safe.some((other) => sameValue(one, other)))
  if (isCause) pinColumn(subject, column, [anyOf(safe)])
  return isCause
}

function pinBlank(
  subject: Written,
  column: string,
  values: readonly Cell[],
  held: readonly boolean[],
): boolean {
  const [sent, wasBlank] = [columnOf(subject.saved, column), isBlank(values[held.indexOf(true)])]
  const isCause =
    chanceOfSplit(statesOf(values, 0), held) * subject.sent.size < BY_CHANCE &&
    sent.every((one) => isBlank(one) === wasBlank)
  const blanks = anyOf([null, '', ...[...values, ...sent].filter(isBlank)])
  if (isCause) pinColumn(subject, column, [wasBlank ? blanks : otherThan(column, blanks)])
  return isCause
}

/** Imported rows may all lack a description, and differ in other cells too. Only a cell that is named for such a text follows it. */
function mayRestOnBlank({ evidence, named, saved }: Written, claim: Claim, column: string): boolean {
  const { label, isType, isOfChildren } = claim
  if (isOfChildren) return references(evidence, named.table).includes(column)
  const isText = columnOf(saved, column).map(plain).every(isProse)
  const isOwnCell = named.table.columns.some(({ name }) => name === label)
  return !isType && !(isText && isOwnCell && !alike(label, column))
}

/** Pins a sent number or day to the stretch in which older rows bear a claim out, if there is one. */
function pinBand(
  subject: Written,
  column: string,
  values: readonly Cell[],
  held: readonly boolean[],
): boolean {
  const [sent, outcomes] = [columnOf(subject.saved, column), held.map(String)]
  const all = [...values, ...sent]
  const days = all
    .map((value) => parseTime(plain(value)))
    .map((time) => (time?.dateOnly ? time.wall : Number.NaN))
  const numbers = all.every(isNumber) ? numbersIn(all) : days
  if (numbers.some(Number.isNaN) || !decides(outcomes, outcomes)) return false
  const own = bandsOf(numbers, [...outcomes, ...sent.map(() => 'true')]).find(
    (band) => band.outcome === 'true',
  )
  if (own) pinLimits(subject, column, [own], (end) => plain(all[numbers.indexOf(own[end]!)]))
  return own !== undefined
}

/** Pins a sent time to the past or the future, where older rows bear a claim out on only that side of their own stamps. */
function pinTiming(subject: Written, column: string, { held }: Claim): boolean {
  const timing = timingOf(subject, columnOf(subject.older, column), columnOf(subject.saved, column))
  const [side, other] = new Set(timing?.met)
  if (!timing || other !== undefined || (side !== PASSED && side !== TO_COME)) return false
  const known = [...held.keys()].filter((at) => held[at] !== undefined && timing.older[at] !== undefined)
  const isOnSide = known.map((at) => timing.older[at] === side)
  const isCause =
    known.every((at, place) => held[at] === isOnSide[place]) &&
    chanceOfSplit(isOnSide.map(String), isOnSide) < BY_CHANCE
  if (isCause) pinColumn(subject, column, [{ [side === PASSED ? 'at_most' : 'at_least']: timing.clock }])
  return isCause
}

/** Two tables that were filled in step have equal ids for a while, so one sent id may seem to name a row of each. */
export function pinSharedIds(subject: Written): void {
  const {
    evidence,
    named: { table },
    terms,
    sent,
    older,
  } = subject
  const targetOf = (column: string) => evidence.schema.targetOf(table, column)
  const ids = references(evidence, table).filter((column) => sent.has(column) && targetOf(column))
  for (const [at, column] of ids.entries())
    for (const other of ids.slice(at + 1)) {
      if (
        targetOf(column) === targetOf(other) ||
        JSON.stringify(terms[column]) !== JSON.stringify(terms[other])
      )
        continue
      const rows = older.filter((row) => !isBlank(cell(row, column)) && !isBlank(cell(row, other)))
      const held = rows.map((row) => sameValue(cell(row, column), cell(row, other)))
      if (
        held.filter((one) => !one).length < ENOUGH_ROWS ||
        pinBand(subject, column, columnOf(rows, column), held)
      )
        continue
      evidence.misses.add(
        `${table.name}.${other} equalled ${column} in every save, and differs from it in older rows. Record a save in which they differ`,
      )
    }
}

export function pinLimits(
  subject: Written,
  column: string,
  bands: readonly Band[],
  limitAt: (end: 'least' | 'most') => Spelled,
): void {
  const ends = (['least', 'most'] as const).filter((end) => bands.some((band) => band[end] !== undefined))
  pinColumn(
    subject,
    column,
    ends.map((end) => ({ [`at_${end}`]: limitAt(end) })),
  )
}

export function pinColumn(subject: Written, column: string, pins: readonly Spelled[]): void {
  cover({ ...subject, column, term: cell(subject.terms, column) }, ...pins)
}
