import { isNumber as isJsonNumber } from 'lossless-json'
import type { InputError, FilePlace } from '../model/errors.js'
import { requireJsonWithinLimits } from '../model/json.js'
import { eachToken } from '../model/json-tokens.js'

/** Why text is not JSON. It quotes nothing, as the text may hold record values. */
export interface JsonFault {
  readonly problem: string
  /** Where a small edit mends it. */
  readonly hint?: string
  readonly line: number
}

type Cause = Omit<JsonFault, 'line'>

export const COMMENT: Cause = { problem: 'has a comment, which JSON does not allow', hint: 'Remove it.' }
export const CURLY_QUOTES: Cause = { problem: 'has curly quotes', hint: 'Use straight double quotes.' }
const TITLE: Cause = {
  problem: 'has a title or other text where JSON should start',
  hint: 'Remove that line, or check that it is the right file.',
}
const TRAILING_COMMA: Cause = { problem: 'has a comma before a closing bracket', hint: 'Remove the comma.' }
const UNQUOTED: Cause = {
  problem: 'has a word that is no JSON value',
  hint: 'Put text in double quotes. Other values are numbers, true, false and null.',
}
const BY_START: readonly (readonly [RegExp, Cause])[] = [
  [/^```/, { problem: 'has a Markdown fence', hint: 'Remove the lines that start with ```.' }],
  [/^\/[/*]/, COMMENT],
  [/^#/, { problem: 'has a # comment or title, which JSON does not allow', hint: 'Remove it.' }],
  [/^[“”„‘’]/, CURLY_QUOTES],
  [/^'/, { problem: 'has single quotes', hint: 'Use double quotes.' }],
  [/^\s/, { problem: 'has a no-break space or a stray BOM outside a string', hint: 'Remove it.' }],
]

/** Parses the JSON of a file, or of the line that `place` names. */
export function parseJsonText(
  text: string,
  place: FilePlace,
  refusal: (fault: JsonFault, place: FilePlace) => InputError,
): unknown {
  requireJsonWithinLimits(text, place)
  try {
    return JSON.parse(text)
  } catch (error) {
    const fault = jsonFault(text, error)
    throw refusal(fault, { ...place, line: place.line ?? fault.line })
  }
}

/** `error` is what `JSON.parse` threw. It seldom says what a person did, and often not where. */
export function jsonFault(text: string, error: unknown): JsonFault {
  const length = text.trimEnd().length
  if (length === 0) return { problem: 'is empty', line: 1 }
  const stopped = Number(/ at position (\d+)( \(.*\))?$/.exec(String(error))?.[1] ?? length)
  const { at, ...cause } = firstSlip(text.slice(0, length), stopped) ?? {
    at: Math.min(stopped, length),
    problem: stopped < length ? 'is not JSON' : 'is cut off, or is not JSON',
  }
  let line = 1
  for (let end = text.indexOf('\n'); end >= 0 && end < at; end = text.indexOf('\n', end + 1)) line++
  return { ...cause, line }
}

function firstSlip(text: string, upTo: number): (Cause & { at: number }) | undefined {
  let slip: (Cause & { at: number }) | undefined
  let [previous, previousStart] = ['', 0]
  eachToken(text, (first, start, end) => {
    if (slip || start > upTo) return
    if (previous === ',' && ']}'.includes(first)) slip = { ...TRAILING_COMMA, at: previousStart }
    else if (!'[]{},:"'.includes(first)) {
      const word = text.slice(start, end)
      // The last word may be the start of a value that was cut off.
      const mayBeValue = end === text.length || isJsonNumber(word) || /^(true|false|null)$/.test(word)
      const named = BY_START.find(([pattern]) => pattern.test(word))?.[1]
      const cause = named ?? (previous === '' ? TITLE : mayBeValue ? undefined : UNQUOTED)
      if (cause) slip = { ...cause, at: start }
    }
    previous = first
    previousStart = start
  })
  return slip
}
