import { createHash } from 'node:crypto'
import { crc32 } from 'node:zlib'
import type { DatePart, Transform } from '../../contract/expression.js'
import { type Decimal, formatDecimal, multiply, parseDecimal } from '../../model/decimal.js'
import { canonicalJson, jsonOf, parseExactJson, toValue } from '../../model/json.js'
import { cell, isJson, textOf, type Value } from '../../model/value.js'
import { cannotEvaluate } from '../indeterminate.js'
import { isoWeek } from './calendar.js'
import { convertedTime } from './convert-time.js'
import { escapedForHtml, escapedForJson } from './escapes.js'
import { roundedTo } from './round.js'
import { amountOf, arrayText, fromBase64, uuidAs } from './spellings.js'
import { keysOfDocument } from './documents.js'
import { parseDate, type Time } from './time.js'

/** Making it loads Unicode's tables, which takes longer than most checks. */
let order: Intl.Collator | undefined
const SECONDS = { hours: 3600, minutes: 60, seconds: 1 }

/** What the app would store for `value`. NULL stays NULL. */
export function transformed(value: Value, transform: Transform): Value {
  if (value === null) return null
  const text = textOf(value)
  switch (transform.name) {
    case 'trim':
      return text.trim()
    case 'lower':
      return text.toLowerCase()
    case 'upper':
      return text.toUpperCase()
    case 'capitalize':
      return text.replace(/^\p{L}/u, (letter) => letter.toUpperCase())
    case 'capitalize_words':
      return text.replace(/(?<=^|\s)\p{L}/gu, (letter) => letter.toUpperCase())
    case 'crlf':
      return text.replace(/\r\n|\r|\n/g, '\r\n')
    case 'lf':
      return text.replace(/\r\n?/g, '\n')
    case 'md5':
    case 'sha1':
    case 'sha256':
      return createHash(transform.name).update(text).digest('hex')
    case 'crc32':
      return { num: String(crc32(text)) }
    case 'crc32_signed':
      return { num: String(crc32(text) | 0) }
    case 'nfc':
      return text.normalize('NFC')
    case 'nfkc':
      return text.normalize('NFKC')
    case 'slug':
      return slug(text) || (text === '' ? '' : unfit('has no letter or digit that a slug keeps'))
    case 'html':
      return escapedForHtml(text)
    case 'replace':
      return text.split(transform.from).join(transform.to)
    case 'split':
      return text.split(transform.on)[transform.take - 1] ?? unfit('has too few parts')
    case 'number':
      return { num: formatDecimal(decimalOf(text)) }
    case 'scale':
      return { num: formatDecimal(multiply(decimalOf(text), decimalOf(transform.factor))) }
    case 'round':
      return roundedTo(text, transform.places) ?? unfit('is neither a number nor a time')
    case 'duration':
      return { num: durationIn(SECONDS[transform.unit], text) }
    case 'empty_as_null':
      return text === '' ? null : value
    case 'flag':
      return flagOf(text)
    case 'digits':
      return text.replace(/\D/g, '')
    case 'keep':
      return text.replace(/[^a-zA-Z\d]/gu, (one) => (transform.characters.includes(one) ? one : ''))
    case 'length':
      return { num: String(Array.from(text).length) }
    case 'byte_length':
      return { num: String(Buffer.byteLength(text)) }
    case 'count':
      return { num: String(listItems(value).length) }
    case 'sort':
      return {
        json: jsonOf(
          listItems(value).sort((a, b) =>
            (order ??= new Intl.Collator('en', { numeric: true })).compare(textOf(a ?? ''), textOf(b ?? '')),
          ),
        ),
      }
    case 'array':
      return arrayText(listItems(value))
    case 'join':
      return joined(listItems(value), transform.separator)
    case 'after':
      return between(text, transform) ?? unfit('does not start and end as the contract says')
    case 'between':
      return marked(text, transform) ?? unfit('does not hold just one name between the marks of the contract')
    case 'member':
      return cell(keysOfDocument(value), transform.key) ?? null
    case 'base64':
      return fromBase64(text) ?? unfit('is not text in base64')
    case 'from_hex':
      return /^([\da-f]{2})*$/i.test(text) ? { hex: text.toLowerCase() } : unfit('is not bytes in hex')
    case 'uuid':
      return uuidAs(value, transform.form) ?? unfit('is not a UUID')
    case 'amount':
      return (
        amountOf(text, transform) ?? unfit("is not an amount with the contract's symbol and decimal mark")
      )
    case 'time':
      return convertedTime(text, transform)
    case 'json_text':
      return escapedForJson(text)
    case 'json':
      return isJson(value) ? value : { json: canonicalJson(text) ?? JSON.stringify(text) }
    case 'json_value':
      return { json: jsonOf(value) }
    case 'cut':
      return cut(text, transform)
    case 'date':
      return datePart(parseDate(text, transform.order) ?? unfit('is not a date'), transform.part)
    case 'map': {
      const mapped = cell(transform.values, text)
      return mapped === undefined ? unfit("is not in the contract's map") : mapped
    }
  }
}

