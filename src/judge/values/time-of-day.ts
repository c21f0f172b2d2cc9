// A time with no date, as in `time` and `timetz` columns. It may be `24:00`, and on MySQL far more.

interface TimeOfDay {
  /** Microseconds since midnight on its own clock. */
  readonly wall: number
  /** Microseconds east of UTC, where the text says. */
  readonly offset: number | undefined
}

const DAY = 86_400e6
const TIME =
  /^(\d{1,3}):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})0*)?)?(?: ?([ap])m)?(?: ?(?:(z|utc|gmt)|([+-])(\d\d?)(?::?(\d\d))?(?::(\d\d))?(?: [a-z]{2,5})?))?$/i

/** A time with no zone counts as UTC. Undefined where a spelling cannot be read, or only one of the two has a zone. */
export function sameTimeOfDay(stored: string, sent: string): boolean | undefined {
  const [a, b] = [timeOf(stored), timeOf(sent)]
  if (!b) return undefined
  if (!a) return false
  const shift = (a.offset ?? 0) - (b.offset ?? 0)
  if (shift === 0) return a.wall === b.wall
  if ((a.wall - b.wall - shift) % DAY === 0) return true
  // A `timetz` column adds the zone of the app's session to a time that has none, and a `time` column drops a zone.
  return a.wall === b.wall && (a.offset === undefined || b.offset === undefined) ? undefined : false
}

function timeOf(text: string): TimeOfDay | undefined {
  const spelled = text.trim().replace(/^(\d\d)(\d\d)(\d\d)(?!\d)/, '$1:$2:$3')
  const [, hour, minute, second, fraction = '', half, utc, sign, ...zone] = TIME.exec(spelled) ?? []
  if (hour === undefined || (half && Number(hour) > 12)) return undefined
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour
  const wall = microsOf([hours, minute, second]) + Number(fraction.padEnd(6, '0'))
  if (!sign) return { wall, offset: utc ? 0 : undefined }
  return { wall, offset: Number(`${sign}1`) * microsOf(zone) }
}

function microsOf([hours = 0, minutes = 0, seconds = 0]: readonly (string | number | undefined)[]): number {
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1e6
}
