import type { Bookmarks, Capture, DatabaseOptions, Unavailable, Watch, WatchOptions } from '../../source.js'
import { Audit } from './audit.js'
import type { BinlogSnapshot } from './binlog-snapshot.js'
import { Log } from './log.js'
import { readRequirements } from './requirements.js'
import { BinlogWatch } from './watch.js'

export class BinlogCapture implements Capture {
  readonly #log: Log
  readonly #url: string
  /** The method `log` trusts the binlog to be complete, while `auto` also audits it for unlogged writes. */
  readonly #audits: boolean
  #statements: number | undefined

  constructor(url: string, options: DatabaseOptions) {
    this.#audits = options.method !== 'log'
    this.#url = url
    this.#log = new Log(url, options)
  }

  watch(options: WatchOptions): Promise<Watch | Unavailable> {
    return this.#watch(new Set(options.skipTables))
  }

  readonly bookmarks: Bookmarks = {
    take: async (skip) => {
      if (await this.#lacks()) return undefined
      return (await import('./bookmark.js')).takeBookmark(this.#log, this.#url, skip)
    },
    resume: async (bookmark, skip, catchUp) => {
      const { rewindTo } = await import('./bookmark.js')
      return this.#watch(skip, async (first) =>
        catchUp(await rewindTo(bookmark, first, this.#log, this.#url)),
      )
    },
  }

  async #lacks(): Promise<Unavailable | undefined> {
    if (this.#log.isProven) return undefined
    const { missing } = await readRequirements(this.#log.sessions)
    if (missing.length > 0) return { unavailable: missing.map(({ problem }) => problem).join(', and ') }
    this.#log.isProven = true
    return undefined
  }

  async #watch(
    skip: ReadonlySet<string>,
    readFirst?: (first: BinlogSnapshot) => Promise<void>,
  ): Promise<Watch | Unavailable> {
    const [log, lacks] = [this.#log, await this.#lacks()]
    if (lacks) return lacks
    for (let isFresh = false; ; isFresh = true) {
      const first = await log.firstSnapshot()
      log.sessions.replenish()
      if (!this.#audits) return BinlogWatch.open(log, first, skip, undefined, readFirst)
      const audit = await Audit.open(first.mark, first.catalog).catch(async (error: unknown) => {
        await log.sessions.release(first.mark)
        throw error
      })
      const known = this.#statements ?? audit.statements
      this.#statements = audit.statements
      if (isFresh || known === audit.statements) return BinlogWatch.open(log, first, skip, audit, readFirst)
      // The catalog may come from the cache, and an unlogged statement may have changed it since.
      log.forgetCatalog()
      await log.sessions.release(first.mark)
    }
  }

  close(): Promise<void> {
    return this.#log.sessions.close()
  }
}
