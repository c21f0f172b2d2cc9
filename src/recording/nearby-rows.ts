import type { Table } from '../model/schema.js'
import { cell, isNumber, type Row, rowFingerprint, textOf, type Value } from '../model/value.js'
import { cellKey, textKey } from '../masking/cell-key.js'
import { type ColumnAt, keyColumns, linksAmong, namingColumns } from '../model/table-links.js'

const HOPS = 3
/** A value that more rows share, such as a tenant's id, leads nowhere in particular. */
const MAX_ROWS_PER_VALUE = 1000
const MAX_ROWS_PER_TABLE = 5000
/** One more is allowed for each moved row, as each line of an order may name a row of its own. */
const VALUES_PER_READ = 1000

export interface Nearby {
  readonly rows: Row[]
  readonly complete: Map<string, string[]>
}

export interface Start {
  readonly moved: readonly { readonly table: Table; readonly row: Row }[]
  readonly sent: readonly Value[]
  readonly actor: string | undefined
}

/** Rows in which the column may hold one of the texts; undefined if they cannot all be read. */
export type ReadRows = (at: ColumnAt, texts: readonly string[]) => Promise<readonly Row[] | undefined>

/** The rows that the start leads to within three hops, nearest first, by table. */
export async function nearbyRows(
  tables: readonly Table[],
  start: Start,
  read: ReadRows,
): Promise<Map<Table, Nearby>> {
  const walk = new Walk(tables, read, VALUES_PER_READ + start.moved.length)
  for (const { table, row } of start.moved) walk.follow(table, row)
  for (const at of keyColumns(tables)) walk.want(at, start.actor)
  for (const at of namingColumns(tables)) for (const value of start.sent) walk.want(at, value)
  for (let hop = 0; hop < HOPS; hop++) await walk.step()
  return walk.found
}

class Walk {
  readonly found = new Map<Table, Nearby>()
  readonly #read: ReadRows
  readonly #maxValues: number
  readonly #links: (from: ColumnAt) => ColumnAt[]
  readonly #linksOf = new Map<string, ColumnAt[]>()
  readonly #asked = new Set<string>()
  readonly #kept = new Set<string>()
  #wanted = new Map<string, { readonly at: ColumnAt; readonly texts: string[] }>()

  constructor(tables: readonly Table[], read: ReadRows, maxValues: number) {
    this.#read = read
    this.#maxValues = maxValues
    this.#links = linksAmong(tables)
  }

  follow(table: Table, row: Row): void {
    for (const [column, value] of Object.entries(row)) {
      const from = { table, column }
      const links = this.#linksOf.get(idOf(from)) ?? this.#links(from)
      this.#linksOf.set(idOf(from), links)
      for (const to of links) this.want(to, value)
    }
  }

  want(at: ColumnAt, value: Value | undefined): void {
    if (typeof value !== 'string' && !isNumber(value)) return
    const text = textOf(value)
    const wanted = this.#wanted.get(idOf(at)) ?? { at, texts: [] }
    const question = idOf(at) + textKey(text)
    if (wanted.texts.length >= this.#maxValues || this.#asked.has(question)) return
    this.#asked.add(question)
    this.#wanted.set(idOf(at), wanted)
    wanted.texts.push(text)
  }

  async step(): Promise<void> {
    // Keys go first, so that a table's budget is not spent before the one row that an id names.
    const rank = ({ table, column }: ColumnAt): number => (table.key.includes(column) ? 0 : 1)
    const reads = [...this.#wanted.values()].sort((a, b) => rank(a.at) - rank(b.at))
    this.#wanted = new Map()
    for (const { at, texts } of reads) {
      const rows = await this.#read(at, texts)
      if (rows) this.#keep(at, texts, rows)
    }
  }

  #keep({ table, column }: ColumnAt, texts: readonly string[], rows: readonly Row[]): void {
    const nearby: Nearby = this.found.get(table) ?? { rows: [], complete: new Map() }
    this.found.set(table, nearby)
    const groups = new Map(texts.map((text): [string, Row[]] => [textKey(text), []]))
    for (const row of rows) {
      const value = cell(row, column) ?? null
      const key = cellKey(value)
      // Bytes may be spelled as any of the texts, so that no group is known to be complete.
      if (key === undefined && value !== null) return
      if (key !== undefined) groups.get(key)?.push(row)
    }
    const complete = nearby.complete.get(column) ?? []
    for (const [key, group] of groups) {
      if (group.length > MAX_ROWS_PER_VALUE) continue
      if (group.length > 1 && nearby.rows.length + group.length > MAX_ROWS_PER_TABLE) continue
      complete.push(key)
      nearby.complete.set(column, complete)
      // Filtered before any is marked, so that equal rows of a keyless table are all kept.
      for (const row of group.filter((row) => !this.#kept.has(table.name + rowFingerprint(row)))) {
        this.#kept.add(table.name + rowFingerprint(row))
        nearby.rows.push(row)
        this.follow(table, row)
      }
    }
  }
}

function idOf({ table, column }: ColumnAt): string {
  return `${table.name}\0${column}\0`
}
