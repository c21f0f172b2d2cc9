import type { ClockUnit, Source } from '../../contract/expression.js'
import type { ClockDefault } from '../../model/schema.js'
import { isBytes, isNumber, textOf, type Value } from '../../model/value.js'
import { cannotEvaluate } from '../indeterminate.js'

export interface Time {
  /** The whole seconds on its own wall clock, as if that were UTC, in epoch milliseconds. */
  readonly wall: number
  /** The digits after the second's point, with no trailing zero. */
  readonly fraction: string
  /** Milliseconds east of UTC, where the text says. */
  readonly offset: number | undefined
  readonly dateOnly: boolean
}

export interface Interval {
  readonly openedAt: number
  readonly closedAt: number
  /** As in `Period`. The zone `local` stands for these. */
  readonly zones?: readonly string[]
}

// A zone's name may follow its offset, as Go prints it. Alone, `EST` or `PM` would change the time.
const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?: ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)(?: [A-Z]{2,5})?)?)?$/
const OFFSET = /^([+-])(\d\d):?(\d\d)?$/
const MILLISECONDS: Record<ClockUnit, number> = { ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, minute: 6e4, day: 864e5 }

const UTC_CLOCKS = (['s', 'ms', 'us', 'ns'] as const).map((unit) => ({ unit, zone: 'UTC', skewS: 2 }))
const LOCAL_CLOCK = { unit: 's' as const, zone: 'local', skewS: 2 }
const QUARTER_MS = 9e5
/** Every zone lies a whole number of quarter hours from UTC, between -12:00 and +14:00. */
export const ANY_OFFSET = Array.from({ length: 105 }, (_, quarters) => (quarters - 48) * QUARTER_MS)

export function parseTime(text: string): Time | undefined {
  const [, year, month, day, hour, minute = '00', second = '00', fraction = '', zone] = ISO.exec(text) ?? []
  if (year === undefined) return undefined
  const spelled = `${year}-${month}-${day}T${hour ?? '00'}:${minute}:${second}`
  const wall = Date.parse(`${spelled}Z`)
  // Date.parse turns 30 February into a day of March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(spelled)) return undefined
  const offset = zone === undefined ? undefined : (fixedOffset(zone) ?? 0)
  return { wall, fraction: fraction.replace(/0+$/, ''), offset, dateOnly: hour === undefined }
}

/** Also reads `31/12/2026`, `31.12.2026` and `2026/12/31`. An order that cannot be told is indeterminate. */
export function parseDate(text: string, order: 'mdy' | 'dmy' | undefined): Time | undefined {
  const [, first, second, third] = /^(\d{1,4})[/.-](\d{1,2})[/.-](\d{1,4})$/.exec(text.trim()) ?? []
  if (!first || !second || !third) return parseTime(text.trim())
  const date = (year: string, month: string, day: string): Time | undefined =>
    parseTime(`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`)
  if (first.length === 4) return date(first, second, third)
  const readings = { mdy: date(third, first, second), dmy: date(third, second, first) }
  if (order) return readings[order]
  if (readings.mdy && readings.dmy && readings.mdy.wall !== readings.dmy.wall) {
    throw cannotEvaluate('a date could be month-first or day-first; set date_order')
  }
  return readings.mdy ?? readings.dmy
}

/** A time with no zone counts as UTC. */
export function sameTime(a: Time | undefined, b: Time | undefined): boolean {
  if (!a || !b) return false
  return a.wall - (a.offset ?? 0) === b.wall - (b.offset ?? 0) && a.fraction === b.fraction
}

/** 14 digits are a date and a time: no count since 1970 has that many in these centuries. */
function clockText(stored: Value | undefined): string | undefined {
  const text = isNumber(stored) || isBytes(stored) ? textOf(stored) : stored
  if (typeof text !== 'string') return undefined
  return text.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d(?:\.\d+)?)$/, '$1-$2-$3 $4:$5:$6')
}

