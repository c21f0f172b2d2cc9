// Recordings can fit two readings of a column at once. The check then demands both, and is INDETERMINATE where they part.
import { movedBy } from '../../judge/ledger.js'
import { parseTime } from '../../judge/values/time.js'
import { formatDecimal } from '../../model/decimal.js'
import { isJsonObject, toPlain } from '../../model/json.js'
import { cell, isNumber, sameValue, type Value } from '../../model/value.js'
import { isChoice } from '../scaffold/sent-values.js'
import { explainStep } from './explain-motion.js'
import {
  agreeing,
  type Explanation,
  fitsAll,
  fromSource,
  fromValues,
  isNamedFor,
  isNamesake,
  isTelling,
  neverVaried,
  type Question,
  readingsOf,
  valuesIn,
} from './explanation.js'
import { alike, soundsLikeCounter, soundsLikeLatest } from './names.js'
import { paramOf } from './param-sources.js'
import { chainOf } from './paths.js'
import { rivalCells, rivalParams, rivalSlug } from './rival-sources.js'
import { withRivalAmounts, withRivalLengths } from './rival-amounts.js'
import { ancestorColumns } from './row-sources.js'
import type { Demand, ValueOrigin } from './value-origin.js'
import { distinctCount, isBlank, plain, type Sample } from './indexed-save.js'

/**
 * The explanation, with every other source that fits the recordings as well. A sent value must stay usable for finding
 * the record, so its rivals become pins on the param. Any other value gets them under `agree`.
 */
export function withRivals(question: Question, found: Explanation): Explanation {
  const { evidence, table, column, samples } = question
  const { source, kind } = found
  const asCopy = (rival: ValueOrigin): Explanation => fromSource(rival, column, 'copy')
  if (kind === 'literal') {
    const [copy, ...others] = rivalCells(question, found).map(asCopy)
    if (!copy) return found
    if (!isMoment(valuesIn(question)[0])) return agreeing(found, [copy, ...others])
    const namesake = namesakeMoment(question, [copy, ...others])
    if (namesake) return namesake
    // Rows that were seeded in one second share their time. It is no constant of the app, and no copy from further away.
    const hops = (one: Explanation): number => chainOf(one.source!).length
    return agreeing(
      copy,
      others.filter((one) => hops(one) <= hops(copy)),
    )
  }
  if (kind === 'step')
    return withRivalAmounts(question, question.isEffect ? withRivalLengths(question, found) : found, [
      ...question.evidence.rows.filter((one) => one.kind === 'lookup'),
      ...(question.isEffect ? ancestorColumns(question.evidence.schema, question, 1) : []),
    ])
  // Recordings are made on one day, on which a copied date may well be that day.
  if (kind === 'clock' && typeof found.spelled === 'object' && found.spelled.unit === 'day')
    return agreeing(found, rivalCells(question, found).map(asCopy))
  if (!source || valuesIn(question).every(isBlank)) return found
  if (kind === 'copy') {
    const rivals = rivalCells(question, found).map(asCopy)
    return namesakeMoment(question, [found, ...rivals]) ?? agreeing(found, rivals)
  }
  const converted = (source.rivals ?? []).filter((rival) => fitsAll(rival, question)).map(asCopy)
  if (source.kind !== 'param' && source.kind !== 'actor') return agreeing(found, converted)
  const own = source.kind === 'param' ? { param: paramOf(source) } : source.spelled
  const demands = rivalParams(question, source).map((other): Demand => [paramOf(other), own])
  const pinning = (more: readonly Demand[]): Explanation => ({
    ...found,
    source: { ...source, demands: [...(source.demands ?? []), ...demands, ...more] },
  })
  if (source.kind === 'actor') return agreeing(pinning([]), rivalCells(question, found).map(asCopy))
  if (source.transformed)
    return agreeing(pinning([]), [...rivalSlug(question, source).map(asCopy), ...converted])
  const cells =
    isNamedFor(source, question) || question.evidence.isSegment(source) ? [] : rivalCells(question, found)
  // A form that sends a stored value back is no sign that the app ignores the field.
  const others = cells.filter(({ name }) => !alike(name, source.name))
  // A form may offer the user's own name in a field that the app does not read.
  const actor = isNamedFor(source, question) ? undefined : evidence.actorIn(table, column, samples)
  return pinning([...others, ...(actor ? [actor] : [])].map((rival) => [paramOf(source), rival.spelled]))
}

