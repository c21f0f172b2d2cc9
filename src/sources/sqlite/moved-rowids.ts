import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { BtreePage } from './btree-page.js'
import { RowidList } from './rowid-list.js'
import type { Pages } from './walk-tree.js'

/** The rows of a table that may differ between two states, for each state in which they exist. */
export interface MovedRowids {
  readonly before: RowidList
  readonly after: RowidList
}

/** Steps through the cells of some leaves. `leaf` is undefined after the last. */
class Cells {
  leaf: BtreePage | undefined
  readonly #pages: Pages
  readonly #leaves: Iterator<number, undefined>
  readonly #spare: Buffer
  #index = 0

  constructor(pages: Pages, leaves: readonly number[]) {
    this.#pages = pages
    this.#spare = Buffer.allocUnsafe(pages.size)
    this.#leaves = leaves.values()
    this.step()
  }

  step(): void {
    while (!this.leaf || this.#index === this.leaf.cellCount) {
      const page = this.#leaves.next().value
      this.leaf =
        page === undefined
          ? page
          : new BtreePage(page, this.#pages.read(page, this.#spare), this.#pages.usable)
      this.#index = 0
      if (!this.leaf) return
    }
    this.leaf.readCell(this.#index++)
  }
}

/**
 * Merges two runs of leaves by rowid, and drops the rows that are stored alike in both.
 * `changedChains` holds the first page of each overflow chain in which some page changed.
 */
export async function movedRowids(
  [oldPages, oldLeaves]: readonly [Pages, readonly number[]],
  [newPages, newLeaves]: readonly [Pages, readonly number[]],
  changedChains: ReadonlySet<number>,
): Promise<MovedRowids> {
  const [old, now] = [new Cells(oldPages, oldLeaves), new Cells(newPages, newLeaves)]
  const [before, after] = [new RowidList(), new RowidList()]
  for (let steps = 1; old.leaf || now.leaf; steps++) {
    const was = old.leaf && !(now.leaf && now.leaf.rowid < old.leaf.rowid) ? old.leaf : undefined
    const is = now.leaf && !(old.leaf && old.leaf.rowid < now.leaf.rowid) ? now.leaf : undefined
    const alike = was && is && sameCell(was, is) && !changedChains.has(was.firstOverflow)
    if (was && !alike) before.push(was.rowid)
    if (is && !alike) after.push(is.rowid)
    if (was) old.step()
    if (is) now.step()
    if (steps % 1024 === 0) await yieldToEventLoop()
  }
  return { before, after }
}

function sameCell(a: BtreePage, b: BtreePage): boolean {
  return a.bytes.compare(b.bytes, b.start, b.end, a.start, a.end) === 0
}
