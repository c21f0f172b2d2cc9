// Cells and links that follow the date of the write.
import { datePattern, type Today, todayAs } from '../../judge/values/calendar.js'
import { clockOf, parseTime } from '../../judge/values/time.js'
import { distinct } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { agreeing, type Explanation, fromSource, type Question } from './explanation.js'
import { isBlank, isDistinctive, plain, storedIn } from './indexed-save.js'
import { soundsLikeId } from './names.js'
import { LEAST_OLDER_ROWS } from './regularities.js'
import {
  dayOf,
  daysAway,
  fitsEach,
  holdsNearMonth,
  holdsPresent,
  originOf,
  presentPeriods,
  type Sighting,
} from './today.js'

const ENOUGH_VALUES = 3
const LONGEST_MONTH = 31
/** A week's first day lies at most this far back. */
const WEEK = 7
const WEEKS = 52

function sightingsOf({ column, samples }: Question): Sighting[] {
  return samples.map((sample) => ({
    text: plain(storedIn(sample, column.name)),
    when: sample.save.database.period,
  }))
}

function readingsOf(question: Question): Today[] {
  const sightings = sightingsOf(question)
  if (isId(question.evidence, question.table, question.column.name, sightings[0]?.text)) return []
  const all = [...presentPeriods(question.column.name, sightings), ...daysAway(sightings)]
  return distinct(all, (today) => JSON.stringify(originOf(today).spelled))
}

/** An id may well be 2027. */
function isId({ schema }: KindEvidence, table: Table, column: string, text = ''): boolean {
  return /^\d{1,4}$/.test(text) && (soundsLikeId(column) || schema.targetOf(table, column) !== undefined)
}

function explained({ column }: Question, readings: readonly Today[]): Explanation[] {
  return readings.map((today) => fromSource(originOf(today), column, 'copy'))
}

/** Whether some of the values lie near the day of their save. No later save need have those, so they tell no rows apart. */
export function holdsDates(question: Question): boolean {
  return distinct(sightingsOf(question), ({ text }) => text).some(
    (one) => holdsNearMonth(one) || daysAway([one]).length > 0,
  )
}

/** Values that varied with the dates of their saves. */
export function explainCalendar(question: Question): Explanation | undefined {
  const [first, ...rivals] = explained(question, readingsOf(question))
  return first && agreeing(first, rivals)
}

/** A value that never varied is fixed, or follows the date. Rows from earlier days may show which. Else the check demands both. */
export function constantOrCalendar(question: Question, constant: Explanation): Explanation {
  const readings = readingsOf(question)
  const [own] = sightingsOf(question)
  if (!own || readings.length === 0) return constant
  const daysAgo = ({ when }: Sighting): number => dayOf(own.when.openedAt) - dayOf(when.openedAt)
  const older = olderSightings(question).filter((one) => daysAgo(one) > 0)
  const texts = new Set(older.map(({ text }) => text))
  const [first, ...rivals] = explained(
    question,
    readings.filter((today) => fitsEach(today, older)),
  )
  if (first && texts.size >= ENOUGH_VALUES) return agreeing(first, rivals)
  const isFixed =
    !first && [...texts].join() === own.text && older.some((one) => daysAgo(one) > LONGEST_MONTH)
  return isFixed ? constant : agreeing(constant, explained(question, readings))
}

/** Whether a value that never varied, and that nothing else explains, is still too much of its time to be a constant. */
export function isOfItsTime(question: Question): boolean {
  const [own] = sightingsOf(question)
  return (
    own !== undefined &&
    (isOwnNumbering(question, own) ||
      holdsPresent(own) ||
      (holdsNearMonth(own) && !isInSentDate(question.evidence, { format: 'YYYY-MM' }, own.text)) ||
      isLatestInTurn(question, own))
  )
}

/** Older rows took one value after another, as they do the current term, sprint or exchange rate. */
function isLatestInTurn(question: Question, own: Sighting): boolean {
  if (!/\d/.test(own.text)) return false
  const older = olderSightings(question).sort((a, b) => a.when.openedAt - b.when.openedAt)
  const texts = [...older, own].map(({ text }) => text)
  const turns = texts.filter((text, at) => text !== texts[at - 1])
  const isRising = turns.every(
    (text, at) => at === 0 || turns[at - 1]!.localeCompare(text, 'en', { numeric: true }) <= 0,
  )
  // Small codes fall into a few runs by chance.
  const noneReturns = turns.length === new Set(texts).size && isDistinctive(own.text)
  return (
    new Set(older.map(({ when }) => dayOf(when.openedAt))).size >= LEAST_OLDER_ROWS &&
    turns.length >= ENOUGH_VALUES &&
    (isRising || noneReturns)
  )
}

