import { isIntended } from '../../judge/values/compare.js'
import { isJsonObject } from '../../model/json.js'
import { holdsMask } from '../../model/mask.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, isBytes, sameValue, textOf, type Value } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { alike, likeness, withoutPrefix } from './names.js'
import { explains, type ValueOrigin, type Spelled } from './value-origin.js'
import { distinctCount, isBlank, isDistinctive, isLone, type Sample, storedIn } from './indexed-save.js'

/** Nobody could review a longer constant in hex. */
const LONGEST_BYTES = 64

/** Why a column holds what it does. */
export interface Explanation {
  readonly spelled: Spelled
  readonly kind: 'sent' | 'actor' | 'clock' | 'step' | 'copy' | 'literal' | 'set' | 'form' | 'any'
  readonly source?: ValueOrigin
  /** The column moved in only some recordings, or by several sizes, and nothing says when or how far it must. */
  readonly isConditional?: boolean
  holds(sample: Sample): boolean
}

/** One column of some moved rows, to be explained. */
export interface Question {
  readonly evidence: KindEvidence
  readonly table: Table
  readonly column: Column
  readonly samples: readonly Sample[]
  readonly isEffect?: boolean
  /** The items of the lists that the rule counts. */
  readonly items?: readonly ValueOrigin[]
}

/** Nothing explains the column. The check is a draft until a person says what it must hold. */
export function unexplained({ table, column }: Pick<Question, 'table' | 'column'>): Explanation {
  return { spelled: { open_question: `${table.name}.${column.name}` }, kind: 'any', holds: () => true }
}

export function fromSource(source: ValueOrigin, column: Column, kind: Explanation['kind']): Explanation {
  return { spelled: source.spelled, kind, source, holds: (sample) => explains(source, column, sample) }
}

/** For a column of a changed row that need not move. */
export function optional(explanation: Explanation): Explanation {
  const { spelled } = explanation
  return {
    ...explanation,
    spelled: { ...(typeof spelled === 'string' ? { literal: spelled } : spelled), optional: true },
  }
}

/** The readings under an expression's `agree`, or else the expression itself. */
export function readingsOf(term: unknown): unknown[] {
  return isJsonObject(term) && Array.isArray(term.agree) ? term.agree.flatMap(readingsOf) : [term]
}

/** The explanation, which now holds only where its rivals do as well. */
export function agreeing(first: Explanation, rivals: readonly Explanation[]): Explanation {
  if (rivals.length === 0) return first
  const all = [first, ...rivals]
  return {
    ...first,
    spelled: { agree: all.flatMap(({ spelled }) => readingsOf(spelled)) },
    holds: (sample) => all.every(({ holds }) => holds(sample)),
  }
}

export function spellLiteral(value: Value | undefined): Spelled {
  return value === null || value === undefined ? { is: null } : textOf(value)
}

/** Whether a check may hold the value as a literal. A masked credential is never one. */
export function isSpellable(value: Value | undefined): value is Value {
  if (value && holdsMask(textOf(value))) return false
  return value !== undefined && (!isBytes(value) || Buffer.from(textOf(value)).toString('hex') === value.hex)
}

export function fromValues(values: readonly Value[], column: Column): Explanation {
  const options = values.map(spellLiteral)
  return {
    spelled: options.length === 1 && options[0] !== undefined ? options[0] : { one_of: options },
    kind: values.length === 1 ? 'literal' : 'set',
    holds: (sample) => values.some((value) => isIntended(storedIn(sample, column.name), value, column.type)),
  }
}

/** Bytes that are no text and were the same in several recordings, as an empty mapping is once it is serialised. */
export function steadyBytes(question: Question): Explanation | undefined {
  const { column, samples } = question
  const [value] = valuesIn(question)
  if (!isBytes(value) || value.hex.length > 2 * LONGEST_BYTES || holdsMask(textOf(value))) return undefined
  const holds = (sample: Sample): boolean => sameValue(storedIn(sample, column.name), value)
  if (isLone(samples) || !samples.every(holds)) return undefined
  return { spelled: { literal: value.hex, transform: 'from_hex' }, kind: 'literal', holds }
}

export function valuesIn({ column, samples }: Pick<Question, 'column' | 'samples'>): (Value | undefined)[] {
  return samples.map((sample) => storedIn(sample, column.name))
}

export function fitsAll(source: ValueOrigin, { column, samples }: Question): boolean {
  return samples.every((sample) => explains(source, column, sample))
}

export function isNamedFor(
  source: ValueOrigin,
  { evidence, table, column }: Pick<Question, 'evidence' | 'table' | 'column'>,
): boolean {
  const target = evidence.schema.targetOf(table, column.name)
  return alike(source.name, column.name) || (target !== undefined && likeness(source.name, target.name) > 0)
}

/** Whether the source is a column of the same name, as `rev_len` is beside `ar_len`. */
export function isNamesake(
  { name, place }: ValueOrigin,
  { table, column }: Pick<Question, 'table' | 'column'>,
): boolean {
  return (
    name === column.name ||
    (place !== undefined && withoutPrefix(place.table, name) === withoutPrefix(table, column.name))
  )
}

/** Whether a match with these values is unlikely to be chance, because they vary or are distinctive. */
export function isTelling(question: Question): boolean {
  const values = valuesIn(question)
  const enough = Math.max(2, Math.min(3, question.evidence.saves.length))
  const isBinary = values.every((value) => isBlank(value) || textOf(value ?? '') === '1' || value === true)
  return values.some(isDistinctive) || (distinctCount(values) >= enough && !isBinary)
}

/** A param that was the same in several recordings agrees with any column that has such a constant. */
export function neverVaried({ kind, spelled }: ValueOrigin, { evidence: { saves } }: Question): boolean {
  const sent = saves.map((save) => JSON.stringify(cell(save.params, String(spelled.param))))
  return kind === 'param' && saves.length > 1 && new Set(sent).size === 1
}
