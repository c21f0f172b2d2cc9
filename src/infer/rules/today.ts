// Recordings are mostly made on one day, so whatever follows its date looks like a constant: the number
// `INV-20270131-7`, a due date, or the day by which a row of totals is found.
import { datePattern, type Today, todayAs } from '../../judge/values/calendar.js'
import type { Interval } from '../../judge/values/time.js'
import { cell } from '../../model/value.js'
import { OFFSETS } from './explain-motion.js'
import { wordsOf } from './names.js'
import type { ValueOrigin } from './value-origin.js'

const DAY_MS = 864e5
/** A date that lies further off is a fixed one, such as the 9999-12-31 of a row that is still in force. */
const DAYS = { back: 31, ahead: 1830 }

const MONTHS_AHEAD = 24
const LONGEST_DATE = 36
const DATE = 'YYYY-MM-DD'
/** In each list, the longest first. */
const DAY_FORMATS = 'YYYY/MM/DD YYYYMMDD DD/MM/YYYY MM/DD/YYYY DD.MM.YYYY'.split(' ')
const WORDED_DAYS = ['MMMM D', 'MMM D', 'MMMM DD', 'MMM DD', 'D MMMM', 'D MMM', 'DD MMMM', 'DD MMM']
const LOOSE_DAYS = [
  ...WORDED_DAYS.map((day) => `${day}${day.startsWith('M') ? ',' : ''} YYYY`),
  ...'M/D/YYYY D/M/YYYY D.M.YYYY'.split(' '),
  ...WORDED_DAYS,
]
const OTHER_FORMATS = [
  ...DAY_FORMATS,
  ...'YYMMDD GGGG-[W]WW YYYY-[Q]Q YYYY-MM YYYY/MM YYYYMM YYMM [FY]YY'.split(' '),
  'MMMM YYYY',
  'MMM YYYY',
  'YYYY',
  'MMMM',
  'dddd',
]
/** What finds a day of each format in a text. */
const FINDERS = [DATE, ...DAY_FORMATS, ...LOOSE_DAYS].map((format) => ({
  format,
  finder: new RegExp(String.raw`(?<![a-z\d])${datePattern(format)}(?!\d)`, 'g'),
}))
/** A small number fits by chance, so its column must be named for it. */
const NUMBERS: Readonly<Record<string, readonly string[]>> = {
  quarter: ['Q', '[Q]Q'],
  month: ['M', 'MM', 'MMM'],
  week: ['W', 'WW', 'GGGG-WW', 'GGGGWW'],
  day: ['D', 'DD', 'ddd'],
  weekday: ['ddd'],
  hour: ['H', 'HH'],
}
/** A date, and perhaps a round time of day. */
const DATED = /^(\d{4}-\d\d-\d\d)(?:([T ])(\d\d)(:00(?::00(?:\.0+)?)?|:59:59(?:\.\d+)?)?(Z|\+00(?::00)?)?)?$/

/** A text, and when it was written. */
export interface Sighting {
  readonly text: string
  readonly when: Interval
}

export const TODAYS: readonly ValueOrigin[] = [DATE, ...OTHER_FORMATS].map((format) => originOf({ format }))

export function originOf(today: Today): ValueOrigin {
  const { format, zone = 'UTC', plusDays = 0 } = today
  return {
    spelled: {
      today: format,
      ...(zone !== 'UTC' && { zone }),
      ...(plusDays !== 0 && { plus_days: plusDays }),
    },
    kind: 'lookup',
    name: 'today',
    at: ({ save }) => todayAs(today, save.database.period).slice(0, 1),
  }
}

export function fitsEach(today: Today, sightings: readonly Sighting[]): boolean {
  return sightings.every(({ text, when }) => todayAs(today, when).includes(text))
}

/** The ways in which each text names the period that it was written in. Of dates, the longest period comes first. */
export function presentPeriods(column: string, sightings: readonly Sighting[]): Today[] {
  const text = sightings[0]?.text ?? ''
  if (text === '' || text.length > LONGEST_DATE) return []
  const [, date, , hour] = DATED.exec(text) ?? []
  const time = text.slice(DATE.length)
  const formats = date
    ? [
        ...['YYYY-01-01', 'YYYY-MM-01', DATE].map((start) => start + time),
        ...(hour ? [DATE + time.replace(hour, 'HH')] : []),
      ]
    : [...OTHER_FORMATS, ...wordsOf(column).flatMap((word) => cell(NUMBERS, word) ?? [])]
  // Midnight, or a number alone, is some zone's present hour at any time.
  const zonesOf = (format: string): string[] => [
    'UTC',
    ...(format.includes('H') && hour && hour !== '00' ? OFFSETS : []),
  ]
  return formats.flatMap(
    (format) =>
      zonesOf(format)
        .map((zone) => ({ format, zone }))
        .find((today) => fitsEach(today, sightings)) ?? [],
  )
}

/** The days that stand in a text, each as so many days from when it was written. */
export function daysIn({ text, when }: Sighting): { readonly text: string; readonly today: Today }[] {
  const found: { text: string; today: Today }[] = []
  for (const { format, finder } of /\d/.test(text) ? FINDERS : []) {
    for (const date of new Set(text.match(finder))) {
      if (found.some((longer) => longer.text !== date && longer.text.includes(date))) continue
      const plusDays = distanceOf(format, { text: date, when })
      if (plusDays !== undefined) found.push({ text: date, today: { format, plusDays } })
    }
  }
  return found
}

function distanceOf(format: string, sighting: Sighting): number | undefined {
  for (let plusDays = -DAYS.back; plusDays <= DAYS.ahead; plusDays++)
    if (fitsEach({ format, plusDays }, [sighting])) return plusDays
  return undefined
}

/** The ways in which each text is a fixed number of days from when it was written, perhaps at a round time of day. */
export function daysAway(sightings: readonly Sighting[]): Today[] {
  const [first] = sightings
  if (!first || first.text.length > LONGEST_DATE) return []
  const time = DATED.test(first.text) ? first.text.slice(DATE.length) : ''
  return daysIn(first)
    .map(({ today }) => ({ ...today, format: today.format + time }))
    .filter((today) => fitsEach(today, sightings))
}

/** Saves that a script makes in one moment all have the same time in a file's name, or in a count since 1970. */
export function holdsPresent({ text, when }: Sighting): boolean {
  const days = todayAs({ format: 'YYYYMMDD', zone: 'any' }, when)
  return (text.match(/\d{8}[T_-]?\d{2,}/g) ?? []).some(
    (digits) =>
      days.some((day) => digits.startsWith(day)) ||
      [1, 1000].some((unit) => Math.abs(Number(digits) * unit - when.closedAt) <= DAY_MS),
  )
}

/** Whether a text names a month that is near, but not the present one, as a rent's or an instalment's does. */
export function holdsNearMonth({ text, when }: Sighting): boolean {
  const months = (format: string, ...distances: number[]): string[] =>
    distances.flatMap((distance) => {
      const date = new Date(when.closedAt)
      const at = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + distance)
      return todayAs({ format }, { openedAt: at, closedAt: at })
    })
  const named = months('MMMM', -1, 1).some((name) =>
    new RegExp(String.raw`\b${name}\b(?! \d\d?\b| [a-z])`).test(text),
  )
  const ahead = Array.from({ length: MONTHS_AHEAD }, (_, at) => at + 1)
  return (named && daysIn({ text, when }).length === 0) || months('YYYY-MM', -1, ...ahead).includes(text)
}

export function dayOf(at: number): number {
  return Math.floor(at / DAY_MS)
}
