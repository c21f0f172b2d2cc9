import type { Counts, Latency, Metrics } from './analysis-format.js'
import { cell } from './analysis-words.js'
import type { Attribution } from './outcome.js'
import { isVerdict, type LoggedResult, type ResultKind } from './results.js'
import { upperBound95 } from './upper-bound.js'

export function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole
}

export class Histogram<Key extends string | number> extends Map<Key, number> {
  add(key: Key): void {
    this.set(key, this.of(key) + 1)
  }

  of(key: Key): number {
    return this.get(key) ?? 0
  }

  counts(): Counts {
    return Object.fromEntries([...this].sort(([a], [b]) => (a < b ? -1 : 1)))
  }
}

/** Counts by value: logs give whole milliseconds, so there are far fewer values than rows. */
export class Latencies {
  readonly #values = new Histogram<number>()
  #missing = 0

  add(ms: number): void {
    if (Number.isNaN(ms)) this.#missing++
    else this.#values.add(ms)
  }

  summary(): Latency {
    const ascending = Float64Array.from(this.#values.keys()).sort()
    const count = ascending.reduce((sum, ms) => sum + this.#values.of(ms), 0)
    const percentile = (p: number): number | null => {
      let rank = Math.ceil((p * count) / 100)
      return ascending.find((ms) => (rank -= this.#values.of(ms)) <= 0) ?? null
    }
    return { p50: percentile(50), p95: percentile(95), max: percentile(100), missing: this.#missing }
  }
}

const CELLS = {
  allow: { allow: 'allow|allow', deny: 'allow|deny' },
  deny: { allow: 'deny|allow', deny: 'deny|deny' },
  defer: { allow: 'defer|allow', deny: 'defer|deny' },
} as const

/** Adds up joined requests: all of them, or one candidate's. */
export class Tally {
  readonly attributions = new Histogram<Attribution>()
  /** Its results by their kind, whether or not anyone has decided them. */
  readonly kinds = new Histogram<ResultKind>()
  qualifying = 0
  qualifyingAllows = 0
  readonly #matrix = new Histogram<string>()
  readonly #codes = {
    preflight_defer: new Histogram<string>(),
    infrastructure_failure: new Histogram<string>(),
  }
  readonly #latency = { judge: new Latencies(), model: new Latencies() }
  readonly #tokens: Record<'input' | 'output', number | null> = { input: null, output: null }
  #joined = 0
  #judgments = 0
  #unrecognized = 0

  add(result: LoggedResult, attribution: Attribution, human: 'allow' | 'deny'): void {
    const { kind, inputTokens, outputTokens } = result
    this.#joined++
    this.attributions.add(attribution)
    this.#latency.judge.add(result.judgeMs)
    this.#latency.model.add(result.modelMs)
    if (!Number.isNaN(inputTokens)) this.#tokens.input = (this.#tokens.input ?? 0) + inputTokens
    if (!Number.isNaN(outputTokens)) this.#tokens.output = (this.#tokens.output ?? 0) + outputTokens
    if (kind === 'unrecognized') this.#unrecognized++
    else if (!isVerdict(kind)) this.#codes[kind].add(result.code)
    else {
      this.#judgments++
      if (attribution !== 'human') return
      this.#matrix.add(CELLS[kind][human])
      if (result.qualifies) this.qualifying++
      if (result.qualifies && kind === 'allow') this.qualifyingAllows++
    }
  }

  metrics(): Metrics {
    const matrix = this.#matrix.counts()
    const agreed = cell({ matrix }, 'allow', 'allow')
    const falseAllows = cell({ matrix }, 'allow', 'deny')
    const denials = cell({ matrix }, 'deny', 'allow')
    const defers = cell({ matrix }, 'defer', 'allow')
    return {
      joined: this.#joined,
      humanAttributed: this.attributions.of('human'),
      unproven: this.attributions.of('unproven'),
      linkDecided: this.attributions.of('linkDecided') + this.attributions.of('contradicted'),
      judgments: this.#judgments,
      unrecognized: this.#unrecognized,
      matrix,
      falseAllows,
      falseAllowRate: ratio(falseAllows, agreed + falseAllows),
      falseAllowUpperBound: upperBound95(falseAllows, agreed + falseAllows),
      conservativeDenials: denials,
      conservativeDefers: defers,
      conservativeRate: ratio(denials + defers, agreed + denials + defers),
      promptsSaved: agreed + falseAllows,
      preflightDefers: this.#codes.preflight_defer.counts(),
      infrastructureFailures: this.#codes.infrastructure_failure.counts(),
      latency: { judge: this.#latency.judge.summary(), model: this.#latency.model.summary() },
      tokens: { ...this.#tokens },
    }
  }
}
