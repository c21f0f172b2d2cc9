import type { Analysis, History } from './analysis-format.js'
import { cell, total, VERDICTS, verdictName } from './analysis-words.js'
import { causesOfStops, verdictsOverTime, whatWentUnchecked } from '../render/html/glance.js'
import { type Content, html } from '../render/html/markup.js'
import { badge } from '../render/html/parts.js'
import { counted } from '../render/terminal.js'

const TONES = { allow: 'good', deny: 'bad', defer: 'warn' } as const

/** The parts that every report opens with. */
export function analysisGlance(analysis: Analysis): Content {
  return analysis.enrollments > 0 && [overTime(analysis), stops(analysis), unchecked(analysis)]
}

function overTime(analysis: Analysis): Content {
  if (!analysis.history) return undefined
  const { from, slotS, slots, undated } = analysis.history
  const series = VERDICTS.map((verdict) => ({ label: verdictName(verdict, analysis), tone: TONES[verdict] }))
  const counts = slots.map((bucket) => VERDICTS.map((verdict) => bucket[verdict]))
  return [
    verdictsOverTime(series, { startedAt: Date.parse(from ?? ''), slotS, slots: counts }, 'result'),
    undated > 0 && html`<p class="soft">Left out, for lack of a time: ${counted(undated, 'result')}.</p>`,
  ]
}

function stops(analysis: Analysis): Content {
  const reasoned = analysis.history?.stops ?? []
  return causesOfStops({
    note:
      reasoned.length > 0
        ? 'Enforcement would have stopped these writes. Each is counted under its main cause.'
        : 'Of the decided requests, the judge would not have let these pass.',
    headings: ['Requests', 'Verdict', 'Cause'],
    rows: mostFirst(reasoned.length > 0 ? reasoned : decidedStops(analysis)).map(
      ({ count, verdict, cause }) => [count, badge(verdictName(verdict, analysis), TONES[verdict]), cause],
    ),
    none: 'The judge stopped no request that has been decided.',
  })
}

function decidedStops(analysis: Analysis): History['stops'] {
  const { preflightDefers, infrastructureFailures } = analysis
  return [
    ...(['deny', 'defer'] as const).flatMap((verdict) => [
      { verdict, count: cell(analysis, verdict, 'deny'), cause: 'a judgment; the person denied it too' },
      { verdict, count: cell(analysis, verdict, 'allow'), cause: 'a judgment; the person allowed it' },
    ]),
    ...Object.entries({
      'preflight defer': preflightDefers,
      'infrastructure failure': infrastructureFailures,
    }).flatMap(([kind, counts]) =>
      Object.entries(counts).map(([code, count]) => ({
        verdict: 'defer' as const,
        count,
        cause: `${kind}: ${code}`,
      })),
    ),
  ]
}

function unchecked(analysis: Analysis): Content {
  const { result_without_enrollment: outside = 0, ...quarantined } = analysis.quarantined
  const all = [
    { count: analysis.missingDecision, why: 'requests that nobody has decided' },
    { count: analysis.missingResult, why: 'requests that the judge gave no result for' },
    { count: analysis.linkDecided, why: 'requests that a link decided, and no person' },
    { count: analysis.unproven, why: "approvals that may not have been a person's" },
    { count: total(quarantined), why: 'requests in quarantine, whose rows are out of order or at odds' },
    { count: outside, why: 'results of requests that were never enrolled' },
    { count: analysis.unreadableLines, why: 'lines of the log that could not be read' },
  ]
  return whatWentUnchecked({
    note: "No person's decision was compared with these, so a false allow among them would not have been noticed.",
    headings: ['Count', 'Unchecked'],
    rows: mostFirst(all).map(({ count, why }) => [count, why]),
    none: 'A person decided every request.',
  })
}

function mostFirst<T extends { readonly count: number }>(all: readonly T[]): T[] {
  return all.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count)
}
