import type { ChangeKind, Overflow, RowChange } from '../../model/observation.js'
import type { Comparison } from './compare-values.js'
import type { Pair } from './pair-rows.js'

/** Room for an order of 10,000 lines, each of which also moves its stock and writes a history row or two. */
const MAX_ROWS = 50_000
/** A list that is cut anyway serves only as a sample, and a short one saves memory. */
const MAX_ROWS_IF_CUT = 10_000
const MAX_CHARS = 32 * 1024 * 1024

interface Listed extends Pair {
  readonly kind: ChangeKind
  readonly chars: number
  /** The change, or what builds it from the lines. */
  readonly source: RowChange | Comparison
}

interface Share {
  readonly listed: Listed[]
  readonly unlisted: Record<ChangeKind, number>
  chars: number
}

/** A period's changes, within a size limit. The largest table is cut first, so every moved table lists a row. */
export class ChangeList {
  readonly #shares = new Map<string, Share>()
  #rows = 0
  #chars = 0
  #maxRows = MAX_ROWS

  /** `chars` is the size of the change's values as text. */
  add(change: RowChange, chars: number): void {
    this.#list(change.table, { kind: change.change, chars, source: change })
  }

  /** Keeps only the text lines, because in a bulk write most are dropped later and row objects would fill the heap. */
  addPair(table: string, { before, after }: Pair, source: Comparison): void {
    const kind = before === undefined ? 'added' : after === undefined ? 'removed' : 'changed'
    if (this.#countIfUnlisted(table, kind)) return
    this.#list(table, { kind, chars: (before?.length ?? 0) + (after?.length ?? 0), source, before, after })
  }

  /** Builds them anew at each call. */
  get changes(): RowChange[] {
    return [...this.#shares.values()].flatMap(({ listed }) =>
      listed.map((item) => ('describe' in item.source ? item.source.describe(item) : item.source)),
    )
  }

  get overflow(): Overflow[] {
    const counts = [...this.#shares].map(([table, { unlisted }]) => ({ table, ...unlisted }))
    return counts.filter(({ added, changed, removed }) => added + changed + removed > 0)
  }

  #list(table: string, item: Listed): void {
    const share = this.#shares.get(table) ?? {
      listed: [],
      unlisted: { added: 0, changed: 0, removed: 0 },
      chars: 0,
    }
    this.#shares.set(table, share)
    share.listed.push(item)
    share.chars += item.chars
    this.#chars += item.chars
    this.#rows++
    if (this.#rows > MAX_ROWS) this.#maxRows = MAX_ROWS_IF_CUT
    while (this.#rows > this.#maxRows) if (!this.#unlist(({ listed }) => listed.length)) break
    while (this.#chars > MAX_CHARS) if (!this.#unlist(({ chars }) => chars)) break
  }

  /**
   * Counts a change that is over the limit without building an item for it, and says whether it was over. V8 would
   * allocate a million such items in the old heap.
   */
  #countIfUnlisted(table: string, kind: ChangeKind): boolean {
    const share = this.#shares.get(table)
    if (!share || this.#maxRows === MAX_ROWS || this.#rows < this.#maxRows) return false
    for (const other of this.#shares.values()) if (other.listed.length > share.listed.length) return false
    share.unlisted[kind]++
    return true
  }

  #unlist(size: (share: Share) => number): boolean {
    let largest: Share | undefined
    for (const share of this.#shares.values()) {
      if (share.listed.length > 1 && (!largest || size(share) > size(largest))) largest = share
    }
    const last = largest?.listed.pop()
    if (!largest || !last) return false
    largest.unlisted[last.kind]++
    largest.chars -= last.chars
    this.#chars -= last.chars
    this.#rows--
    return true
  }
}
