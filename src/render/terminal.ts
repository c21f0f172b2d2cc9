import picocolors from 'picocolors'
import type { Verdict } from '../model/judgment.js'

export { counted } from '../judge/words.js'

export type Colours = ReturnType<typeof picocolors.createColors>

export function colours(enabled: boolean): Colours {
  return picocolors.createColors(enabled)
}

export const PLAIN = colours(false)

// Controls, line separators, and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Names and values come from the database, and must not move the cursor or forge a line. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** For JSON and YAML, whose texts stand in double quotes: there an escape means what its character does. */
export function printableLines(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\n' ? character : printable(character)))
}

export function paintVerdict(verdict: Verdict, paint: Colours, text: string = verdict): string {
  const colour = { CONFIRMED: paint.green, REFUTED: paint.red, INDETERMINATE: paint.yellow }[verdict]
  return paint.bold(colour(text))
}

/** A heading and its indented lines, after a blank line. Nothing where there are no lines. */
export function section(heading: string, lines: readonly string[], paint: Colours): string[] {
  return lines.length === 0 ? [] : ['', paint.bold(heading), ...lines.map((line) => `  ${line}`)]
}
