// A claim may turn on something that is worked out from a write's values: a file's extension, a day of the week, a share
// of the parent's maximum. No pin can say that, so where precedents show it, the check is a draft.
import { cell, isNumber, type Row } from '../../model/value.js'
import type { Claim } from './claims.js'
import { numbersOf } from './counted-states.js'
import { plain, timeIn } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { type Ancestor, stampOf } from './parent-features.js'
import { bandsOf, BY_CHANCE, chanceOfSplit, MOST_STATES } from './regularities.js'
import { sentColumns } from './sent-causes.js'
import { plainColumns } from './surroundings.js'
import type { Written } from './written-rows.js'

/** What one measure gives for each precedent, and then for each recorded row. Texts are states, and numbers are ordered. */
interface Measure {
  readonly words: string
  readonly values: readonly (string | number | undefined)[]
}

const ROUND_NUMBERS = [5, 6, 10, 15, 30, 60, 100]

export function askAboutMeasures(subject: Written, claim: Claim, holders: readonly Ancestor[]): void {
  if (claim.isOfChildren) return
  const rows = [...subject.older, ...subject.saved]
  const near = holders.filter(({ via }) => !via)
  const measures = [
    ...sentColumns(subject).flatMap((column) => [
      ...partsOf(rows, column),
      ...near.flatMap((one) => sharesOf(subject, rows, column, one)),
    ]),
    ...near.flatMap((one) => noticesOf(subject, rows, one)),
  ]
  const held = [...claim.held, ...subject.saved.map(() => true)]
  const cause = measures.find(
    ({ values }) => chanceOf(values, held) * measures.length < BY_CHANCE / MOST_STATES,
  )
  if (cause)
    subject.evidence.misses.add(
      `in older rows of ${subject.named.table.name}, ${claim.label} goes with ${cause.words}, and every recorded save was on one side of that. Record one on the other`,
    )
}

function partsOf(rows: readonly Row[], column: string): Measure[] {
  const texts = rows.map((row) => plain(cell(row, column)))
  if (rows.every((row) => isNumber(cell(row, column))))
    return ROUND_NUMBERS.map((size) => ({
      words: `whether ${column} is a multiple of ${size}`,
      values: texts.map((text) => String(Number(text) % size === 0)),
    }))
  const weekdays = rows
    .map((row) => timeIn(row, column))
    .map((time) => time && String(new Date(time).getUTCDay()))
  return [
    { words: `the weekday of ${column}`, values: weekdays },
    {
      words: `the extension of ${column}`,
      values: texts.map((text) => /^[^@]+\.([a-z]\w{1,3})$/i.exec(text)?.[1]),
    },
    ...(/post_?code|postal|zip|phone|iban|vat/i.test(column)
      ? [{ words: `the start of ${column}`, values: texts.map((text) => text.slice(0, 2)) }]
      : []),
  ]
}

function sharesOf(
  { evidence }: Written,
  rows: readonly Row[],
  column: string,
  { table, older, met, set = [] }: Ancestor,
): Measure[] {
  const holders = [...older, ...met]
  return numbersOf(
    evidence,
    table,
    holders.filter((row) => row !== undefined),
  )
    .filter((whole) => !set.includes(whole) && /max|total|limit|capacity/i.test(whole))
    .map((whole) => ({
      words: `${column} as a share of ${table.name}.${whole}`,
      values: rows.map(
        (row, at) => Number(plain(cell(row, column))) / Number(plain(cell(holders[at], whole))),
      ),
    }))
}

/** How long before a time of its own an edit came, as a cancellation does before its booking's start. */
function noticesOf(subject: Written, rows: readonly Row[], { table, set }: Ancestor): Measure[] {
  const [stamp] = stampOf(subject) ?? []
  if (!set || stamp === undefined) return []
  return (
    plainColumns(subject.evidence, table)
      .filter((column) => !set.includes(column) && !soundsLikeLatest(column) && !/creat/i.test(column))
      .map((column) => ({
        words: `how long before ${column} the write comes`,
        values: rows.map((row) => timeIn(row, column) - timeIn(row, stamp)),
      }))
      // Whether a time has passed needs no question: a precondition says that.
      .filter(({ values }) => values.every((gap) => gap > 0))
  )
}

/** How often chance would part the rows by the measure as cleanly as the claim does. */
function chanceOf(values: Measure['values'], held: readonly (boolean | undefined)[]): number {
  const known = [...held.keys()].filter((at) => held[at] !== undefined)
  const [own, outcomes] = [known.map((at) => values[at]), known.map((at) => held[at]!)]
  if (own.every((value) => typeof value === 'string'))
    return new Set(own).size <= MOST_STATES ? chanceOfSplit(own, outcomes) : 1
  const isSplit = own.every(Number.isFinite) && bandsOf(own.map(Number), outcomes.map(String)).length > 1
  return isSplit ? chanceOfSplit(outcomes.map(String), outcomes) : 1
}
