import { printParseErrorCode, visit } from 'jsonc-parser'
import type { InputError, FilePlace } from '../model/errors.js'
import { parseExactJson, requireJsonWithinLimits } from '../model/json.js'
import { orNothing } from '../model/or-nothing.js'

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
  } catch {
    const fault = jsonFault(text)
    throw refusal(fault, { ...place, line: place.line ?? fault.line })
  }
}

/** The first fault of text that `JSON.parse` refused, whose own message seldom says what a person did, or where. */
export function jsonFault(whole: string): JsonFault {
  const text = whole.trimEnd()
  if (text === '') return { problem: 'is empty', line: 1 }
  const found: JsonFault = { problem: 'is not JSON', line: 1 }
  try {
    visit(
      text,
      {
        onError(code, start, length, line) {
          Object.assign(found, causeOf(text, start, start + length, printParseErrorCode(code)), {
            line: line + 1,
          })
          // The parser would go on to the end of the text, and only a throw stops it.
          throw found
        },
      },
      { disallowComments: true },
    )
  } catch (error) {
    if (error !== found) throw error
  }
  return found
}

function causeOf(text: string, start: number, end: number, code: string): Cause | undefined {
  const [before, token] = [text.slice(0, start).trimEnd(), text.slice(start, end)]
  const named = BY_START.find(([pattern]) => pattern.test(token))
  if (named) return named[1]
  if (before.endsWith(',') && /^[\]}]/.test(token)) return TRAILING_COMMA
  if (before === '' && code === 'InvalidSymbol') return TITLE
  if (end >= text.length) return { problem: 'is cut off, or is not JSON' }
  return code === 'InvalidSymbol' ? UNQUOTED : undefined
}

/** The data of a JSON text, with exact numbers, or undefined for any other text. */
export function jsonOrNothing(text: string): unknown {
  return orNothing(() => parseExactJson(text))
}
