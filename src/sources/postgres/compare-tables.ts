import { UnreadableError } from '../../model/errors.js'
import type { Gap, Period, StructureChange } from '../../model/observation.js'
import type { Row } from '../../model/value.js'
import { ChangeList } from '../scan/change-list.js'
import { diffRows } from '../server/diff-rows.js'
import type { Relation } from './catalog.js'
import type { ColumnRow } from './catalog-queries.js'
import { FIRST_USER_OID } from './fingerprint.js'
import type { Image } from './images.js'
import { REPLACED, readTable } from './read-table.js'
import { lookouts, ownRows, survey } from './row-versions.js'

/** For a table, the condition that each moved row meets; `untouched`; or `unknown`, to go by row versions. */
export type Witness = (relation: Relation) => { readonly where: string } | 'untouched' | 'unknown'

export interface TableMoves extends Pick<Period, 'changes' | 'overflow' | 'gaps'> {
  /** The tables that were compared by their row versions. */
  readonly surveyed: readonly string[]
}

type Rows = AsyncIterable<readonly Row[]> | []

/** Compares every table but the `unread` ones. One that cannot be compared is a gap. */
export async function compareTables(
  before: Image,
  after: Image,
  { unread, structure }: { unread: ReadonlySet<string>; structure: readonly StructureChange[] },
  witness: Witness,
): Promise<TableMoves> {
  const list = new ChangeList()
  const gaps: Gap[] = []
  const compare = async (
    old: Relation,
    now: Relation,
    gone: Rows,
    come: Rows,
  ): Promise<string | undefined> => {
    try {
      await diffRows({ table: old.table, rows: gone }, { table: now.table, rows: come }, list)
      return undefined
    } catch (error) {
      if (error instanceof UnreadableError) return error.message
      throw error
    }
  }
  const where = (old: Relation, now: Relation, condition?: string): Promise<string | undefined> =>
    compare(
      old,
      now,
      readTable(before.connection, old, condition),
      readTable(after.connection, now, condition),
    )
  const note = ({ table }: Relation, reason: string | undefined): void => {
    if (reason !== undefined) gaps.push({ table: table.name, reason })
  }

  const retyped = structure.some(({ object, change }) => object === 'type' && change !== 'created')
  const unwitnessed = new Map<Relation, Relation>()
  for (const [name, now] of after.schema.byName) {
    if (unread.has(name)) continue
    const old = before.schema.byName.get(name)
    const obstacle = old && old !== now ? whyIncomparable(old, now, retyped) : undefined
    if (!old) note(now, await compare(now, now, [], readTable(after.connection, now)))
    else if (obstacle) note(now, obstacle)
    else if (now.populated) {
      const told = witness(now)
      if (told === 'untouched') continue
      // An index may be unable to take the keys, and row versions then still tell.
      if (told !== 'unknown' && (await where(old, now, told.where)) === undefined) continue
      if (old.granted && now.granted) unwitnessed.set(old, now)
      else note(now, await where(old, now))
    }
  }
  for (const [name, old] of before.schema.byName) {
    if (!unread.has(name) && !after.schema.byName.has(name))
      note(old, 'it was dropped or renamed, and its rows with it')
  }

  const [earlier, later] = lookouts(before, after)
  const [ended, born] = await Promise.all([
    survey(earlier, [...unwitnessed.keys()]),
    survey(later, [...unwitnessed.values()]),
  ])
  for (const [old, now] of unwitnessed) {
    const [gone = [], come = []] = [ended.get(old), born.get(now)]
    if (gone instanceof UnreadableError) note(now, gone.message)
    else if (come instanceof UnreadableError) note(now, come.message)
    else if (gone.length + come.length > 0) {
      note(now, await compare(old, now, ownRows(earlier, old, gone), ownRows(later, now, come)))
    }
  }
  const surveyed = [...unwitnessed.values()].map(({ table }) => table.name)
  return { changes: list.changes, overflow: list.overflow, gaps, surveyed }
}

/** The server shows an old snapshot only the table's present files, and prints values by today's types. */
function whyIncomparable(old: Relation, now: Relation, retyped: boolean): string | undefined {
  const files = ({ oid, stores }: Relation): string =>
    [oid, ...stores.map((store) => `${store.oid} ${store.filenode}`).sort()].join()
  if (files(old) !== files(now)) return REPLACED
  const shape = ({ number, declared, generated, expression }: ColumnRow): string =>
    JSON.stringify([number, declared, generated && expression])
  const changed = old.columns.some((column) => {
    const same = now.columns.find(({ name }) => name === column.name)
    return same && (shape(same) !== shape(column) || (retyped && Number(column.base) >= FIRST_USER_OID))
  })
  return changed
    ? "a column or a column's type was altered, so that its earlier values cannot be read"
    : undefined
}
