import type Sqlite from 'better-sqlite3'
import { orNothing } from '../../model/or-nothing.js'
import { messageOf } from '../../model/errors.js'
import type { Gap, GapCode } from '../../model/gap.js'
import type { Column, ForeignKey, Table } from '../../model/schema.js'
import type { Counter, Snapshot } from '../source.js'
import { columnDefault, columnType } from './columns.js'
import { indexParts, isRtree } from './index-parts.js'
import { quote } from './values.js'

export type SqliteCatalog = Pick<Snapshot, 'tables' | 'gaps' | 'definitions' | 'counters'>

interface Entry {
  readonly object: string
  readonly name: string
  readonly text: string
  readonly rootpage: number
}

interface ColumnInfo {
  readonly name: string
  readonly type: string
  readonly dflt_value: string | null
  readonly pk: number
  /** 2 for a virtual generated column, 3 for a stored one. */
  readonly hidden: number
}

interface LinkInfo {
  readonly id: number
  readonly table: string
  readonly from: string
  readonly to: string | null
}

const ENTRIES = `
  SELECT type AS object, name, sql AS text, rootpage FROM main.sqlite_master
  WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name`
const QUOTED_OR_COMMENT = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[\s\S]*?\*\//g
/** Modules that show other tables and store nothing. */
const VIEW_MODULES = /\bUSING\s+(fts5vocab|fts4aux|fts3tokenize|dbstat)\b/i
/** Where FTS5, FTS3 and 4, R*Tree and sqlite-vec keep their rows. A like name alone shows nothing. */
const SHADOW_SUFFIXES = ['data', 'segments', 'node', 'rowids']

export function readCatalog(db: Sqlite.Database): SqliteCatalog {
  const entries = db.prepare(ENTRIES).all() as Entry[]
  const stored = entries.filter(({ object, rootpage }) => object === 'table' && rootpage > 0)
  const tables: Table[] = []
  const gaps: Gap[] = []
  const unreadable = (name: string, code: GapCode, reason: string): void => {
    tables.push({ name, columns: [], key: [], foreignKeys: [] })
    gaps.push({ table: name, code, reason })
  }
  const virtual = entries.filter(({ object, rootpage }) => object === 'table' && !(rootpage > 0))
  for (const { name, rootpage } of [...stored, ...virtual.filter(({ text }) => isRtree(text))]) {
    try {
      const table = describeTable(db, name)
      // An R*Tree's first column is its key, though it does not say so.
      tables.push(rootpage > 0 ? table : { ...table, key: table.columns.slice(0, 1).map((id) => id.name) })
    } catch (error) {
      unreadable(name, 'unreadable', `its columns cannot be read: ${messageOf(error)}`)
    }
  }
  // A virtual table is read through the shadow tables that store it, whether or not its module is here.
  for (const { name, text } of virtual) {
    if (VIEW_MODULES.test(text) || isRtree(text)) continue
    if (stored.some((shadow) => SHADOW_SUFFIXES.some((suffix) => shadow.name === `${name}_${suffix}`)))
      continue
    unreadable(name, 'no-snapshot', 'it is a virtual table that keeps its rows outside the database')
  }
  const counting = stored.filter(
    ({ text }) =>
      /autoincrement/i.test(text) && /\bAUTOINCREMENT\b/i.test(text.replace(QUOTED_OR_COMMENT, ' ')),
  )
  const counts = (table: Table): boolean => counting.some(({ name }) => name === table.name)
  const parts = new Map(virtual.flatMap(({ name, text }) => indexParts(name, text, tables)))
  return {
    tables: tables.map((table) => ({
      ...table,
      foreignKeys: foreignKeys(db, table, tables),
      ...(table.columns.some((one) => one.default.kind === 'counter') &&
        !counts(table) && { reusesIds: true }),
      ...(parts.has(table.name) && { index: parts.get(table.name) }),
    })),
    gaps,
    definitions: entries.map(({ object, name, text }) => ({ object, name, text })),
    counters: counters(db, tables.filter(counts)),
  }
}

