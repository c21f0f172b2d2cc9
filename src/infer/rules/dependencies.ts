// Older rows may show that what a write does depends on something: a fee on a sent amount, an address on the buyer's
// second one, a text message on a flag. If the recordings stayed on one side of that, the check covers only that side.
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { spellLiteral } from './explanation.js'
import { finishedParents, stillColumns } from './finished-parents.js'
import { isBlank, plain } from './indexed-save.js'
import { isProse } from './marked-words.js'
import { alike } from './names.js'
import { type Ancestor, ancestorsOf, type Feature, featuresOf } from './parent-features.js'
import {
  type Band,
  bandsOf,
  BY_CHANCE,
  chanceOfSplit,
  decides,
  isState,
  LEAST_OLDER_ROWS,
  statesOf,
} from './regularities.js'
import { references, sameAs } from './relatives.js'
import { type Claim, contradictedClaims } from './replay.js'
import { anyOf, type Cell, cover } from './sent-choices.js'
import { otherThan, plainColumns } from './surroundings.js'
import { unmetPairs } from './unmet-pairs.js'
import type { Spelled } from './value-origin.js'
import { forEach, requestedRows, type Written, writtenRows } from './written-rows.js'

/** Fewer rows may have been edited since. */
const ENOUGH_ROWS = 3

/** The preconditions. A sent value gets a pin, among the evidence's demands. */
export function dependencies(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = writtenRows(evidence, rules)
  return requestedRows(evidence, rules).flatMap((subject) => {
    const { named, older } = subject
    if (older.length < LEAST_OLDER_ROWS) return []
    if (named.change === 'changed')
      return [...forEach(named, followers(subject)), ...unmetPairs(subject), ...finishedParents(subject)]
    if (named.change !== 'added') return []
    const [claims, ancestors] = [contradictedClaims(subject, all), ancestorsOf(subject)]
    const features = claims.length > 0 ? ancestors.flatMap((one) => featuresOf(subject, one)) : []
    for (const claim of claims) pinSentCauses(subject, claim)
    pinSharedIds(subject)
    const onParents = forEach(named, [
      ...claims.flatMap((claim) => features.flatMap((one) => onSide(subject, claim, one, features.length))),
      ...ancestors.flatMap((parent) => (parent.via ? [] : setByFirstChild(subject, parent))),
    ])
    return [...onParents, ...finishedParents(subject)]
  })
}

const columnOf = (rows: readonly (Row | undefined)[], name: string): Cell[] =>
  rows.map((row) => cell(row, name))
const numbersIn = (values: readonly Cell[]): number[] => values.map((value) => Number(plain(value)))

function sentColumns({ evidence, named, sent }: Written): string[] {
  return plainColumns(evidence, named.table).filter((name) => sent.has(name))
}

function pinSentCauses(subject: Written, claim: Claim): void {
  const older = subject.older.filter((_, at) => claim.held[at] !== undefined)
  const held = claim.held.filter((one) => one !== undefined)
  const plainOnes = sentColumns(subject)
  for (const column of subject.sent) {
    const [sent, values] = [columnOf(subject.saved, column), columnOf(older, column)]
    const side = values.filter((_, at) => held[at])
    const isPlain = plainOnes.includes(column)
    if (isPlain && isState(values)) {
      const isOnSide = sent.every((one) => side.some((other) => sameValue(one, other)))
      if (isOnSide && decides(values.map(plain), held.map(String))) pinColumn(subject, column, [anyOf(side)])
    } else if (
      !(isPlain && pinBand(subject, column, values, held)) &&
      mayRestOnBlank(subject, claim, column)
    ) {
      const isSplit = chanceOfSplit(statesOf(values, 0), held) * subject.sent.size < BY_CHANCE
      if (!isSplit || sent.some((one) => isBlank(one) !== isBlank(side[0]))) continue
      const blanks = anyOf([null, '', ...[...values, ...sent].filter(isBlank)])
      pinColumn(subject, column, [isBlank(side[0]) ? blanks : otherThan(column, blanks)])
    }
  }
}

/** Imported rows may all lack a description, and differ in other cells too. Only a cell that is named for such a text follows it. */
function mayRestOnBlank({ named, saved }: Written, { label, isType }: Claim, column: string): boolean {
  const isText = columnOf(saved, column).map(plain).every(isProse)
  const isOwnCell = named.table.columns.some(({ name }) => name === label)
  return !isType && !(isText && isOwnCell && !alike(label, column))
}

/** Pins a sent number to the stretch in which older rows bear a claim out, if there is one. */
function pinBand(
  subject: Written,
  column: string,
  values: readonly Cell[],
  held: readonly boolean[],
): boolean {
  const [sent, outcomes] = [columnOf(subject.saved, column), held.map(String)]
  if (![...sent, ...values].every(isNumber) || !decides(outcomes, outcomes)) return false
  const bands = bandsOf(numbersIn([...values, ...sent]), [...outcomes, ...sent.map(() => 'true')])
  const own = bands.find((band) => band.outcome === 'true')
  if (own) pinLimits(subject, column, [own], (end) => String(own[end]))
  return own !== undefined
}

