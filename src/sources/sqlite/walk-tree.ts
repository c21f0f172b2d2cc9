import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { BrokenTree, BtreePage, type Rowid } from './btree-page.js'

/** One state of a database file. */
export interface Pages {
  readonly count: number
  /** The page size less its reserved bytes. */
  readonly usable: number
  readonly size: number
  /** The result may be `spare`, filled. A new buffer for each page would pile up between collections. */
  read(page: number, spare: Buffer): Buffer
}

export interface Visitor {
  /** Whether to go into this b-tree page. It must throw for a page that comes twice, which ends any cycle. */
  enter(page: number, parent: number): boolean
  /** `first` is the start of the page's chain, and `owner` the b-tree page that points there. */
  overflow(page: number, owner: number, first: number): void
}

/** SQLite's own limit. */
const MAX_DEPTH = 20

/**
 * Returns the leaves that it entered, in key order. Throws `BrokenTree`, also for rowids that are out
 * of order, since SQL would then not find them.
 */
export async function walkTree(pages: Pages, root: number, visitor: Visitor): Promise<number[]> {
  const leaves: number[] = []
  let hasRowids: boolean | undefined
  const spares: Buffer[] = []
  const read = (page: number, depth: number): Buffer =>
    pages.read(page, (spares[depth] ??= Buffer.allocUnsafe(pages.size)))
  const within = (page: number): number => {
    if (page < 1 || page > pages.count) throw new BrokenTree()
    return page
  }
  const followOverflow = ({ firstOverflow, overflowPages }: BtreePage, owner: number): void => {
    for (let page = firstOverflow, left = overflowPages; left > 0; left--) {
      visitor.overflow(within(page), owner, firstOverflow)
      if (left > 1) page = read(page, 0).readUInt32BE(0)
    }
  }
  const walk = async (page: number, depth: number, above: Rowid, upTo: Rowid): Promise<void> => {
    const node = new BtreePage(page, read(page, depth), pages.usable)
    hasRowids ??= node.hasRowids
    const mayBeEmpty = page === root && (node.isLeaf || page === 1)
    if (node.hasRowids !== hasRowids || depth > MAX_DEPTH || (node.cellCount === 0 && !mayBeEmpty)) {
      throw new BrokenTree()
    }
    for (let index = 0; index < node.cellCount; index++) {
      node.readCell(index)
      const { child, rowid } = node
      if (hasRowids && (rowid <= above || rowid > upTo)) throw new BrokenTree()
      if (node.overflowPages > 0) followOverflow(node, page)
      if (!node.isLeaf && visitor.enter(within(child), page)) await walk(child, depth + 1, above, rowid)
      above = rowid
    }
    if (node.isLeaf) leaves.push(page)
    else if (visitor.enter(within(node.lastChild), page)) await walk(node.lastChild, depth + 1, above, upTo)
    await yieldToEventLoop()
  }
  if (visitor.enter(within(root), root)) await walk(root, 1, -Infinity, Infinity)
  return leaves
}
