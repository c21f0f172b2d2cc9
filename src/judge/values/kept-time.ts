// What a server's column of dates or times does to one that it is given.
import type { Typed } from '../../model/schema.js'
import { type Kept, respelled, SAME } from './kept-finding.js'
import { parseDate, parseTime, sameTime, type Time, zoneOffset } from './time.js'

const HOUR_MS = 36e5
const DAY_MS = 24 * HOUR_MS

/** The offsets that some place has, in summer or in winter. A session may choose any of them for itself. */
const SESSION_OFFSETS = Array.from({ length: 27 }, (_, hours) => hours - 12)
  .concat([-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75])
  .map((hours) => hours * HOUR_MS)

const MAY_BE_TIME = /\d|^(now|today|tomorrow|yesterday|epoch|[+-]?infinity)$/i

const ZONE_ADDED = {
  cause:
    "reads a time with no zone in the session's zone, and holds the intended one as a zone other than UTC gives it",
  advice: 'Send the time with its offset',
}
const ZONE_DROPPED = {
  cause: "keeps no zone, and holds the intended time as its own zone or the server's shows it",
  advice: 'If the app stores local times, send the time as it is stored, with no offset',
}
const TIME_DROPPED = { cause: 'keeps only the date of the intended time', advice: 'Send the date alone' }

export function keptTime(
  stored: string,
  sent: string,
  column: Typed,
  zones: readonly string[],
): Kept | undefined {
  if (column.type === 'time') return keptTimeOfDay(stored, sent.trim(), column.keeps?.places)
  const [held, meant] = [parseTime(stored), parseTime(sent.trim())]
  if (!meant) return keptSpelling(held, sent.trim(), column, zones)
  return held && keptMoment(held, meant, column, zones)
}

function keptMoment(
  held: Time,
  meant: Time,
  { type, keeps }: Typed,
  zones: readonly string[],
): Kept | undefined {
  if (sameTime(held, meant)) return SAME
  const { places = 6, zoned } = keeps ?? {}
  if (Math.abs(held.wall - meant.wall) > 2 * DAY_MS) return undefined
  const local = serverOffsets(zones)
  const instant = meant.wall - (meant.offset ?? 0)
  if (type === 'date') {
    const walls = [meant.wall, ...(meant.offset === undefined ? [] : local.map((offset) => instant + offset))]
    return walls.some((wall) => Math.floor(wall / DAY_MS) * DAY_MS === held.wall) ? TIME_DROPPED : undefined
  }
  const isAt = (wall: number): boolean =>
    Math.abs(held.wall - (held.offset ?? 0) - wall) <= 1000 && isCutTo(held, { ...meant, wall }, places)
  if (isAt(instant)) return cut(places)
  if (meant.offset !== undefined)
    return !zoned && [meant.offset, ...local].some((offset) => isAt(instant + offset))
      ? ZONE_DROPPED
      : undefined
  if (!zoned) return undefined
  if (local.some((offset) => isAt(instant - offset))) return ZONE_ADDED
  return SESSION_OFFSETS.some((offset) => isAt(instant - offset))
    ? { ...ZONE_ADDED, isWide: true }
    : undefined
}

/** Only a zone's present offset is known, and in another season it may be an hour more or less. */
function serverOffsets(zones: readonly string[]): number[] {
  return zones
    .map((zone) => zoneOffset(zone, 0))
    .flatMap((offset) => (offset === 0 ? 0 : [offset, offset - HOUR_MS, offset + HOUR_MS]))
}

/** PostgreSQL and MySQL round the digits that do not fit, and MariaDB cuts them off. */
function isCutTo(held: Time, meant: Time, places: number): boolean {
  const ticks = (wall: number, fraction: string): bigint =>
    BigInt(wall / 1000) * 10n ** BigInt(places) + BigInt(fraction.slice(0, places).padEnd(places, '0'))
  const ahead = ticks(held.wall - (held.offset ?? 0), held.fraction) - ticks(meant.wall, meant.fraction)
  return ahead === 0n || (ahead === 1n && Number(meant.fraction[places] ?? 0) >= 5)
}

function cut(places: number): Kept {
  return {
    cause: `keeps ${places} decimal places of a second, and holds the intended time without the rest`,
    advice: 'Send the time with no more places, or widen the column',
  }
}

function keptTimeOfDay(stored: string, sent: string, places = 6): Kept | undefined {
  const [held, meant] = [stored, sent].map((text) =>
    text.startsWith('24:00:00')
      ? parseTime(`2000-01-02 00${text.slice(2)}`)
      : parseTime(`2000-01-01 ${text}`),
  )
  if (!held || !meant || meant.fraction.length <= places) return undefined
  // A zone that is added or dropped leaves the clock as it was.
  return isCutTo({ ...held, offset: 0 }, meant, places) ? cut(places) : undefined
}

/** Servers read many more spellings than ISO's, and the order of day and month is a setting of the session. */
function keptSpelling(
  held: Time | undefined,
  sent: string,
  column: Typed,
  zones: readonly string[],
): Kept | undefined {
  const readings = (['mdy', 'dmy'] as const).flatMap((order) => parseDate(sent, order) ?? [])
  if (readings.length === 0) return MAY_BE_TIME.test(sent) ? respelled(true) : undefined
  return held && readings.some((one) => keptMoment(held, one, column, zones)) ? respelled(true) : undefined
}
