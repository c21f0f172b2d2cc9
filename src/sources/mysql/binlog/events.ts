import { crc32, inflateSync } from 'node:zlib'
import { UnreadableError } from '../../../model/errors.js'
import type { BinlogCommitReader } from './commits.js'
import { fileBefore, fileNumber, isBefore, type BinlogPosition } from './position.js'
import { Cursor, loggedColumns, readImage, type RowImages, type RowsEvent } from './row-image.js'
import type { Sessions } from './sessions.js'
import type { Tally } from './tally.js'

export interface Listener {
  /** Is told where each transaction begins and ends. */
  readonly transactions: Pick<BinlogCommitReader, 'begin' | 'annotate' | 'rollBack' | 'commit'>
  readonly tally: Pick<Tally, 'commit'>
  rows(event: RowsEvent): void
  /** `schema` is the session's default database. */
  statement(schema: string, sql: string): void
  /** An event that may stand for any change. */
  unknown(): void
}

const HEADER_BYTES = 19
const [QUERY, FORMAT, TABLE_MAP, COMPRESSED_QUERY] = [2, 15, 19, 165]
const [XID, ROWS_QUERY, ANNOTATE_ROWS] = [16, 29, 160]
/** MySQL's plain, anonymous and tagged one, and MariaDB's. */
const GTIDS = new Set([33, 34, 42, 162])
/** A statement's comment stands at one of its ends. */
const COMMENT_BYTES = 4096
/** The server may alter this event as it sends it, so its checksum cannot be checked. */
const START_ENCRYPTION = 164
/** An event that inflates to more than this is not read, and its table is compared whole. */
const MAX_INFLATED_BYTES = 256 * 2 ** 20
const ROWS: Readonly<Record<number, RowsEvent['kind']>> = {
  23: 'insert',
  24: 'update',
  25: 'delete',
  30: 'insert',
  31: 'update',
  32: 'delete',
  166: 'insert',
  167: 'update',
  168: 'delete',
}
/** MySQL's row events have a further header, which starts with its own length. */
const LONG_HEADERS = new Set([30, 31, 32])
/** Stop, rotate, a statement's variables, heartbeats, XA PREPARE, and each server's own bookkeeping. */
const INERT = new Set([3, 4, 5, 13, 14, 27, 35, 36, 37, 38, 41, 161, 163, 164])

/** Tells `listener` of the events between two positions, perhaps more than once. Throws `UnreadableError`. */
export async function readEvents(
  sessions: Sessions,
  server: string,
  from: BinlogPosition,
  to: BinlogPosition,
  listener: Listener,
): Promise<void> {
  if (isBefore(to, from)) throw new UnreadableError('the binlog was reset')
  if (!isBefore(from, to)) return
  const reached = await sessions.start(async (session) => {
    if (session.server !== server) throw new UnreadableError('another server answered')
    const reader = new EventReader(from, to, listener)
    await session.connection.dump(from.file, from.offset, (event) => reader.take(event))
    if (reader.isDamaged) throw new UnreadableError('an event is damaged or too large')
    return reader.reached
  })
  if (!reached) throw new UnreadableError('the binlog ends early')
}

/** What the log says of a table before each statement's rows. */
interface TableMap extends Pick<RowsEvent, 'schema' | 'table' | 'columns'> {
  readonly bytes: Buffer
}

class EventReader {
  reached = false
  isDamaged = false
  readonly #to: BinlogPosition
  readonly #listener: Listener
  readonly #tables = new Map<number, TableMap>()
  #filesAhead: number
  #checksumBytes = 0
  #lastType = 0

  constructor(from: BinlogPosition, to: BinlogPosition, listener: Listener) {
    this.#to = to
    this.#listener = listener
    this.#filesAhead = fileNumber(to) - fileNumber(from) + 1
  }

  /** Returns false once it has read far enough. It runs in a socket's handler, where a thrown error is a crash. */
  take(event: Buffer): boolean {
    try {
      this.#read(event)
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
      this.isDamaged = true
    }
    return !this.reached && !this.isDamaged
  }

