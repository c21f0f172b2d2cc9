import type { Candidate } from './analysis-format.js'
import { NumberColumn, Interned } from './columns.js'
import { candidateOf, isFrom, type LogRow, qualifies } from './vocabulary.js'

const KINDS = ['unrecognized', 'allow', 'deny', 'defer', 'preflight_defer', 'infrastructure_failure'] as const

/** A judgment's verdict, or why the result is no judgment. */
export type ResultKind = (typeof KINDS)[number]

/** A measure that the row lacks is NaN. */
export interface LoggedResult {
  readonly kind: ResultKind
  readonly code: string
  /** The same object for all results of one candidate. */
  readonly candidate: Candidate
  readonly qualifies: boolean
  readonly judgeMs: number
  readonly modelMs: number
  readonly inputTokens: number
  readonly outputTokens: number
}

export function isVerdict(kind: unknown): kind is 'allow' | 'deny' | 'defer' {
  return kind === 'allow' || kind === 'deny' || kind === 'defer'
}

/** What the report needs of each request's result, in 44 bytes. */
export class Results {
  /** The kind, doubled, plus 1 if it qualifies. */
  readonly #kind = new NumberColumn(Uint32Array)
  readonly #code = new NumberColumn(Uint32Array)
  readonly #candidate = new NumberColumn(Uint32Array)
  readonly #judgeMs = new NumberColumn(Float64Array)
  readonly #modelMs = new NumberColumn(Float64Array)
  readonly #inputTokens = new NumberColumn(Float64Array)
  readonly #outputTokens = new NumberColumn(Float64Array)
  readonly #codes = new Interned<string>()
  readonly #candidateKeys = new Interned<string>()
  readonly #candidates: Candidate[] = []
  #latest = 0

  set(index: number, row: LogRow): void {
    this.#kind.set(index, 2 * KINDS.indexOf(kindOf(row)) + Number(qualifies(row)))
    this.#code.set(index, this.#codes.number(typeof row.code === 'string' ? row.code : 'unknown'))
    this.#candidate.set(index, this.#candidateNumber(row))
    this.#judgeMs.set(index, measure(row.judgeLatencyMs))
    this.#modelMs.set(index, measure(row.modelLatencyMs))
    this.#inputTokens.set(index, measure(row.inputUsage))
    this.#outputTokens.set(index, measure(row.outputUsage))
  }

  kind(index: number): ResultKind {
    return KINDS[this.#kind.get(index) >> 1] as ResultKind
  }

  get(index: number): LoggedResult {
    return {
      kind: this.kind(index),
      code: this.#codes.at(this.#code.get(index)),
      candidate: this.#candidates[this.#candidate.get(index)] as Candidate,
      qualifies: this.#kind.get(index) % 2 === 1,
      judgeMs: this.#judgeMs.get(index),
      modelMs: this.#modelMs.get(index),
      inputTokens: this.#inputTokens.get(index),
      outputTokens: this.#outputTokens.get(index),
    }
  }

  #candidateNumber(row: LogRow): number {
    // Most results come from the same candidate as the one before, and need no key.
    const latest = this.#candidates[this.#latest]
    if (latest && isFrom(row, latest)) return this.#latest
    const candidate = candidateOf(row)
    this.#latest = this.#candidateKeys.number(JSON.stringify(candidate))
    this.#candidates[this.#latest] ??= candidate
    return this.#latest
  }
}

function kindOf({ resultKind, verdict }: LogRow): ResultKind {
  if (resultKind === 'preflight_defer' || resultKind === 'infrastructure_failure') return resultKind
  return resultKind === 'judgment' && isVerdict(verdict) ? verdict : 'unrecognized'
}

function measure(value: unknown): number {
  return typeof value === 'number' && value >= 0 && value < Infinity ? value : NaN
}
