import { type Colours, colours, printableLines } from '../render/terminal.js'

/** Colours for stdout: only on a terminal, and not under NO_COLOR. */
export const paint: Colours = colours(
  process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
)

export function print(text: string): void {
  process.stdout.write(text)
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
