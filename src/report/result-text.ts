import type { EffectJudgment, Move } from '../model/judgment.js'
import type { CheckSummary } from './check-summary.js'
import { commandFailure } from './command-end.js'
import { type Colours, counted, PLAIN, paintVerdict, printable, section } from './terminal.js'

const MARKS = { CONFIRMED: '✓', REFUTED: '✗', INDETERMINATE: '?' } as const

/** A result in plain words: what landed, what else moved, and what was not checked. */
export function resultText(result: CheckSummary, paint: Colours = PLAIN): string {
  const effects = result.effects.map((effect) => effectLine(effect, paint))
  const lines = [
    `${paintVerdict(result.verdict, paint)}  ${headline(result)}`,
    ...[...reasonTexts(result), ...writeNotes(result)].map((line) => `  ${printable(line)}`),
    ...(result.writeSkipped ? [] : section('What landed', effects, paint)),
    ...(result.writeSkipped ? [] : section('What else moved', frameLines(result, paint), paint)),
    ...section('What was not checked', result.unchecked.map(printable), paint),
  ]
  return `${lines.join('\n')}\n`
}

function headline({ verdict, outcome, effects, writeSkipped }: CheckSummary): string {
  if (writeSkipped) return 'The write was not run, since it could not have been checked.'
  if (outcome === 'rejected_policy') return 'The records are as intended, but the run is rejected by policy.'
  if (verdict === 'CONFIRMED') return 'The records are as intended, and nothing unexplained moved.'
  if (verdict === 'INDETERMINATE') return 'The evidence does not show whether the write is right.'
  if (outcome === 'halted_before_effect') return 'The write did not land.'
  return effects.every((effect) => effect.verdict === 'CONFIRMED')
    ? 'The record landed, but the rest is not as the contract says.'
    : 'What landed is not what was intended.'
}

function writeNotes({ command, writeError, vacuous }: CheckSummary): string[] {
  const failure = writeError ? `The write threw: ${writeError.message}.` : commandFailure(command)
  return [
    ...(failure ? [`${failure} The records were judged all the same.`] : []),
    ...(vacuous ? ['Doing nothing would also have satisfied every effect of this contract.'] : []),
  ]
}

function effectLine({ name, verdict, reason }: EffectJudgment, paint: Colours): string {
  return `${paintVerdict(verdict, paint, MARKS[verdict])} ${printable(effectText({ name, reason }))}`
}

/** The effect's reason, under its name unless it starts with that. */
export function effectText({ name, reason }: Pick<EffectJudgment, 'name' | 'reason'>): string {
  return reason.startsWith(`${name} `) ? reason : `${name}: ${reason}`
}

/** A result's reasons, worded as its effects are shown. */
export function reasonTexts({ reasons, effects }: CheckSummary): string[] {
  return reasons.map((text) => {
    const effect = effects.find(({ name, reason }) => text === `${name}: ${reason}`)
    return effect ? effectText(effect) : text
  })
}

function frameLines({ frame, method, recheckedAfterS }: CheckSummary, paint: Colours): string[] {
  const mark = (verdict: keyof typeof MARKS, text: string): string =>
    `${paintVerdict(verdict, paint, MARKS[verdict])} ${printable(text)}`
  const explained = frame.related
    .filter(({ rows }) => rows > 0)
    .map(
      ({ name, table, rows }) =>
        `${table}: ${counted(rows, 'related row')}${name === table ? '' : ` (${name})`}`,
    )
  if (frame.excusesUsed.length > 0) {
    explained.push(`the app's bookkeeping, under ${counted(frame.excusesUsed.length, 'approved excuse')}`)
  }
  const lines = explained.map((line) => mark('CONFIRMED', line))
  if (frame.status === 'not_checked')
    return [...lines, mark('INDETERMINATE', 'This could not be established.')]
  if (frame.status === 'held') {
    const scope = method.name === 'none' ? 'among the records read' : 'in the database'
    const recheck = recheckedAfterS === undefined ? '' : `, up to ${recheckedAfterS} s after the write`
    return [...lines, mark('CONFIRMED', `Nothing unexplained ${scope}${recheck}.`)]
  }
  const findings = new Map<string, number>()
  for (const text of frame.moves.map(moveText)) findings.set(text, (findings.get(text) ?? 0) + 1)
  for (const [text, times] of findings)
    lines.push(mark('REFUTED', times > 1 ? `${text} (${times} times)` : text))
  if (frame.truncated) lines.push(`  and ${frame.collateralCount - frame.moves.length} more`)
  return lines
}

function moveText(move: Move): string {
  const place = move.table === '' ? 'the read' : move.table
  if (!move.row) return `${place}: ${move.change.replaceAll('_', ' ')}`
  const noun = move.surface ? 'record' : 'row'
  const columns = move.uncompared ? 'columns not compared' : move.columns.join(', ')
  if (move.change === 'removed') return `${place}: a ${noun} was removed`
  if (move.target) return `${place}: the write's own ${noun} also set ${columns}`
  return `${place}: ${move.change === 'added' ? 'a' : 'another'} ${noun} was ${move.change} (${columns})`
}
