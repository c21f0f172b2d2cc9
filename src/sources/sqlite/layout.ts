import Sqlite from 'better-sqlite3'
import type { Table } from '../../model/schema.js'
import { BrokenTree } from './btree-page.js'
import { type SqliteCatalog, readCatalog, readRoots, recount } from './catalog.js'
import type { MovedRowids } from './moved-rowids.js'
import { PageMap } from './page-map.js'
import { READER_PRAGMAS, type Reader, rowidName, unreadable } from './rows.js'
import type { Pages } from './walk-tree.js'

/** The tables that may have moved, by name, with the rows that may have. */
export type Candidates = ReadonlyMap<string, (MovedRowids & { readonly rowidName: string }) | 'whole'>

/** Why the pages cannot say which rows moved. */
export interface NoCandidates {
  readonly why: string
}

export const SCHEMA_CHANGED: NoCandidates = { why: 'the schema changed, or the database was vacuumed' }
export const BROKEN: NoCandidates = { why: "the file's pages do not form sound tables" }
const SCHEMA_ROOT = 1

/** A connection to the mirror, and all that holds for as long as its schema does. */
export class Layout implements Reader {
  readonly db: Sqlite.Database
  readonly encoding: string
  readonly #roots: ReadonlyMap<number, string>
  readonly #rowidNames = new Map<string, string | undefined>()
  #catalog: SqliteCatalog
  #countersMoved = false
  #map: PageMap | 'broken' | undefined

  /** Throws `UnreadableError`. */
  constructor(file: string) {
    let db: Sqlite.Database | undefined
    try {
      this.db = db = new Sqlite(file, { readonly: true })
      db.exec(READER_PRAGMAS)
      this.encoding = String(db.pragma('encoding', { simple: true }))
      this.#catalog = readCatalog(db)
      this.#roots = readRoots(db)
    } catch (error) {
      db?.close()
      throw unreadable(error, 'the database')
    }
  }

  /** Throws `UnreadableError`. */
  get catalog(): SqliteCatalog {
    try {
      if (this.#countersMoved)
        this.#catalog = { ...this.#catalog, counters: recount(this.db, this.#catalog.counters) }
    } catch (error) {
      throw unreadable(error, 'the database')
    }
    this.#countersMoved = false
    return this.#catalog
  }

  /** Reads the whole file, the first time. False if its pages cannot be mapped. */
  async map(pages: Pages): Promise<boolean> {
    const roots = pages.count > 0 ? [SCHEMA_ROOT, ...this.#roots.keys()] : []
    this.#map ??= (await unlessBroken(PageMap.of(pages, roots))) ?? 'broken'
    return this.#map !== 'broken'
  }

  /** Call it just before the file moves to the new state. If it names no candidates, the layout must be read anew. */
  async advance(
    before: Pages,
    after: Pages,
    changed: ReadonlySet<number>,
  ): Promise<Candidates | NoCandidates> {
    const map = this.#map
    const moved = map instanceof PageMap ? await unlessBroken(map.advance(before, after, changed)) : undefined
    if (!moved) return BROKEN
    if (moved.has(SCHEMA_ROOT)) return SCHEMA_CHANGED
    const byName = new Map([...moved].map(([root, rows]) => [this.#roots.get(root), rows]))
    this.#countersMoved ||= byName.has('sqlite_sequence')
    return new Map(
      this.#catalog.tables.flatMap((table) => {
        const rows = byName.get(table.name) ?? (this.#isStoredIn(table, byName) ? 'whole' : undefined)
        if (!rows) return []
        const name = rows === 'whole' ? undefined : this.#rowidName(table)
        return [[table.name, rows === 'whole' || !name ? 'whole' : { ...rows, rowidName: name }] as const]
      }),
    )
  }

  close(): void {
    this.db.close()
  }

  /** An R*Tree has no pages of its own. */
  #isStoredIn({ name }: Table, moved: ReadonlyMap<string | undefined, unknown>): boolean {
    const parts = [`${name}_node`, `${name}_rowid`].filter((part) => moved.has(part))
    return parts.length > 0 && ![...this.#roots.values()].includes(name)
  }

  #rowidName(table: Table): string | undefined {
    if (table.columns.length === 0) return undefined
    if (!this.#rowidNames.has(table.name)) this.#rowidNames.set(table.name, rowidName(this, table))
    return this.#rowidNames.get(table.name)
  }
}

async function unlessBroken<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work
  } catch (error) {
    if (error instanceof BrokenTree) return undefined
    throw error
  }
}
