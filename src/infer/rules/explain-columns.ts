import { clockOf } from '../../judge/values/time.js'
import { isIntended } from '../../judge/values/compare.js'
import { keysOfDocument } from '../../judge/values/documents.js'
import { distinct } from '../../model/collections.js'
import type { Column } from '../../model/schema.js'
import { cell, fingerprint, type Row, sameValue, type Value } from '../../model/value.js'
import { constantOrCalendar, explainCalendar, isOfItsTime } from './calendar-values.js'
import { explainAllocated } from './allocators.js'
import type { KindEvidence, Group } from './evidence.js'
import { clientTrait } from './explain-client.js'
import { containedValues } from './explain-contents.js'
import { documentKeys } from './explain-document.js'
import { freshValue } from './explain-fresh.js'
import { explainCode } from './explain-code.js'
import { explainDigest } from './explain-digest.js'
import { merges } from './explain-merge.js'
import { rivalSettings } from './settings.js'
import { explainNext, rivalsInTurn } from './explain-next.js'
import { randomNumber } from './explain-random.js'
import { explainReference } from './explain-reference.js'
import { explainMultiple, explainPercent } from './explain-share.js'
import { indexedWords, markedPart } from './explain-text.js'
import { explainTotal } from './explain-total.js'
import { explainValue } from './explain-value.js'
import {
  agreeing,
  type Explanation,
  fitsAll,
  fromSource,
  fromValues,
  isSpellable,
  optional,
  type Question,
  steadyBytes,
  unexplained,
  valuesIn,
} from './explanation.js'
import { inherited } from './inherited.js'
import { soundsLikeCounter } from './names.js'
import { paramNames } from './param-sources.js'
import { hasRivals, ifSent, withAddition, withRivals, withStepOrConstant } from './rival-readings.js'
import type { ValueOrigin, Spelled } from './value-origin.js'
import { plain, type Sample, storedIn } from './indexed-save.js'
import { isConstant, isNumbered, steadySet } from './steady-values.js'

export type Explanations = ReadonlyMap<string, Explanation>

interface Options {
  readonly isEffect?: boolean
  readonly items?: readonly ValueOrigin[]
  /** Columns that the link or the match already binds. */
  readonly bound?: readonly string[]
}

/** Explains each column that an added row sets, or that moved in a changed row. */
export function explainColumns(
  evidence: KindEvidence,
  { table, change, samples }: Group,
  { isEffect, items, bound }: Options = {},
): Explanations {
  const explained = table.columns.flatMap((column): [string, Explanation][] => {
    if (change === 'removed' || column.default.kind === 'computed' || bound?.includes(column.name)) return []
    const question = { evidence, table, column, samples, isEffect, items }
    const explanation = change === 'added' ? ofNewRow(question) : ofChangedRow(question)
    return explanation ? [[column.name, explanation]] : []
  })
  return new Map(explained)
}

export function spelledColumns(
  explanations: Iterable<readonly [string, Explanation]>,
): Record<string, Spelled> {
  return Object.fromEntries([...explanations].map(([column, { spelled }]) => [column, spelled]))
}

function accountFor(question: Question): Explanation | undefined {
  const { evidence, table, column } = question
  const refers = evidence.schema.refers(table, column)
  const own = refers ? explainReference(question) : explainValue(question)
  // A percentage may rise by one in every recording.
  const share = refers || (own && own.kind !== 'step') ? undefined : explainPercent(question)
  const found =
    share ??
    own ??
    inherited(question) ??
    explainCode(question) ??
    explainTotal(question) ??
    (refers ? undefined : explainDigest(question)) ??
    (refers ? undefined : (explainMultiple(question) ?? explainNext(question)))
  return found && (byKeys(question, found) ?? withRivals(question, found))
}

/**
 * A template of a mapping's text misses a sent value that the app escapes, and may then take part of it for fixed text.
 * In an edit, it also takes the keys that stayed for all that there are.
 */
function byKeys(question: Question, { spelled }: Explanation): Explanation | undefined {
  if (!JSON.stringify(spelled).includes('"template"')) return undefined
  const paramsIn = (term: unknown): number => new Set(JSON.stringify(term).match(/"param":"[^"]+/g)).size
  const document = documentKeys(question, (key) => accountFor(key) ?? pinned(key))
  const isEdit = question.samples.every(
    ({ row }) => Object.keys(keysOfDocument(cell(row.before, question.column.name)) ?? {}).length > 0,
  )
  const gain = paramsIn(document?.spelled ?? {}) - paramsIn(spelled)
  return gain > 0 || (gain === 0 && isEdit && document?.kind === 'copy') ? document : undefined
}