/** Apps number weeks and weekdays in several ways, each within one of ISO's. */
function isOwnNumbering({ column: { name } }: Question, { text, when }: Sighting): boolean {
  const [week] = todayAs({ format: 'W' }, when)
  const isWeekday = /week_?day|day_?of_?week|^(dow|wday)$/i.test(name)
  const [own, cycle] = isWeekday ? [new Date(when.closedAt).getUTCDay(), WEEK] : [Number(week), WEEKS]
  const apart = Math.abs(Number(text) - own) % cycle
  const isNamed = isWeekday || /^(\w+_)?week(_?(no|num|number|of_?year))?$/i.test(name)
  return isNamed && /^\d\d?$/.test(text) && Math.min(apart, cycle - apart) <= 1
}

/** The column's values in older rows, each with the time that its row is stamped with. */
function olderSightings({ evidence, table, column, samples }: Question): Sighting[] {
  const stamps = table.columns.filter(
    ({ name }) =>
      name !== column.name &&
      samples.every((sample) => clockOf(storedIn(sample, name), sample.save.database.period)),
  )
  const stamp = stamps.find(({ name }) => /creat|insert/i.test(name)) ?? stamps[0]
  if (!stamp) return []
  return evidence.saves[0]!.before(table.name).flatMap((row) => {
    const [value, at] = [cell(row, column.name), momentOf(plain(cell(row, stamp.name)))]
    return at === undefined || isBlank(value)
      ? []
      : { text: plain(value), when: { openedAt: at, closedAt: at } }
  })
}

function momentOf(text: string): number | undefined {
  return /^\d{10}(\d{3})?$/.test(text) ? Number(text.padEnd(13, '0')) : parseTime(text)?.wall
}

/** The one present period by which a link may find these rows. */
export function linkedPeriod(question: Question): Explanation | undefined {
  const { evidence, table, column } = question
  const sightings = sightingsOf(question)
  if (isId(evidence, table, column.name, sightings[0]?.text)) return undefined
  const period = onePeriod(evidence, table, column.name, sightings)
  return period && explained(question, [period])[0]
}

/** On the first of a month, its row is also that of the day. The other rows show which. */
function onePeriod(
  { schema }: KindEvidence,
  table: Table,
  column: string,
  sightings: readonly Sighting[],
): Today | undefined {
  const periods = presentPeriods(column, sightings)
  if (periods.length < 2) return periods[0]
  const texts = [...new Set(schema.valuesOf(table, column).map(plain))].filter((text) => text !== '')
  return texts.length >= ENOUGH_VALUES
    ? periods.find(({ format }) => texts.every((text) => new RegExp(`^${datePattern(format)}$`).test(text)))
    : undefined
}

/** A link cannot hold `agree`, so a constant in it that names the present period is taken for that. */
export function withPresentPeriods(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const { link, change } = rule.keys
    const table = evidence.schema.tables.get(String(rule.keys.table))
    if (!table || !isJsonObject(link)) return rule
    const terms = Object.entries(link).map(([column, text]) => {
      if (typeof text !== 'string' || isId(evidence, table, column, text)) return [column, text]
      const sightings = evidence.saves.map(({ database }) => ({ text, when: database.period }))
      const period = onePeriod(evidence, table, column, sightings)
      const isNear =
        presentPeriods(column, sightings).length > 0 ||
        daysAway(sightings).some(({ plusDays = 0 }) => Math.abs(plusDays) < WEEK)
      if (period && !isInSentDate(evidence, period, text)) return [column, originOf(period).spelled]
      if (isNear && change !== 'none')
        evidence.misses.add(
          `the rows of ${table.name} that moved all had one ${column}, which may follow the date of the write or a sent one. Record saves in which that is another`,
        )
      return [column, text]
    })
    return { ...rule, keys: { ...rule.keys, link: Object.fromEntries(terms) } }
  })
}

function isInSentDate({ params, saves }: KindEvidence, period: Today, text: string): boolean {
  return params.some((param) =>
    saves.every((save) => {
      const at = parseTime(plain(param.at({ save, row: {} })[0]))?.wall
      return at !== undefined && fitsEach(period, [{ text, when: { openedAt: at, closedAt: at } }])
    }),
  )
}
