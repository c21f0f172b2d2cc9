import type { MysqlCatalog } from '../catalog.js'
import { hiddenChange, statementsOn } from '../definitions.js'
import type { MysqlTable } from '../tables.js'
import { BinlogCommitReader } from './commits.js'
import type { Listener } from './events.js'
import { type Key, type KeyColumn, KeySet, keyColumns } from './keys.js'
import type { Cells, RowsEvent } from './row-image.js'
import { grantsOn, mayRebuild, meaningOf, mentions, programsOf } from './statements.js'
import { Tally } from './tally.js'

/** The limit holds for all tables together, so that a bulk write cannot exhaust the memory. */
const MAX_KEYS = 50_000

export const MANY_ROWS = 'many rows moved'
export const XA_DOUBT = 'an XA transaction committed'

/** Where one table may have changed. */
export class Touch {
  readonly relation: MysqlTable
  readonly key: readonly KeyColumn[] | undefined
  readonly keys = new KeySet()
  /** Keys that a row may no longer have, because it was deleted or its key was changed. */
  readonly vacated = new KeySet()
  /** Columns that an update may have changed. */
  readonly updated = new Set<string>()
  lostRows = false
  #doubt: string | undefined

  constructor(relation: MysqlTable) {
    this.relation = relation
    this.key = keyColumns(relation)
  }

  /** Why `keys` may not name every row that moved. */
  get doubt(): string | undefined {
    if (!this.key) return this.#doubt ?? 'it has no key that the binlog can give'
    return this.#doubt
  }

  distrust(reason: string): void {
    this.#doubt ??= reason
    this.keys.clear()
    this.vacated.clear()
  }

  updateAll(): void {
    for (const { name } of this.relation.table.columns) this.updated.add(name)
  }
}

/** What a stretch of the log says about the tables of a catalog. Cascades are not in the log. */
export class Footprint implements Listener {
  readonly transactions = new BinlogCommitReader()
  readonly touches = new Map<string, Touch>()
  /** Tables whose earlier rows a snapshot can no longer be trusted to show. */
  readonly discarded = new Set<string>()
  /** Tables whose sums did not fit those of a snapshot that has ended. */
  readonly unaudited = new Set<string>()
  /** Tables that may have been rebuilt. That matters only if their rows are read. */
  readonly rebuilt = new Set<string>()
  /** Tables outside snapshots that may have been written with logging off. */
  readonly suspects = new Set<string>()
  /** Changes that the log shows, and the catalog as the account sees it does not. */
  readonly unseen = new Set<string>()
  readonly tally = new Tally()
  /** How many statements on definitions and rights the log shows, over all databases of the server. */
  statementCount = 0
  catalogMoved = false
  hasXaCommit = false
  /** The log has grown, and was told by a connector, which may leave out any row. */
  mayBeFiltered = false
  /** A row of a table outside the catalog, which may be a parent of ours, was changed or removed. */
  strangersMoved = false
  /** Why the log says nothing about this stretch. */
  blindness: string | undefined
  readonly #catalog: MysqlCatalog
  readonly #account: string
  readonly #counted = new Map<Touch, number>()
  #keys = 0
  readonly #relations: ReadonlyMap<string, MysqlTable>

