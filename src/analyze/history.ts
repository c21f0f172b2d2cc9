import type { History } from './analysis-format.js'
import type { VERDICTS } from './analysis-words.js'
import { NumberColumn, Interned } from './columns.js'
import type { Join } from './join.js'
import { SEEN } from './outcome.js'
import { isVerdict } from './results.js'
import { Histogram } from './tally.js'
import { type LogRow, OWN_RESULT } from './vocabulary.js'
import { timeOf } from './time-range.js'

const MAX_BUCKETS = 60
const MAX_REASONS = 200
const BUCKET_LENGTHS_S = [1, 5, 15, 60, 300, 900, 3600, 6 * 3600]
const DAY_S = 86_400

/** When each result came, and why readback stopped a write. Another judge's reasons may quote a command. */
export class ResultLog {
  readonly #join: Join
  readonly #time = new NumberColumn(Float64Array)
  readonly #reason = new NumberColumn(Uint32Array)
  readonly #reasons = new Interned<string>()
  /** Each cause is shown in the words of its first stop. */
  readonly #worded = new Map<string, string>()

  constructor(join: Join) {
    this.#join = join
    this.#reasons.number('')
  }

  /** Takes a result that the join has already seen. */
  see({ event, timestamp, reasons, reasonCodes, about }: LogRow, requestId: string): void {
    const index = this.#join.ids.number(requestId)
    this.#time.set(index, timeOf(timestamp))
    const reason: unknown = event === OWN_RESULT && Array.isArray(reasons) ? reasons[0] : undefined
    if (typeof reason !== 'string') return
    // Lines of release 0.1 have no codes.
    const cause = Array.isArray(reasonCodes) ? JSON.stringify([reasonCodes[0], about]) : reason
    if (!this.#worded.has(cause) && this.#worded.size < MAX_REASONS) this.#worded.set(cause, reason)
    this.#reason.set(index, this.#reasons.number(this.#worded.get(cause) ?? 'other causes'))
  }

  history(): History {
    let [first, last, undated] = [Infinity, -Infinity, 0]
    const stops = { deny: new Histogram<number>(), defer: new Histogram<number>() }
    this.#eachResult((index, verdict) => {
      const time = this.#time.get(index)
      if (time < first) first = time
      if (time > last) last = time
      if (Number.isNaN(time)) undated++
      if (verdict !== 'allow' && this.#reason.get(index) > 0) stops[verdict].add(this.#reason.get(index))
    })
    const needed = (last - first) / 1000 / (MAX_BUCKETS - 1)
    const slotS = BUCKET_LENGTHS_S.find((length) => length >= needed) ?? DAY_S * Math.ceil(needed / DAY_S)
    const place = (time: number): number => Math.floor(time / 1000 / slotS)
    const length = first > last ? 0 : place(last) - place(first) + 1
    const slots = Array.from({ length }, () => ({ allow: 0, deny: 0, defer: 0 }))
    this.#eachResult((index, verdict) => {
      const counts = slots[place(this.#time.get(index)) - place(first)]
      if (counts) counts[verdict]++
    })
    return {
      from: length > 0 ? new Date(1000 * slotS * place(first)).toISOString() : null,
      slotS,
      slots,
      undated,
      stops: (['deny', 'defer'] as const).flatMap((verdict) =>
        [...stops[verdict]].map(([reason, count]) => ({ verdict, cause: this.#reasons.at(reason), count })),
      ),
    }
  }

  /** Visits the single result of each enrolled request. One that is not a judgment counts as a defer. */
  #eachResult(visit: (index: number, verdict: (typeof VERDICTS)[number]) => void): void {
    const join = this.#join
    const bits = SEEN.enrollment | SEEN.result | SEEN.secondResult | SEEN.outsideWindow
    for (let index = 0; index < join.ids.values.length; index++) {
      if ((join.seen(index) & bits) !== (SEEN.enrollment | SEEN.result)) continue
      const kind = join.results.kind(index)
      if (kind !== 'unrecognized') visit(index, isVerdict(kind) ? kind : 'defer')
    }
  }
}