function ofNewRow(question: Question): Explanation | undefined {
  const { evidence, table, column } = question
  const generated = column.default.kind === 'counter' || column.default.kind === 'expression'
  if (generated && evidence.schema.isOwnKey(table, column.name)) return undefined
  const found = explainAllocated(question) ?? accountFor(question)
  // A column at its default needs no line, unless a param, the actor or a parent may set it to something else.
  if (
    found?.kind !== 'sent' &&
    found?.kind !== 'actor' &&
    column.default.kind === 'value' &&
    valuesIn(question).every((value) => isDefault(column, value))
  ) {
    const constant = fromValues([column.default.value], column)
    const both = withRivals(question, constant)
    return both === constant ? undefined : both
  }
  const isCounted =
    column.default.kind === 'counter' &&
    !table.foreignKeys.some(({ columns }) => columns.includes(column.name))
  if (found || (isCounted && table.key.includes(column.name))) return found
  // No key keeps an app from writing another row's number here.
  if (isCounted) return { spelled: { is: 'fresh' }, kind: 'form', holds: ({ row }) => !row.before }
  const rest = pinned(question)
  if (
    rest.kind === 'literal' &&
    (question.isEffect || soundsLikeCounter(column.name)) &&
    isListLength(question)
  ) {
    const length = evidence.lengths.find((one) => fitsAll(one, question))
    return length ? agreeing(rest, [fromSource(length, column, 'copy')]) : unexplained(question)
  }
  if (rest.kind !== 'literal') return withRivals(question, rest)
  const all = agreeing(withRivals(question, rest), [...rivalsInTurn(question), ...rivalSettings(question)])
  return all === rest && !hasRivals(rest) && isOfItsTime(question) ? unexplained(question) : all
}

/** Where a list was always as long, its length looks like a constant. */
function isListLength({ evidence, table, column, samples }: Question): boolean {
  const isLengthOf = (name: string): boolean =>
    samples.every(
      (sample) =>
        sample.save.items(name).length > 1 &&
        plain(storedIn(sample, column.name)) === String(sample.save.items(name).length),
    )
  return !evidence.schema.refers(table, column) && paramNames(evidence.saves).some(isLengthOf)
}

function isDefault(column: Column, value: Value | undefined): boolean {
  return column.default.kind === 'value' && isIntended(value, column.default.value, column.type)
}

function ofChangedRow(question: Question): Explanation | undefined {
  const { column, samples } = question
  const hasMoved = ({ row }: Sample): boolean =>
    !sameValue(cell(row.before, column.name), cell(row.after, column.name))
  const moved = samples.filter(hasMoved)
  if (moved.length === 0) return keptStamp(question)
  const always = accountFor(question)
  // Where the old document had no other keys, to replace it and to merge into it look the same.
  const [merge, ...others] = merges(question)
  if (merge) return always ? agreeing(always, [merge, ...others]) : agreeing(merge, others)
  const onlyMoved = { ...question, samples: moved }
  const found =
    always ?? (moved.length < samples.length ? accountFor(onlyMoved) : undefined) ?? pinned(onlyMoved)
  // `next` tests only new rows, so a place at the end of a list cannot be demanded beside the constant.
  if (found.kind === 'literal' && rivalsInTurn(question).length > 0) return unexplained(question)
  const whereSent = ifSent(question, found)
  if (whereSent) return whereSent
  if (samples.every((sample) => found.holds(sample)))
    return withStepOrConstant(question, always ? withAddition(question, found) : withRivals(question, found))
  const isConditional = found.kind !== 'any'
  return { ...optional(found), isConditional, holds: (sample) => !hasMoved(sample) || found.holds(sample) }
}

/** The database would stamp this column at every edit, and the app took care that it did not. */
function keptStamp({ column, samples }: Question): Explanation | undefined {
  const isOld = ({ row, save }: Sample): boolean =>
    !clockOf(cell(row.before, column.name), save.database.period)
  if (!column.stampsUpdates || !samples.some(isOld)) return undefined
  return {
    spelled: { same_as: `self.${column.name}`, before: true },
    kind: 'copy',
    holds: ({ row }) => !row.before || sameValue(cell(row.before, column.name), cell(row.after, column.name)),
  }
}

/** What is left: a constant, a steady set of values, a test of the value's form, or an open question. */
function pinned(question: Question): Explanation {
  const { evidence, table, column } = question
  const values = distinct(valuesIn(question), fingerprint)
  const refers = evidence.schema.refers(table, column) && !isNumbered(question)
  const client = clientTrait(question)
  if (client) return client
  if (
    values.length === 1 &&
    values.every(isSpellable) &&
    (refers || isConstant(question)) &&
    !editsDocument(question)
  ) {
    // A name that each sent text happened to mark is no constant of the app.
    const marked = markedPart(question)
    return agreeing(constantOrCalendar(question, fromValues(values, column)), marked ? [marked] : [])
  }
  return (
    (question.samples.some(({ item, partner }) => item !== undefined || partner)
      ? undefined
      : steadySet(question)) ??
    (values.length > 1 ? explainCalendar(question) : undefined) ??
    freshValue(question) ??
    randomNumber(question) ??
    indexedWords(question) ??
    markedPart(question) ??
    documentKeys(question, (key) => accountFor(key) ?? pinned(key)) ??
    containedValues(question) ??
    steadyBytes(question) ??
    unexplained(question)
  )
}

/** A mapping that ends up the same in every recording may only have started the same. */
function editsDocument({ column, samples }: Question): boolean {
  const sizeOf = (row: Row | undefined): number =>
    Object.keys(keysOfDocument(cell(row, column.name)) ?? {}).length
  return samples.every(({ row }) => sizeOf(row.before) > 0 && sizeOf(row.after) > 1)
}
