import { quoteName } from '../connection.js'
import type { SchemaColumnRow } from '../defaults.js'
import type { MysqlTable } from '../tables.js'
import { LOGGED } from './row-image.js'

/** One SQL literal for each column of a primary key. */
export type Key = readonly string[]

/** How a key column's values become literals that the server compares by the column's own rules. */
export interface KeyColumn {
  readonly name: string
  readonly place: number
  /** Its type in the log. */
  readonly logged: number
  fromLog(cell: Buffer): string
  readonly selection: string
  fromSelection(cell: Buffer): string
}

type Spelling = Omit<KeyColumn, 'name' | 'place'>

const INTEGERS: Readonly<Record<string, number>> = {
  tinyint: LOGGED.tiny,
  smallint: LOGGED.short,
  mediumint: LOGGED.medium,
  int: LOGGED.long,
  bigint: LOGGED.longlong,
}

/** Undefined if the table has no primary key, or one that we do not read from the log. */
export function keyColumns({ table, described, isVersioned }: MysqlTable): KeyColumn[] | undefined {
  const columns = table.key.flatMap((name) => {
    const place = described.findIndex((column) => column.name === name)
    const column = described[place]
    const spelling = column && spellingOf(column)
    return spelling ? { name, place, ...spelling } : []
  })
  return columns.length > 0 && columns.length === table.key.length && !isVersioned ? columns : undefined
}

function spellingOf({ name, declared, charset }: SchemaColumnRow): Spelling | undefined {
  const [, base = '', size = '0'] = /^(\w+)(?:\((\d+))?/.exec(declared) ?? []
  const selection = quoteName(name)
  const quoted = { selection, fromSelection: (cell: Buffer) => `'${cell.toString()}'` }
  const logged = INTEGERS[base]
  if (logged) {
    const fromLog = (cell: Buffer): string => integer(cell, declared.includes('unsigned'))
    return { logged, fromLog, selection, fromSelection: (cell) => String(BigInt(cell.toString())) }
  }
  if (base === 'date') return { ...quoted, logged: LOGGED.date, fromLog: date }
  if (base === 'datetime') return { ...quoted, logged: LOGGED.datetime, fromLog: datetime }
  if (base === 'uuid') return { ...quoted, logged: LOGGED.string, fromLog: uuid }
  if (!/^(var)?(char|binary)$/.test(base)) return undefined
  // The log drops a BINARY's padding, which counts in a comparison.
  const digits = base === 'binary' ? 2 * Number(size) : 0
  const literal = (cell: Buffer): string =>
    `_${charset ?? 'binary'} x'${cell.toString('hex').padEnd(digits, '0')}'`
  return {
    logged: base.startsWith('var') ? LOGGED.varchar : LOGGED.string,
    fromLog: literal,
    selection: `CAST(${selection} AS BINARY)`,
    fromSelection: literal,
  }
}

function integer(cell: Buffer, unsigned: boolean): string {
  if (cell.length === 8) return String(unsigned ? cell.readBigUInt64LE() : cell.readBigInt64LE())
  return String(unsigned ? cell.readUIntLE(0, cell.length) : cell.readIntLE(0, cell.length))
}

const padded = (number: number, digits: number): string => String(number).padStart(digits, '0')

function date(cell: Buffer): string {
  const packed = cell.readUIntLE(0, 3)
  return `'${padded(packed >> 9, 4)}-${(packed >> 5) & 15}-${packed & 31}'`
}

function datetime(cell: Buffer): string {
  const packed = cell.readUIntBE(0, 5) - 2 ** 39
  const [days, time] = [Math.floor(packed / 2 ** 17), packed % 2 ** 17]
  const day = `${padded(Math.floor((days >> 5) / 13), 4)}-${(days >> 5) % 13}-${days & 31}`
  const extra = cell.length - 5
  const fraction = extra > 0 ? `.${padded(cell.readUIntBE(5, extra), 2 * extra)}` : ''
  return `'${day} ${time >> 12}:${(time >> 6) & 63}:${time & 63}${fraction}'`
}

function uuid(cell: Buffer): string {
  return `'${cell.toString('hex').padEnd(32, '0')}'`
}

/** The condition that these columns hold one of the keys. */
export function among(columns: readonly string[], keys: Iterable<Key>): string {
  const tuples = Array.from(keys, (key) => `(${key.join()})`)
  return tuples.length > 0 ? `(${columns.map(quoteName).join()}) IN (${tuples.join()})` : 'FALSE'
}

const MAX_KEYS = 20_000
const MAX_CHARS = 1_000_000

/** A set of keys, limited to as many as fit in one SQL statement. */
export class KeySet implements Iterable<Key> {
  readonly #keys = new Map<string, Key>()
  #chars = 0

  get size(): number {
    return this.#keys.size
  }

  get overflowed(): boolean {
    return this.#keys.size > MAX_KEYS || this.#chars > MAX_CHARS
  }

  add(key: Key): void {
    const id = key.join()
    if (this.overflowed || this.#keys.has(id)) return
    this.#keys.set(id, key)
    this.#chars += id.length
  }

  clear(): void {
    this.#keys.clear()
    this.#chars = 0
  }

  [Symbol.iterator](): Iterator<Key> {
    return this.#keys.values()
  }
}
