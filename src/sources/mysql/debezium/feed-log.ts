import type { Period } from '../../../model/observation.js'
import type { DebeziumFeed, FeedTransaction } from '../../debezium/feed.js'
import { withFeed } from '../../debezium/with-feed.js'
import type { DatabaseOptions } from '../../source.js'
import type { BinlogSnapshot } from '../binlog/binlog-snapshot.js'
import { addCascades } from '../binlog/decode-commits.js'
import { Footprint } from '../binlog/footprint.js'
import { Log } from '../binlog/log.js'
import type { Bounds, Mark } from '../binlog/mark.js'
import { type BinlogPosition, isBefore } from '../binlog/position.js'
import type { Session, Sessions } from '../binlog/sessions.js'
import type { MysqlCatalog } from '../catalog.js'
import { addEvents, feedTable, relationOf } from './feed-footprint.js'
import { advance, covers, type Gtids, parseGtids } from './gtids.js'

const MAX_CUTS = 64
const NO_PLACE = {
  code: 'feed-incomplete',
  reason:
    "a snapshot has no place in the feed's binlog: the server may have changed, or its binlog may be off or filtered",
} as const

/** Debezium's feed in the binlog's place, for one watch. It tells no statements, so that the audit must find those. */
export class FeedLog extends Log {
  readonly #feed: DebeziumFeed
  readonly #skip: ReadonlySet<string>
  /** What had been logged before the first snapshot. The feed may have been opened in the middle of these. */
  #first: Gtids = new Map()
  readonly #told: Gtids = new Map()
  /** A snapshot's mark moves on as it is traded, so that its own place is kept here. */
  readonly #places = new WeakMap<BinlogSnapshot, Bounds | undefined>()
  #isLost = false

  constructor(
    url: string,
    options: DatabaseOptions,
    sessions: Sessions,
    feed: DebeziumFeed,
    skip: ReadonlySet<string>,
  ) {
    super(url, options, sessions)
    this.#feed = feed
    this.#skip = skip
  }

  override async firstSnapshot(): Promise<BinlogSnapshot> {
    this.#first = await this.sessions.start((session) =>
      loggedGtids(session).finally(() => this.sessions.release(session)),
    )
    advance(this.#told, this.#first)
    return super.firstSnapshot()
  }

  override async snapshotAt(
    takenAt: number,
    mark: Mark,
    unmoved: MysqlCatalog | undefined,
  ): Promise<BinlogSnapshot> {
    const snapshot = await super.snapshotAt(takenAt, mark, unmoved)
    this.#places.set(snapshot, mark.bounds)
    return snapshot
  }

