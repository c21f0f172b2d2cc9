import { hash, randomBytes } from 'node:crypto'
import { UnreadableError } from '../../../model/errors.js'
import type { Cause } from '../../../model/gap.js'
import { STATEMENT_MS } from '../../server/limits.js'
import type { Bookmark, Bookmarked, Resumption, Rewound, Snapshot } from '../../source.js'
import type { MysqlConnection } from '../connection.js'
import { snapshotOn } from '../snapshot.js'
import type { MysqlTable } from '../tables.js'
import type { BinlogSnapshot } from './binlog-snapshot.js'
import { METHOD } from './compare.js'
import { readEvents } from './events.js'
import { keyColumns } from './keys.js'
import type { Log } from './log.js'
import type { Bounds } from './mark.js'
import { lost, Rewinder } from './rewind.js'
import { isSummable, type RowSum, sumOnServer } from './row-sums.js'

/** Baselines store this. */
interface State {
  /** A hash, since the server's name holds its host and its folder. */
  readonly server: string
  readonly bounds: Bounds
  readonly salt: string
  readonly sums: readonly (RowSum & { readonly table: string })[]
}

/** A smaller table costs little to save, and then needs no log. */
const MIN_ROWS = 5000
/** The second step must be able to sum the table too, perhaps on a busier server. */
const MAX_SUM_MS = STATEMENT_MS / 3

/** Undefined if no table would gain by it. */
export async function takeBookmark(
  log: Log,
  url: string,
  skip: ReadonlySet<string>,
): Promise<Bookmarked | undefined> {
  const first = await log.firstSnapshot()
  const { connection, server, bounds } = first.mark
  const release = (): Promise<void> => log.sessions.release(first.mark)
  const salt = randomBytes(16).toString('hex')
  const relations = first.catalog.relations.filter(({ table, hidden }) => !skip.has(table.name) && !hidden)
  // A table outside snapshots would be read twice as the watch resumes, and a write in between listed twice.
  const isFit = bounds && !relations.some(({ ignoresSnapshots }) => ignoresSnapshots)
  const sums = isFit ? await sumLarge(connection, relations.filter(canRewind), salt) : []
  if (!bounds || sums.length === 0) return release().then(() => undefined)
  const state: State = { server: hash('sha256', salt + server), bounds, salt, sums }
  return {
    snapshot: scannable(first, url, release),
    bookmark: { tables: sums.map(({ table }) => table), state },
  }
}

/** Reads the log from the bookmark to `now`, which the caller keeps open. */
export async function rewindTo(
  bookmark: Bookmark,
  now: BinlogSnapshot,
  log: Log,
  url: string,
): Promise<Resumption> {
  const { server, bounds, salt, sums } = bookmark.state as State
  const relations = now.catalog.relations.filter(({ table }) => bookmark.tables.includes(table.name))
  const rewinder = new Rewinder(relations, bounds.to, salt)
  try {
    if (!now.mark.bounds) throw new UnreadableError('it is switched off or filtered')
    if (hash('sha256', salt + now.mark.server) !== server)
      throw new UnreadableError('another server answered')
    await readEvents(log.sessions, now.mark.server, bounds.from, now.mark.bounds.to, rewinder)
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    rewinder.blindness = `the binlog could not be read from there, and may have been purged or reset (${error.message})`
  }
  const rewound = new Map<string, Rewound | Cause>()
  for (const { table, ...sum } of sums) {
    const relation = relations.find((one) => one.table.name === table)
    const rows = relation && (relation.hidden ?? (await rewinder.rewind(now.mark.connection, relation, sum)))
    rewound.set(table, rows ?? lost('it was dropped or renamed'))
  }
  return { snapshot: scannable(now, url, async () => {}), rewound, method: METHOD }
}

function scannable(
  { mark, catalog, counters, moment }: BinlogSnapshot,
  url: string,
  close: () => Promise<void>,
): Snapshot {
  return { ...snapshotOn(mark.connection, url, { ...catalog, counters }, moment), close }
}

/** The log must hold the whole of each earlier row. It has nothing of what a foreign key does. */
function canRewind(relation: MysqlTable): boolean {
  const { table, described, links } = relation
  return (
    keyColumns(relation) !== undefined &&
    described.every(isSummable) &&
    table.columns.every((column) => column.default.kind !== 'computed') &&
    links.every(({ onDelete, followsUpdate }) => onDelete === 'nothing' && !followsUpdate)
  )
}

/** None if a read fails, since the scan that follows says best what is wrong. */
async function sumLarge(
  connection: MysqlConnection,
  relations: readonly MysqlTable[],
  salt: string,
): Promise<State['sums']> {
  const sums: State['sums'][number][] = []
  try {
    const [[image] = []] = await connection.text('SELECT @@global.binlog_row_image')
    for (const relation of image?.startsWith('FULL') ? relations : []) {
      const large = await connection.text(`SELECT 1 FROM ${relation.sqlName} LIMIT ${MIN_ROWS - 1}, 1`)
      const start = Date.now()
      const sum = large.length > 0 && (await sumOnServer(connection, relation, salt))
      if (sum && Date.now() - start < MAX_SUM_MS) sums.push({ table: relation.table.name, ...sum })
    }
    return sums
  } catch (error) {
    if (error instanceof UnreadableError) return []
    throw error
  }
}
