import type { CandidateReport, Floor, Metrics } from './analysis-format.js'
import { candidateName, cell, total } from './analysis-words.js'
import { counted } from '../render/terminal.js'
import type { Census } from './census.js'
import type { Tally } from './tally.js'

const QUALIFYING = 100
/** Limits on readback's own verdicts, in percent. Without them, a judge that stops every write would pass. */
const MAX_FALSE_STOPS = 2
const MAX_UNDECIDED = 5
const P95_MS = 15_000
const MAX_MS = 30_000

/** Why the evidence is only diagnostic. Nothing, if it is of promotion grade. */
export function gradeFaults(
  census: Census,
  { audit, disabled }: Record<'audit' | 'disabled', boolean>,
): string[] {
  const { reconstructedEnrollments: enrollments, inferredDecisions: decisions } = census
  return present([
    audit && 'the enrollments come from an audit log',
    !audit && enrollments > 0 && `no authorizer_link.invoked for ${counted(enrollments, 'enrolled request')}`,
    decisions > 0 && `no permission_request.human_decided for ${counted(decisions, 'decision')}`,
    census.overall.attributions.of('human') === 0 && "no result is joined with a person's decision",
    disabled && 'the config has turned the review log off',
  ])
}

export function candidateReports(census: Census, promotionGrade: boolean): CandidateReport[] {
  const reports = [...census.candidates].map(([candidate, tally]): CandidateReport => {
    const metrics = tally.metrics()
    const { qualifying, qualifyingAllows } = tally
    const lacking = [
      ...shortfalls(tally, metrics),
      ...('contractDigest' in candidate ? overCaution(tally, metrics) : []),
    ]
    const floor = { met: promotionGrade && lacking.length === 0, lacking, qualifying, qualifyingAllows }
    return { candidate, ...metrics, floor: census.judging.has(candidate) ? floor : null }
  })
  const key = ({ candidate }: CandidateReport): string => JSON.stringify(candidate)
  return reports.sort((a, b) => b.joined - a.joined || (key(a) < key(b) ? -1 : 1))
}

/** Each candidate must meet the floor by itself, so that one's results never count for another. */
export function floorOf(
  census: Census,
  candidates: readonly CandidateReport[],
  faults: readonly string[],
  own: boolean,
): Floor {
  const lacking = [
    ...faults.map((fault) => `the evidence is diagnostic: ${fault}`),
    ...present([census.judging.size === 0 && `0 qualifying judgments, of the ${QUALIFYING} needed`]),
    ...(own ? undecidedOverall(census) : []),
    ...candidates.flatMap(({ candidate, floor }) =>
      (floor?.lacking ?? []).map((lack) => `${candidateName(candidate)}: ${lack}`),
    ),
  ]
  return { met: lacking.length === 0, lacking }
}

function shortfalls({ qualifying, qualifyingAllows }: Tally, { falseAllows }: Metrics): string[] {
  return present([
    qualifying < QUALIFYING && `${counted(qualifying, 'qualifying judgment')}, of the ${QUALIFYING} needed`,
    falseAllows > 0 && `${counted(falseAllows, 'false allow')}, where none is permitted`,
    qualifyingAllows === 0 && 'no allow among its qualifying judgments',
  ])
}

function overCaution({ kinds }: Tally, metrics: Metrics): string[] {
  const { conservativeDenials: stops, conservativeDefers: defers, matrix } = metrics
  const good = cell(metrics, 'allow', 'allow') + stops + defers
  const rightStops = cell(metrics, 'deny', 'deny')
  const suspect = kinds.of('deny') - rightStops
  const rest = total(kinds.counts()) - rightStops
  return [
    ...overLimit(stops, good, MAX_FALSE_STOPS, 'good writes were stopped'),
    // A stop that nobody has reviewed may be a false one.
    ...(suspect > stops
      ? overLimit(suspect, rest, MAX_FALSE_STOPS, 'writes were stopped, and not found wrong by a person')
      : []),
    ...overLimit(
      defers + cell(metrics, 'defer', 'deny'),
      total(matrix),
      MAX_UNDECIDED,
      'reviewed writes were undecided',
    ),
  ]
}

/** This needs no reviewer, and counts the writes that no contract covers too, and those that have no result. */
function undecidedOverall({ enrolled, kinds }: Census): string[] {
  const undecided = enrolled.length - kinds.of('allow') - kinds.of('deny')
  return overLimit(
    undecided,
    enrolled.length,
    MAX_UNDECIDED,
    'writes in all were undecided or have no result',
  )
}

function overLimit(count: number, of: number, percent: number, what: string): string[] {
  return present([100 * count > percent * of && `${count} of ${of} ${what} (limit: ${percent}%)`])
}

/** The further conditions that pi's judge met in its published cohorts. */
export function advisories(census: Census, overall: Metrics): string[] {
  const unjoined = total(census.outcomes.counts()) - overall.joined
  const defers = total(overall.preflightDefers)
  const failures = total(overall.infrastructureFailures)
  const tolerated = overall.infrastructureFailures.timeout === 1 && census.enrolled.length >= 100 ? 1 : 0
  const { missing } = overall.latency.judge
  const { p95, max } = census.judgmentLatency.summary()
  return present([
    unjoined > 0 && `${counted(unjoined, 'request')} in quarantine or with a gap`,
    defers > 0 && counted(defers, 'preflight defer'),
    missing > 0 && `${counted(missing, 'result')} without a latency`,
    failures > tolerated && `${counted(failures, 'infrastructure failure')} (limit: one timeout, and 1%)`,
    (p95 ?? 0) > P95_MS && `a judgment latency p95 of ${p95} ms (limit: ${P95_MS})`,
    (max ?? 0) > MAX_MS && `a judgment that took ${max} ms (limit: ${MAX_MS})`,
  ])
}

function present(texts: readonly (string | false)[]): string[] {
  return texts.filter((text) => text !== false)
}
