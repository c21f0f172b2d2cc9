// An app may refuse a write to a row that is locked, cancelled or expired, or may do more for one that is the default.
// Where older rows have such a state and no recorded save met it, the check does not cover it.
import { isStillToCome } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import type { Condition } from './condition.js'
import { allTerms, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, plain } from './indexed-save.js'
import {
  soundsLikeBarrier,
  soundsLikeCounter,
  soundsLikeDeadline,
  soundsLikeLatest,
  soundsLikeProgress,
  soundsLikeRepetition,
  soundsLikeState,
  soundsLikeSwitch,
  wordsOf,
} from './names.js'
import { isState, LEAST_TIME, MOST_STATES } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import { type Nearby, otherThan, ownRows, parentsOf, plainColumns } from './surroundings.js'
import { isFlag, isOff } from './unticked-boxes.js'
import type { Named } from './value-origin.js'
import { requestedRows } from './written-rows.js'

/** One column of a nearby row. */
export interface Seen {
  readonly column: string
  /** What the recorded saves found there. */
  readonly met: readonly Cell[]
  /** What only other rows hold. */
  readonly unmet: readonly Cell[]
}

export type Test = Pick<Condition, 'link' | 'columns'>

export function unmetStates(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const requested = new Map(requestedRows(evidence, rules).map(({ named, sent }) => [named, sent]))
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || named.change === 'none' || JSON.stringify(rule.keys.link ?? '').includes('"actor"'))
      return []
    const own = named.single || named.isEffect || requested.has(named) ? ownRows(named) : undefined
    const terms = allTerms(rule)
    const isSent = (column: string): boolean =>
      (requested.get(named) ?? named.sentColumns).has(column) ||
      JSON.stringify(cell(terms, column) ?? '').includes('"item"')
    const ofOwn = (seen: Seen, rows: Nearby): Test | undefined => {
      const stays = named.change === 'removed' || !isMoved(named, seen.column)
      if (stays && !(seen.column in terms))
        return (
          barrier(evidence, rows, seen) ??
          (named.isEffect ? unusedBar(seen) : undefined) ??
          (named.change === 'removed' ? theDefault(evidence, rows, seen) : undefined)
        )
      return named.isEffect ? transition(named, seen, cell(terms, seen.column)) : undefined
    }
    const mayBeTakenBack = ({ column }: Seen): boolean => {
      // `email_verified_at` speaks of the email alone.
      const subject = named.table.columns.find(({ name }) => column.startsWith(`${name}_`))
      // A deletion that names the rows by their parent may spare some.
      const isAtRisk =
        named.change === 'changed' || (named.isEffect && !named.table.key.some((key) => key in terms))
      return isAtRisk && !(column in terms) && (!subject || subject.name in terms)
    }
    const givesAmount = rules.some(({ keys }) =>
      named.table.columns.some(
        ({ name }) =>
          !isSent(name) && JSON.stringify(keys).includes(`"times":${JSON.stringify(sameAs(named, name))}`),
      ),
    )
    const still = [...plainColumns(evidence, named.table), ...references(evidence, named.table)].filter(
      (column) => !(column in terms) && !soundsLikeLatest(column),
    )
    const parents = (
      named.isEffect || named.listed || requested.has(named) ? parentsOf(evidence, named) : []
    ).filter((parent) => isSent(parent.reference) || (named.isEffect && parent.isHolder))
    return [
      ...(own ? conditions(evidence, own, (seen) => ofOwn(seen, own)) : []),
      ...(own
        ? conditions(evidence, own, (seen) => (mayBeTakenBack(seen) ? progress(seen) : undefined))
        : []),
      ...(own && named.isEffect && givesAmount
        ? conditions(evidence, own, (seen) => anyUnmet(evidence, own, seen), still)
        : []),
      ...parents.flatMap((parent) =>
        conditions(evidence, parent, (seen) => barrier(evidence, parent, seen) ?? unusedBar(seen)),
      ),
    ]
  })
}

/** The other side of each flag that has such a name. */
export function otherSides(
  evidence: KindEvidence,
  rows: Nearby,
  isNamed: (column: string) => boolean,
): Condition[] {
  return conditions(evidence, rows, (seen) =>
    isNamed(seen.column) ? anyFlag(evidence, rows, seen) : undefined,
  )
}

export function conditions(
  evidence: KindEvidence,
  { table, link, met: rows }: Nearby,
  testOf: (seen: Seen) => Test | undefined,
  columns = plainColumns(evidence, table),
): Condition[] {
  // The last save's rows would hold what the first ones wrote.
  const older = evidence.saves[0]?.before(table.name) ?? []
  return columns.flatMap((column) => {
    const valuesIn = (some: readonly Row[]): Cell[] =>
      distinct(
        some.map((row) => cell(row, column)),
        plain,
      )
    const met = valuesIn(rows)
    const known = new Set(met.map(plain))
    const test = testOf({ column, met, unmet: valuesIn(older).filter((one) => !known.has(plain(one))) })
    if (!test) return []
    const comment = `No recorded save met a row with such a ${column}, for which the app may refuse or do more.`
    const title = `${table.name}_with_unrecorded_${column}`
    return [{ table, ...test, link: { ...link, ...test.link }, count: 0, title, comment }]
  })
}

export function among(column: string, values: readonly Cell[]): Test | undefined {
  return values.length > 0 ? { link: { [column]: anyOf(values) } } : undefined
}

/** The other side of a flag. NULL is on the side of false. */
function anyFlag(evidence: KindEvidence, { table }: Nearby, { column, met, unmet }: Seen): Test | undefined {
  const own = table.columns.find(({ name }) => name === column)
  if (!own || !isFlag(evidence, table, own, false)) return undefined
  return among(
    column,
    unmet.filter((one) => met.every((other) => isOff(plain(other)) !== isOff(plain(one)))),
  )
}

