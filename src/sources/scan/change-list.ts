import type { ChangeKind, Overflow, RowChange } from '../../model/observation.js'

const MAX_ROWS = 10_000
const MAX_CHARS = 32 * 1024 * 1024

interface Share {
  readonly listed: { readonly change: RowChange; readonly chars: number }[]
  readonly unlisted: Record<ChangeKind, number>
  chars: number
}

/** A period's changes, within a budget. The largest table gives way, so every moved table lists a row. */
export class ChangeList {
  readonly #shares = new Map<string, Share>()
  #rows = 0
  #chars = 0

  /** `chars` is the size of the change's values as text. */
  add(change: RowChange, chars: number): void {
    const share = this.#shares.get(change.table) ?? {
      listed: [],
      unlisted: { added: 0, changed: 0, removed: 0 },
      chars: 0,
    }
    this.#shares.set(change.table, share)
    share.listed.push({ change, chars })
    share.chars += chars
    this.#chars += chars
    this.#rows++
    while (this.#rows > MAX_ROWS) if (!this.#unlist(({ listed }) => listed.length)) break
    while (this.#chars > MAX_CHARS) if (!this.#unlist(({ chars }) => chars)) break
  }

  /**
   * Counts a change that `add` would drop at once, and says whether it was one. The caller then need not
   * build it: the runtime expects such objects to last, and a million of them would swell the heap.
   */
  countIfUnlisted(table: string, change: ChangeKind): boolean {
    const share = this.#shares.get(table)
    if (!share || this.#rows < MAX_ROWS) return false
    for (const other of this.#shares.values()) if (other.listed.length > share.listed.length) return false
    share.unlisted[change]++
    return true
  }

  get changes(): RowChange[] {
    return [...this.#shares.values()].flatMap(({ listed }) => listed.map(({ change }) => change))
  }

  get overflow(): Overflow[] {
    const counts = [...this.#shares].map(([table, { unlisted }]) => ({ table, ...unlisted }))
    return counts.filter(({ added, changed, removed }) => added + changed + removed > 0)
  }

  #unlist(size: (share: Share) => number): boolean {
    let largest: Share | undefined
    for (const share of this.#shares.values()) {
      if (share.listed.length > 1 && (!largest || size(share) > size(largest))) largest = share
    }
    const last = largest?.listed.pop()
    if (!largest || !last) return false
    largest.unlisted[last.change.change]++
    largest.chars -= last.chars
    this.#chars -= last.chars
    this.#rows--
    return true
  }
}
