import { UnreadableError } from '../../model/errors.js'
import type { Cause } from '../../model/gap.js'
import type { Gap, Period, StructureChange } from '../../model/observation.js'
import { ChangeList } from '../scan/change-list.js'
import { diffRows, type Side } from '../server/diff-rows.js'
import type { Relation } from './catalog.js'
import { whyIncomparable } from './comparable.js'
import type { EarlierRows } from './earlier-rows.js'
import type { HeldSnapshot } from './held-snapshots.js'
import { readMany } from './read-many.js'
import { readTable, rowQuery } from './read-table.js'
import { versionSearches, ownRows, type Selection, sift, survey } from './row-versions.js'
import { rowsOf } from './values.js'

/** Which rows of a table may have moved, told without reading it. For `unknown`, its row versions are compared. */
export type RowFinder = (relation: Relation) => Selection | 'untouched' | 'unknown'

export interface TableMoves extends Pick<Period, 'changes' | 'overflow' | 'gaps'> {
  /** The tables that were compared by their row versions. */
  readonly surveyed: readonly string[]
}

/** One table in two snapshots. */
interface Pair {
  readonly old: Relation
  readonly now: Relation
}

/** A table with the rows to read from each snapshot. */
interface Selected extends Pair {
  readonly gone: Selection
  readonly come: Selection
}

/** This few rows, of all tables together, fit in memory however wide they are, and are read in one round trip. */
const FEW_ROWS = 256

/** Compares every table but the `unread` ones. One that cannot be compared is a gap. */
export async function compareTables(
  before: HeldSnapshot,
  after: HeldSnapshot,
  { unread, structure }: { unread: ReadonlySet<string>; structure: readonly StructureChange[] },
  findRows: RowFinder,
  earlier: EarlierRows | undefined,
): Promise<TableMoves> {
  const comparer = new Comparer(before, after, earlier)
  const retyped = structure.some(({ object, change }) => object === 'type' && change !== 'created')
  const keyed: Selected[] = []
  const unknown: Pair[] = []
  for (const [name, now] of after.schema.byName) {
    if (unread.has(name)) continue
    const old = before.schema.byName.get(name)
    const obstacle = old && old !== now ? whyIncomparable(old, now, retyped) : undefined
    if (!old) await comparer.created(now)
    else if (obstacle) comparer.note(now, obstacle)
    else if (now.populated) {
      const told = findRows(now)
      if (told === 'unknown') unknown.push({ old, now })
      else if (told !== 'untouched') keyed.push({ old, now, gone: told, come: told })
    }
  }
  for (const [name, old] of before.schema.byName) {
    if (!unread.has(name) && !after.schema.byName.has(name)) {
      comparer.note(old, {
        code: 'table-replaced',
        reason: 'it was dropped or renamed, so that its earlier rows cannot be read',
      })
    }
  }
  // A key's type may have no built-in equality operator. Such a table is compared by its row versions.
  unknown.push(...(await comparer.selected(keyed)).keys())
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
  readonly #before: HeldSnapshot
  readonly #after: HeldSnapshot
  readonly #earlier: EarlierRows | undefined

  constructor(before: HeldSnapshot, after: HeldSnapshot, earlier: EarlierRows | undefined) {
    this.#earlier = earlier
    this.#before = before
    this.#after = after
  }

  note({ table }: Relation, why: Cause | undefined): void {
    if (why) this.gaps.push({ table: table.name, ...why })
  }

  async created(now: Relation): Promise<void> {
    this.note(now, await this.#diff({ old: now, now }, [], readTable(this.#after.connection, now)))
  }

  /** Returns the tables that it could not read, and why. */
  async selected(pairs: readonly Selected[]): Promise<Map<Pair, Cause>> {
    const countOf = ({ gone, come }: Selected): number => Math.max(gone.count, come.count)
    let rows = 0
    const few = pairs
      .toSorted((a, b) => countOf(a) - countOf(b))
      .filter((pair) => (rows += countOf(pair)) <= FEW_ROWS)
    const [earlier, later] = await Promise.all([
      readMany(
        this.#before.connection,
        few.map(({ old, gone }) => [old, rowQuery(old, gone.where)]),
      ),
      readMany(
        this.#after.connection,
        few.map(({ now, come }) => [now, rowQuery(now, come.where)]),
      ),
    ])
    const failed = new Map<Pair, Cause>()
    for (const pair of pairs) {
      const [gone, come] = [earlier.get(pair.old), later.get(pair.now)]
      let failure: Cause | undefined
      if (gone instanceof UnreadableError) failure = gone.why
      else if (come instanceof UnreadableError) failure = come.why
      else if (gone && come) failure = await this.#diff(pair, [rowsOf(gone)], [rowsOf(come)])
      else failure = await this.#stream(pair, pair.gone.where, pair.come.where)
      if (failure !== undefined) failed.set(pair, failure)
    }
    return failed
  }

  async byVersions(pairs: readonly Pair[]): Promise<void> {
    const open = pairs.filter(({ old, now }) => old.granted && now.granted)
    const [earlier, later] = versionSearches(this.#before, this.#after)
    const suspects = await Promise.all([
      survey(
        earlier,
        open.map(({ old }) => old),
      ),
      survey(
        later,
        open.map(({ now }) => now),
      ),
    ])
    const [ended, born] = await Promise.all([sift(earlier, suspects[0]), sift(later, suspects[1])])
    const moved: Selected[] = []
    for (const pair of pairs) {
      const { old, now } = pair
      const [gone, come] = [ended.get(old), born.get(now)]
      if (!gone || !come) this.note(now, await this.#stream(pair))
      else if (gone instanceof UnreadableError) this.note(now, gone.why)
      else if (come instanceof UnreadableError) this.note(now, come.why)
      else if (gone === 'many' || come === 'many') {
        const rowsBefore = gone === 'many' ? ownRows(earlier, old) : readTable(earlier.own, old, gone.where)
        const rowsAfter = come === 'many' ? ownRows(later, now) : readTable(later.own, now, come.where)
        this.note(now, await this.#diff(pair, rowsBefore, rowsAfter))
      } else if (gone.count + come.count > 0) moved.push({ old, now, gone, come })
    }
    for (const [{ now }, failure] of await this.selected(moved)) this.note(now, failure)
  }

  #stream(pair: Pair, whereBefore?: string, whereAfter?: string): Promise<Cause | undefined> {
    const gone = readTable(this.#before.connection, pair.old, whereBefore)
    return this.#diff(pair, gone, readTable(this.#after.connection, pair.now, whereAfter))
  }

  /** Lists the changes, or says why it cannot. */
  async #diff({ old, now }: Pair, gone: Side['rows'], come: Side['rows']): Promise<Cause | undefined> {
    try {
      const rows = this.#earlier?.keeping(old.table.name, gone) ?? gone
      await diffRows({ table: old.table, rows }, { table: now.table, rows: come }, this.list)
      return undefined
    } catch (error) {
      if (error instanceof UnreadableError) return error.why
      throw error
    }
  }
}