/** When the default of several rows is deleted, an app may have to name another. */
function theDefault(evidence: KindEvidence, rows: Nearby, seen: Seen): Test | undefined {
  const isNamed = wordsOf(seen.column).some((word) => /^(default|primary|main)$/.test(word))
  return isNamed ? anyFlag(evidence, rows, seen) : undefined
}

/** A flag, a stamp, a status or a deadline that is named as one which bars a write. */
function barrier(evidence: KindEvidence, rows: Nearby, seen: Seen): Test | undefined {
  const { column, met, unmet } = seen
  const late = soundsLikeDeadline(column) ? deadline(evidence, seen) : undefined
  if (late) return late
  // What may be done to a draft says nothing about any later state.
  const isDraft = met.every((one) => /^draft$/i.test(plain(one)))
  if (soundsLikeState(column))
    return among(
      column,
      unmet.filter((one) => typeof one === 'string' && isChoice(one) && (isDraft || soundsLikeBarrier(one))),
    )
  if (soundsLikeSwitch(column)) return anyFlag(evidence, rows, seen)
  if (!soundsLikeBarrier(column) || soundsLikeCounter(column)) return undefined
  const allows = wordsOf(column).some((word) => word === 'active' || word === 'enabled')
  const isStamp = met.length === 1 && isBlank(met[0]) && unmet.some((one) => plain(one).length > 8)
  return isStamp
    ? anyOther(seen)
    : anyFlag(evidence, rows, { ...seen, unmet: unmet.filter((one) => isOff(plain(one)) === allows) })
}

/**
 * Any cell of a record may decide how its stored amount counts: a debit goes the other way, unpaid leave not at all, and
 * a tax or a quantity is added in. So every state that no recording met is in doubt.
 */
function anyUnmet({ schema }: KindEvidence, { table }: Nearby, seen: Seen): Test | undefined {
  const { column, met, unmet } = seen
  const values = schema.valuesOf(table, column)
  const isReference = schema.targetOf(table, column) !== undefined
  const isNeutral =
    met.every((one) => isBlank(one) || Number(plain(one)) === 0) ||
    (!isReference && met.every((one) => plain(one) === '1'))
  if (isNeutral && !unmet.every(isBlank)) return anyOther(seen)
  const isChoices = !isReference && isState(values.filter((one) => one !== null)) && !met.some(isNumber)
  return among(column, isChoices ? unmet : met.some(isBlank) ? [] : unmet.filter(isBlank))
}

/** In a young database nothing has been archived or locked yet. */
function unusedBar(seen: Seen): Test | undefined {
  const { column, met, unmet } = seen
  const isNamed = wordsOf(column).some((word) => /^(archived|deleted|discarded|frozen|locked)$/.test(word))
  return isNamed && !soundsLikeCounter(column) && unmet.length === 0 && met.every(isBlank)
    ? anyOther(seen)
    : undefined
}

/** A save may take back what was done to the row as it stood: an approval, a reminder, or the check of an address. It may also have to make the next of a series. */
function progress(seen: Seen): Test | undefined {
  const { column, met, unmet } = seen
  if (soundsLikeState(column))
    return among(
      column,
      unmet.filter((one) => typeof one === 'string' && isChoice(one) && soundsLikeProgress(one)),
    )
  return (soundsLikeProgress(column) || soundsLikeRepetition(column)) &&
    met.every(isBlank) &&
    !unmet.every(isBlank)
    ? anyOther(seen)
    : undefined
}

export function anyOther({ column, met, unmet }: Seen): Test {
  const blanks = met.every(isBlank) ? unmet.filter(isBlank) : []
  return { link: {}, columns: { [column]: otherThan(column, anyOf([...met, ...blanks])) } }
}

/** A time that was still to come in every save. It passes by itself, so no older row need show that. */
function deadline({ saves }: KindEvidence, { column, met, unmet }: Seen): Test | undefined {
  const period = saves.at(-1)?.database.period
  const times = met.filter((one) => !isBlank(one))
  const isTime = (one: Cell): boolean =>
    parseTime(plain(one)) !== undefined || Number(plain(one)) > LEAST_TIME
  if (!period || times.length === 0 || !times.every(isTime)) return undefined
  const unit = times.some((one) => Number(plain(one)) > 1000 * LEAST_TIME) ? 'ms' : 's'
  if (!times.every((one) => isStillToCome(one, { unit, zone: 'UTC' }, period))) return undefined
  const blanks = anyOf([null, ...met, ...unmet].filter(isBlank))
  const now = { is: 'clock', ...(unit !== 's' && { unit }) }
  return { link: { [column]: otherThan(column, blanks) }, columns: { [column]: { at_most: now } } }
}

/** A save that always leads to one state may be allowed from only some. If the state is chosen, only a final one is in doubt. */
function transition(named: Named, { column, met, unmet }: Seen, term: unknown): Test | undefined {
  const all = [...met, ...unmet]
  const isFew = all.length <= MOST_STATES && all.every((one = null) => one === null || isChoice(one))
  if (!soundsLikeState(column) || !isFew || !isMoved(named, column)) return undefined
  const entered = new Set(named.rows.flat().map(({ after }) => plain(cell(after, column))))
  const isChosen = entered.size > 1 || (isJsonObject(term) && ('param' in term || 'item' in term))
  return among(
    column,
    unmet.filter((one) => !entered.has(plain(one)) && (!isChosen || soundsLikeBarrier(plain(one)))),
  )
}