/** A row's times are often all the same second. The one with the column's own name is the one that is copied. */
function namesakeMoment(question: Question, readings: readonly Explanation[]): Explanation | undefined {
  const [first, ...others] = readings.filter(({ source }) => source && isNamesake(source, question))
  return first && valuesIn(question).every(isMoment) ? agreeing(first, others) : undefined
}

function isMoment(value: Value | undefined): boolean {
  return /^1\d{9}(\d{3})?$|^20\d{12}$/.test(plain(value)) || parseTime(plain(value))?.dateOnly === false
}

/** Whether the explanation has several readings, and so cannot stand in a `match` or a `link`. */
export function hasRivals({ spelled }: Explanation): boolean {
  return typeof spelled === 'object' && 'agree' in spelled
}

/** Where a column was always 0 before, to set it to a sent amount and to add that amount look the same. */
export function withAddition(question: Question, sent: Explanation): Explanation {
  const step = sent.kind === 'sent' && sent.source ? explainStep(question, [sent.source]) : undefined
  const [first] = readingsOf(step?.spelled)
  const isAdded = isJsonObject(first) && first.times === sent.source?.spelled
  return agreeing(sent, step && isAdded ? [step] : [])
}

/** Where a number always went from the same value to the same other, to set it and to step it look the same. */
export function withStepOrConstant(question: Question, found: Explanation): Explanation {
  const { evidence, table, column, samples, isEffect } = question
  const [first] = samples
  const [from, to] = [samples.map(({ row }) => cell(row.before, column.name)), valuesIn(question)]
  const size = first && movedBy(first.row, column.name)
  if (!size || distinctCount(from) > 1 || distinctCount(to) > 1 || evidence.schema.refers(table, column))
    return found
  // A count that went from 1 to 0 may have been reset, unless the write takes away what it counts.
  const mayBeReset =
    plain(from[0]) === '1' &&
    plain(to[0]) === '0' &&
    (isEffect || evidence.named[0]?.change === 'added') &&
    evidence.schema.valuesOf(table, column.name).some((value) => Number(plain(value)) > 1)
  const constant = fromValues([to[0] ?? null], column)
  if (!mayBeReset && [from[0], to[0]].every(isBit)) {
    // Where older rows hold 1 and never more, it may be a flag. One that the record turns on has a precondition.
    const older = first.save.before(table.name).map((row) => cell(row, column.name))
    const mayBeFlag =
      found.kind === 'step' &&
      !(isEffect && isBlank(from[0])) &&
      !soundsLikeCounter(column.name) &&
      older.some((value) => !isBlank(value)) &&
      older.every((value) => value === null || isBit(value))
    return mayBeFlag ? agreeing(constant, [found]) : found
  }
  if (found.kind === 'literal')
    return agreeing(found, [
      { spelled: { step: Number(formatDecimal(size)) }, kind: 'step', holds: () => true },
    ])
  const isDoubtful = found.kind === 'step' && (mayBeReset || (isEffect && !soundsLikeCounter(column.name)))
  return isDoubtful ? agreeing(found, [constant]) : found
}

function isBit(value: Value | undefined): boolean {
  return /^[01]$/.test(plain(value))
}

/**
 * A number or a word that never varied may decide other cells: with a quantity of 1, a total looks like a copy of the
 * price. It is pinned, though a rule reads it. So is a number that a form only sent back, to the value that it had.
 */