export function isClock(
  stored: Value | undefined,
  { unit, zone, skewS, plusS = 0 }: Omit<Extract<Source, { is: 'clock' }>, 'is'>,
  window: Interval,
): boolean {
  const text = clockText(stored)
  if (text === undefined) return false
  const [from, to] = [window.openedAt + (plusS - skewS) * 1000, window.closedAt + (plusS + skewS) * 1000]
  const grain = MILLISECONDS[unit]
  // A time with a fraction of a second was not cut down to the second.
  const cut = unit === 's' && /\.\d*[1-9]\d*(?![\de])/.test(text) ? 1 : grain
  if (/^\d+(\.\d+)?(e\+?\d+)?$/.test(text)) return between(Number(text) * grain, from, to, cut)
  const time = parseTime(text)
  if (!time) return false
  const wall = time.wall + Number(`0.${time.fraction}0`) * 1000
  const fits = (early: number, late = early): boolean =>
    between(wall, from + early, to + late, time.dateOnly ? MILLISECONDS.day : cut)
  if (time.offset !== undefined) return fits(time.offset)
  if (zone === 'any') return ANY_OFFSET.some((offset) => fits(offset))
  if (zone !== 'local') return fits(zoneOffset(zone, from), zoneOffset(zone, to))
  if (window.zones) return window.zones.some((one) => fits(zoneOffset(one, from)))
  if (!ANY_OFFSET.some((offset) => fits(offset))) return false
  throw cannotEvaluate(
    "this store does not tell its time zone: in place of `zone: local`, name the app's, such as `zone: Europe/Paris`",
  )
}

/** Whether the value is what a column's clock gave during the window. A session may be in UTC or in the server's zone. */
export function isClockDefault(
  stored: Value | undefined,
  { shiftS = 0, slackS = 0, anyZone }: ClockDefault,
  window: Interval,
): boolean {
  const shifted = {
    openedAt: window.openedAt + 1000 * (shiftS - slackS),
    closedAt: window.closedAt + 1000 * (shiftS + slackS),
    zones: window.zones,
  }
  return withDates(stored, shifted).some((value) =>
    anyZone
      ? isClock(value, { ...LOCAL_CLOCK, zone: 'any' }, shifted)
      : clockOf(value, shifted) !== undefined,
  )
}

/** A time of day, such as `17:05` or `5:05 PM`, on each date that it may belong to. Any other value stays as it is. */
export function withDates(stored: Value | undefined, { closedAt }: Interval): (Value | undefined)[] {
  const [, hour, rest, half] =
    /^(\d\d?)(:\d\d.*?)(?: ?([ap])m)?$/i.exec(typeof stored === 'string' ? stored : '') ?? []
  if (hour === undefined) return [stored]
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour)
  return [-1, 0, 1].map((days) => {
    const date = new Date(closedAt + days * MILLISECONDS.day).toISOString().slice(0, 10)
    return `${date} ${String(hours).padStart(2, '0')}${rest}`
  })
}

function between(at: number, from: number, to: number, grain: number): boolean {
  const floor = Math.max(grain, 1)
  return Math.floor(from / floor) * floor <= at && at <= to
}

/** The usual clock that a value reads as, if any. */
export function clockOf(
  stored: Value | undefined,
  window: Interval,
): { readonly unit: ClockUnit; readonly zone: string } | undefined {
  const text = clockText(stored)
  if (text === undefined || !/^\d[\d.e+-]{4}/.test(text)) return undefined
  return [...UTC_CLOCKS, ...(window.zones ? [LOCAL_CLOCK] : [])].find((clock) =>
    isClock(stored, clock, window),
  )
}

function fixedOffset(zone: string): number | undefined {
  const [, sign, hours, minutes = '0'] = OFFSET.exec(zone) ?? []
  return sign === undefined ? undefined : Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 6e4
}

/** Making a formatter takes far longer than using it. */
const FORMATTERS = new Map<string, Intl.DateTimeFormat>()

/** Milliseconds east of UTC, at that moment. */
export function zoneOffset(zone: string, at: number): number {
  const fixed = zone === 'UTC' ? 0 : fixedOffset(zone)
  if (fixed !== undefined) return fixed
  const formatter =
    FORMATTERS.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' })
  FORMATTERS.set(zone, formatter)
  return fixedOffset(formatter.format(at).split('GMT')[1] ?? '') ?? 0
}
