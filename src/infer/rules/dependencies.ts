// Older rows may show that what a write does depends on something: a fee on a sent amount, an address on the buyer's
// second one, a text message on a flag. If the recordings stayed on one side of that, the check covers only that side.
import { cell, isNumber } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { type Claim, contradictedClaims } from './claims.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { spellLiteral } from './explanation.js'
import { finishedParents } from './finished-parents.js'
import { isBlank, plain } from './indexed-save.js'
import {
  type Ancestor,
  ancestorsOf,
  type Feature,
  featuresOf,
  itselfOf,
  reversalsOf,
  thresholdsOf,
} from './parent-features.js'
import { precedentsOf } from './precedents.js'
import {
  bandsOf,
  BY_CHANCE,
  BY_LOOSE_CHANCE,
  chanceOfNone,
  chanceOfSplit,
  EMPTY,
  FILLED,
  decides,
  isState,
  LEAST_OLDER_ROWS,
} from './regularities.js'
import { sameAs } from './relatives.js'
import { soundsLikeState } from './names.js'
import { askAboutMeasures } from './measured-causes.js'
import { anyOf, type Cell } from './sent-choices.js'
import { plainColumns, stillColumns } from './surroundings.js'
import { unmetPairs } from './unmet-pairs.js'
import { forEach, requestedRows, type Written, writtenRows } from './written-rows.js'
import {
  columnOf,
  numbersIn,
  pinColumn,
  pinLimits,
  pinSentCauses,
  pinSharedIds,
  sentColumns,
} from './sent-causes.js'

/** The preconditions. A sent value gets a pin, among the evidence's demands. */
export function dependencies(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = writtenRows(evidence, rules)
  return requestedRows(evidence, rules).flatMap((subject) => {
    const { named, older } = subject
    if (older.length < LEAST_OLDER_ROWS) return []
    if (named.change === 'removed') return []
    const onCauses = causes(subject, all)
    if (named.change === 'added') pinSharedIds(subject)
    const ofEdit =
      named.change === 'changed' ? [...forEach(named, followers(subject)), ...unmetPairs(subject)] : []
    return [...forEach(named, onCauses), ...ofEdit, ...finishedParents(subject)]
  })
}

/** Tries each thing that the check claims against each thing that it may depend on. */
function causes(written: Written, all: readonly Written[]): Condition[] {
  const subject = { ...written, older: precedentsOf(written) }
  if (subject.older.length < LEAST_OLDER_ROWS) return []
  // Where nothing marks the rows that have had such an edit, older ones show only what goes with a sent value.
  const areKnown = written.named.change === 'added' || subject.older.length < written.older.length
  const [claims, ancestors] = [contradictedClaims(subject, areKnown ? all : []), ancestorsOf(subject)]
  const holders = areKnown && claims.length > 0 ? [...itselfOf(subject), ...ancestors] : []
  const features = [...holders.flatMap((one) => featuresOf(subject, one)), ...reversalsOf(subject)]
  const onFeatures = claims.flatMap((claim) => {
    const isPinned = pinSentCauses(subject, claim)
    const own = [...features, ...holders.flatMap((one) => thresholdsOf(subject, one, claim.held))]
    const conditions = own.flatMap((one) => onSide(subject, claim, one, own.length))
    if (!isPinned && conditions.length === 0) askAboutMeasures(subject, claim, holders)
    return conditions
  })
  const parents = subject.named.change === 'added' ? ancestors.filter(({ via }) => !via) : []
  return [...onFeatures, ...parents.flatMap((parent) => setByFirstChild(subject, parent))]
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
  // where the feature lies beyond it, or where people may have given children to that parent's rows alone.
  const witnessOf = (at: number): unknown =>
    claim.sources?.[at] ?? (ancestor.via ?? (claim.isOfChildren ? ancestor : undefined))?.older[at] ?? at
  const counted = [true, false].flatMap((held) => [
    ...new Map(known.filter((at) => claim.held[at] === held).map((at) => [witnessOf(at), at])).values(),
  ])
  const [causes, held] = [counted.map((at) => feature.older[at]!), counted.map((at) => claim.held[at]!)]
  // A row's own cell and its parent's state are the likeliest pair, and need no allowance for all that was tried.
  const isClear =
    chanceOfSplit(causes, held) * tried < BY_CHANCE ||
    // Children that only an edit's precedents have are likely to be its doing.
    (claim.isOfChildren && named.change === 'changed' && chanceOfSplit(causes, held) < BY_LOOSE_CHANCE) ||
    (claim.isOwn &&
      named.change === 'added' &&
      !ancestor.via &&
      (decides(causes, held.map(String)) || isRareSide(causes, held)))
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
    const [values, hasChild] = [columnOf(all, column), all.map((row) => withChild.has(row))]
    const stateOf = (value: Cell): string =>
      isBlank(value) ? EMPTY : soundsLikeState(column) ? plain(value) : FILLED
    const states = values.map(stateOf)
    const known = new Set([...columnOf(met, column).map(stateOf), ...states.filter((_, at) => hasChild[at])])
    const childless = values.filter((value) => !known.has(stateOf(value)))
    const isSetByFirst = soundsLikeState(column)
      ? chanceOfNone(childless.length, all.length - childless.length, hasChild.filter(Boolean).length) <
        BY_CHANCE
      : childless.every(isBlank) &&
        decides(hasChild.map(String), states) &&
        decides(states, hasChild.map(String))
    if (childless.length === 0 || !isSetByFirst) return []
    const comment = `No older row with such a ${column} has a row of ${named.table.name}, so the first one may change it.`
    return [{ table, link: { ...link, [column]: anyOf(childless) }, count: 0, comment }]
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
