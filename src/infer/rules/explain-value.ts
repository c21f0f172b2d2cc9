import type { Transform } from '../../contract/expression.js'
import { parseTime } from '../../judge/values/time.js'
import { cell } from '../../model/value.js'
import { dateAndTime } from './explain-moment.js'
import { explainClock, explainExpiry, explainStep } from './explain-motion.js'
import {
  agreeing,
  type Explanation,
  fitsAll,
  fromSource,
  isNamedFor,
  isNamesake,
  isTelling,
  neverVaried,
  type Question,
  valuesIn,
} from './explanation.js'
import { alike, namesOldValueOf, soundsLikeAmount, withoutPrefix } from './names.js'
import { converted, type Habit } from './habit.js'
import { paramNames, paramOf, paramSource, spellHabit } from './param-sources.js'
import { explains, type ValueOrigin } from './value-origin.js'
import { explainRespelled } from './snapshots.js'
import { distinctCount, isBlank, isDistinctive, plain } from './indexed-save.js'
import { templated } from './explain-template.js'

const SHORTEST_CUT = 16

/** A column that is no reference. Undefined where nothing that was sent or moved accounts for it. */
export function explainValue(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const sent = [...(question.items ?? []), ...evidence.params].filter(
    (source) => !evidence.isRouteWord(source),
  )
  const fitting = sent.filter((source) => fitsAll(source, question))
  const named = fitting.find(
    (source) => isNamedFor(source, question) && !evidence.isSegment(source) && isFaithful(source, question),
  )
  if (named) return fromSource(named, column, 'sent')
  if (
    valuesIn(question).every(isBlank) &&
    distinctCount(valuesIn(question)) === 1 &&
    !samples.some(({ row }) => row.before)
  )
    return undefined

  const actor = evidence.actorIn(table, column, samples)
  const amounts = [
    ...sent.filter((source) => isAmount(source) && !evidence.isSegment(source)),
    ...evidence.rows.filter(
      (source) => source.kind === 'same_as' && !source.space && source.named?.sentColumns.has(source.name),
    ),
    ...evidence.lengths,
  ]
  const varied = fitting.filter((source) => !neverVaried(source, question))
  const told = isTelling(question) ? varied.find((source) => isFaithful(source, question)) : undefined
  const asSent = told && fromSource(told, column, 'sent')
  return (
    (valuesIn(question).some(isDistinctive) ? asSent : undefined) ??
    explainClock(question) ??
    explainStep(question, amounts) ??
    (actor && fromSource(actor, column, 'actor')) ??
    asSent ??
    partOfDate(question, fitting) ??
    copied(question) ??
    explainRespelled(question) ??
    cut(question, sent) ??
    dateAndTime(question, sent) ??
    templated(question, sent) ??
    otherwiseUnused(question, varied) ??
    listLength(question) ??
    textLength(question) ??
    explainStep(question, storedAmounts(question)) ??
    explainExpiry(question) ??
    negated(question, amounts)
  )
}

/** A ledger's line holds what its order's line takes out, with a minus. */
function negated(question: Question, amounts: readonly ValueOrigin[]): Explanation | undefined {
  const habit: Habit = [{ name: 'scale', factor: '-1' }]
  const isOne = (source: ValueOrigin): boolean => question.samples.every((one) => source.at(one).length === 1)
  const source = amounts
    .filter((one) => one.kind === 'same_as' && isOne(one))
    .map(
      (one): ValueOrigin => ({
        ...one,
        spelled: { ...one.spelled, ...spellHabit(habit) },
        transformed: true,
        at: (sample) => one.at(sample).map((value) => converted(value, habit) ?? null),
      }),
    )
    .find((one) => fitsAll(one, question))
  return source && distinctCount(valuesIn(question)) > 2
    ? fromSource(source, question.column, 'copy')
    : undefined
}

function isAmount({ transformed: isTransformed, spelled }: ValueOrigin): boolean {
  return !isTransformed || /"(amount|scale)"/.test(JSON.stringify(spelled.transform))
}

/** The older record's numbers by which the column may move, as a stock does by a cancelled order's quantity. */
function storedAmounts({ evidence, table, samples }: Question): ValueOrigin[] {
  return evidence.rows.filter((source) => {
    const { kind, named, space, name } = source
    const isOther =
      kind === 'same_as' &&
      named?.isEffect &&
      named.single &&
      named.change !== 'added' &&
      named.table !== table &&
      !space
    // Among many small numbers, one equals two steps by chance.
    return (
      isOther &&
      distinctCount(samples.map((sample) => source.at(sample)[0])) > (soundsLikeAmount(name) ? 1 : 2)
    )
  })
}

/** A transform that keeps little of a value, as `flag` does, fits by chance unless the names agree. */
function isFaithful(source: ValueOrigin, question: Question): boolean {
  if (!source.transformed) return true
  const isFlag = source.spelled.transform === 'flag'
  return isFlag ? alike(source.name, question.column.name) : !valuesIn(question).every(isBlank)
}

/** A small number counts as a sent date's month, week or day only if another column holds that date's year. */
function partOfDate(
  { evidence, table, column, samples }: Question,
  fitting: readonly ValueOrigin[],
): Explanation | undefined {
  const source = fitting.find((part) => {
    const year = evidence.params.find(
      (other) => other.name === 'year' && other.transformed && paramOf(other) === paramOf(part),
    )
    const isPart = part.transformed && ['month', 'week', 'day'].includes(part.name)
    return (
      isPart &&
      year &&
      table.columns.some((other) => samples.every((sample) => explains(year, other, sample)))
    )
  })
  return source && fromSource(source, column, 'sent')
}

