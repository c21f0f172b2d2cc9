import type { Verdict } from '../model/judgment.js'
import type { CheckSummary } from './check-summary.js'
import { effectText, otherReasons } from './result-text.js'
import { type Colours, counted, paintVerdict, printable } from './terminal.js'

export interface DemoSave {
  readonly title: string
  /** What the app told its user. */
  readonly screen: string
  readonly expected: Verdict
  readonly result: CheckSummary
}

export function demoIntro(contract: string, paint: Colours): string {
  return [
    'A small clinic app on SQLite saves a visit note. This contract says what one save may do:',
    '',
    ...contract.split('\n').map((line) => line && `  ${paint.dim(line)}`),
    'readback now judges each save from the database, not from the screen.',
    '',
    '',
  ].join('\n')
}

export function demoSaveText({ title, screen, expected, result }: DemoSave, paint: Colours): string {
  const { verdict, effects } = result
  const failed = effects.filter((effect) => effect.verdict !== 'CONFIRMED').map(effectText)
  const held = [...effects.map(effectText), 'nothing unexplained moved']
  const why = verdict === 'CONFIRMED' ? held : [...failed, ...otherReasons(result)].slice(0, 1)
  const surprise = verdict === expected ? '' : `, but ${expected} was expected`
  return [
    paint.bold(title),
    `  screen:   "${screen}"`,
    `  readback: ${paintVerdict(verdict, paint)}${surprise}`,
    ...why.map((line) => `            ${printable(line)}`),
    '',
    '',
  ].join('\n')
}

export function demoSummary(saves: readonly DemoSave[]): string {
  const count = (verdict: Verdict): number => saves.filter(({ result }) => result.verdict === verdict).length
  const wrong = saves.filter(({ expected, result }) => result.verdict !== expected).length
  if (wrong > 0) return `${counted(wrong, 'verdict')} of ${saves.length} differed from what was expected.\n`
  return (
    `The screen called all ${saves.length} saves successful. readback confirmed ${count('CONFIRMED')} and refuted ${count('REFUTED')}.\n` +
    'To see what a save moves in your own app: readback diff --db URL -- COMMAND\n'
  )
}
