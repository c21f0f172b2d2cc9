import { UnreadableError } from '../../../model/errors.js'
import type { MysqlCatalog } from '../catalog.js'
import type { MysqlConnection } from '../connection.js'
import type { MysqlTable } from '../tables.js'
import type { Footprint, Touch } from './footprint.js'
import { among } from './keys.js'

type Link = MysqlTable['links'][number]

/**
 * InnoDB does not log what a foreign key does to child rows. So for every key that was deleted or changed, this
 * finds its children in the earlier snapshot, then their children, and adds them to the footprint.
 */
export async function followCascades(
  footprint: Footprint,
  catalog: MysqlCatalog,
  earlier: MysqlConnection,
): Promise<void> {
  const known = new Set(catalog.relations.map(({ table }) => table.name))
  const asked = new Map<Link, number>()
  for (let before: string | undefined; before !== extent(footprint); ) {
    before = extent(footprint)
    for (const relation of catalog.relations) {
      for (const link of relation.links) {
        const parent = footprint.touches.get(link.table)
        const isStranger = !known.has(link.table) && footprint.strangersMoved
        const deletes = link.onDelete !== 'nothing' && (isStranger || parent?.lostRows)
        const updates =
          link.followsUpdate && (isStranger || link.references.some((name) => parent?.updated.has(name)))
        if (!deletes && !updates) continue
        const child = footprint.touch(relation)
        const removes = deletes && link.onDelete === 'remove'
        if (updates || !removes) {
          for (const name of link.columns) child.updated.add(name)
          if (link.columns.some((name) => relation.table.key.includes(name)))
            child.distrust('a cascade may have changed its keys')
        }
        if (!parent || parent.doubt)
          child.distrust('a cascade may have reached it from rows that are not known')
        else if (asked.get(link) !== parent.vacated.size) {
          asked.set(link, parent.vacated.size)
          await addChildren(earlier, link, parent, child)
          footprint.weigh(child)
        }
        if (!removes) continue
        child.lostRows = true
        // A child may have been attached to the parent within the window, and then deleted along with it.
        for (const key of child.keys) child.vacated.add(key)
      }
    }
  }
}

/** Changes whenever the footprint grows. */
function extent({ touches }: Footprint): string {
  return [...touches.values()]
    .map(({ keys, vacated, updated, lostRows, doubt }) => [
      keys.size,
      vacated.size,
      updated.size,
      lostRows,
      doubt,
    ])
    .join(';')
}

async function addChildren(earlier: MysqlConnection, link: Link, parent: Touch, child: Touch): Promise<void> {
  const places = link.references.map((name) => parent.relation.table.key.indexOf(name))
  if (places.includes(-1))
    return child.distrust("a cascade may have reached it by another key than its parent's primary one")
  const { key, keys, relation } = child
  if (!key || child.doubt || parent.vacated.size === 0) return
  const values = [...parent.vacated].map((vacated) => places.map((place) => vacated[place] ?? 'NULL'))
  const selection = key.map((column) => column.selection).join()
  try {
    for await (const rows of earlier.stream(
      `SELECT ${selection} FROM ${relation.sqlName} WHERE ${among(link.columns, values)}`,
    )) {
      for (const row of rows)
        keys.add(key.map((column, nth) => column.fromSelection(row[nth] ?? Buffer.of())))
    }
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    child.distrust('its rows could not be looked up')
  }
}
