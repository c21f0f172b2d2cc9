import type { Transform } from '../../contract/expression.js'
import type { Value } from '../../model/value.js'
import { cannotEvaluate } from '../indeterminate.js'
import { parseDate, parseTime, type Time, zoneOffset } from './time.js'

export type TimeTransform = Extract<Transform, { name: 'time' }>

const DAY = 864e5
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')
const TYPED =
  /^(.{6,40}?)(?:(?:,? |T)(\d{1,2}):(\d\d)(:\d\d)?\s?(?:([ap])\.?m\.?)?( ?(?:Z|UTC|GMT|[+-][\d:]{4,5}))?)?$/i
const WITH_MONTH =
  /^(?:[a-z]{3,9},? )??(?:(\d{1,2})[ -]([a-z]{3,9})|([a-z]{3,9})\.? (\d{1,2})),?[ -](\d{4})$/i

/** A time as people and programs write it. `from` says what a bare number counts. */
export function readTime(
  text: string,
  { from, order }: Pick<TimeTransform, 'from' | 'order'>,
): Time | undefined {
  if (from === 'unix' || from === 'unix_ms') {
    const date = new Date(Number(text) * (from === 'unix' ? 1000 : 1))
    return /^-?\d+$/.test(text) && !Number.isNaN(date.getTime()) ? parseTime(date.toISOString()) : undefined
  }
  const iso = parseTime(text.replace(/^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(Z?)$/, '$1-$2-$3T$4:$5:$6$7'))
  if (iso) return iso
  const [, date = '', hour, minute, second = '', half, zone = ''] = TYPED.exec(text.trim()) ?? []
  const day = parseDate(withMonthAsNumber(date), order)
  if (!day || hour === undefined) return day
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour)
  const clock = `${String(hours).padStart(2, '0')}:${minute}${second}${zone}`
  return parseTime(`${new Date(day.wall).toISOString().slice(0, 11)}${clock}`)
}

function withMonthAsNumber(date: string): string {
  const [, dayFirst, nameSecond, nameFirst, daySecond, year] = WITH_MONTH.exec(date) ?? []
  const month = MONTHS.indexOf((nameSecond ?? nameFirst ?? '').slice(0, 3).toLowerCase()) + 1
  return month > 0 ? `${year}/${month}/${dayFirst ?? daySecond}` : date
}

/** The same moment in another zone and format. A time that names its own zone is read in that. */
export function convertedTime(text: string, transform: TimeTransform): Value {
  const { format, from = 'UTC', to = 'UTC' } = transform
  const time = readTime(text, transform)
  if (!time) throw cannotEvaluate('the intended value is not a time')
  const instant = time.offset === undefined ? instantOf(time.wall, from) : time.wall - time.offset
  const digits = (count: number): string => time.fraction.padEnd(count, '0').slice(0, count)
  if (format === 'unix') return { num: String(instant / 1000) }
  if (format === 'unix_ms') return { num: String(instant + Number(digits(3))) }
  const wall = new Date(instant + zoneOffset(to, instant)).toISOString()
  if (format === 'iso') return `${wall.slice(0, 19)}${time.fraction && `.${time.fraction}`}`
  const [YYYY, MM, DD, HH, mm, ss] = wall.split(/\D/)
  const parts: Record<string, string | undefined> = { YYYY, MM, DD, HH, mm, ss }
  return format.replace(/YYYY|MM|DD|HH|mm|ss|S+/g, (token) => parts[token] ?? digits(token.length))
}

/** When the clocks change, one hour is skipped or comes twice, and apps differ in what they make of it. */
function instantOf(wall: number, zone: string): number {
  const offsets = new Set([zoneOffset(zone, wall - DAY), zoneOffset(zone, wall + DAY)])
  const [offset, other] = [...offsets].filter((one) => zoneOffset(zone, wall - one) === one)
  if (offset === undefined || other !== undefined)
    throw cannotEvaluate(`the intended time falls in the hour in which the clocks of ${zone} change`)
  return wall - offset
}
