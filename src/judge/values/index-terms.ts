// The terms in the leaves of SQLite's full-text indexes. Each is stored as what it adds to a prefix of the one before.
import { cell, isBytes, type Row } from '../../model/value.js'

/** FTS5's own records have small ids, and its indexes of long lists have this bit set. */
const FIRST_SEGMENT = 2n ** 37n
const LIST_INDEX = 2n ** 36n

class Leaf {
  at = 0
  #term: Buffer = Buffer.alloc(0)
  readonly bytes: Buffer

  constructor(hex: string) {
    this.bytes = Buffer.from(hex, 'hex')
  }

  /** FTS5 writes the high bits first, and FTS3 and 4 the low ones. */
  number(isHighFirst: boolean): number {
    let [value, scale, byte] = [0, 1, 0]
    do {
      byte = this.bytes[this.at++] ?? 0
      value = isHighFirst ? value * 128 + (byte & 127) : value + (byte & 127) * scale
      scale *= 128
    } while (byte > 127)
    return value
  }

  term(isFirst: boolean, isHighFirst: boolean): Buffer {
    const shared = isFirst ? 0 : this.number(isHighFirst)
    const end = this.number(isHighFirst) + this.at
    this.#term = Buffer.concat([this.#term.subarray(0, shared), this.bytes.subarray(this.at, end)])
    this.at = end
    return this.#term
  }
}

/** The terms in a row of an index's inner table. A row that is no leaf has none. */
export function termsIn(row: Row | undefined): string[] {
  const [block, id] = [cell(row, 'block') ?? cell(row, 'root'), cell(row, 'id')]
  if (!isBytes(block)) return []
  if (id === undefined) return olderTerms(new Leaf(block.hex))
  const place = id !== null && typeof id === 'object' && 'num' in id ? BigInt(id.num) : 0n
  return place >= FIRST_SEGMENT && (place & LIST_INDEX) === 0n ? fts5Terms(new Leaf(block.hex)) : []
}

/** A footer lists where each term starts. Its first byte says which index it is of, and `0` is the main one. */
function fts5Terms(leaf: Leaf): string[] {
  if (leaf.bytes.length < 4) return []
  const starts: number[] = []
  for (leaf.at = leaf.bytes.readUInt16BE(2); leaf.at < leaf.bytes.length; )
    starts.push((starts.at(-1) ?? 0) + leaf.number(true))
  return starts.flatMap((start, at) => {
    leaf.at = start
    const term = leaf.term(at === 0, true).toString()
    return term.startsWith('0') ? term.slice(1) : []
  })
}

/** A leaf starts with its height of 0, and each term is followed by its list of documents. */
function olderTerms(leaf: Leaf): string[] {
  const terms: string[] = []
  if (leaf.number(false) !== 0) return terms
  while (leaf.at < leaf.bytes.length) {
    terms.push(leaf.term(terms.length === 0, false).toString())
    const listLength = leaf.number(false)
    leaf.at += listLength
  }
  return terms
}