  override async between(earlier: Mark, later: Mark, catalog: MysqlCatalog): Promise<Footprint> {
    const footprint = await this.footprint(later.server, undefined, undefined, catalog)
    // The server counts a row when it is written, which may be many polls before its commit. If the connector skips that
    // row, the counts agree by then. So the feed claims no counts, and the audit sums each table that was written lately.
    footprint.tally.rows.update = Number.NaN
    const [from, to] = [earlier.bounds?.from, later.bounds?.to]
    if (!from || !to || earlier.server !== later.server || isBefore(to, from)) {
      this.#isLost = true
      this.#feed.forget(() => true)
    } else if (isBefore(from, to)) {
      footprint.mayBeFiltered = true
      await this.#catchUp(from, to, await loggedGtids(later))
      for (const { events } of this.#within(from, to)) addEvents(footprint, catalog, events)
    }
    return footprint
  }

  /** Asked only for the statements in a stretch. */
  override async footprint(
    _server: string,
    _from: unknown,
    _to: unknown,
    catalog: MysqlCatalog,
  ): Promise<Footprint> {
    return new Footprint(catalog, '')
  }

  override tell(period: Period, before: BinlogSnapshot, after: BinlogSnapshot): Period {
    const [start, end] = [this.#places.get(before), this.#places.get(after)]
    const { catalog } = after
    // The copy of a table outside snapshots has no place in the log.
    const carried = catalog.relations.filter(
      ({ ignoresSnapshots, isVersioned }) => !ignoresSnapshots && !isVersioned,
    )
    const troubles = [...this.#feed.takeTroubles(), ...(this.#isLost || !start || !end ? [NO_PLACE] : [])]
    const [early = [], late = []] = [start, end].map((bounds) =>
      bounds ? this.#within(bounds.from, bounds.to) : [],
    )
    const tellOf = (transactions: readonly FeedTransaction[]): Period =>
      withFeed(period, {
        transactions,
        troubles,
        tables: carried.map(feedTable),
        skip: this.#skip,
        tableOf(event) {
          const relation = relationOf(catalog, event)
          return relation && feedTable(relation)
        },
        addCascades: (...given) => addCascades(catalog, ...given),
        isDisputed: early.length + late.length > 0,
      })
    let told = tellOf(start && end ? this.#within(start.likely, end.likely) : [])
    // A snapshot may lie anywhere between its bounds. If another cut fits, the feed is whole, but whose rows are whose is unsure.
    const all = start && end ? this.#within(start.from, end.to) : []
    const cuts =
      early.length + late.length > 0 ? Math.min((early.length + 1) * (late.length + 1), MAX_CUTS) : 0
    for (let cut = 0; cut < cuts && told.gaps.length > period.gaps.length + troubles.length; cut++) {
      const [skipped, dropped] = [cut % (early.length + 1), Math.floor(cut / (early.length + 1))]
      const { transactions: _, ...other } = tellOf(all.slice(skipped, all.length - dropped))
      if (other.gaps.length < told.gaps.length) told = other
    }
    this.#isLost = false
    // While the feed is behind, an END may be yet to come. Without its events it would have no place, and be waited for.
    const isOver = ({ count }: FeedTransaction): boolean => count !== undefined || troubles.length === 0
    if (end) this.#feed.forget((one) => isOver(one) && liesBefore(one, end.from))
    return told
  }

  override endWatch(): Promise<void> {
    return this.#feed.close()
  }

  /**
   * The watermark: the feed has told the server's latest GTID, or a row from beyond the snapshot. It tells no GTID of
   * DDL, and a server may have none. A later write, such as a heartbeat, must then come.
   */
  async #catchUp(from: BinlogPosition, to: BinlogPosition, logged: Gtids): Promise<void> {
    const hasCaughtUp = await this.#feed.catchUp((ended) => {
      for (const { id } of ended) advance(this.#told, parseGtids(id))
      const beyond = ended.findIndex((one) => positionOf(one) && !liesBefore(one, to))
      const owed = beyond < 0 ? ended : ended.slice(0, beyond)
      this.#feed.forget(({ count }) => count === 0)
      return (
        (beyond >= 0 || covers(this.#told, logged)) &&
        owed.every((one) => one.isWhole || liesBefore(one, from) || covers(this.#first, parseGtids(one.key)))
      )
    })
    // A transaction whose events never come must not hold up every later poll.
    if (!hasCaughtUp) this.#feed.forget((one) => !positionOf(one))
  }

  #within(from: BinlogPosition, to: BinlogPosition): FeedTransaction[] {
    return this.#feed.ended.filter((one) => liesBefore(one, to) && !liesBefore(one, from))
  }
}

/** Some place inside the transaction. Where the server has no GTIDs, its id is one. */
function positionOf({ key, received }: FeedTransaction): BinlogPosition | undefined {
  const [, file, offset] = /^file=(.+),pos=(\d+)$/.exec(key) ?? []
  const [event] = received.values()
  return event?.position ?? (file ? { file, offset: Number(offset) } : undefined)
}

function liesBefore(transaction: FeedTransaction, position: BinlogPosition): boolean {
  const own = positionOf(transaction)
  return own !== undefined && isBefore(own, position)
}

/** Those of every transaction that a snapshot which is open by now can see. */
export async function loggedGtids({ connection, flavor }: Session): Promise<Gtids> {
  // MySQL counts a GTID as owned until just after a snapshot can see its rows, and only then as executed.
  const rows = await connection.text(
    flavor.name === 'MariaDB'
      ? 'SELECT @@global.gtid_binlog_pos'
      : "SELECT @@global.gtid_owned; SELECT if(@@global.gtid_mode = 'ON', @@global.gtid_executed, '')",
  )
  const gtids: Gtids = new Map()
  for (const [text] of rows) advance(gtids, parseGtids(text?.replace(/#\d+/g, '') ?? ''))
  return gtids
}
