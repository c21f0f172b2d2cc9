// A snapshot does not hold the old rows of a MyISAM, Aria or MEMORY table. So a watch keeps a copy of each in a private
// file, and reads the table again when it may have moved. One period ends with the copy that the next begins with.
import { isDeepStrictEqual } from 'node:util'
import { UnreadableError } from '../../../model/errors.js'
import type { Cause } from '../../../model/gap.js'
import type { KeyedRead, Rows } from '../../../model/observation.js'
import type { ChangeList } from '../../scan/change-list.js'
import { compareTable } from '../../scan/compare-snapshots.js'
import { keyedRead } from '../../scan/keyed-read.js'
import { type StoredTable, storeTable } from '../../scan/stored-table.js'
import type { Spill } from '../../scan/spill.js'
import type { MysqlCatalog } from '../catalog.js'
import type { MysqlConnection } from '../connection.js'
import { isHarmless } from '../errors.js'
import { readTable } from '../snapshot.js'
import type { MysqlTable } from '../tables.js'
import type { Sessions } from './sessions.js'

/** A table's rows, or why they could not be read. */
export type Copy = StoredTable | Cause
export type Copies = ReadonlyMap<string, Copy>

interface Earlier {
  readonly copies: Copies
  readonly outdated: ReadonlySet<string>
}

export class TableCopier {
  readonly #sessions: Sessions
  readonly #skip: ReadonlySet<string>
  readonly #parts = new Set<number>()
  #spill: Spill | undefined
  /** A spill has no journal, so that after a failed write nothing in it can be trusted. */
  #failure: Cause | undefined

  constructor(sessions: Sessions, skip: ReadonlySet<string>) {
    this.#sessions = sessions
    this.#skip = skip
  }

  /** A copy of each table that ignores snapshots. One that still holds is taken over from `earlier`. */
  async copy(catalog: MysqlCatalog, earlier?: Earlier): Promise<Copies> {
    const relations = catalog.relations.filter(
      ({ table, ignoresSnapshots, hidden }) => ignoresSnapshots && !hidden && !this.#skip.has(table.name),
    )
    if (relations.length === 0) return new Map()
    // Not in the snapshot's session, which would keep each table's definition locked.
    return this.#sessions.start(async (session) => {
      const copies = await stillTrue(session.connection, relations, earlier)
      for (const relation of relations) {
        const { name } = relation.table
        if (!copies.has(name)) copies.set(name, await this.#take(session.connection, relation))
      }
      await this.#sessions.release(session)
      return copies
    })
  }

  /** Lists the changes from one copy to the other, or says why it cannot. A new table has no `old`. */
  async compare(old: Copy | undefined, now: Copy | undefined, list: ChangeList): Promise<Cause | undefined> {
    if (old && 'reason' in old) return old
    if (now && 'reason' in now) return now
    const compared = await this.#withSpill((spill) => compareTable(old, now, spill, list))
    return typeof compared === 'boolean' ? undefined : compared
  }

  async read(read: KeyedRead, copy: Copy): Promise<Rows> {
    if ('reason' in copy) return { gap: copy.reason }
    const snapshot = { stored: new Map([[read.table, copy]]), tables: [copy.table], gaps: [] }
    const rows = await this.#withSpill((spill) => keyedRead(read, snapshot, spill))
    return 'reason' in rows ? { gap: rows.reason } : rows
  }

  /** Frees the room of all other copies. */
  async keepOnly(copies: Copies): Promise<void> {
    const kept = new Set([...copies.values()].flatMap((copy) => ('part' in copy ? copy.part : [])))
    for (const part of this.#parts) {
      if (!kept.has(part) && this.#parts.delete(part)) await this.#withSpill((spill) => spill.drop(part))
    }
  }

  close(): void {
    this.#spill?.close()
  }

  #take(connection: MysqlConnection, relation: MysqlTable): Promise<Copy> {
    return this.#withSpill((spill) => {
      const part = spill.newPart()
      this.#parts.add(part)
      return storeTable({ rows: () => readTable(connection, relation) }, relation.table, spill, part)
    })
  }

  async #withSpill<T>(work: (spill: Spill) => Promise<T>): Promise<T | Cause> {
    if (this.#failure) return this.#failure
    const { Spill, asUnreadable } = await import('../../scan/spill.js')
    try {
      this.#spill ??= new Spill()
      return await work(this.#spill)
    } catch (error) {
      const told = asUnreadable(error)
      if (!(told instanceof UnreadableError)) throw error
      if (told !== error) this.#failure = told.why
      return told.why
    }
  }
}

/**
 * The earlier copies that need no new read. An insert may be in the log before readers see it, since they do not wait
 * for it. The number of rows shows that, and these engines know it without reading a row.
 */
async function stillTrue(
  connection: MysqlConnection,
  relations: readonly MysqlTable[],
  earlier: Earlier | undefined,
): Promise<Map<string, Copy>> {
  const unmoved = relations.flatMap(({ table, sqlName }) => {
    const copy = earlier?.outdated.has(table.name) ? undefined : earlier?.copies.get(table.name)
    const fits = copy && 'part' in copy && isDeepStrictEqual(copy.table, table)
    return fits ? { copy, query: `SELECT count(*) FROM ${sqlName}` } : []
  })
  if (unmoved.length === 0) return new Map()
  const counts = await connection
    .text(unmoved.map(({ query }) => query).join(';'))
    .catch((error: unknown) => {
      if (!isHarmless(error)) throw error
      return []
    })
  const same = unmoved.filter(({ copy }, at) => counts[at]?.[0] === String(copy.rows))
  return new Map(same.map(({ copy }) => [copy.table.name, copy]))
}