function copied(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const values = valuesIn(question)
  const varies = distinctCount(values) > 1
  // Text that older rows hold too, or that every recording shows, is more likely a constant than a copy.
  const familiar =
    evidence.saves.length > 1 ||
    samples.some(({ save }) =>
      save.before(table.name).some((row) => plain(cell(row, column.name)) === plain(values[0])),
    )
  const convincing = (source: ValueOrigin): boolean => {
    if (
      source.named &&
      !source.named.single &&
      !samples.every(({ partner }) => partner?.rule === source.named?.name)
    )
      return false
    // If other rows gave the same value each time, it is a constant that they share.
    if (!varies && source.kind === 'actor_row' && distinctCount(samples.map(({ save }) => save.actor)) > 1)
      return false
    if (source.kind === 'actor_row')
      return (
        values.every((value) => typeof value === 'string' && isDistinctive(value)) &&
        (varies || alike(source.name, column.name) || !familiar || isOwnName(source, question))
      )
    if (isNamesake(source, question) && source.kind !== 'lookup' && source.place?.table !== table)
      return !values.every(isBlank)
    // Records that were all of one size are no sign that their old size is a constant.
    const isOldNumber =
      source.kind === 'before' &&
      namesOldValueOf(column.name, withoutPrefix(source.place!.table, source.name)) &&
      values.every((value) => /^\d\d+$/.test(plain(value)))
    return isOldNumber || (isTelling(question) && (varies || !familiar))
  }
  const ranked = ['same_as', 'before', 'lookup'].flatMap((kind) =>
    evidence.rows.filter((source) => source.kind === kind),
  )
  const namesakes = ranked.filter((source) => source.name !== column.name && isNamesake(source, question))
  const source = [...namesakes, ...ranked, ...evidence.actors].find(
    (one) => one.kind !== 'actor' && fitsAll(one, question) && convincing(one),
  )
  return source && fromSource(source, column, 'copy')
}

/** Whether no other user has the actor's value in that column, as with a login. */
function isOwnName({ place }: ValueOrigin, { evidence }: Question): boolean {
  const rows = place ? evidence.schema.rowsOf(place.table) : []
  return (
    rows.length > 1 && distinctCount(rows.map((row) => cell(row, place?.column.name ?? ''))) === rows.length
  )
}

function cut(question: Question, sent: readonly ValueOrigin[]): Explanation | undefined {
  const texts = valuesIn(question).map(plain)
  const longest = texts.reduce((a, b) => (b.length > a.length ? b : a), '')
  const ellipsis = /(…|\.\.\.)$/.exec(longest)?.[0] ?? ''
  // Cutting a time's text would drop its offset too. A time is explained as a moment, or not at all.
  if (longest.length < SHORTEST_CUT || parseTime(longest)) return undefined
  const cuts: Transform[] = [
    { name: 'cut', length: Array.from(longest).length, unit: 'chars', ellipsis },
    {
      name: 'cut',
      length: Math.max(...texts.map((text) => Buffer.byteLength(text))),
      unit: 'bytes',
      ellipsis,
    },
  ]
  const sources = sent
    .filter((source) => source.kind === 'param' && !source.transformed)
    .flatMap((source) =>
      cuts.flatMap((habit) => paramSource(question.evidence.saves, paramOf(source), [habit]) ?? []),
    )
  // In ASCII, a cut by characters is also one by bytes.
  const [source, ...others] = sources.filter((one) => fitsAll(one, question))
  const rivals = others.filter((one) => source && paramOf(one) === paramOf(source))
  return source && fromSource({ ...source, rivals }, question.column, 'sent')
}

/** A small sent value that the record holds once, and that no column is named for. */
function otherwiseUnused(question: Question, fitting: readonly ValueOrigin[]): Explanation | undefined {
  const { evidence, table, column, samples, isEffect } = question
  if (!isEffect || valuesIn(question).every(isBlank)) return undefined
  const source = fitting.find((one) => {
    const holders = table.columns.filter(
      (other) => !table.key.includes(other.name) && samples.every((sample) => explains(one, other, sample)),
    )
    return !one.transformed && !evidence.isSegment(one) && holders.length === 1
  })
  return source && fromSource(source, column, 'sent')
}

/** The number of a list's items, where that varied. */
function listLength(question: Question): Explanation | undefined {
  const source = question.evidence.lengths.find((one) => fitsAll(one, question))
  return source && distinctCount(valuesIn(question)) > 1
    ? fromSource(source, question.column, 'copy')
    : undefined
}

/** The size of a text that a row holds whole. Of a text that none holds, its size would show nothing but account for it. */
function textLength(question: Question): Explanation | undefined {
  const { evidence, column } = question
  const values = valuesIn(question)
  if (distinctCount(values) < 2 || !values.every((value) => /^\d\d+$/.test(plain(value)))) return undefined
  const [first, ...rivals] = paramNames(evidence.saves)
    .filter((name) => evidence.saves.every((save) => save.items(name).every((item) => save.holds(item))))
    .flatMap((name) =>
      (['byte_length', 'length'] as const).flatMap(
        (unit) => paramSource(evidence.saves, name, [{ name: unit }]) ?? [],
      ),
    )
    .filter((source) => fitsAll(source, question))
    .map((source) => fromSource(source, column, 'copy'))
  return first && { ...agreeing(first, rivals), source: undefined }
}
