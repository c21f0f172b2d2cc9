// Recordings can fit two readings of a column at once. The check then demands both, and is INDETERMINATE where they part.
import { movedBy, unmoved } from '../../judge/ledger.js'
import { formatDecimal } from '../../model/decimal.js'
import { toPlain } from '../../model/json.js'
import { cell, isNumber, sameValue, type Value } from '../../model/value.js'
import { isChoice } from '../scaffold/sent-values.js'
import type { KindEvidence } from './evidence.js'
import { explainStep } from './explain-motion.js'
import {
  type Explanation,
  fitsAll,
  fromSource,
  fromValues,
  isNamedFor,
  isTelling,
  neverVaried,
  type Question,
  valuesIn,
} from './explanation.js'
import { parentColumns } from './inherited.js'
import { alike, soundsLikeCounter, soundsLikeLatest } from './names.js'
import { paramOf, paramSource } from './param-sources.js'
import { explains, type ValueOrigin, type Spelled } from './value-origin.js'
import { distinctCount, isBlank, isDistinctive, plain, type Sample } from './indexed-save.js'

function agreeing(first: Explanation, rivals: readonly Explanation[]): Explanation {
  if (rivals.length === 0) return first
  const all = [first, ...rivals]
  return {
    ...first,
    spelled: { agree: all.map(({ spelled }) => spelled) },
    holds: (sample) => all.every(({ holds }) => holds(sample)),
  }
}

/** A constant of a new row may be a copy from its parent or its author, as a tenant or a currency is. */
export function withInherited(question: Question, constant: Explanation): Explanation {
  const { evidence, table, column } = question
  const isZero = valuesIn(question).every(isBlank)
  // Most columns are blank, so a blank one needs a parent in which other rows hold an amount, or older rows that copied theirs.
  const holdsAmounts = ({ place, name, space }: ValueOrigin): boolean =>
    !space &&
    place !== undefined &&
    evidence.schema
      .rowsOf(place.table)
      .some((row) => isNumber(cell(row, name)) && Number(plain(cell(row, name))) > 1)
  const isCopiedElsewhere = (source: ValueOrigin): boolean =>
    source.kind === 'lookup' &&
    evidence.worlds.some((world) =>
      world
        .before(table.name)
        .some(
          (row) => !isBlank(cell(row, column.name)) && explains(source, column, { world, row: unmoved(row) }),
        ),
    )
  const target = evidence.schema.targetOf(table, column.name)
  const isLike = ({ name, space }: ValueOrigin): boolean =>
    name === column.name || (target !== undefined && space === target && alike(name, column.name))
  const isAmount = valuesIn(question).every((value) => isNumber(value) && isDistinctive(value))
  const old = evidence.rows.filter(
    ({ kind, named }) =>
      kind === 'before' && named?.single && !isZero && isDistinctive(valuesIn(question)[0]),
  )
  const candidates = [
    parentColumns(question),
    evidence.actors.filter(({ kind }) => kind === 'actor_row'),
    old,
  ]
  const rivals = candidates.flatMap(
    (sources) =>
      sources.find(
        (source) =>
          (isLike(source) || isAmount || source.kind === 'before') &&
          fitsAll(source, question) &&
          (!isZero || holdsAmounts(source) || isCopiedElsewhere(source)),
      ) ?? [],
  )
  const [copy, ...others] = rivals.map((source) => fromSource(source, column, 'copy'))
  if (!copy) return constant
  // Rows that were seeded in one second share their time, which makes it no constant of the app.
  const isMoment = /^(1\d{9}(\d{3})?$|20\d\d-\d\d-\d\d[T ]\d\d:)/.test(plain(valuesIn(question)[0]))
  return isMoment ? agreeing(copy, others) : agreeing(constant, [copy, ...others])
}

/** Where a column was always 0 before, to set it to a sent amount and to add that amount look the same. */
export function withAddition(question: Question, sent: Explanation): Explanation {
  const step = sent.kind === 'sent' && sent.source ? explainStep(question, [sent.source]) : undefined
  const isAdded = typeof step?.spelled === 'object' && step.spelled.times === sent.source?.spelled
  return agreeing(sent, step && isAdded ? [step] : [])
}

/** Of single words, the lower case and the slug look the same. A hyphen in an older row hints at the slug. */
export function withSlug(question: Question, sent: Explanation): Explanation {
  const { evidence, table, column } = question
  const { source } = sent
  if (source?.kind !== 'param' || source.spelled.transform !== 'lower') return sent
  const slug = paramSource(evidence.worlds, paramOf(source), [{ name: 'slug' }])
  const hasHyphen = (value: Value | undefined): boolean => plain(value).includes('-')
  const isHinted =
    /slug/i.test(column.name) ||
    (!valuesIn(question).some(hasHyphen) &&
      evidence.schema.rowsOf(table).some((row) => hasHyphen(cell(row, column.name))))
  // It is not called sent, since a record cannot be matched by two readings.
  return slug && isHinted && fitsAll(slug, question)
    ? agreeing({ ...sent, kind: 'copy' }, [fromSource(slug, column, 'sent')])
    : sent
}

