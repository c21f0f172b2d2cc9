import { DebeziumFeed } from '../../debezium/feed.js'
import type { FeedSettings } from '../../debezium/settings.js'
import type { Capture, DatabaseOptions, FeedEngine, Unavailable, Watch, WatchOptions } from '../../source.js'
import { Audit } from '../binlog/audit.js'
import { readRequirements } from '../binlog/requirements.js'
import { Sessions } from '../binlog/sessions.js'
import { BinlogWatch } from '../binlog/watch.js'
import { FeedLog } from './feed-log.js'

export const feedEngine: FeedEngine = {
  capture: (url, options, settings) => new FeedCapture(url, options, settings),
  diagnose: async (...given) => (await import('./diagnose-feed.js')).diagnoseFeed(...given),
}

/** Takes keys from the feed. It always audits, since a connector's filter leaves no trace in its topics. */
class FeedCapture implements Capture {
  readonly #url: string
  readonly #options: DatabaseOptions
  readonly #settings: FeedSettings
  readonly #sessions: Sessions
  #isSetUp = false

  constructor(url: string, options: DatabaseOptions, settings: FeedSettings) {
    this.#url = url
    this.#options = options
    this.#settings = settings
    this.#sessions = new Sessions(url)
  }

  async watch({ skipTables }: WatchOptions): Promise<Watch | Unavailable> {
    if (!this.#isSetUp) {
      const { missing } = await readRequirements(this.#sessions, false)
      if (missing.length > 0) return { unavailable: missing.map(({ problem }) => problem).join(', and ') }
      this.#isSetUp = true
    }
    const [feed, skip] = [await DebeziumFeed.open(this.#settings), new Set(skipTables)]
    const log = new FeedLog(this.#url, this.#options, this.#sessions, feed, skip)
    try {
      const first = await log.firstSnapshot()
      const audit = await Audit.open(first.mark, first.catalog).catch(async (error: unknown) => {
        await this.#sessions.release(first.mark)
        throw error
      })
      return await BinlogWatch.open(log, first, skip, audit)
    } catch (error) {
      await feed.close()
      throw error
    }
  }

  close(): Promise<void> {
    return this.#sessions.close()
  }
}
