import type { Period } from '../../model/observation.js'
import { DebeziumFeed, type FeedTransaction } from '../debezium/feed.js'
import type { FeedTable } from '../debezium/replay-table.js'
import type { FeedSettings } from '../debezium/settings.js'
import { withFeed } from '../debezium/with-feed.js'
import type { Capture, DatabaseOptions, FeedEngine, Unavailable, Watch, WatchOptions } from '../source.js'
import { canBePublished, sqlName } from './catalog.js'
import type { EarlierRows } from './earlier-rows.js'
import { type HeldSnapshot, HeldSnapshots, type Schema } from './held-snapshots.js'
import { Pool } from './pool.js'
import { readRequirements } from './requirements.js'
import { SnapshotWatch, type TransactionSource } from './watch.js'

export const feedEngine: FeedEngine = {
  capture: (url, options, settings) => new FeedCapture(url, options, settings),
  diagnose: async (...given) => (await import('./diagnose-feed.js')).diagnoseFeed(...given),
}

/** Finds the moved rows by their versions, so that nothing rests on the connector's filters, and asks the feed who wrote them. */
class FeedCapture implements Capture {
  readonly #settings: FeedSettings
  readonly #pool: Pool
  readonly #snapshots: HeldSnapshots
  #isSetUp = false

  constructor(url: string, options: DatabaseOptions, settings: FeedSettings) {
    this.#settings = settings
    this.#pool = new Pool(url)
    this.#snapshots = new HeldSnapshots(this.#pool, options)
    this.#snapshots.servesFeed = true
  }

  async watch({ skipTables }: WatchOptions): Promise<Watch | Unavailable> {
    if (!this.#isSetUp) {
      const { xmin } = await this.#pool.with((connection) =>
        readRequirements(connection).finally(() => connection.close()),
      )
      if (xmin.length > 0) return { unavailable: xmin.map(({ problem }) => problem).join('; ') }
      this.#isSetUp = true
    }
    const skip = new Set(skipTables)
    // An id is `XID:LSN`, with another position in each message.
    const feed = await DebeziumFeed.open(this.#settings, (id) => id.split(':')[0] ?? '')
    try {
      return await SnapshotWatch.open(
        this.#snapshots,
        () => 'the URL names a feed',
        skip,
        new FedTransactions(feed, skip),
      )
    } catch (error) {
      await feed.close()
      throw error
    }
  }

  close(): Promise<void> {
    return this.#pool.close()
  }
}

class FedTransactions implements TransactionSource {
  readonly #feed: DebeziumFeed
  readonly #skip: ReadonlySet<string>
  #tables: { readonly schema: Schema; readonly byStore: ReadonlyMap<string, FeedTable> } | undefined

  constructor(feed: DebeziumFeed, skip: ReadonlySet<string>) {
    this.#feed = feed
    this.#skip = skip
  }

  async tell(
    period: Period,
    before: HeldSnapshot,
    after: HeldSnapshot,
    earlier: EarlierRows,
  ): Promise<Period> {
    const isPast = (one: FeedTransaction): boolean => before.visibility.sees(xidOf(one))
    const isInside = (one: FeedTransaction): boolean => !isPast(one) && after.visibility.sees(xidOf(one))
    const finished = before.visibility.countUntil(after.visibility)
    // The watermark: the feed has told a commit at or after the snapshot's end of the WAL, or every transaction that has
    // ended. Rollbacks, savepoints and other databases take ids that it never tells, and then a heartbeat must come.
    await this.#feed.catchUp((ended) => {
      const inside = ended.filter(isInside)
      const hasPassed = inside.length === finished || ended.some((one) => lsnOf(one) >= after.lsn)
      this.#feed.forget(isPast)
      return hasPassed && inside.every(({ isWhole }) => isWhole)
    })
    if (this.#tables?.schema !== after.schema)
      this.#tables = { schema: after.schema, byStore: feedTables(after.schema) }
    const { byStore } = this.#tables
    return withFeed(period, {
      transactions: this.#feed.ended.filter(isInside),
      troubles: this.#feed.takeTroubles(),
      tables: [...new Set(byStore.values())],
      skip: this.#skip,
      tableOf: ({ schema, table }) => byStore.get(sqlName({ schema, name: table })),
      earlier: (table) => earlier.of(table),
    })
  }

  close(): Promise<void> {
    return this.#feed.close()
  }
}

function xidOf({ key }: FeedTransaction): number {
  return Number(key) >>> 0
}

function lsnOf({ id }: FeedTransaction): bigint {
  return BigInt(/:(\d+)$/.exec(id)?.[1] ?? 0)
}

/** An event names a partition, or under `publish_via_partition_root` its table. */
function feedTables({ relations }: Schema): Map<string, FeedTable> {
  return new Map(
    relations.filter(canBePublished).flatMap((relation) => {
      const { table, stores } = relation
      const columns = table.columns.map((column, index) => ({
        ...column,
        declared: relation.columns[index]?.declared ?? '',
        engine: 'postgres' as const,
      }))
      const described = { table, columns, logsRow: stores.every(({ logsRow }) => logsRow) }
      return [relation.sqlName, ...stores.map(sqlName)].map((name) => [name, described] as const)
    }),
  )
}
