import { UnreadableError } from '../../model/errors.js'
import type { Gap, Period, StructureChange } from '../../model/observation.js'
import { ChangeList } from '../scan/change-list.js'
import { diffRows, type Side } from '../server/diff-rows.js'
import type { Relation } from './catalog.js'
import { whyIncomparable } from './comparable.js'
import type { Image } from './images.js'
import { readMany } from './read-many.js'
import { readTable, rowQuery } from './read-table.js'
import { lookouts, ownRows, survey } from './row-versions.js'
import { rowsOf } from './values.js'

/** The condition that each moved row of a table meets, and how many keys it names. */
interface Keys {
  readonly where: string
  readonly keys: number
}

/** What is known of a table without reading it. One that is `unknown` goes by its row versions. */
export type Witness = (relation: Relation) => Keys | 'untouched' | 'unknown'

export interface TableMoves extends Pick<Period, 'changes' | 'overflow' | 'gaps'> {
  /** The tables that were compared by their row versions. */
  readonly surveyed: readonly string[]
}

/** One table in two images. */
interface Pair {
  readonly old: Relation
  readonly now: Relation
}

/** So few rows fit in memory, however wide, and share a round trip with those of other tables. */
const FEW_KEYS = 8

/** Compares every table but the `unread` ones. One that cannot be compared is a gap. */
export async function compareTables(
  before: Image,
  after: Image,
  { unread, structure }: { unread: ReadonlySet<string>; structure: readonly StructureChange[] },
  witness: Witness,
): Promise<TableMoves> {
  const comparer = new Comparer(before, after)
  const retyped = structure.some(({ object, change }) => object === 'type' && change !== 'created')
  const keyed: (Pair & Keys)[] = []
  const unknown: Pair[] = []
  for (const [name, now] of after.schema.byName) {
    if (unread.has(name)) continue
    const old = before.schema.byName.get(name)
    const obstacle = old && old !== now ? whyIncomparable(old, now, retyped) : undefined
    if (!old) await comparer.created(now)
    else if (obstacle) comparer.note(now, obstacle)
    else if (now.populated) {
      const told = witness(now)
      if (told === 'unknown') unknown.push({ old, now })
      else if (told !== 'untouched') keyed.push({ old, now, ...told })
    }
  }
  for (const [name, old] of before.schema.byName) {
    if (!unread.has(name) && !after.schema.byName.has(name)) {
      comparer.note(old, 'it was dropped or renamed, so that its earlier rows cannot be read')
    }
  }
  // A key's type may have no built-in equality, and row versions then still tell.
  unknown.push(...(await comparer.byKeys(keyed)))
  await comparer.byVersions(unknown)
  const { list, gaps } = comparer
  return {
    changes: list.changes,
    overflow: list.overflow,
    gaps,
    surveyed: unknown.map(({ now }) => now.table.name),
  }
}

class Comparer {
  readonly list = new ChangeList()
  readonly gaps: Gap[] = []
  readonly #before: Image
  readonly #after: Image

  constructor(before: Image, after: Image) {
    this.#before = before
    this.#after = after
  }

  note({ table }: Relation, reason: string | undefined): void {
    if (reason !== undefined) this.gaps.push({ table: table.name, reason })
  }

  async created(now: Relation): Promise<void> {
    this.note(now, await this.#diff({ old: now, now }, [], readTable(this.#after.connection, now)))
  }

  /** Returns the tables that it could not read. */
  async byKeys(pairs: readonly (Pair & Keys)[]): Promise<Pair[]> {
    const few = pairs.filter(({ keys }) => keys <= FEW_KEYS)
    const [earlier, later] = await Promise.all([
      readMany(
        this.#before.connection,
        few.map(({ old, where }) => [old, rowQuery(old, where)]),
      ),
      readMany(
        this.#after.connection,
        few.map(({ now, where }) => [now, rowQuery(now, where)]),
      ),
    ])
    const failed: Pair[] = []
    for (const pair of pairs) {
      const [gone, come] = [earlier.get(pair.old), later.get(pair.now)]
      if (gone instanceof UnreadableError || come instanceof UnreadableError) failed.push(pair)
      else if (gone && come) this.note(pair.now, await this.#diff(pair, [rowsOf(gone)], [rowsOf(come)]))
      else if ((await this.#stream(pair, pair.where)) !== undefined) failed.push(pair)
    }
    return failed
  }

  async byVersions(pairs: readonly Pair[]): Promise<void> {
    const open = pairs.filter(({ old, now }) => old.granted && now.granted)
    const [earlier, later] = lookouts(this.#before, this.#after)
    const [ended, born] = await Promise.all([
      survey(
        earlier,
        open.map(({ old }) => old),
      ),
      survey(
        later,
        open.map(({ now }) => now),
      ),
    ])
    for (const pair of pairs) {
      const { old, now } = pair
      const [gone, come] = [ended.get(old), born.get(now)]
      if (!gone || !come) this.note(now, await this.#stream(pair))
      else if (gone instanceof UnreadableError) this.note(now, gone.message)
      else if (come instanceof UnreadableError) this.note(now, come.message)
      else if (gone.rows.length + come.rows.length > 0) {
        this.note(
          now,
          await this.#diff(pair, ownRows(earlier, old, gone.rows), ownRows(later, now, come.rows)),
        )
      }
    }
  }

  #stream(pair: Pair, where?: string): Promise<string | undefined> {
    const gone = readTable(this.#before.connection, pair.old, where)
    return this.#diff(pair, gone, readTable(this.#after.connection, pair.now, where))
  }

  /** Lists the changes, or says why it cannot. */
  async #diff({ old, now }: Pair, gone: Side['rows'], come: Side['rows']): Promise<string | undefined> {
    try {
      await diffRows({ table: old.table, rows: gone }, { table: now.table, rows: come }, this.list)
      return undefined
    } catch (error) {
      if (error instanceof UnreadableError) return error.message
      throw error
    }
  }
}
