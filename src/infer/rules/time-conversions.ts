// A sent time that is stored in another zone or format. The distance between the two gives an offset, and every zone
// that had this offset on the recorded days is a reading: a summer's recordings cannot tell Paris from +02:00.
import { attempt, Indeterminate } from '../../judge/indeterminate.js'
import { readTime, type TimeTransform } from '../../judge/values/convert-time.js'
import { clockOf, parseTime, type Time, zoneOffset } from '../../judge/values/time.js'
import { transformed } from '../../judge/values/transform.js'
import { distinct } from '../../model/collections.js'
import type { ColumnType } from '../../model/schema.js'
import { cell, itemsOf, type Value } from '../../model/value.js'
import type { Habit, SentValues } from './habit.js'
import { type IndexedSave, plain, valueKey } from './indexed-save.js'

const [MINUTE, HOUR, DAY] = [6e4, 36e5, 864e5]
const MOST_CELLS = 50
const DATE = 'YYYY-MM-DD'

/** A column of times shows no format, so each precision is tried, the finest first. */
const ISO_FORMATS = [
  'iso',
  ...[6, 5, 4, 3, 2, 1].map((places) => `${DATE}THH:mm:ss.${'S'.repeat(places)}`),
  `${DATE}THH:mm:ss`,
  `${DATE}THH:mm`,
]

type Reading = Pick<TimeTransform, 'from' | 'order'>

/** Each conversion that fits, followed by its rivals. */
export function timeConversions(
  saves: readonly IndexedSave[],
  sent: SentValues,
  fitting: (habits: readonly Habit[]) => Habit[],
): Habit[][] {
  const texts = sent.flat().map(plain)
  const places = Math.max(0, ...texts.map((one) => parseTime(one)?.fraction.length ?? 0))
  // The time with the longest fraction shows best what is lost of one.
  const text = texts.find((one) => one !== '' && (parseTime(one)?.fraction.length ?? 0) === places) ?? ''
  const save = saves.find(({ index }) => sent[index]?.map(plain).includes(text))
  const readings = readingsOf(text)
  if (!save || readings.length === 0) return []
  return storedTimes(save).flatMap(({ format, time: stored }) => {
    const found = readings.flatMap(([reading, time]) => {
      // A stored date has lost its hours, so its distance from the sent time shows no zone.
      const apart = stored.dateOnly
        ? 0
        : time.wall - (time.offset ?? 0) - (stored.wall - (stored.offset ?? 0))
      // The stored time may have lost its seconds, or have been rounded up.
      const gap = Math.round(apart / (15 * MINUTE)) * 15 * MINUTE
      if (Math.abs(gap) > 14 * HOUR || Math.abs(apart - gap) >= MINUTE) return []
      // A time with no zone is the site's, and is stored in UTC. One with a zone is stored in the site's.
      const [side, offset] = time.offset === undefined ? ['from', gap] : ['to', -gap]
      const zones =
        gap === 0
          ? [{}]
          : [offsetText(offset), ...zonesWith(offset, time.wall)].map((zone) => ({ [side]: zone }))
      for (const kept of format === 'iso' ? ISO_FORMATS : [format]) {
        const habits = zones.map((zone): Habit => [{ name: 'time', format: kept, ...reading, ...zone }])
        const fits = fitting([...habits, ...roundedFirst(habits, kept, places)])
        if (fits.length > 0) return fits
      }
      return []
    })
    return found.length > 0 ? [found] : []
  })
}

/** A format cuts off the places of a second that it has no room for. PostgreSQL and MySQL round them instead. */
function roundedFirst(habits: readonly Habit[], format: string, sentPlaces: number): Habit[] {
  const places = /S+/.exec(format)?.[0].length ?? 0
  const losesPlaces = /ss|^unix$/.test(format) && places < sentPlaces
  return losesPlaces ? habits.map((habit) => [{ name: 'round', places }, ...habit]) : []
}

