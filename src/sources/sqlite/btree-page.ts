// A b-tree page, as https://www.sqlite.org/fileformat2.html lays it out. Only its structure is read: values
// always come from SQL.
import { HEADER_BYTES } from './file-header.js'

/** A number wherever that is exact, so that two equal rowids are always of one type. */
export type Rowid = number | bigint

/** Pages that do not form the trees that they should. */
export class BrokenTree extends Error {}

const INDEX_INTERIOR = 2
const TABLE_INTERIOR = 5
const INDEX_LEAF = 10
const TABLE_LEAF = 13
/** Seven bytes of a varint hold 49 bits. */
const SAFE_VARINT_BYTES = 7

/** Reads one cell at a time into its own fields, as a large database has many millions. */
export class BtreePage {
  readonly bytes: Buffer
  readonly isLeaf: boolean
  /** False for an index, or a table WITHOUT ROWID. */
  readonly hasRowids: boolean
  readonly cellCount: number
  /** Of an interior page: the child after the last cell. */
  readonly lastChild: number

  start = 0
  end = 0
  child = 0
  rowid: Rowid = 0
  firstOverflow = 0
  overflowPages = 0

  readonly #usable: number
  readonly #pointers: number

  /** `usable` is the page size less its reserved bytes. */
  constructor(page: number, bytes: Buffer, usable: number) {
    const header = page === 1 ? HEADER_BYTES : 0
    const kind = bytes.readUInt8(header)
    this.bytes = bytes
    this.isLeaf = kind === TABLE_LEAF || kind === INDEX_LEAF
    this.hasRowids = kind === TABLE_LEAF || kind === TABLE_INTERIOR
    this.cellCount = bytes.readUInt16BE(header + 3)
    this.lastChild = this.isLeaf ? 0 : bytes.readUInt32BE(header + 8)
    this.#usable = usable
    this.#pointers = header + (this.isLeaf ? 8 : 12)
    const isKnown = this.isLeaf || this.hasRowids || kind === INDEX_INTERIOR
    if (!isKnown || this.#pointers + 2 * this.cellCount > usable) throw new BrokenTree()
  }

  readCell(index: number): void {
    this.start = this.end = this.bytes.readUInt16BE(this.#pointers + 2 * index)
    if (this.start < this.#pointers + 2 * this.cellCount) throw new BrokenTree()
    if (!this.isLeaf) this.child = this.bytes.readUInt32BE(this.#take(4))
    const payload = this.isLeaf || !this.hasRowids ? this.#varint() : 0
    if (typeof payload !== 'number' || payload < 0) throw new BrokenTree()
    if (this.hasRowids) this.rowid = this.#varint()
    const local = this.#localBytes(payload)
    this.#take(local)
    this.overflowPages = Math.ceil((payload - local) / (this.#usable - 4))
    this.firstOverflow = local < payload ? this.bytes.readUInt32BE(this.#take(4)) : 0
  }

  #localBytes(payload: number): number {
    const usable = this.#usable
    const most = this.hasRowids ? usable - 35 : Math.floor(((usable - 12) * 64) / 255) - 23
    if (payload <= most) return payload
    const least = Math.floor(((usable - 12) * 32) / 255) - 23
    const fitting = least + ((payload - least) % (usable - 4))
    return fitting <= most ? fitting : least
  }

  #take(length: number): number {
    this.end += length
    if (this.end > this.#usable) throw new BrokenTree()
    return this.end - length
  }

  #varint(): Rowid {
    let value = 0
    for (let count = 0; count < SAFE_VARINT_BYTES; count++) {
      const byte = this.bytes[this.#take(1)] ?? 0
      value = value * 128 + (byte & 127)
      if (byte < 128) return value
    }
    const eighth = this.bytes.readUInt8(this.#take(1))
    let wide = (BigInt(value) << 7n) | BigInt(eighth & 127)
    if (eighth >= 128) wide = BigInt.asIntN(64, (wide << 8n) | BigInt(this.bytes.readUInt8(this.#take(1))))
    return Number.isSafeInteger(Number(wide)) ? Number(wide) : wide
  }
}
