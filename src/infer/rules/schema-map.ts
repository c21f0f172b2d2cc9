import { latest } from '../../judge/ledger.js'
import { memoized } from '../../model/collections.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Row, type Value } from '../../model/value.js'
import { findTarget } from './find-target.js'
import { likeness, soundsLikeId, soundsLikeUsers, stemOf, withoutPrefix } from './names.js'
import { isBlank, latestRows, plain, type IndexedSave } from './indexed-save.js'

const EMAIL = /^[^\s@]+@[^\s@]+\.[^\s@]+$/

/** What refers to what: by foreign key, else by a column's name and values. */
export class SchemaMap {
  readonly tables: ReadonlyMap<string, Table>
  readonly #saves: readonly IndexedSave[]
  readonly #targets = memoized((_table: Table) => new Map<string, Table | undefined>())
  readonly rowsOf = memoized((table: Table): readonly Row[] => latestRows(this.#saves, table))
  /** The tables whose own key is a key of this one. */
  readonly extensionsOf = memoized((table: Table): readonly Table[] =>
    [...this.tables.values()].filter(
      (other) => other.key.length === 1 && this.targetOf(other, other.key[0] ?? '') === table,
    ),
  )

  constructor(saves: readonly IndexedSave[]) {
    this.#saves = saves
    this.tables = new Map(
      saves.flatMap((save) => save.database.period.tables.map((table) => [table.name, table])),
    )
  }

  /** Whether some row may pass the test. Of a table that is recorded only in part, one always may. */
  mayHaveRow(table: Table, test: (row: Row) => boolean): boolean {
    const isPartial = this.#saves.some((save) => cell(save.database.before, table.name)?.whole === false)
    return isPartial || this.rowsOf(table).some(test)
  }

  valuesOf(table: Table, column: string): (Value | undefined)[] {
    return this.rowsOf(table).map((row) => cell(row, column))
  }

  /** The table whose key the column holds, where that can be told. */
  targetOf(table: Table, column: string): Table | undefined {
    const known = this.#targets(table)
    if (!known.has(column)) known.set(column, findTarget(this.tables, this.#saves, table, column))
    return known.get(column)
  }

  /** Whether the column is the row's own id, and not a key that it borrows from another table. */
  isOwnKey(table: Table, column: string): boolean {
    if (table.key.length !== 1 || table.key[0] !== column || this.targetOf(table, column)) return false
    const stem = stemOf(withoutPrefix(table, column)).join('_')
    if (!soundsLikeId(column) || stem === column.toLowerCase() || table.name.toLowerCase().includes(stem))
      return true
    // A table that borrows its key extends one row of another, and needs no second reference for that.
    const grows = this.#saves.some((save) => save.added(table.name).length > 0)
    return (
      likeness(column, table.name) > 0 ||
      (grows && table.columns.some(({ name }) => name !== column && soundsLikeId(name)))
    )
  }

  /** Whether the column refers to some row, even of a table that cannot be told. */
  refers(table: Table, column: Column): boolean {
    if (this.targetOf(table, column.name)) return true
    if (this.isOwnKey(table, column.name) || !soundsLikeId(column.name)) return false
    if (column.type === 'integer') return true
    const values = this.valuesOf(table, column.name).filter((value) => !isBlank(value))
    return (
      column.type !== 'boolean' && values.length > 0 && values.every((value) => /^\d+$/.test(plain(value)))
    )
  }

  /** The table that the column's values are keys of: its own, or its target. */
  spaceOf(table: Table, column: string): Table | undefined {
    return this.isOwnKey(table, column) ? table : this.targetOf(table, column)
  }

  /** Where the actors live: the table that most moved rows refer to by the actor's id, or that holds addresses. */
  findUsers(): { readonly table: Table; readonly column: string } | undefined {
    const places = [...this.tables.values()].flatMap((table) => {
      const holdsActor = (column: string): boolean =>
        this.#saves.every(
          (save) =>
            save.before(table.name).filter((row) => plain(cell(row, column)) === save.actor).length === 1,
        )
      const named = !this.#saves.some((save) => /^\d+$/.test(save.actor ?? ''))
      const columns =
        table.key.length === 1 ? [...table.key, ...(named ? table.columns.map(({ name }) => name) : [])] : []
      const column = columns.find(holdsActor)
      return column === undefined ? [] : [{ table, column, score: this.#usersScore(table, column) }]
    })
    return places.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]
  }

  #usersScore(users: Table, id: string): number {
    // An id that equals the actor's in only one save is a coincidence.
    const votes = [...this.tables.values()].flatMap((table) => {
      const moved = this.#saves.flatMap(({ changesOf, actor }) => {
        const rows = changesOf(table.name).map(latest)
        return rows.length > 0 ? [{ rows, actor }] : []
      })
      return table.columns.filter(
        ({ name }) =>
          moved.length > 0 &&
          moved.every(({ rows, actor }) => rows.some((row) => plain(cell(row, name)) === actor)) &&
          this.targetOf(table, name) === users,
      )
    })
    const referrers = [...this.tables.values()].filter((table) =>
      table.columns.some(({ name }) => this.targetOf(table, name) === users),
    )
    const addressed = this.rowsOf(users).filter((row) =>
      Object.values(row).some((value) => EMAIL.test(plain(value))),
    )
    const hasAddresses = addressed.length > 0
    // A table of settings may hold a stray address, which counts for less than one vote.
    const arePeople =
      soundsLikeUsers(users.name) ||
      addressed.length * 2 >= this.rowsOf(users).length ||
      this.#saves.every(({ actor }) => addressed.some((row) => plain(cell(row, id)) === actor))
    // The first user often works in the first tenant, to which more rows refer. With one actor, only a name tells.
    const isNamed = soundsLikeUsers(users.name) && new Set(this.#saves.map(({ actor }) => actor)).size === 1
    const signs = (hasAddresses ? (arePeople ? 3 : 0.5) : 0) + (isNamed ? 100 : 0)
    return (
      votes.length +
      (referrers.length > 0 || (hasAddresses && soundsLikeUsers(users.name)) ? signs : 0) +
      referrers.length / 100
    )
  }
}
