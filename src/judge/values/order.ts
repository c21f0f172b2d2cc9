import type { Source } from '../../contract/expression.js'
import { isPlainNumber } from '../../model/decimal.js'
import { textOf, type Value } from '../../model/value.js'
import { type Interval, isClock, parseTime } from './time.js'

const LONG_AGO = Date.UTC(1000, 0, 1)
const FAR_AHEAD = Date.UTC(9999, 11, 31, 23, 59, 59)

/** A number, a flag as 0 or 1, or a time in epoch milliseconds. Anything else is NaN, which is neither greater nor less. */
function rankOf(value: Value | undefined): number {
  if (typeof value === 'boolean') return Number(value)
  const text = textOf(value ?? '')
  const time = parseTime(text)
  if (time) return time.wall - (time.offset ?? 0) + Number(`0.${time.fraction}0`) * 1000
  return isPlainNumber(text) ? Number(text) : Number.NaN
}

function secondsOfDay(value: Value | undefined): number {
  const [, hours, minutes, seconds = 0] =
    /^(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?$/.exec(textOf(value ?? '')) ?? []
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)
}

export function isTimeOfDay(value: Value | undefined): boolean {
  return !Number.isNaN(secondsOfDay(value))
}

export function isGreater(a: Value | undefined, b: Value | undefined): boolean {
  return rankOf(a) > rankOf(b) || secondsOfDay(a) > secondsOfDay(b)
}

/** It is false unless both are numbers or times, or both are times of day. */
export function isInOrder(low: Value | undefined, high: Value | undefined): boolean {
  return rankOf(low) <= rankOf(high) || secondsOfDay(low) <= secondsOfDay(high)
}

type Clock = Pick<Extract<Source, { is: 'clock' }>, 'unit' | 'zone'>

/** Whether the value, as that clock reads it, lay after the window's start. */
export function isStillToCome(value: Value | undefined, { unit, zone }: Clock, window: Interval): boolean {
  return isClock(value, { unit, zone, skewS: 0 }, { ...window, closedAt: FAR_AHEAD })
}

/** Whether the value, as that clock reads it, lay before the window's end. */
export function isPast(value: Value | undefined, { unit, zone }: Clock, window: Interval): boolean {
  return isClock(value, { unit, zone, skewS: 0 }, { ...window, openedAt: LONG_AGO })
}