function unfit(why: string): never {
  throw cannotEvaluate(`the intended value ${why}`)
}

/** A form sends a list of one as a lone value. */
function listItems(value: Value): Value[] {
  const data = isJson(value) ? parseExactJson(value.json) : undefined
  return Array.isArray(data) ? data.map(toValue) : [value]
}

function between(
  text: string,
  { prefix, suffix }: Extract<Transform, { name: 'after' }>,
): string | undefined {
  const rest = text.slice(prefix.length)
  return text.startsWith(prefix) && rest.endsWith(suffix)
    ? rest.slice(0, rest.length - suffix.length)
    : undefined
}

function marked(text: string, { start, end }: Extract<Transform, { name: 'between' }>): string | undefined {
  const [, rest, more] = text.split(start)
  if (!rest?.includes(end) || more !== undefined) return undefined
  const part = rest.slice(0, rest.indexOf(end))
  // A space or a comma closes nothing. In `#rope, then`, the app may end the name at either.
  return /^[ .,;:!?]$/.test(end) && !/^[\p{L}\p{M}\p{N}_]+$/u.test(part) ? undefined : part
}

function decimalOf(text: string): Decimal {
  return parseDecimal(text.trim()) ?? unfit('is not a number')
}

function slug(text: string): string {
  const bare = text
    .normalize('NFKD')
    .replace(/[\p{M}'’]/gu, '')
    .toLowerCase()
  return bare
    .split(/[^a-z0-9_]+/)
    .filter(Boolean)
    .join('-')
}

/** `4:30`, `4:30:00`, `4h30`, `4h 30m` or `30m`. A plain number counts hours. */
function durationIn(unitS: number, text: string): string {
  const spelled =
    /^(\d+):(\d\d)(?::(\d\d))?$/.exec(text.trim()) ??
    /^(?=\d)(?:(\d+) ?h ?(?:(\d+) ?m?)?|(?<only>\d+) ?m)$/.exec(text.trim())
  if (!spelled) return formatDecimal(multiply(decimalOf(text), decimalOf(String(3600 / unitS))))
  if (spelled.groups?.only) return String((Number(spelled.groups.only) * 60) / unitS)
  const [, hours = 0, minutes = 0, seconds = 0] = spelled
  return String((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) / unitS)
}

function flagOf(text: string): boolean {
  if (/^(on|yes|y|true|t|1)$/i.test(text)) return true
  return /^(off|no|n|false|f|0|)$/i.test(text) ? false : unfit('is neither on nor off')
}

function cut(text: string, { length, unit, ellipsis }: Extract<Transform, { name: 'cut' }>): string {
  const size = (part: string): number =>
    unit === 'bytes' ? Buffer.byteLength(part) : Array.from(part).length
  if (size(text) <= length) return text
  let room = length - size(ellipsis)
  let kept = ''
  for (const character of text) {
    room -= size(character)
    if (room < 0) break
    kept += character
  }
  return kept + ellipsis
}

function datePart(time: Time, part: DatePart): Value {
  const date = new Date(time.wall)
  if (part === 'date') return date.toISOString().slice(0, 10)
  if (part === 'time') return date.toISOString().slice(11, 19)
  const parts = {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    week: isoWeek(date).week,
    weekday: date.getUTCDay() || 7,
    unix: (time.wall - (time.offset ?? 0)) / 1000,
  }
  return { num: String(parts[part]) }
}

/** An item that holds the separator would be read back as two, unless the app escapes it. */
function joined(items: readonly Value[], separator: string): string {
  const texts = items.map((item) => textOf(item ?? ''))
  const isSplit = separator !== '' && texts.some((text) => text.includes(separator))
  return isSplit ? unfit('has an item that holds the separator') : texts.join(separator)
}
