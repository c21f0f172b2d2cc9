import { BrokenTree, BtreePage } from './btree-page.js'
import { type MovedRowids, movedRowids } from './moved-rowids.js'
import { type Pages, walkTree } from './walk-tree.js'

/** By root page. A table WITHOUT ROWID has no rowids to name. */
export type MovedTrees = Map<number, MovedRowids | 'whole'>

const UNSEEN = 0
const ENTERED = 1
const KEPT = 2

/**
 * Knows which page points to each page of each table, so that a changed page leads to its table. Indexes
 * and free pages belong to none. A method that throws `BrokenTree` leaves the map of no further use.
 */
export class PageMap {
  /** 0 for a page of no table. A root is its own parent. */
  #parents = new Uint32Array(0)
  /** What the walk of a new state did with each page. All `UNSEEN` between calls. */
  #marks = new Uint8Array(0)

  static async of(pages: Pages, roots: Iterable<number>): Promise<PageMap> {
    const map = new PageMap()
    map.#makeRoom(pages.count)
    const claim = (page: number, parent: number): boolean => map.#claim(page, parent)
    for (const root of roots) await walkTree(pages, root, { enter: claim, overflow: claim })
    return map
  }

  /**
   * Follows the file to a new state, and says which rows may have moved. Both states are walked from the
   * root, but not into a subtree that both have and in which no page changed. That also finds the pages
   * that left or joined a table without being rewritten.
   */
  async advance(before: Pages, after: Pages, changed: ReadonlySet<number>): Promise<MovedTrees> {
    this.#makeRoom(after.count)
    const [parents, marks] = [this.#parents, this.#marks]
    const dirty = this.#withAncestors(changed)
    const spare = Buffer.allocUnsafe(after.size)
    const moved: MovedTrees = new Map()
    const claimed: number[] = []
    const claimants: number[] = []
    for (const root of [...dirty].filter((page) => parents[page] === page)) {
      const changedChains = new Set<number>()
      let unmet = 0
      const mark = (page: number, parent: number, how: number): void => {
        if (marks[page] !== UNSEEN) throw new BrokenTree()
        marks[page] = how
        claimed.push(page)
        claimants.push(parent)
      }
      const newLeaves = await walkTree(after, root, {
        enter(page, parent) {
          const isKept = parents[page] !== 0 && !dirty.has(page) && rootOf(parents, page) === root
          mark(page, parent, isKept ? KEPT : ENTERED)
          if (isKept) unmet++
          return !isKept
        },
        overflow: (page, owner) => mark(page, owner, ENTERED),
      })
      const oldLeaves = await walkTree(before, root, {
        enter(page) {
          parents[page] = 0
          if (marks[page] === KEPT) unmet--
          return marks[page] !== KEPT
        },
        overflow(page, _owner, first) {
          parents[page] = 0
          if (changed.has(page)) changedChains.add(first)
        },
      })
      // A kept page that the old walk did not meet was an overflow page, or lies within another kept one.
      if (unmet !== 0) throw new BrokenTree()
      const hasRowids = [before, after].map(
        (pages) => new BtreePage(root, pages.read(root, spare), pages.usable).hasRowids,
      )
      if (hasRowids[0] !== hasRowids[1]) throw new BrokenTree()
      const rows = hasRowids[0]
        ? await movedRowids([before, oldLeaves], [after, newLeaves], changedChains)
        : 'whole'
      if (rows === 'whole' || rows.before.length + rows.after.length > 0) moved.set(root, rows)
    }
    // Only now, since a page can pass from one table to another.
    claimed.forEach((page, index) => {
      marks[page] = UNSEEN
      this.#claim(page, claimants[index] ?? 0)
    })
    return moved
  }

  #withAncestors(changed: ReadonlySet<number>): Set<number> {
    const dirty = new Set<number>()
    for (let page of changed) {
      for (let parent; (parent = this.#parents[page]) && !dirty.has(page); page = parent) dirty.add(page)
    }
    return dirty
  }

  #claim(page: number, parent: number): true {
    if (this.#parents[page] !== 0) throw new BrokenTree()
    this.#parents[page] = parent
    return true
  }

  #makeRoom(pageCount: number): void {
    if (pageCount < this.#parents.length) return
    const parents = new Uint32Array(Math.ceil(1.25 * pageCount) + 64)
    parents.set(this.#parents)
    this.#parents = parents
    this.#marks = new Uint8Array(parents.length)
  }
}

function rootOf(parents: Uint32Array, page: number): number {
  for (let parent; (parent = parents[page]) && parent !== page; ) page = parent
  return page
}