/** Where a number always went from the same value to the same other, to set it and to step it look the same. */
export function withStepOrConstant(question: Question, found: Explanation): Explanation {
  const { evidence, table, column, samples, isEffect } = question
  const [first] = samples
  const [from, to] = [samples.map(({ row }) => cell(row.before, column.name)), valuesIn(question)]
  const size = first && movedBy(first.row, column.name)
  if (!size || distinctCount(from) > 1 || distinctCount(to) > 1 || evidence.schema.refers(table, column))
    return found
  // 0 to 1 is a flag or a first count, and either reading is right for both.
  if ([from[0], to[0]].every((value) => /^[01]$/.test(plain(value)))) return found
  if (found.kind === 'literal')
    return agreeing(found, [
      { spelled: { step: Number(formatDecimal(size)) }, kind: 'step', holds: () => true },
    ])
  const isDoubtful = found.kind === 'step' && isEffect && !soundsLikeCounter(column.name)
  return isDoubtful
    ? agreeing(found, [
        fromValues(
          to.slice(0, 1).map((value) => value ?? null),
          column,
        ),
      ])
    : found
}

/**
 * A number or a word that never varied may decide other cells: with a quantity of 1, a total looks like a copy of the
 * price. It is pinned, though a rule reads it. So is a number that a form only sent back, to the value that it had.
 */
export function steadyInput(
  question: Question,
  rule: string,
  { kind, source }: Explanation,
): [string, Spelled] | undefined {
  const { evidence, table, column, samples } = question
  const refers = evidence.schema.refers(table, column)
  if (kind !== 'sent' || !source || evidence.isSegment(source) || table.key.includes(column.name))
    return undefined
  if (source.kind !== 'param' && source.kind !== 'item') return undefined
  const param = source.kind === 'item' ? source.name : paramOf(source)
  const all = evidence.worlds.flatMap((world) => world.items(param))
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
      : neverVaried(source, question) && all.length === evidence.worlds.length
  const isOne = all.length === 1 && plain(sent) === '1' && column.type !== 'boolean'
  return !refers && (isSteady || isOne) && sent !== '' && isChoice(sent) ? [param, plain(sent)] : undefined
}

/**
 * Two sources may have been equal in every recording, as a billing and a shipping address often are. Unless the
 * column's name tells which one it holds, they must stay equal.
 */
export function withEqualSources(question: Question, found: Explanation): Explanation {
  const { evidence, table, column } = question
  const { source } = found
  if (!source || valuesIn(question).every(isBlank)) return found
  const varies = distinctCount(valuesIn(question)) > 1
  const isRival = (other: ValueOrigin): boolean =>
    other !== source &&
    fitsAll(other, question) &&
    (isNamedFor(other, question) || !isNamedFor(source, question)) &&
    source.name !== column.name
  const columns = [...evidence.rows, ...evidence.actors, ...parentColumns(question)]
  const twins = columns.filter(
    (other) =>
      varies && isOfSameRow(source, other) && isRival(other) && differElsewhere(evidence, source, other),
  )
  if (twins.length > 0)
    return agreeing(
      found,
      twins.map((other) => fromSource(other, column, 'copy')),
    )
  if (source.kind === 'same_as') {
    const isSent = ({ kind, named, name }: ValueOrigin): boolean =>
      kind === 'same_as' && named === source.named && named?.sentColumns.has(name) === true
    const rivals =
      varies && isSent(source)
        ? evidence.rows.filter((other) => isSent(other) && isRival(other) && other.space === source.space)
        : []
    return agreeing(
      found,
      rivals.map((other) => fromSource(other, column, 'copy')),
    )
  }
  if (source.kind !== 'param' && source.kind !== 'actor') return found
  const target = evidence.schema.targetOf(table, column.name)
  // A constant fits many small numbers, so it needs a sign that the param is an id of the same sort.
  const isSameSort = ({ name }: ValueOrigin): boolean =>
    target !== undefined &&
    table.columns.some(
      (other) => alike(other.name, name) && evidence.schema.targetOf(table, other.name) === target,
    )
  const rivals = evidence.params.filter(
    (other) =>
      paramOf(other) !== paramOf(source) &&
      JSON.stringify(other.spelled.transform) === JSON.stringify(source.spelled.transform) &&
      (varies || isSameSort(other)) &&
      isRival(other),
  )
  const own = source.kind === 'param' ? { param: paramOf(source) } : source.spelled
  const demands = [...(source.demands ?? []), ...rivals.map((other) => [paramOf(other), own] as const)]
  return { ...found, source: { ...source, demands } }
}

function isOfSameRow(a: ValueOrigin, b: ValueOrigin): boolean {
  const rowOf = ({ kind, spelled, named }: ValueOrigin): string =>
    JSON.stringify([kind, spelled.where ?? named?.name])
  return (
    a.place !== undefined && a.place.table === b.place?.table && a.name !== b.name && rowOf(a) === rowOf(b)
  )
}

function differElsewhere({ schema }: KindEvidence, a: ValueOrigin, b: ValueOrigin): boolean {
  const isSameSort = a.space === b.space && a.place?.column.type === b.place?.column.type
  return (
    isSameSort &&
    a.place !== undefined &&
    schema.rowsOf(a.place.table).some((row) => !sameValue(cell(row, a.name), cell(row, b.name)))
  )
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
  const ofNewParent = parentColumns(question).filter(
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
  const isUnsent = ({ world }: Sample): boolean => world.save.unsent?.includes(paramOf(source)) ?? false
  const isStill = ({ row }: Sample): boolean =>
    sameValue(cell(row.before, column.name), cell(row.after, column.name))
  const holds = (sample: Sample): boolean => (isUnsent(sample) ? isStill(sample) : found.holds(sample))
  const unsent = samples.find(isUnsent)
  if (!unsent || !samples.every(holds)) return undefined
  const stays = { ...found, spelled: { ...source.spelled, default: undefined, if_sent: true }, holds }
  const [fallback = null] = unsent.world.items(paramOf(source))
  const blanks = { ...found, spelled: { ...source.spelled, default: toPlain(fallback) } }
  return agreeing(stays, samples.every((sample) => found.holds(sample)) ? [blanks] : [])
}
