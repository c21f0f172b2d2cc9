import type { Analysis, Candidate, Counts, Latency, Metrics } from './analysis-format.js'

/** A label and its value. The text and the page show the same ones. */
export type Fact = readonly [label: string, value: string]

export const VERDICTS = ['allow', 'deny', 'defer'] as const
const OWN_VERDICTS = { allow: 'CONFIRMED', deny: 'REFUTED', defer: 'UNCERTAIN' }

export function gradeLine({ grade }: Analysis): string {
  return grade === 'promotion'
    ? 'PROMOTION-GRADE (native events; this grades the evidence, not the judge)'
    : 'DIAGNOSTIC (reconstructed join; not promotion-grade)'
}

export function scopeLine({ judge, log, window }: Analysis): string {
  const from = window.after ? `, from ${window.after}` : ''
  return `${judge} in ${log}${from}${window.before ? `, until ${window.before}` : ''}`
}

export function percent(rate: number | null): string {
  if (rate === null) return 'N/A'
  // Rounding must not turn "some" into "none", or "most" into "all".
  if (rate > 0 && rate < 0.0005) return '<0.1%'
  return rate < 1 && rate >= 0.9995 ? '>99.9%' : `${(100 * rate).toFixed(1)}%`
}

export function candidateName(candidate: Candidate): string {
  if ('contractDigest' in candidate) {
    return candidate.contractDigest === null ? 'no contract' : `contract ${candidate.contractDigest}`
  }
  const { provider, model, api, promptVersion, toolSchemaVersion, timeoutCohort } = candidate
  const name = [provider, model].filter(Boolean).join('/') || 'no model'
  const settings = [promptVersion, api, toolSchemaVersion, timeoutCohort && `timeout ${timeoutCohort}`]
  return [name, ...settings].filter(Boolean).join(', ')
}

export function cell({ matrix }: Pick<Metrics, 'matrix'>, verdict: string, human: string): number {
  return matrix[`${verdict}|${human}`] ?? 0
}

export function total(counts: Counts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0)
}

export function verdictName(verdict: (typeof VERDICTS)[number], { judge }: Analysis): string {
  return judge === 'readback' ? `${verdict} (${OWN_VERDICTS[verdict]})` : verdict
}

export function matrixRows(metrics: Metrics, analysis: Analysis): [string, number, number][] {
  return VERDICTS.map((verdict) => [
    verdictName(verdict, analysis),
    cell(metrics, verdict, 'allow'),
    cell(metrics, verdict, 'deny'),
  ])
}

export function coverageFacts(analysis: Analysis): Fact[] {
  const { coverage, quarantined } = analysis
  const { result_without_enrollment: outside = 0, ...inside } = quarantined
  return [
    ['enrolled', String(analysis.enrollments)],
    ['joined', `${analysis.joined} (completion coverage ${percent(coverage.completion)})`],
    [
      'decided by a person',
      `${analysis.humanAttributed} (human-join coverage ${percent(coverage.humanJoin)})`,
    ],
    ['unproven', String(analysis.unproven)],
    ['decided by a link', String(analysis.linkDecided)],
    ['judged', `${analysis.judgments} (judgment coverage ${percent(coverage.judgment)})`],
    ['missing a result', String(analysis.missingResult)],
    ['missing a decision', String(analysis.missingDecision)],
    ['quarantined', byName(inside)],
    ['never enrolled', byName(outside ? { result_without_enrollment: outside } : {})],
    ['unreadable lines', String(analysis.unreadableLines)],
  ]
}

export function metricFacts(metrics: Metrics, { judge }: Analysis): Fact[] {
  const { falseAllows, promptsSaved, conservativeDenials, conservativeDefers, tokens } = metrics
  const approved = cell(metrics, 'allow', 'allow') + conservativeDenials + conservativeDefers
  const bound = `95% upper bound ${percent(metrics.falseAllowUpperBound)}`
  const cautious = `${conservativeDenials} denied and ${conservativeDefers} deferred`
  const shared: Fact[] = [
    [
      'false allows',
      `${falseAllows} of ${promptsSaved} allows (${percent(metrics.falseAllowRate)}; ${bound})`,
    ],
    [
      'conservative',
      `${cautious} of ${approved} that a person allowed (${percent(metrics.conservativeRate)})`,
    ],
    ['prompts saved', `${promptsSaved} of ${metrics.humanAttributed}, had the judge enforced`],
    ['unrecognized results', String(metrics.unrecognized)],
    ['judge latency', latencyText(metrics.latency.judge)],
  ]
  if (judge === 'readback') return shared
  return [
    ...shared,
    ['model latency', latencyText(metrics.latency.model)],
    ['tokens', `${tokens.input ?? 'N/A'} in, ${tokens.output ?? 'N/A'} out`],
    ['preflight defers', byName(metrics.preflightDefers)],
    ['infrastructure failures', byName(metrics.infrastructureFailures)],
  ]
}

/** Says how many of `count` a list leaves out. */
export function leftOut(count: number, shown: number, where = ''): string[] {
  return count > shown ? [`and ${count - shown} more${where}`] : []
}

function byName(counts: Counts): string {
  const each = Object.entries(counts).map(([name, count]) => `${name} ${count}`)
  return each.length === 0 ? '0' : `${total(counts)} (${each.join(', ')})`
}

function latencyText({ p50, p95, max, missing }: Latency): string {
  const figures = p50 === null ? 'N/A' : `p50 ${p50} ms, p95 ${p95} ms, max ${max} ms`
  return `${figures}; ${missing} missing`
}
