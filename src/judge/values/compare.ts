import type { Expression } from '../../contract/expression.js'
import { formatDecimal, isPlainNumber, parseDecimal, sameDecimal } from '../../model/decimal.js'
import { canonicalJson, jsonOf } from '../../model/json.js'
import type { ColumnType } from '../../model/schema.js'
import { isBytes, isJson, isNumber, sameValue, textOf, type Value } from '../../model/value.js'
import { currenciesConflict, folded } from './fold.js'
import { sameInterval } from './intervals.js'
import { sameMoney } from './money.js'
import { parseTime, sameTime } from './time.js'
import { sameTimeOfDay } from './time-of-day.js'
import { transformed } from './transform.js'

/** A column's type, or `field` for a field of a REST or FHIR record, which has only its JSON type. */
export type FieldType = ColumnType | 'field'

type Present = NonNullable<Value>

/** A whole number with no leading zero, so that equal numbers have equal texts. */
export const WHOLE = /^(0|-?[1-9]\d*)$/

const TRUTH: ReadonlyMap<string, boolean> = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
])

/** The types that a server reads in many spellings and prints in its own. Undefined means that there is no telling. */
const RESPELLED: Partial<Record<FieldType, (stored: string, sent: string) => boolean | undefined>> = {
  interval: sameInterval,
  money: sameMoney,
  time: sameTimeOfDay,
}

/** Whether a stored value is the intended one. The column's type decides: `007` is not `7`. */
export function isIntended(
  stored: Value | undefined,
  intended: Value,
  type: FieldType,
  { fold, dateOrder }: Pick<Expression, 'fold' | 'dateOrder'> = {},
): boolean {
  if (stored === undefined) return false
  if (sameValue(stored, intended)) return true
  if (stored === null || intended === null) return false
  if (fold) {
    const [a, b] = [textOf(stored), textOf(intended)]
    if (fold === 'currency' && currenciesConflict(a, b)) return false
    const kept = folded(b, fold, dateOrder)
    return kept !== undefined && kept === folded(a, fold, dateOrder)
  }
  if (isJson(stored) || isJson(intended) || type === 'json') return sameDocument(stored, intended)
  if (typeof stored === 'boolean') return stored === truthOf(intended)
  if (isNumber(stored)) return sameNumber(stored.num, intended, type)
  if (isBytes(stored))
    return !isBytes(intended) && stored.hex === Buffer.from(textOf(intended)).toString('hex')
  if (isBytes(intended)) return intended.hex === Buffer.from(stored).toString('hex')
  return sameText(stored, textOf(intended), type)
}

/** Whether a value that `isIntended` does not accept may still be the server's own spelling of the intended one. */
export function isUndecidable(stored: Value | undefined, intended: Value, type: FieldType): boolean {
  const same = RESPELLED[type]
  if (!same || typeof stored !== 'string' || intended === null) return false
  return same(stored, textOf(intended)) === undefined
}

/** What frameworks do to a sent text before an app sees it, and the transform that says so. */
const TIDYINGS = [
  { name: 'trim', words: 'without the whitespace at its ends' },
  { name: 'lf', words: 'with other line ends' },
  { name: 'empty_as_null', words: 'as NULL, where it was sent empty' },
] as const

/** The tidying that makes the stored value of the sent text, if one does. */
export function tidyingOf(stored: Value | undefined, sent: Value): (typeof TIDYINGS)[number] | undefined {
  if (typeof sent !== 'string' || stored === sent) return undefined
  return TIDYINGS.find(({ name }) => transformed(sent, { name }) === stored)
}

/** No double needs more digits than this to be told from the next. */
const DOUBLE_DIGITS = 17

/** Whether an amount is another one once it is in a floating-point column. It has at most two decimal places, or more digits than a program's own floats. */
export function losesCents(sent: Value, type: FieldType): boolean {
  if (type !== 'float' && type !== 'float32') return false
  const exact = parseDecimal(textOf(sent ?? ''))
  if (!exact) return false
  const number = Number(formatDecimal(exact))
  const digits = String(exact.digits).replace('-', '').length
  if (exact.exponent < -2 && digits <= DOUBLE_DIGITS) return false
  const kept = (type === 'float32' ? Math.fround(number) : number).toPrecision(Math.min(digits, 100))
  return !sameDecimal(parseDecimal(kept), exact)
}

function truthOf(value: Present): boolean | undefined {
  return TRUTH.get(textOf(value).toLowerCase())
}

function sameDocument(stored: Present, intended: Present): boolean {
  const document = canonicalJson(textOf(stored))
  if (document === undefined) return stored === textOf(intended)
  // Text may be the document itself, or a string that the column holds as one.
  return document === canonicalJson(textOf(intended)) || document === jsonOf(intended)
}

function sameNumber(stored: string, intended: Present, type: FieldType): boolean {
  if (type === 'field' && !isNumber(intended)) return stored === textOf(intended)
  const text = numericText(intended, type)
  if (text === undefined) return false
  if (text === stored || (WHOLE.test(text) && WHOLE.test(stored) && type !== 'float32'))
    return text === stored
  if (type === 'float32') return Math.fround(Number(stored)) === Math.fround(Number(text))
  // A whole number stays exact even here: SQLite keeps 64-bit integers in columns of any type.
  if (type === 'float' && !/^-?\d+$/.test(stored)) return Number(stored) === Number(text)
  return sameDecimal(parseDecimal(stored), parseDecimal(text))
}

function numericText(value: Present, type: FieldType): string | undefined {
  if (isNumber(value)) return value.num
  if (typeof value === 'string' && isPlainNumber(value)) return value
  const truth = typeof value === 'boolean' || type === 'boolean' ? truthOf(value) : undefined
  return truth === undefined ? undefined : String(Number(truth))
}

function sameText(stored: string, intended: string, type: FieldType): boolean {
  if (stored === intended) return true
  switch (type) {
    case 'char':
      return stored.replace(/ +$/, '') === intended.replace(/ +$/, '')
    case 'uuid':
      return stored === intended.toLowerCase()
    case 'date':
    case 'timestamp':
      return sameTime(parseTime(stored), parseTime(intended))
    default:
      return RESPELLED[type]?.(stored, intended) === true
  }
}

/** Every text under which a keyed read finds the rows that `isIntended` accepts, where those can be listed. */
export function keyTexts(intended: Value, type: FieldType): (string | null)[] | undefined {
  if (type !== 'integer' && type !== 'text' && type !== 'uuid') return undefined
  if (intended === null) return [null]
  if (isJson(intended) || isBytes(intended)) return undefined
  const text = textOf(intended)
  if (type !== 'integer') return type === 'uuid' ? [text, text.toLowerCase()] : [text]
  const number = parseDecimal(numericText(intended, type) ?? '')
  return number ? [formatDecimal(number), text] : [text]
}
