import { parseTime } from '../../judge/values/time.js'
import type { ColumnDefault } from '../../model/schema.js'
import { isNumber, type Value } from '../../model/value.js'

// Tells what a default's expression gives by having the database evaluate it a few times. That is done only where
// it calls nothing but the built-in functions below, which write nothing and are the same for every session.

export const OPAQUE: ColumnDefault = { kind: 'expression' }
export const SAMPLES = 24

export type Nature = 'fixed' | 'clock' | 'random'

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/))

const RANDOM =
  words(`random rand randomblob random_bytes gen_random_bytes gen_random_uuid uuid sys_guid uuidv4 uuidv7
  uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4`)
const CLOCKS =
  words(`now clock_timestamp statement_timestamp transaction_timestamp current_timestamp current_date
  localtimestamp curdate sysdate utc_timestamp utc_date unix_timestamp unixepoch datetime date strftime`)
const PURE =
  words(`abs array bytea cast char character coalesce concat concat_ws date_add date_part decimal decode encode
  extract floor hex json json_array json_build_array json_build_object json_object jsonb jsonb_build_array
  jsonb_build_object left lower lpad ltrim make_interval md5 numeric repeat replace right round rtrim sha1 sha2 sha256
  substr substring timestamp timezone to_json to_jsonb translate trim trunc unhex upper uuid_to_bin varchar varying zeroblob`)
const SESSION = /\b(current_(user|role|schema|catalog|time)|session_user|user|localtime)\b|@/i
const TEXT = /'(?:[^']|'')*'/g

/** Undefined for an expression that must not be evaluated, or would not give what it gave the app. */
export function natureOf(sql: string): Nature | undefined {
  const code = sql.replace(TEXT, "''").toLowerCase()
  const calls = [...code.matchAll(/(\w+)["`]?\s*\(/g)].map(([, name = '']) => name)
  const isKnown = (name: string): boolean =>
    [RANDOM, CLOCKS, PURE].some((set) => set.has(name)) || /^(and|as|for|from|interval|or|zone)$/.test(name)
  if (!calls.every(isKnown) || SESSION.test(code)) return undefined
  const isRandom = calls.some((name) => RANDOM.has(name))
  const readsClock =
    calls.some((name) => CLOCKS.has(name)) ||
    /\b(current_\w+|localtimestamp)\b/.test(code) ||
    /'now'/i.test(sql)
  if (isRandom) return readsClock && !calls.includes('md5') ? undefined : 'random'
  return readsClock ? 'clock' : 'fixed'
}

/** `samples` are what the expression gave, in UTC, at the database's time `nowS`. */
export function sampledDefault(
  sql: string,
  nature: Nature,
  samples: readonly Value[],
  nowS: number,
): ColumnDefault {
  const [first] = samples
  if (first === undefined) return OPAQUE
  if (nature === 'fixed') return { kind: 'value', value: first }
  if (nature === 'clock') return shiftedClock(sql, first, nowS)
  const pattern = patternOf(samples.map(spelling), TIMED_UUID.test(sql))
  return pattern === undefined ? OPAQUE : { kind: 'expression', pattern }
}

const DAY_S = 86_400
const DECADES_S = 20 * 365 * DAY_S

function shiftedClock(sql: string, sample: Value, nowS: number): ColumnDefault {
  // A time that is cut to the start of a period keeps no fixed distance from now.
  if (/'(start of|weekday)/i.test(sql)) return OPAQUE
  const text = isNumber(sample) ? sample.num : sample
  if (typeof text !== 'string') return OPAQUE
  const time = parseTime(text)
  const from = time?.dateOnly ? Math.floor(nowS / DAY_S) * DAY_S : nowS
  const at = time
    ? (time.wall - (time.offset ?? 0)) / 1000
    : [1, 1e3, 1e6].map((perSecond) => Number(text) / perSecond).find((s) => Math.abs(s - nowS) < DECADES_S)
  if (at === undefined) return OPAQUE
  // The sample may be rounded to whole seconds.
  const shiftS = 5 * Math.round((at - from) / 5)
  const isCalendar = /\b(mon|year|quarter)/i.test(sql)
  const slackS = isCalendar ? 3 * DAY_S : Math.abs(shiftS) >= DAY_S && !time?.dateOnly ? 3600 : 0
  return { kind: 'clock', ...(shiftS !== 0 && { shiftS }), ...(slackS > 0 && { slackS }) }
}

/** These hold the time and the host, which are the same in all samples and not in every row. */
const TIMED_UUID = /\b(uuid|sys_guid|uuidv7|uuid_generate_v1\w*)\s*\(/i
const UUID = /^[\da-f]{8}(-?)[\da-f]{4}\1([\da-f])[\da-f]{3}\1[89ab][\da-f]{3}\1[\da-f]{12}$/i

function spelling(value: Value): string | undefined {
  if (typeof value === 'string') return value
  return typeof value === 'object' && value !== null && 'hex' in value ? value.hex : undefined
}

/** The text that all samples share, with a class of characters wherever they differ. */
function patternOf(samples: readonly (string | undefined)[], isTimed: boolean): string | undefined {
  const texts = samples.filter((text) => text !== undefined)
  const [first] = texts
  // A random number may be of any length, whatever the samples' are.
  if (!first || texts.length < samples.length || texts.some((text) => text.length !== first.length))
    return undefined
  if (texts.every((text) => /^[\d.]*$/.test(text))) return undefined
  const [, dash, version] = UUID.exec(first) ?? []
  if (version !== undefined && texts.every((text) => UUID.exec(text)?.[2] === version))
    return `^${['[\\da-f]{8}', '[\\da-f]{4}', `${version}[\\da-f]{3}`, '[89ab][\\da-f]{3}', '[\\da-f]{12}'].join(dash)}$`
  const varies = (at: number): boolean =>
    texts.some((text) => text[at] !== first[at] || (isTimed && /[\da-f]/i.test(text.charAt(at))))
  const drawn = texts
    .map((text) => text.replace(/./gs, (char, at: number) => (varies(at) ? char : '')))
    .join('')
  if (/^\d*$/.test(drawn)) return undefined
  const any = /^[\da-f]*$/i.test(drawn) ? '[\\da-f]' : '\\S'
  return `^${first.replace(/./gs, (char, at: number) => (varies(at) ? any : char.replace(/[^\w-]/, '\\$&')))}$`
}
