/** Reads a buffer from left to right. Throws `RangeError` at its end. */
export class Cursor {
  readonly #buffer: Buffer
  #at: number

  constructor(buffer: Buffer, at = 0) {
    this.#buffer = buffer
    this.#at = at
  }

  get ended(): boolean {
    return this.#at >= this.#buffer.length
  }

  bytes(count: number): Buffer {
    if (count < 0 || this.#at + count > this.#buffer.length) throw new RangeError('the event is cut short')
    this.#at += count
    return this.#buffer.subarray(this.#at - count, this.#at)
  }

  rest(): Buffer {
    return this.bytes(this.#buffer.length - this.#at)
  }

  number(bytes: number): number {
    this.#at += bytes
    return this.#buffer.readUIntLE(this.#at - bytes, bytes)
  }

  packedNumber(): number {
    const first = this.number(1)
    return first < 252 ? first : this.number(first - 250)
  }

  /** A name is followed by a zero byte. */
  name(length: number): string {
    return this.bytes(length + 1).toString('utf8', 0, length)
  }
}

/** A cell has a fixed `size`, or starts with its length in `lengthBytes`. */
export type LoggedColumn = { readonly type: number } & (
  | { readonly size: number }
  | { readonly lengthBytes: number }
)

/** `undefined` is a column that the row image leaves out. */
export type Cells = (Buffer | null | undefined)[]

export const LOGGED = {
  tiny: 1,
  short: 2,
  long: 3,
  longlong: 8,
  medium: 9,
  date: 10,
  varchar: 15,
  datetime: 18,
  string: 254,
} as const

const SIZES: Readonly<Record<number, number>> = { 1: 1, 2: 2, 3: 4, 8: 8, 9: 3, 10: 3, 13: 1, 14: 3 }
/** TIMESTAMP, DATETIME and TIME, less their fractions. Their old formats do not say how long they are. */
const CLOCK_SIZES: Readonly<Record<number, number>> = { 17: 4, 18: 5, 19: 3 }
const [FLOAT, DOUBLE, BIT, DECIMAL, ENUM, SET, COMPRESSED_VARCHAR] = [4, 5, 16, 246, 247, 248, 141]
/** A compressed BLOB, JSON, BLOB and geometry. */
const BLOBS = new Set([140, 245, 252, 255])

/** The columns of a table map, from its column count on. Throws `RangeError` on a type of unknown size. */
export function loggedColumns(map: Cursor): LoggedColumn[] {
  const types = map.bytes(map.packedNumber())
  const details = new Cursor(map.bytes(map.packedNumber()))
  return [...types].map((type) => loggedColumn(type, details))
}

function loggedColumn(type: number, details: Cursor): LoggedColumn {
  const [size, clockSize] = [SIZES[type], CLOCK_SIZES[type]]
  if (size) return { type, size }
  const first = details.number(1)
  if (clockSize) return { type, size: clockSize + Math.ceil(first / 2) }
  if (type === FLOAT || type === DOUBLE) return { type, size: first }
  if (BLOBS.has(type)) return { type, lengthBytes: first }
  const second = details.number(1)
  if (type === LOGGED.varchar || type === COMPRESSED_VARCHAR) return { type, lengthBytes: second > 0 ? 2 : 1 }
  if (type === BIT) return { type, size: second + Math.ceil(first / 8) }
  if (type === DECIMAL) return { type, size: decimalSize(first - second) + decimalSize(second) }
  if (type !== LOGGED.string) throw new RangeError('a column has an unknown type')
  if (first === ENUM || first === SET) return { type: first, size: second }
  // Two cleared bits of the first byte carry the length beyond 255.
  return { type, lengthBytes: first === LOGGED.string ? 1 : 2 }
}

function decimalSize(digits: number): number {
  return 4 * Math.floor(digits / 9) + Math.ceil((digits % 9) / 2)
}

function hasBit(bitmap: Buffer, index: number): boolean {
  return ((bitmap[index >> 3] ?? 0) & (1 << (index & 7))) !== 0
}

/** Cuts the next row image into cells. `present` says which columns it holds. */
export function readImage(rows: Cursor, columns: readonly LoggedColumn[], present: Buffer): Cells {
  let count = 0
  for (let place = 0; place < columns.length; place++) if (hasBit(present, place)) count++
  if (count === 0) throw new RangeError('the row image is empty')
  const nulls = rows.bytes(Math.ceil(count / 8))
  let nth = 0
  return columns.map((column, place) => {
    if (!hasBit(present, place)) return undefined
    if (hasBit(nulls, nth++)) return null
    return rows.bytes('size' in column ? column.size : rows.number(column.lengthBytes))
  })
}

/** The image of one row. Only an update has a second, which shows the row afterwards. */
export type RowImages = readonly [first: Cells, second: Cells | undefined]

/** Its methods throw `RangeError` if the event cannot be taken apart. */
export interface RowsEvent {
  readonly schema: string
  readonly table: string
  readonly kind: 'insert' | 'update' | 'delete'
  /** Its size in the log. */
  readonly bytes: number
  columns(): readonly LoggedColumn[]
  images(): Iterable<RowImages>
}
