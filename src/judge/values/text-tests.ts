// Tests of a stored value whose exact content cannot be known.
import { z } from 'zod'
import { isBytes, textOf, type Value } from '../../model/value.js'
import { escapedForHtml, escapedForJson } from './escapes.js'

const ADDRESS = z.union([z.ipv4(), z.ipv6()])
const USER_AGENT = /^[a-z][\w-]*\/\d+\.\d[\w.]*( .+)?$/i
const WORD = /[\p{L}\p{N}]/u
export const TIME_IN_TEXT =
  /\d{4}-?\d\d-?\d\d[T ]?\d\d:?\d\d:?\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?|\d{10,19}(?:\.\d+)?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b)?/y

export function isAddress(value: Value | undefined): boolean {
  const text = isBytes(value) ? textOf(value) : value
  // A failed parse is costly, and most values are plainly no address.
  return (
    typeof text === 'string' && /[.:]/.test(text) && !/^[0.:]+$/.test(text) && ADDRESS.safeParse(text).success
  )
}

export function isUserAgent(value: Value | undefined): boolean {
  return typeof value === 'string' && USER_AGENT.test(value)
}

/** Whether two sentences differ only as `$1,250.50 for 1 night` does from `$1250.5 for 1 nights`. */
export function isReworded(stored: Value | undefined, intended: Value): boolean {
  const bare = (text: string): string =>
    text
      .replace(/(?<=\d),(?=\d{3}(?!\d))/g, '')
      .replace(/(?<=\d)\.(\d*?)0*(?!\d)/g, (_, kept: string) => (kept ? `.${kept}` : ''))
      .replace(/(?<=(?<![\d.])1 \p{L}+?)(e?s|ies|y|e)\b/gu, '')
  return typeof stored === 'string' && typeof intended === 'string' && bare(stored) === bare(intended)
}

/** Whether the text holds the part as it is, or escaped for JSON or HTML. `12` is not in `3120`. */
export function containsText(text: string, part: string): boolean {
  return part === '' || spellingsOf(part).some((spelling) => standsIn(text, spelling))
}

export function spellingsOf(part: string): string[] {
  const json = escapedForJson(part)
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const html = escapedForHtml(part)
  return [part, json, ascii, ascii.replaceAll('/', '\\/'), html, html.replaceAll('&#39;', '&#x27;')]
}

export function containsSigned(text: string, number: string): boolean {
  return standsIn(text.replaceAll(`-${number}`, ''), number)
}

function standsIn(text: string, part: string): boolean {
  const runsOn = (inside = '', outside = ''): boolean => WORD.test(inside) && WORD.test(outside)
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    if (!runsOn(part[0], text[at - 1]) && !runsOn(part.at(-1), text[at + part.length])) return true
  }
  return false
}
