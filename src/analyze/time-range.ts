import { InputError } from '../model/errors.js'

/** Inclusive, in milliseconds. */
export interface TimeRange {
  readonly after: number
  readonly before: number
}

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i

export function windowOf(after: string | undefined, before: string | undefined): TimeRange | undefined {
  if (after === undefined && before === undefined) return undefined
  const window = {
    after: bound('--after', after) ?? -Infinity,
    before: bound('--before', before) ?? Infinity,
  }
  if (window.after <= window.before) return window
  throw new InputError('usage', '--after is later than --before', 'Swap them: no request could lie between.')
}

/** An undated row is inside every window. */
export function isOutside({ after, before }: TimeRange, timestamp: unknown): boolean {
  const time = timeOf(timestamp)
  return time < after || time > before
}

function bound(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  const time = timeOf(text)
  const day = text.slice(0, 10)
  // Date.parse takes 30 February for a day in March.
  if (!Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time
  const hint = 'Write it as 2026-09-14, 2026-09-14T09:00:00Z or 2026-09-14T11:00+02:00.'
  throw new InputError('usage', `${flag} is no ISO time: ${JSON.stringify(text)}`, hint)
}

/** A time with no zone is UTC, as the log's are. */
export function timeOf(text: unknown): number {
  const [, day, time = '00:00', zone = 'Z'] = ISO.exec(typeof text === 'string' ? text : '') ?? []
  return day ? Date.parse(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone.toUpperCase()}`) : NaN
}
