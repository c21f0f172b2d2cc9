import type { EffectJudgment, SetAside, Verdict } from '../model/judgment.js'
import type { CheckSummary } from './check-summary.js'
import { commandFailure, mayStillDeliver } from './command-end.js'
import { NOT_RUN, nextStep } from '../render/next-step.js'
import { type Colours, counted, PLAIN, paintVerdict, printable, section } from '../render/terminal.js'

type Finding = readonly [Verdict, string]

const MARKS: Record<Verdict, string> = { CONFIRMED: '✓', REFUTED: '✗', INDETERMINATE: '?' }

const SET_ASIDE: Record<keyof SetAside, string> = {
  other_write: "as another write's",
  earlier_write: 'as the late rows of an earlier write',
  author: 'for naming another author',
  background: 'as background work',
  tag: "for carrying another request's tag",
}

/** A result in plain words: what landed, what else moved, and what was not checked. */
export function resultText(result: CheckSummary, paint: Colours = PLAIN): string {
  const marked = (findings: readonly Finding[]): string[] =>
    result.writeSkipped
      ? []
      : findings.map(
          ([verdict, text]) => `${paintVerdict(verdict, paint, MARKS[verdict])} ${printable(text)}`,
        )
  const effects = result.effects.map((effect): Finding => [effect.verdict, effectText(effect)])
  const causes = result.frame.status === 'refuted' ? [] : otherReasons(result)
  const lines = [
    `${paintVerdict(result.verdict, paint)}  ${headline(result)}`,
    ...[...causes, ...writeNotes(result)].map((line) => `  ${printable(line)}`),
    ...section('What landed', marked(effects), paint),
    ...section('What else moved', marked([...explained(result), ...unexplained(result)]), paint),
    ...section('What was not checked', result.unchecked.map(printable), paint),
    ...section(
      'What to do next',
      result.verdict === 'CONFIRMED'
        ? []
        : [result.writeSkipped ? NOT_RUN : nextStep(result.causes[0]?.code)],
      paint,
    ),
  ]
  return `${lines.join('\n')}\n`
}

/** The effect's reason, under its name unless it starts with that. */
export function effectText({ name, reason }: EffectJudgment): string {
  return reason.startsWith(`${name} `) ? reason : `${name}: ${reason}`
}

/** The reasons that are not an effect's own. */
export function otherReasons({ causes }: CheckSummary): string[] {
  return causes.filter(({ ofEffect }) => !ofEffect).map(({ text }) => text)
}

function headline(result: CheckSummary): string {
  const { verdict, outcome, effects, writeSkipped } = result
  if (writeSkipped) return 'There is no "before" to check a write against.'
  if (outcome === 'rejected_policy') return 'The records are as intended, but the run is rejected by policy.'
  if (verdict === 'CONFIRMED') return 'The records are as intended, and nothing unexplained moved.'
  if (verdict === 'INDETERMINATE') return 'The evidence does not show whether the write is right.'
  if (
    mayStillDeliver(result) &&
    result.frame.status === 'held' &&
    effects.every(({ observed }) => observed === 'absent')
  )
    return 'The write has not landed, but it was cut off and still may. Look again before you repeat it.'
  if (outcome === 'halted_before_effect') return 'The write did not land.'
  return effects.every((effect) => effect.verdict === 'CONFIRMED')
    ? 'The record landed, but the rest is not as the contract says.'
    : 'What landed is not what was intended.'
}

function writeNotes({ command, writeError, vacuous }: CheckSummary): string[] {
  const failure = writeError ? `The write threw (${writeError.message}).` : commandFailure(command)
  return [
    ...(failure ? [`${failure} The records were judged all the same.`] : []),
    ...(vacuous ? ['Doing nothing would also have satisfied every effect of this contract.'] : []),
  ]
}

function explained({ frame: { related, excusesUsed, setAside } }: CheckSummary): Finding[] {
  const texts = related
    .filter(({ rows }) => rows > 0)
    .map(
      ({ name, table, rows }) =>
        `${counted(rows, 'related row')} in ${table}${name === table ? '' : ` (${name})`}`,
    )
  if (excusesUsed.length > 0) {
    texts.push(`the app's bookkeeping, under ${counted(excusesUsed.length, 'approved excuse')}`)
  }
  for (const [evidence, count] of Object.entries(setAside ?? {}) as [keyof SetAside, number][])
    if (count > 0) texts.push(`${counted(count, 'transaction')} set aside ${SET_ASIDE[evidence]}`)
  return texts.map((text) => ['CONFIRMED', text])
}

function unexplained(result: CheckSummary): Finding[] {
  const { frame, method, recheckedAfterS } = result
  if (frame.status === 'refuted') return otherReasons(result).map((reason) => ['REFUTED', reason])
  if (frame.status === 'not_checked') return [['INDETERMINATE', 'not established']]
  const scope = method.name === 'none' ? 'among the records read' : 'in the database'
  const recheck = recheckedAfterS === undefined ? '' : `, up to ${recheckedAfterS} s after the write`
  return [['CONFIRMED', `nothing unexplained ${scope}${recheck}`]]
}