export function steadyInput(
  question: Question,
  rule: string,
  { kind, source }: Explanation,
): Demand | undefined {
  const { evidence, table, column, samples } = question
  const refers = evidence.schema.refers(table, column)
  if (kind !== 'sent' || !source || evidence.isSegment(source) || table.key.includes(column.name))
    return undefined
  if (source.kind !== 'param' && source.kind !== 'item') return undefined
  const param = source.kind === 'item' ? source.name : paramOf(source)
  const all = evidence.saves.flatMap((save) => save.items(param))
  const [sent = null] = all
  if (samples.every(({ row }) => sameValue(cell(row.before, column.name), cell(row.after, column.name)))) {
    const isAmount =
      valuesIn(question).every(isNumber) &&
      !source.transformed &&
      (refers || !valuesIn(question).every((value) => /^[01]$/.test(plain(value))))
    return isAmount && question.isEffect && !column.name.includes('.')
      ? [param, { same_as: `${rule}.${column.name}`, before: true }]
      : undefined
  }
  const isSteady =
    source.kind === 'item'
      ? all.length > 1 && distinctCount(all) === 1
      : neverVaried(source, question) && all.length === evidence.saves.length
  const isOne = all.length === 1 && plain(sent) === '1' && column.type !== 'boolean'
  return !refers && (isSteady || isOne) && sent !== '' && isChoice(sent) ? [param, plain(sent)] : undefined
}

/** A column that stood still, and that a field which also stood still would give: a slug beside its title. */
export function followingField(
  question: Question,
  fields: readonly string[],
  moved: readonly string[],
): Explanation | undefined {
  const { evidence, column } = question
  if (column.name.includes('.') || valuesIn(question).every(isBlank)) return undefined
  const isShown = isTelling(question) && distinctCount(valuesIn(question)) > 1
  // It may also name whoever edited last, or follow a parent that the edit replaced.
  const actor =
    question.evidence.schema.refers(question.table, column) && soundsLikeLatest(column.name)
      ? evidence.actorIn(question.table, column, question.samples)
      : undefined
  const ofNewParent = ancestorColumns(question.evidence.schema, question, 1).filter(
    ({ name, spelled }) =>
      name === column.name &&
      moved.some((reference) => JSON.stringify(spelled.where).includes(JSON.stringify(`self.${reference}`))),
  )
  const source =
    actor ??
    [...evidence.params.filter((one) => isShown && fields.includes(paramOf(one))), ...ofNewParent].find(
      (one) => fitsAll(one, question),
    )
  const still: Explanation = {
    spelled: { same_as: `self.${column.name}`, before: true },
    kind: 'copy',
    holds: () => true,
  }
  return source && agreeing(still, [fromSource(source, column, 'copy')])
}

/**
 * A field that some saves left out, and whose column then stood still, lands if it is sent and otherwise moves
 * nothing. If the column was blank already, the app may as well blank it, as it does for an unticked box.
 */
export function ifSent({ column, samples }: Question, found: Explanation): Explanation | undefined {
  const { source } = found
  if (found.kind !== 'sent' || source?.kind !== 'param') return undefined
  const isUnsent = ({ save }: Sample): boolean => save.unsent?.includes(paramOf(source)) ?? false
  const isStill = ({ row }: Sample): boolean =>
    sameValue(cell(row.before, column.name), cell(row.after, column.name))
  const holds = (sample: Sample): boolean => (isUnsent(sample) ? isStill(sample) : found.holds(sample))
  const unsent = samples.find(isUnsent)
  if (!unsent || !samples.every(holds)) return undefined
  const stays = { ...found, spelled: { ...source.spelled, default: undefined, if_sent: true }, holds }
  const [fallback = null] = unsent.save.items(paramOf(source))
  const blanks = { ...found, spelled: { ...source.spelled, default: toPlain(fallback) } }
  return agreeing(stays, samples.every((sample) => found.holds(sample)) ? [blanks] : [])
}