/** Two tables that were filled in step have equal ids for a while, so one sent id may seem to name a row of each. */
function pinSharedIds(subject: Written): void {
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

function pinLimits(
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

function pinColumn(subject: Written, column: string, pins: readonly Spelled[]): void {
  cover({ ...subject, column, term: cell(subject.terms, column) }, ...pins)
}

/** The feature must be as it was in the recordings, where it parts the older rows that bear the claim out from the others. */
function onSide({ named }: Written, claim: Claim, feature: Feature, tried: number): Condition[] {
  const { ancestor, column } = feature
  const known = [...claim.held.keys()].filter(
    (at) => claim.held[at] !== undefined && feature.older[at] !== undefined,
  )
  const side = new Set(known.filter((at) => claim.held[at]).map((at) => feature.older[at]))
  if (!feature.met.every((one) => side.has(one))) return []
  if (known.some((at) => !claim.held[at] && side.has(feature.older[at]))) return []
  // One later edit of a source parts it from all its copies, so those count as one. So do the rows of one parent,
  // where the feature lies beyond it.
  const witnesses = new Map(known.map((at) => [claim.sources?.[at] ?? ancestor.via?.older[at] ?? at, at]))
  const counted = [...witnesses.values()]
  const [causes, held] = [counted.map((at) => feature.older[at]!), counted.map((at) => claim.held[at]!)]
  // A row's own cell and its parent's state are the likeliest pair, and need no allowance for all that was tried.
  const isClear =
    chanceOfSplit(causes, held) * tried < BY_CHANCE ||
    (claim.isOwn && !ancestor.via && (decides(causes, held.map(String)) || isRareSide(causes, held)))
  const comment = `In older rows of ${named.table.name}, ${claim.label} goes with this ${column}.`
  return isClear ? feature.demand(side).map((condition) => ({ comment, ...condition })) : []
}

/** Just the few parents with a flag's other value break the claim. If that is chance, few writes are left undecided. */
function isRareSide(causes: readonly string[], held: readonly boolean[]): boolean {
  return (
    causes.every((one) => /^([01]|true|false)$/.test(one)) &&
    chanceOfSplit(causes, held) <= 1 / LEAST_OLDER_ROWS
  )
}

/** A parent's column may be set by its first child, and every recorded parent had it already. */
function setByFirstChild({ evidence, named }: Written, { table, link, older, met }: Ancestor): Condition[] {
  const [first] = evidence.saves
  if (!first || !cell(first.database.before, named.table.name)?.whole) return []
  const [all, withChild] = [first.before(table.name), new Set(older)]
  return stillColumns(evidence, { table }).flatMap((column): Condition[] => {
    const isSetByFirst =
      !columnOf(met, column).some(isBlank) &&
      all.every((row) => isBlank(cell(row, column)) !== withChild.has(row)) &&
      decides(
        all.map((row) => String(withChild.has(row))),
        all.map((row) => String(isBlank(cell(row, column)))),
      )
    if (!isSetByFirst) return []
    const comment = `Older rows have a ${column} just where they have a row of ${named.table.name}.`
    const blanks = anyOf(columnOf(all, column).filter(isBlank))
    return [{ table, link: { ...link, [column]: blanks }, count: 0, comment }]
  })
}

/** A column that no recorded edit moved may follow a sent one. The new value must then go with what it holds. */
function followers(subject: Written): Condition[] {
  const { evidence, named, terms, saved, older } = subject
  const { table, name } = named
  if (table.key.length === 0 || table.key.join().includes('.')) return []
  const link = Object.fromEntries(table.key.map((key) => [key, sameAs(named, key)]))
  const rows = [...older, ...saved]
  const still = plainColumns(evidence, table).filter((one) => !(one in terms) && isState(columnOf(rows, one)))
  return sentColumns(subject).flatMap((sent) => {
    const values = columnOf(rows, sent)
    const [isStates, isNumbers] = [isState(values), values.every(isNumber)]
    return still.flatMap((column): Condition[] => {
      const held = columnOf(rows, column)
      if ([...values, ...held].includes(null)) return []
      const outcomes = held.map(plain)
      const bands = !isStates && isNumbers ? bandsOf(numbersIn(values), outcomes) : []
      if (isStates ? !decides(values.map(plain), outcomes) : bands.length === 0) return []
      // A form sends every field back, and a write that leaves this one alone is in no doubt.
      if (!isMoved(named, sent)) pinColumn(subject, sent, [{ same_as: `self.${sent}`, before: true }])
      else if (isStates) {
        const map = Object.fromEntries(values.map((value, at) => [plain(value), spellLiteral(held[at])]))
        const comment = `In older rows, ${column} goes with ${sent}, and no recorded save had to change it.`
        return [
          { table, link, count: 1, columns: { [column]: { same_as: `${name}.${sent}`, map } }, comment },
        ]
      } else
        pinLimits(subject, sent, bands, (end) => ({
          same_as: `self.${column}`,
          before: true,
          map: Object.fromEntries(bands.map((band) => [band.outcome, band[end]?.toString() ?? null])),
        }))
      return []
    })
  })
}
