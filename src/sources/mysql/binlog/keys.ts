import { quoteName } from '../connection.js'
import type { SchemaColumnRow } from '../defaults.js'
import type { MysqlTable } from '../tables.js'
import { date, datetime, integer, uuid } from './cell-values.js'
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
  if (base === 'date') return { ...quoted, logged: LOGGED.date, fromLog: (cell) => `'${date(cell)}'` }
  if (base === 'datetime')
    return { ...quoted, logged: LOGGED.datetime, fromLog: (cell) => `'${datetime(cell, Number(size))}'` }
  if (base === 'uuid') return { ...quoted, logged: LOGGED.string, fromLog: (cell) => `'${uuid(cell)}'` }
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
