import { UnreadableError } from '../../../model/errors.js'
import type { Cause } from '../../../model/gap.js'
import type { Row } from '../../../model/value.js'
import { textOfColumns } from '../../scan/row-line.js'
import { inGroups } from '../../server/catalog-parts.js'
import type { Rewound } from '../../source.js'
import type { MysqlConnection } from '../connection.js'
import { readTable } from '../snapshot.js'
import type { MysqlTable } from '../tables.js'
import { rowReader } from './decode-commits.js'
import type { Listener } from './events.js'
import { among, type Key, keyColumns } from './keys.js'
import { type BinlogPosition, isBefore } from './position.js'
import type { Cells, RowsEvent } from './row-image.js'
import { type RowSum, sumOf, sumOnServer } from './row-sums.js'

// Takes a table back to a bookmark. A row's first image in the log after it is the row as it was then. The log is not
// trusted: with those rows put back, the table must have the sum that it had.

const MAX_BYTES = 32 * 2 ** 20
const EVENT_BYTES = 500
const MAX_KEYS = 100_000
const KEYS_PER_QUERY = 2000
const UNEXPLAINED =
  'the binlog does not show all that moved in it, as after a write with logging off, a write logged as SQL text, or DDL'

/** The row events of one table. */
interface Trail {
  readonly events: RowsEvent[]
  /** The events at which the bookmark may lie, since commits were logged while its snapshot was being opened. */
  readonly starts: Set<number>
}

const ignore = (): void => {}

export class Rewinder implements Listener {
  readonly transactions = { begin: ignore, annotate: ignore, rollBack: ignore, commit: ignore }
  readonly tally = { commit: (end: BinlogPosition): void => this.#commit(end) }
  readonly statement = ignore
  readonly unknown = ignore
  /** Why the events are not all here. */
  blindness: string | undefined
  readonly #trails: ReadonlyMap<string, Trail>
  readonly #latestStart: BinlogPosition
  readonly #salt: string
  #bytes = 0

  constructor(relations: readonly MysqlTable[], latestStart: BinlogPosition, salt: string) {
    this.#trails = new Map(
      relations.map(({ schema, bare }) => [idOf(schema, bare), { events: [], starts: new Set([0]) }]),
    )
    this.#latestStart = latestStart
    this.#salt = salt
  }

  rows(event: RowsEvent): void {
    const trail = this.#trails.get(idOf(event.schema, event.table))
    if (!trail) return
    this.#bytes += EVENT_BYTES + event.bytes
    if (this.#bytes > MAX_BYTES) this.blindness = 'too many rows were written'
    else trail.events.push(event)
  }

  /** The rows that may have moved, as they were and as `connection` shows them. */
  async rewind(connection: MysqlConnection, relation: MysqlTable, was: RowSum): Promise<Rewound | Cause> {
    try {
      const is = await sumOnServer(connection, relation, this.#salt)
      if (is?.rows === was.rows && is.sum === was.sum) return { before: [], after: [] }
      const trail = this.#trails.get(idOf(relation.schema, relation.bare))
      if (!is || !trail) return lost(UNEXPLAINED)
      for (const start of trail.starts) {
        const first = firstImages(relation, trail.events.slice(start))
        const before = first.flatMap(({ row }) => (row ? [row] : []))
        const after = await readKeys(connection, relation, first)
        const moved = sumOf(after, relation, this.#salt) - sumOf(before, relation, this.#salt)
        if (is.rows - was.rows === after.length - before.length && BigInt(is.sum) - BigInt(was.sum) === moved)
          return { before, after }
      }
      return lost(this.blindness ?? UNEXPLAINED)
    } catch (error) {
      if (error instanceof RangeError)
        return lost(`the binlog cannot give its earlier rows: ${error.message}`)
      if (error instanceof UnreadableError) return error.why
      throw error
    }
  }

  #commit(end: BinlogPosition): void {
    if (isBefore(this.#latestStart, end)) return
    for (const { events, starts } of this.#trails.values()) starts.add(events.length)
  }
}

export function lost(cause: string): Cause {
  const remedy = 'compare it by hand, and use `method: scan` for a baseline that needs no binlog'
  return { code: 'not-in-baseline', reason: `it changed since the baseline, and ${cause}: ${remedy}` }
}

/** With lower_case_table_names, the log and the URL may spell a name differently. */
function idOf(schema: string, table: string): string {
  return `${schema}\0${table}`.toLowerCase()
}

interface FirstImage {
  readonly key: Key
  /** Absent if no row had the key. */
  readonly row: Row | undefined
}

/** Throws `RangeError` unless each image is whole. */
function firstImages(relation: MysqlTable, events: readonly RowsEvent[]): FirstImage[] {
  const [columns, toRow] = [keyColumns(relation), rowReader(relation)]
  if (!columns) throw new RangeError('it has lost its key')
  const first = new Map<string, FirstImage>()
  const note = (cells: Cells, existed: boolean): void => {
    const key = columns.map(({ place, fromLog }) => {
      const cell = cells[place]
      if (!cell) throw new RangeError('the row image lacks the key')
      return fromLog(cell)
    })
    if (!first.has(key.join())) first.set(key.join(), { key, row: existed ? toRow(cells) : undefined })
    if (first.size > MAX_KEYS) throw new RangeError('too many rows moved')
  }
  for (const event of events) {
    const logged = event.columns()
    if (columns.some(({ place, logged: type }) => logged[place]?.type !== type))
      throw new RangeError('its columns were changed')
    for (const [image, second] of event.images()) {
      note(image, event.kind !== 'insert')
      if (second) note(second, false)
    }
  }
  return [...first.values()]
}

async function readKeys(
  connection: MysqlConnection,
  relation: MysqlTable,
  images: readonly FirstImage[],
): Promise<Row[]> {
  // Two spellings of a key may name one row, which two queries would then both give.
  const rows = new Map<string, Row>()
  const names = relation.table.key
  for (const group of inGroups(images, KEYS_PER_QUERY)) {
    const keys = group.map(({ key }) => key)
    for await (const batch of readTable(connection, relation, `WHERE ${among(names, keys)}`))
      for (const row of batch) rows.set(textOfColumns(row, names), row)
  }
  return [...rows.values()]
}
