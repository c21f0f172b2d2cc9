import type { Candidate } from './analysis-format.js'
import type { Join } from './join.js'
import { attributionOf, type JoinOutcome, SEEN } from './outcome.js'
import { isVerdict, type ResultKind } from './results.js'
import { Histogram, Latencies, Tally } from './tally.js'
import { RESOLUTIONS } from './vocabulary.js'

/** Every request of a finished join, counted once. */
export class Census {
  readonly outcomes = new Histogram<JoinOutcome>()
  /** The outcome of each enrolled request, oldest first. */
  readonly enrolled: JoinOutcome[] = []
  /** The results of enrolled requests, joined or not. */
  readonly kinds = new Histogram<ResultKind>()
  readonly overall = new Tally()
  readonly candidates = new Map<Candidate, Tally>()
  /** The candidates that judged an enrolled request, whether or not anyone has decided it. */
  readonly judging = new Set<Candidate>()
  readonly judgmentLatency = new Latencies()
  readonly falseAllows: string[] = []
  reconstructedEnrollments = 0
  inferredDecisions = 0

  constructor(join: Join) {
    for (let index = 0; index < join.ids.values.length; index++) this.#count(join, index)
    this.falseAllows.sort()
  }

  #count(join: Join, index: number): void {
    const outcome = join.outcome(index)
    if (outcome === 'ignored') return
    this.outcomes.add(outcome)
    if (outcome === 'result_without_enrollment') return
    const seen = join.seen(index)
    this.enrolled.push(outcome)
    if (!(seen & SEEN.nativeEnrollment)) this.reconstructedEnrollments++
    // A request with two results is not counted, because there is no telling which one is right.
    if (!(seen & SEEN.result) || outcome === 'duplicate_result') return

    const result = join.results.get(index)
    this.kinds.add(result.kind)
    const tally = this.candidates.get(result.candidate) ?? new Tally()
    this.candidates.set(result.candidate, tally)
    tally.kinds.add(result.kind)
    // shadow defers each write that no contract covers, and there is nothing to promote in that.
    const uncovered = result.candidate.contractDigest === null && result.kind === 'defer'
    if (isVerdict(result.kind) && !uncovered) this.judging.add(result.candidate)
    const resolution = join.resolution(index)
    const human = RESOLUTIONS.get(resolution)
    if (outcome !== 'joined' || !human) return

    const attribution = attributionOf(seen, resolution)
    tally.add(result, attribution, human)
    this.overall.add(result, attribution, human)
    if (isVerdict(result.kind)) this.judgmentLatency.add(result.judgeMs)
    if (attribution !== 'human') return
    if (!(seen & SEEN.nativeDecision)) this.inferredDecisions++
    if (result.kind === 'allow' && human === 'deny') this.falseAllows.push(join.ids.at(index))
  }
}