  constructor(catalog: MysqlCatalog, account: string) {
    this.#catalog = catalog
    this.#account = account
    this.#relations = new Map(
      catalog.relations.map((relation) => [`${relation.schema}\0${relation.bare}`, relation]),
    )
  }

  touch(relation: MysqlTable): Touch {
    const touch = this.touches.get(relation.table.name) ?? new Touch(relation)
    this.touches.set(relation.table.name, touch)
    return touch
  }

  /** Call it after adding keys. A table with more keys than the limits allow is compared whole instead. */
  weigh(touch: Touch): void {
    const before = this.#counted.get(touch) ?? 0
    if (touch.keys.overflowed || this.#keys - before + touch.keys.size > MAX_KEYS) touch.distrust(MANY_ROWS)
    this.#keys += touch.keys.size - before
    this.#counted.set(touch, touch.keys.size)
  }

  rows(event: RowsEvent): void {
    const { schema, table, kind } = event
    this.tally.rows[kind] += this.tally.rows[kind] < MAX_KEYS ? countRows(event) : Number.NaN
    // With lower_case_table_names, the log and the URL may spell a name differently.
    const relation = this.#relations.get(`${schema}\0${table}`) ?? this.#lookalike(schema, table)
    if (relation?.schema !== schema) this.strangersMoved ||= kind !== 'insert'
    if (!relation) return
    this.transactions.rows(relation, event)
    const touch = this.touch(relation)
    this.catalogMoved ||= relation.awaitsRow
    touch.lostRows ||= kind === 'delete' || relation.isVersioned
    try {
      if (touch.key && !touch.doubt) {
        collectKeys(event, touch.key, touch)
        return this.weigh(touch)
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
      touch.distrust('its events could not be decoded')
    }
    if (kind === 'update') touch.updateAll()
  }

  statement(schema: string, sql: string): void {
    const meaning = meaningOf(sql)
    const same = (name: string): boolean => name.toLowerCase() === schema.toLowerCase()
    const isConcerned = (name: string): boolean => same(name) || mentions(sql, name)
    for (const { table, bare, schema: own } of mayRebuild(sql) ? this.#catalog.relations : [])
      if (isConcerned(own) && mentions(sql, bare)) this.rebuilt.add(table.name)
    if (meaning.kind === 'nothing') return
    if (meaning.kind === 'rows') return this.distrustAll('a write was logged as SQL text')
    if (meaning.kind === 'xa-commit') {
      this.hasXaCommit = true
      return this.distrustAll(XA_DOUBT)
    }
    this.statementCount++
    const isAboutDatabase = meaning.kind === 'definition' && meaning.object === 'database'
    const schemas = this.#catalog.schemas.filter(isConcerned)
    this.catalogMoved ||= schemas.length > 0
    if (meaning.kind === 'rights') {
      const { seesRights } = this.#catalog
      this.catalogMoved ||= seesRights || mentions(sql, this.#account)
      if (!seesRights && grantsOn(sql, schema, this.#catalog.schemas))
        this.unseen.add(
          'a right was granted or revoked, and the account cannot see which (grant SELECT on mysql.*)',
        )
      return
    }
    if (meaning.kind === 'definition' && meaning.object === 'sequence') {
      if (schemas.length > 0) this.unseen.add('a sequence was altered, and may have been restarted')
      return
    }
    // The log says where such a statement ran, which the server's counters do not.
    for (const program of programsOf(meaning, sql))
      for (const { object, name } of this.#catalog.definitions)
        if (object === statementsOn(program) && schemas.includes(name))
          this.unseen.add(hiddenChange(program, name))
    if (meaning.kind === 'unknown') this.unknown()
    else if (meaning.object !== 'table' && !isAboutDatabase) return
    for (const relation of this.#catalog.relations) {
      if (!schemas.includes(relation.schema)) continue
      if (!mentions(sql, isAboutDatabase ? relation.schema : relation.bare)) continue
      this.distrust(relation, 'a statement redefined it')
      if (meaning.discards) this.discarded.add(relation.table.name)
    }
  }

  unknown(): void {
    this.catalogMoved = true
    this.distrustAll('the binlog holds an event that may stand for any change')
  }

  distrustAll(reason: string): void {
    for (const relation of this.#catalog.relations) this.distrust(relation, reason)
  }

  distrust(relation: MysqlTable, reason: string): void {
    this.transactions.giveUp()
    const touch = this.touch(relation)
    touch.distrust(reason)
    touch.lostRows = true
    touch.updateAll()
  }

  #lookalike(schema: string, table: string): MysqlTable | undefined {
    const ours = this.#catalog.schemas.find((name) => name.toLowerCase() === schema.toLowerCase())
    if (ours === undefined) return undefined
    return this.#catalog.relations.find(
      (one) => one.schema === ours && one.bare.toLowerCase() === table.toLowerCase(),
    )
  }
}

function countRows(event: RowsEvent): number {
  try {
    let count = 0
    for (const _ of event.images()) if (++count > MAX_KEYS) return Number.NaN
    return count
  } catch (error) {
    if (error instanceof RangeError) return Number.NaN
    throw error
  }
}

function collectKeys(event: RowsEvent, key: readonly KeyColumn[], touch: Touch): void {
  const columns = event.columns()
  const names = touch.relation.table.columns.map(({ name }) => name)
  // The log has more columns than the catalog where the server keeps a hash for a long unique key.
  if (columns.length < names.length || key.some(({ place, logged }) => columns[place]?.type !== logged))
    throw new RangeError('the event does not fit the table')
  const keyOf = (cells: Cells, earlier: Cells = []): Key =>
    key.map((column) => {
      // A MINIMAL row image of an update leaves out what the statement did not set.
      const cell = cells[column.place] ?? earlier[column.place]
      if (!cell) throw new RangeError('the row image lacks the key')
      return column.fromLog(cell)
    })
  for (const [first, second] of event.images()) {
    const old = keyOf(first)
    touch.keys.add(old)
    if (event.kind === 'delete') touch.vacated.add(old)
    if (!second) continue
    const now = keyOf(second, first)
    touch.keys.add(now)
    if (now.join() !== old.join()) touch.vacated.add(old)
    for (const [place, name] of names.entries()) {
      const [was, is] = [first[place], second[place]]
      const isSame = is === undefined || is === was || (was && is?.equals(was))
      // A generated column follows others, and a row image may leave it out.
      const isComputed = is === undefined && touch.relation.table.columns[place]?.default.kind === 'computed'
      if (!isSame || isComputed) touch.updated.add(name)
    }
  }
}
