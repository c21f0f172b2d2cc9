import type { Analysis, CandidateReport, Metrics } from './analysis-format.js'
import {
  candidateName,
  coverageFacts,
  type Fact,
  gradeLine,
  leftOut,
  matrixRows,
  metricFacts,
  scopeLine,
} from './analysis-words.js'
import { type Colours, PLAIN, printable, section } from '../render/terminal.js'

const LISTED = 100

/** The report without its warnings, which the command sends to stderr. */
export function analysisText(analysis: Analysis, paint: Colours = PLAIN): string {
  const { candidates, floor, unreadableAt, falseAllowRequests } = analysis
  const part = (heading: string, lines: readonly string[]): string[] =>
    section(printable(heading), lines.map(printable), paint)
  const alone = candidates.length === 1
  const lines = [
    paint.bold(gradeLine(analysis)),
    printable(scopeLine(analysis)),
    ...part('Coverage', aligned(coverageFacts(analysis))),
    ...(alone ? [] : part('Overall', agreement(analysis, analysis))),
    ...candidates.flatMap((one) =>
      part(candidateName(one.candidate), agreement(one, analysis, floorFacts(one))),
    ),
    ...part('False allows', [
      ...falseAllowRequests
        .slice(0, LISTED)
        .map(({ requestId, command }) => (command ? `${requestId}  ${command}` : requestId)),
      ...leftOut(falseAllowRequests.length, LISTED, ', which --json lists'),
    ]),
    ...part('Unreadable lines', [
      ...unreadableAt.map(({ file, line, reason }) => `${file}:${line}: ${reason}`),
      ...leftOut(analysis.unreadableLines, unreadableAt.length),
    ]),
    ...part('Beyond the floor, the published cohorts would not have accepted', floor.advisories),
  ]
  return `${lines.join('\n')}\n\n${floorText(analysis, paint)}`
}

export function floorText({ floor }: Analysis, paint: Colours = PLAIN): string {
  const heading = floor.met ? paint.green('Promotion floor: MET') : paint.red('Promotion floor: NOT MET')
  return `${[paint.bold(heading), ...floor.lacking.map((lack) => `  ${printable(lack)}`)].join('\n')}\n`
}

function agreement(metrics: Metrics, analysis: Analysis, more: readonly Fact[] = []): string[] {
  const rows = [['judge says', 'person allowed', 'person denied'], ...matrixRows(metrics, analysis)]
  const matrix = rows.map(
    ([verdict, allowed, denied]) =>
      `${String(verdict).padEnd(25)}${String(allowed).padStart(14)}${String(denied).padStart(15)}`,
  )
  return [...matrix, ...aligned([...metricFacts(metrics, analysis), ...more])]
}

function floorFacts({ floor }: CandidateReport): Fact[] {
  return floor ? [['floor', `${floor.met ? 'met' : 'not met'} (${floor.qualifying} qualifying)`]] : []
}

function aligned(facts: readonly Fact[]): string[] {
  return facts.map(([label, value]) => `${label.padEnd(25)}${value}`)
}