/** A moment's day may be taken in any zone. These are the furthest west and east that give the recorded days too. */
export function otherDays(habit: Habit, sent: readonly Value[]): Habit[] {
  const [step] = habit
  const isDay = step?.name === 'date' ? step.part === 'date' : step?.name === 'time' && step.format === DATE
  if (!step || !isDay || !sent.every((value) => parseTime(plain(value))?.offset !== undefined)) return []
  const fitting = Array.from(
    { length: 27 },
    (_, at): TimeTransform => ({ name: 'time', format: DATE, to: offsetText((at - 12) * HOUR) }),
  ).filter((other) => sent.every((value) => transformed(value, other) === transformed(value, step)))
  return distinct([fitting.slice(0, 1), fitting.slice(-1)]).filter(({ length }) => length > 0)
}

function readingsOf(text: string): (readonly [Reading, Time])[] {
  const unit = { 10: 'unix', 13: 'unix_ms' }[text.length]
  const hasOrder = /^\d{1,2}[/.-]\d{1,2}[/.-]\d{4}/.test(text)
  const readings: Reading[] = hasOrder
    ? [{ order: 'dmy' }, { order: 'mdy' }]
    : [unit && /^\d+$/.test(text) ? { from: unit } : {}]
  return readings.flatMap((reading) => {
    const time = attempt(() => readTime(text, reading))
    return time && !(time instanceof Indeterminate) ? [[reading, time] as const] : []
  })
}

/** The times that the save wrote, apart from the present time and those that were sent as they are. */
function storedTimes(save: IndexedSave): { format: string; time: Time }[] {
  const { period } = save.database
  const sent = new Set(Object.values(save.params).flatMap(itemsOf).map(valueKey))
  const found = save.changes.flatMap(({ table, after, columns }) =>
    (period.tables.find(({ name }) => name === table)?.columns ?? []).flatMap(({ name, type }) => {
      const value = columns.includes(name) ? cell(after, name) : undefined
      const text = plain(value)
      const format = timeFormatOf(text, type)
      const isTyped = type === 'timestamp' || type === 'date'
      if (!value || !format || clockOf(value, period) || (isTyped && sent.has(valueKey(value)))) return []
      const time = readTime(text, { from: format })
      return time ? [{ format, time }] : []
    }),
  )
  return distinct(found).slice(0, MOST_CELLS)
}

export function timeFormatOf(text: string, type: ColumnType): string | undefined {
  if (/^\d+$/.test(text)) return { 10: 'unix', 13: 'unix_ms', 14: 'YYYYMMDDHHmmss' }[text.length]
  const [whole, between, seconds, fraction, zone = ''] =
    /^\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(?:\.(\d+))?(.*))?$/.exec(text) ?? []
  if (whole === undefined) return undefined
  if (!between) return DATE
  if (type === 'timestamp') return 'iso'
  if (/[1-9]/.test(zone)) return undefined
  return `YYYY-MM-DD${between}HH:mm${seconds ? ':ss' : ''}${fraction ? `.${'S'.repeat(fraction.length)}` : ''}${zone}`
}

function offsetText(offset: number): string {
  return `${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`
}

/** Of the zones that had the offset then, one for each way in which clocks change in the year around. */
function zonesWith(offset: number, wall: number): string[] {
  const days = Array.from({ length: 122 }, (_, at) => wall + (at - 61) * 3 * DAY)
  const remote = (zone: string): number => Number(!/^(Europe|America|Australia)\//.test(zone))
  const zones = Intl.supportedValuesOf('timeZone')
    .filter((zone) => zoneOffset(zone, wall - offset) === offset)
    .sort((a, b) => remote(b) - remote(a))
    .map((zone) => ({ zone, offsets: days.map((day) => zoneOffset(zone, day)) }))
    .filter(({ offsets }) => offsets.some((other) => other !== offset))
  return distinct(zones, ({ offsets }) => offsets.join()).map(({ zone }) => zone)
}
