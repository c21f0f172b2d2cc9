import { mapValues } from '../../model/collections.js'
import type { ShadowItem, ShadowSummary, ShadowVerdict } from './shadow-report.js'

export type VerdictCounts = Record<ShadowVerdict, number>

export interface StopCause {
  readonly verdict: ShadowVerdict
  readonly kind: string
  readonly reason: string
  readonly next: string | undefined
  count: number
}

const MAX_BUCKETS = 60
const MAX_CAUSES = 200

export function noVerdicts(): VerdictCounts {
  return { CONFIRMED: 0, REFUTED: 0, UNCERTAIN: 0 }
}

/** The sums over a run's checks, in memory that does not grow with their number. */
export class ShadowTally {
  readonly counts = noVerdicts()
  readonly late = noVerdicts()
  readonly byKind = new Map<string, VerdictCounts>()
  /** By the code of each stop's first reason, and what it concerns. Each shows the first sentence seen. */
  readonly causes = new Map<string, StopCause>()
  readonly unchecked = new Map<string, Set<string>>()
  /** Epoch milliseconds. */
  readonly startedAt: number
  /** Verdicts by their write's arrival, in buckets of `slotS` from the start. */
  slots: VerdictCounts[] = []
  slotS = 1
  readonly #holds = new Map<number, number>()

  constructor(startedAt: number) {
    this.startedAt = startedAt
  }

  add(item: ShadowItem, unchecked: readonly string[]): void {
    const { kind, final } = item
    const ofKind = this.byKind.get(kind) ?? noVerdicts()
    this.byKind.set(kind, ofKind)
    const bucket = this.#bucketAt(Date.parse(item.at))
    for (const counts of [this.counts, ofKind, bucket, ...(item.late ? [this.late] : [])]) counts[final]++
    for (const text of unchecked) this.unchecked.set(kind, (this.unchecked.get(kind) ?? new Set()).add(text))
    for (const write of item.writes) {
      const ms = Number(write.held_ms.toPrecision(3))
      this.#holds.set(ms, (this.#holds.get(ms) ?? 0) + 1)
    }
    if (final !== 'CONFIRMED') this.#addCause(item)
  }

  get overheadMs(): ShadowSummary['overhead_ms'] {
    const holds = [...this.#holds].sort(([a], [b]) => a - b)
    const total = holds.reduce((sum, [, count]) => sum + count, 0)
    const percentile = (share: number): number => {
      let rank = Math.ceil(share * total)
      return holds.find(([, count]) => (rank -= count) <= 0)?.[0] ?? 0
    }
    return total > 0 ? { p50: percentile(0.5), p95: percentile(0.95), max: percentile(1) } : null
  }

  #addCause({ final: verdict, kind, reasons, reason_codes: [code], about, next_step }: ShadowItem): void {
    const own = JSON.stringify([verdict, kind, code, about])
    const hasRoom = this.causes.size < MAX_CAUSES || this.causes.has(own)
    const [id, reason] = hasRoom ? [own, reasons[0] ?? ''] : [JSON.stringify([verdict, kind]), 'other causes']
    const cause = this.causes.get(id) ?? {
      verdict,
      kind,
      reason,
      next: hasRoom ? next_step : undefined,
      count: 0,
    }
    this.causes.set(id, cause)
    cause.count++
  }

  #bucketAt(time: number): VerdictCounts {
    const position = (): number => Math.max(0, Math.floor((time - this.startedAt) / 1000 / this.slotS))
    while (position() >= MAX_BUCKETS) {
      this.slotS *= 2
      this.slots = this.slots.flatMap((slot, at) => (at % 2 === 0 ? sum(slot, this.slots[at + 1]) : []))
    }
    while (this.slots.length <= position()) this.slots.push(noVerdicts())
    return this.slots[position()]!
  }
}

function sum(a: VerdictCounts, b = noVerdicts()): VerdictCounts {
  return mapValues(a, (count, verdict) => count + b[verdict as ShadowVerdict]) as VerdictCounts
}
