import type { Result } from '../monitor/result.js'
import { type Colours, colours, printable, printableLines } from '../render/terminal.js'

/** Colours for stdout: only on a terminal, and not under NO_COLOR. */
export const paint: Colours = colours(
  process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
)

let stream: NodeJS.WriteStream = process.stdout

/** From now on stdout carries a protocol, and what is printed goes to stderr. */
export function reserveStdout(): void {
  stream = process.stderr
}

export function print(text: string): void {
  stream.write(text)
}

export function printJson(data: unknown): void {
  print(`${printableLines(JSON.stringify(data, null, 2))}\n`)
}

/** With `--json`, stdout holds the one object and the text goes to stderr. */
export function report(json: boolean | undefined, data: unknown, text: (paint: Colours) => string): void {
  if (!json) return print(text(paint))
  process.stderr.write(text(colours(false)))
  printJson(data)
}

/** Reports one write's result. `own` has the JSON keys that only this command gives. */
export function reportVerdict(
  json: boolean | undefined,
  { verdict, outcome, reasons, unchecked, vacuous, receipt, evidence }: Result,
  own: object,
  file: string | undefined,
  text: (paint: Colours) => string,
): void {
  const judged = { verdict, outcome, reasons, reason_codes: evidence.reason_codes, unchecked, vacuous }
  const data = { ...judged, ...own, receipt_file: file, receipt, evidence }
  report(json, data, (paint) => `${text(paint)}${file ? `\nReceipt: ${printable(file)}\n` : ''}`)
}
