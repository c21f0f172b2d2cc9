// PostgreSQL's `interval`, which it keeps as months, days and microseconds, since months and days vary in length.

interface Length {
  readonly months: bigint
  readonly days: bigint
  readonly micros: bigint
}

/** A number of some unit, as in `1.5` and `hours`. */
type Part = readonly [quantity: string, unit: string]

const SECOND = 1_000_000n
const DAY = 86_400n * SECOND
/** The server takes a month for this many days, where it splits one or compares two intervals. */
const MONTH_DAYS = 30n

const UNITS: readonly (readonly [names: RegExp, field: keyof Length, size: bigint])[] = [
  [/^(us|usecs?|microseconds?)$/, 'micros', 1n],
  [/^(ms|msecs?|milliseconds?)$/, 'micros', 1000n],
  [/^(s|secs?|seconds?)$/, 'micros', SECOND],
  [/^(m|mins?|minutes?)$/, 'micros', 60n * SECOND],
  [/^(h|hrs?|hours?)$/, 'micros', 3600n * SECOND],
  [/^(d|days?)$/, 'days', 1n],
  [/^(w|weeks?)$/, 'days', 7n],
  [/^(mons?|months?)$/, 'months', 1n],
  [/^(y|yrs?|years?)$/, 'months', 12n],
  [/^decades?$/, 'months', 120n],
  [/^(century|centuries)$/, 'months', 1200n],
  [/^(millennium|millennia)$/, 'months', 12_000n],
]

const NUMBER = String.raw`[+-]?\d{1,19}(?:\.\d{1,9})?`
const BARE = new RegExp(`^${NUMBER}$`)
const designated = (letters: string): string => [...letters].map((one) => `(?:(${NUMBER})${one})?`).join('')
const ISO = new RegExp(`^P(?=.)${designated('YMWD')}(?:T${designated('HMS')})?$`)
const ISO_ALTERNATIVE = /^P(\d{4})-(\d\d)-()(\d\d)(?:T(\d\d):(\d\d):(\d\d))?$/
const ISO_UNITS = ['y', 'mon', 'w', 'd', 'h', 'm', 's']
const CLOCK = /([+-]?)(\d{1,10}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?= |$)/
const PART = new RegExp(`(${NUMBER}) ?([a-z]+) ?`, 'gy')

/** Undefined where a spelling cannot be read, or the answer depends on the column's fields or on the app's driver. */
export function sameInterval(stored: string, sent: string): boolean | undefined {
  const [a, b] = [lengthOf(stored), lengthOf(sent)]
  if (!b) return undefined
  if (!a) return false
  if (a.months === b.months && a.days === b.days && a.micros === b.micros) return true
  // A bare number is seconds, but days in an `interval day`. Some drivers send 36 hours as a day and a half.
  return BARE.test(sent.trim()) || microsIn(a) === microsIn(b) ? undefined : false
}

function microsIn({ months, days, micros }: Length): bigint {
  return (months * MONTH_DAYS + days) * DAY + micros
}

function lengthOf(spelled: string): Length | undefined {
  const text = spelled.trim()
  const parts = BARE.test(text) ? [[text, 's'] as const] : (isoParts(text) ?? verboseParts(text))
  const lengths = parts?.map(lengthOfPart)
  if (!lengths?.every((one) => one !== undefined)) return undefined
  const sign = /ago$/i.test(text) ? -1n : 1n
  const total = (field: keyof Length): bigint => sign * lengths.reduce((sum, one) => sum + one[field], 0n)
  return { months: total('months'), days: total('days'), micros: total('micros') }
}

function isoParts(text: string): Part[] | undefined {
  const quantities = (ISO.exec(text) ?? ISO_ALTERNATIVE.exec(text))?.slice(1)
  return quantities?.flatMap((quantity, at): Part[] => (quantity ? [[quantity, ISO_UNITS[at]!]] : []))
}

/** The short forms, such as `1-2 3 4:05:06`, are first given their units. */
function verboseParts(spelled: string): Part[] | undefined {
  const text = spelled
    .toLowerCase()
    .replace(/(?<=[a-z]),|\s/g, ' ')
    .replace(/ +/g, ' ')
    .replace(/^@ ?| ago$/g, '')
  // Under the IntervalStyle `sql_standard`, a lone minus at the start holds for every field.
  if (/^-[^+-]*[a-z ]\d[^+-]*$/.test(text)) return undefined
  const worded = text
    .replace(/^(\d+)-(\d|1[01])(?= |$)/, '$1y $2mon')
    .replace(/(?<=^| )([+-]?\d+) (?=[+-]?\d+:)/, '$1d ')
    .replace(CLOCK, (_, sign, h, m, s = '0') => `${sign}${h}h ${sign}${m}m ${sign}${s}s`)
  const found = [...worded.matchAll(PART)]
  const isWhole = found.length > 0 && found.map(([all]) => all).join('') === worded
  return isWhole ? found.map(([, quantity = '', unit = '']) => [quantity, unit]) : undefined
}

/** A fraction goes to the smaller fields. Undefined where the server would round it, as versions do differently. */
function lengthOfPart([quantity, unit]: Part): Length | undefined {
  const [, field, size] = UNITS.find(([names]) => names.test(unit)) ?? []
  if (!size) return undefined
  const [whole, fraction = ''] = quantity.split('.')
  const scale = 10n ** BigInt(fraction.length)
  const scaled = (of: keyof Length): bigint => (field === of ? BigInt(`${whole}${fraction}`) * size : 0n)
  const months = scaled('months')
  const days = scaled('days') + (months % scale) * MONTH_DAYS
  const micros = scaled('micros') + (days % scale) * DAY
  if (micros % scale !== 0n || (size > 1n && months % scale !== 0n)) return undefined
  return { months: months / scale, days: days / scale, micros: micros / scale }
}
