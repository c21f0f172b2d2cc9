// What a column itself does to a value that it is given: it rounds, drops or adds a zone, or respells.
import { type Decimal, formatDecimal, parseDecimal, sameDecimal, subtract } from '../../model/decimal.js'
import type { Keeping, Typed } from '../../model/schema.js'
import { isBytes, isJson, isNumber, textOf, type Value } from '../../model/value.js'
import { isIntended, isUndecidable, losesCents, WHOLE } from './compare.js'
import { type Kept, type KeptDoubt, respelled, SAME } from './kept-finding.js'
import { keptList, keptRange } from './kept-parts.js'
import { keptTime } from './kept-time.js'
import { addressOf, macOf, membersNamed, numbersIn, uuidOf } from './notations.js'

type Present = NonNullable<Value>

/** PostgreSQL takes any start of these words that only one of them has. */
const TRUE = /^(t|tr|tru|true|y|ye|yes|on|1)$/i
const FALSE = /^(f|fa|fal|fals|false|n|no|of|off|0)$/i

/** How the column may have made the stored value of the sent one. Undefined means that it cannot have. */
export function keptAs(
  stored: Present,
  sent: Present,
  column: Typed,
  zones: readonly string[],
): Kept | undefined {
  const { type, keeps } = column
  if (isBytes(stored)) return keeps && keptBytes(stored.hex, sent, keeps)
  if (isJson(stored) || isJson(sent) || isBytes(sent)) return undefined
  const [held, text] = [textOf(stored), textOf(sent)]
  if (type === 'boolean') return keptTruth(stored, text)
  if (isNumber(stored)) return isNumeric(column) ? keptNumber(held, text, keeps?.places) : undefined
  if (!keeps) return undefined
  if (type === 'date' || type === 'timestamp' || type === 'time') return keptTime(held, text, column, zones)
  const part = (one: string, other: string): Kept | undefined =>
    keeps.of && keptPart(one, other, keeps.of, zones)
  switch (keeps.notation) {
    case 'enum':
    case 'set': {
      const named = membersNamed(text, keeps)
      return named?.text !== held ? undefined : named.isCertain ? SAME : respelled()
    }
    case 'uuid':
      return byReading(uuidOf, held, text)
    case 'mac':
      return byReading((one) => macOf(one, held.length > 17), held, text)
    case 'address':
      return byReading(addressOf, held, text)
    case 'point':
      return byReading(
        (one) => (numbersIn(one)?.length === 2 ? numbersIn(one)?.join() : undefined),
        held,
        text,
      )
    case 'shape': {
      // A box is stored by its other two corners if need be, and brackets say whether a path is closed.
      const found = byReading((one) => numbersIn(one)?.sort().join(), held, text)
      return found === SAME ? respelled() : found
    }
    case 'range':
      return keptRange(held, text, keeps.of, part)
    case 'array':
      return keptList(held, text, part)
    case 'unknown':
      return respelled(true)
    default:
      return undefined
  }
}

/** The texts other than its own under which the column may keep a value, for a search by key. */
export function keptTexts(sent: string, { type, keeps }: Typed): string[] {
  if (type === 'uuid') return keeps ? [uuidOf(sent) ?? sent] : []
  if (keeps?.members) return [membersNamed(sent, keeps)?.text ?? sent]
  const number = type === 'integer' && !WHOLE.test(sent) ? parseDecimal(sent.trim()) : undefined
  if (!number) return []
  if (number.exponent >= 0) return [formatDecimal(number)]
  const whole = number.digits / 10n ** BigInt(-number.exponent)
  return [whole, whole + (number.digits < 0n ? -1n : 1n)].map(String)
}

/** Whether a column with that many decimal places may round the one number to the other. A tie may go either way. */
export function isRoundedTo(stored: Decimal, sent: Decimal, places: number | undefined): boolean {
  if (places === undefined || sent.exponent >= -places) return false
  const { digits, exponent } = subtract(stored, sent)
  const half = subtract(
    { digits: 5n, exponent: -places - 1 },
    { digits: digits < 0n ? -digits : digits, exponent },
  )
  return half.digits >= 0n
}

export function rounded(places: number): KeptDoubt {
  return {
    cause: `keeps ${places} decimal places, and holds the intended number rounded`,
    advice: 'Send it rounded, or widen the column',
  }
}

function keptPart(text: string, sent: string, of: Typed, zones: readonly string[]): Kept | undefined {
  const stored = isNumeric(of) ? { num: text } : of.type === 'boolean' ? text === 't' : text
  if (isIntended(stored, sent, of.type)) return losesCents(sent, of.type) ? respelled() : SAME
  return isUndecidable(stored, sent, of.type) ? respelled(true) : keptAs(stored, sent, of, zones)
}

function isNumeric({ type }: Typed): boolean {
  return type === 'integer' || type === 'decimal' || type === 'float' || type === 'float32'
}

function keptTruth(stored: Present, sent: string): Kept | undefined {
  const truthOf = (text: string): boolean | undefined =>
    TRUE.test(text) ? true : FALSE.test(text) ? false : undefined
  const meant = truthOf(sent.trim())
  if (meant === undefined || meant !== truthOf(textOf(stored))) return undefined
  // Where a boolean is a small number, no server reads these words, and the app may mean a code by them.
  return typeof stored === 'boolean' ? SAME : respelled()
}

function keptNumber(stored: string, sent: string, places: number | undefined): Kept | undefined {
  if (WHOLE.test(stored) && WHOLE.test(sent) && (places ?? 0) >= 0) return undefined
  const [held, meant] = [parseDecimal(stored), parseDecimal(sent.trim())]
  if (!held || !meant) return undefined
  if (places !== undefined && isRoundedTo(held, meant, places)) return rounded(places)
  if (!sameDecimal(held, meant)) return undefined
  // The zero of a postcode, the plus of a phone number and the `e` of a code are lost.
  if (/^-?(0|[1-9]\d*)?(\.\d*)?$/.test(sent.trim())) return SAME
  return {
    cause: 'holds numbers, and has lost how the intended one was written, such as a zero or a plus in front',
    advice: 'If it is a number, send it plainly. If it is a code, keep it in a text column',
  }
}

function keptBytes(hex: string, sent: Present, { notation }: Keeping): Kept | undefined {
  const own = isBytes(sent) ? sent.hex : Buffer.from(textOf(sent)).toString('hex')
  if (notation === 'padded') return hex === own.padEnd(hex.length, '0') ? respelled() : undefined
  if (typeof sent !== 'string' || !sent.includes('\\')) return undefined
  if (!sent.startsWith('\\x')) return respelled(true)
  return hex === sent.slice(2).replace(/\s/g, '').toLowerCase() ? respelled() : undefined
}

/** `read` gives one text for all the spellings of a value, and nothing for a spelling that it does not know. */
function byReading(
  read: (text: string) => string | undefined,
  stored: string,
  sent: string,
): Kept | undefined {
  const meant = read(sent.trim())
  if (meant === undefined) return /\d/.test(sent) ? respelled(true) : undefined
  return meant === read(stored) ? SAME : undefined
}