  #read(event: Buffer): void {
    const type = event.readUInt8(4)
    // Each file starts with a format event, which the server sends even when asked for a later place.
    if (type === FORMAT) {
      this.#filesAhead--
      this.#checksumBytes = event.readUInt8(event.length - 5) === 1 ? 4 : 0
    } else if (type !== START_ENCRYPTION || this.#lastType !== FORMAT) {
      const end = event.length - this.#checksumBytes
      // By default the server sends what is on its disk unchecked.
      if (this.#checksumBytes > 0 && crc32(event.subarray(0, end)) !== event.readUInt32LE(end))
        throw new RangeError('the checksum does not fit')
      if (!INERT.has(type)) this.#tell(type, event.subarray(HEADER_BYTES, end), event.readUInt32LE(13))
    }
    this.#lastType = type
    this.reached = this.#filesAhead === 0 && event.readUInt32LE(13) >= this.#to.offset
  }

  #tell(type: number, body: Buffer, offset: number): void {
    const { transactions, tally } = this.#listener
    const commit = (): void => {
      const end = { file: fileBefore(this.#to, this.#filesAhead), offset }
      transactions.commit(end)
      tally.commit(end)
    }
    const kind = ROWS[type]
    if (kind) this.#rows(kind, body, type)
    else if (GTIDS.has(type)) transactions.begin()
    else if (type === XID) commit()
    else if (type === ANNOTATE_ROWS) transactions.annotate(endsOf(body))
    else if (type === ROWS_QUERY) transactions.annotate(endsOf(body.subarray(1)))
    else if (type === TABLE_MAP) this.#map(body.readUIntLE(0, 6), body.subarray(8))
    else if (type === QUERY || type === COMPRESSED_QUERY) {
      const cursor = new Cursor(body, 13 + body.readUInt16LE(11))
      const schema = cursor.name(body.readUInt8(8))
      const sql = (type === QUERY ? cursor.rest() : inflate(cursor)).toString()
      if (sql.startsWith('ROLLBACK')) transactions.rollBack()
      if (sql === 'COMMIT' || sql === 'ROLLBACK') commit()
      this.#listener.statement(schema, sql)
    } else this.#listener.unknown()
  }

  #map(id: number, bytes: Buffer): void {
    if (!this.#tables.get(id)?.bytes.equals(bytes)) this.#tables.set(id, tableMap(Buffer.from(bytes)))
  }

  #rows(kind: RowsEvent['kind'], body: Buffer, type: number): void {
    const map = this.#tables.get(body.readUIntLE(0, 6))
    if (!map) return this.#listener.unknown()
    const { schema, table, columns } = map
    const images = (): Iterable<RowImages> => imagesIn(body, type, map)
    this.#listener.rows({ schema, table, kind, bytes: body.length, columns, images })
  }
}

/** Its columns are read only when asked for, since a table of another database may have a type that we do not know. */
function tableMap(bytes: Buffer): TableMap {
  const map = new Cursor(bytes)
  const [schema, table] = [map.name(map.number(1)), map.name(map.number(1))]
  const types = map.rest()
  let columns: ReturnType<TableMap['columns']> | undefined
  return { bytes, schema, table, columns: () => (columns ??= loggedColumns(new Cursor(types))) }
}

function* imagesIn(body: Buffer, type: number, map: TableMap): Generator<RowImages> {
  const cursor = new Cursor(body, 8 + (LONG_HEADERS.has(type) ? body.readUInt16LE(8) : 0))
  const bitmapBytes = Math.ceil(cursor.packedNumber() / 8)
  const first = cursor.bytes(bitmapBytes)
  const second = ROWS[type] === 'update' ? cursor.bytes(bitmapBytes) : undefined
  const columns = map.columns()
  const rows = type > COMPRESSED_QUERY ? new Cursor(inflate(cursor)) : cursor
  while (!rows.ended) yield [readImage(rows, columns, first), second && readImage(rows, columns, second)]
}

function endsOf(statement: Buffer): string {
  if (statement.length <= 2 * COMMENT_BYTES) return statement.toString()
  return `${statement.toString('utf8', 0, COMMENT_BYTES)} ${statement.toString('utf8', statement.length - COMMENT_BYTES)}`
}

function inflate(cursor: Cursor): Buffer {
  cursor.bytes(cursor.number(1) & 7)
  try {
    return inflateSync(cursor.rest(), { maxOutputLength: MAX_INFLATED_BYTES })
  } catch {
    throw new RangeError('the event cannot be unpacked')
  }
}
