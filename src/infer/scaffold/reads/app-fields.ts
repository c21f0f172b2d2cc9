import { isReferenceName } from '../../../prove/faults/terms.js'
import { movedBy } from '../../../judge/ledger.js'
import { clockOf, type Interval } from '../../../judge/values/time.js'
import { formatDecimal, sameDecimal } from '../../../model/decimal.js'
import { looksRandom } from '../../../model/secret-names.js'
import { cell, fingerprint, isJson, type Row, sameValue, textOf, type Value } from '../../../model/value.js'
import type { Demonstration } from '../find-save.js'
import { isSecret } from '../sent-values.js'
import type { RecordMove } from './find-record.js'
import type { ListAroundSave } from './list-read.js'
import { isServerField } from './save-parts.js'

/** The names under which a record, or an item in it, gives its own key or address. */
const OWN_KEY = /(^|\.)(_?p?id|uuid|guid|key|number|self)$|(^|[._])(url|uri|href)$/i

const NUMBERING = /^(_?p?id|uuid|guid|key|number|identifier(\[\d+\])?\.value)$/i

/** From the save to the recording's last request. */
export function windowOf({ recording, save }: Demonstration): Interval {
  const start = Date.parse(recording.meta.createdAt) || 0
  const times = recording.exchanges.map(({ t }) => t)
  return { openedAt: start + 1000 * (save?.exchange.t ?? 0), closedAt: start + 1000 * Math.max(0, ...times) }
}

/** The tightest test for a field that an edit moves and that holds no sent value. Undefined if none fits. */
export function ownChange(
  field: string,
  moves: readonly RecordMove[],
  windows: readonly Interval[],
): unknown {
  const values = moves.map(({ after }) => cell(after, field))
  const clock = clockTest(values, windows)
  if (clock) return clock
  const steps = moves.map((move) => movedBy(move, field))
  const [step] = steps
  // One recording cannot tell a step from an amount that is worked out, unless it is that of a counter.
  const isCounter = step && /^-?1$/.test(formatDecimal(step))
  if (isCounter && steps.every((other) => sameDecimal(other, step)))
    return { step: Number(formatDecimal(step)) }
  const hasMoved = moves.every(({ before }, at) => !sameValue(cell(before, field), values[at]))
  return hasMoved && values.every(isToken) && !isReferenceName(field) ? { is: 'fresh' } : undefined
}

/**
 * The test for a field that the app fills in a new record. Undefined where the recordings say nothing: one of them
 * cannot tell a default from a total.
 */
export function ownValue(
  field: string,
  moves: readonly RecordMove[],
  windows: readonly Interval[],
  question: string,
): unknown {
  const values = moves.map(({ after }) => cell(after, field))
  const [first = null] = values
  const isSteady = values.every((value) => sameValue(value, first))
  // A reference that never varied may be that of the one user who recorded, so another leaves the write undecided.
  if (isReferenceName(field) && isSteady && first !== null && !isJson(first)) return asRecorded(field, first)
  if (OWN_KEY.test(field) || isSecret(field, first)) return undefined
  const clock = clockTest(values, windows)
  if (clock || moves.length === 1) return clock
  if (!isSteady)
    return values.every(isToken) && !isReferenceName(field) ? { is: 'fresh' } : { open_question: question }
  // A list across items is as long as the request makes it.
  if (isJson(first))
    return field.includes('*') || /^(\[\]|\{\})$/.test(first.json) ? undefined : asRecorded(field, first)
  return first === null ? { is: null } : textOf(first)
}

/** What a FHIR server adds, such as a display name or an interpretation, may follow from more than the request. */
export function addedElement(
  field: string,
  moves: readonly RecordMove[],
  windows: readonly Interval[],
): unknown {
  const values = moves.map(({ after }) => cell(after, field))
  const [first = null] = values
  if (first === null || moves.length === 1 || isServerField(field) || isSecret(field, first)) return undefined
  const isSteady = values.every((value) => sameValue(value, first))
  return clockTest(values, windows) ?? (isSteady ? asRecorded(field, first) : undefined)
}

/** Another value leaves the write undecided, since the recordings may all have had this one by chance. */
function asRecorded(field: string, value: NonNullable<Value>): object {
  return { agree: [textOf(value), { same_as: `self.${field}` }] }
}

/** Whether the app gives each record its own value here, as with an invoice's or a patient's number. */
export function isNumbering(
  field: string,
  moves: readonly RecordMove[],
  lists: readonly ListAroundSave[],
): boolean {
  const areDistinct = (records: readonly (Row | undefined)[]): boolean => {
    const values = records.flatMap((record) => cell(record, field) ?? [])
    return new Set(values.map(fingerprint)).size === values.length
  }
  return (
    NUMBERING.test(field) &&
    areDistinct(moves.map(({ after }) => after)) &&
    lists.every(({ after }) => areDistinct(after))
  )
}

/** The test for an element that a FHIR update moves and did not send: it is gone, or the server's own. */
export function ownElement(
  field: string,
  moves: readonly RecordMove[],
  windows: readonly Interval[],
): unknown {
  const values = moves.map(({ after }) => cell(after, field))
  const [first = null] = values
  const isSteady = values.every((value) => sameValue(value ?? null, first))
  if (isSteady && first === null) return { is: null }
  if (!isSteady || moves.length === 1) return ownChange(field, moves, windows)
  return clockTest(values, windows) ?? textOf(first ?? '')
}

/** The fields that hold the time of the save, in every recording. */
export function stampedFields(moves: readonly RecordMove[], windows: readonly Interval[]): string[] {
  const valuesOf = (field: string): (Value | undefined)[] => moves.map(({ after }) => cell(after, field))
  return Object.keys(moves[0]?.after ?? {}).filter((field) => clockTest(valuesOf(field), windows))
}

function clockTest(values: readonly (Value | undefined)[], windows: readonly Interval[]): object | undefined {
  const [clock, ...others] = windows.map((window, at) => clockOf(values[at], window))
  if (!clock || others.some((other) => other?.unit !== clock.unit || other.zone !== clock.zone))
    return undefined
  return { is: 'clock', unit: clock.unit, ...(clock.zone !== 'UTC' && { zone: clock.zone }) }
}

function isToken(value: Value | undefined): boolean {
  return typeof value === 'string' && looksRandom(value.replace(/^(W\/)?"|"$/g, ''))
}