function describeTable(db: Sqlite.Database, name: string): Table {
  const infos = db.pragma(`main.table_xinfo(${quote(name)})`) as ColumnInfo[]
  const keyed = infos.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk)
  const alias = keyed.length === 1 && !hasKeyIndex(db, name) ? keyed[0] : undefined
  const toColumn = (info: ColumnInfo): Column => {
    const column = { name: info.name, type: columnType(info.type) }
    if (info.hidden > 1) return { ...column, default: { kind: 'computed' } }
    if (info === alias) return { ...column, default: { kind: 'counter' } }
    return { ...column, default: columnDefault(db, info.dflt_value, info.type) }
  }
  const columns = infos.filter((info) => info.hidden !== 2 || isComputable(db, name, info.name)).map(toColumn)
  return { name, columns, key: keyed.map((info) => info.name), foreignKeys: [] }
}

/** Every primary key has an index, but for one that is another name for the rowid. */
function hasKeyIndex(db: Sqlite.Database, table: string): boolean {
  return indexesOf(db, table).some(({ origin }) => origin === 'pk')
}

function indexesOf(db: Sqlite.Database, table: string): { origin: string; unique: number }[] {
  return db.pragma(`main.index_list(${quote(table)})`) as ReturnType<typeof indexesOf>
}

/** A virtual column may need a function that only the app has. It stores nothing, so nothing is missed. */
function isComputable(db: Sqlite.Database, table: string, column: string): boolean {
  return orNothing(() => db.prepare(`SELECT ${quote(column)} FROM main.${quote(table)}`)) !== undefined
}

/** A reference may spell names in another case, and may leave out the parent's key. */
function foreignKeys(db: Sqlite.Database, table: Table, tables: readonly Table[]): ForeignKey[] {
  if (table.columns.length === 0) return []
  const links = db.pragma(`main.foreign_key_list(${quote(table.name)})`) as LinkInfo[]
  return [...new Set(links.map(({ id }) => id))].flatMap((id) => {
    const parts = links.filter((link) => link.id === id)
    const parent = named(tables, parts[0]?.table ?? '')
    const references = parts.flatMap(
      ({ to }, index) => (to === null ? parent?.key[index] : named(parent?.columns ?? [], to)?.name) ?? [],
    )
    if (!parent || references.length !== parts.length) return []
    return [{ columns: parts.map(({ from }) => from), table: parent.name, references }]
  })
}

function named<T extends { readonly name: string }>(items: readonly T[], name: string): T | undefined {
  return (
    items.find((item) => item.name === name) ??
    items.find((item) => item.name.toLowerCase() === name.toLowerCase())
  )
}

function counters(db: Sqlite.Database, tables: readonly Table[]): Counter[] {
  const unused = tables.flatMap(({ name, key }) =>
    key.map((column) => ({
      table: name,
      column,
      increment: 1,
      last: '0',
      ...(indexesOf(db, name).some(({ unique }) => unique) && { upserts: true as const }),
    })),
  )
  return recount(db, unused)
}

/** The same counters, as they stand now. */
export function recount(db: Sqlite.Database, counters: readonly Counter[]): Counter[] {
  if (counters.length === 0) return []
  const sequences = db.prepare('SELECT name, CAST(CAST(seq AS INTEGER) AS TEXT) FROM main.sqlite_sequence')
  const last = new Map(sequences.raw().all() as [string, string | null][])
  return counters.map((counter) => ({ ...counter, last: last.get(counter.table) ?? '0' }))
}

/** The name of each table that has a b-tree, SQLite's own included, by its root page. */
export function readRoots(db: Sqlite.Database): Map<number, string> {
  const roots = db.prepare(
    `SELECT rootpage, name FROM main.sqlite_master WHERE type = 'table' AND rootpage > 0`,
  )
  return new Map(roots.raw().all() as [number, string][])
}
