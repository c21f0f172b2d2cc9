import type { Capture, DatabaseOptions, Unavailable, Watch, WatchOptions } from '../../source.js'
import { Audit } from './audit.js'
import { Log } from './log.js'
import { readRequirements } from './requirements.js'
import { BinlogWatch } from './watch.js'

export class BinlogCapture implements Capture {
  readonly #log: Log
  /** The method `log` trusts the binlog to be complete, while `auto` also audits it for unlogged writes. */
  readonly #audits: boolean
  #statements: number | undefined

  constructor(url: string, options: DatabaseOptions) {
    this.#audits = options.method !== 'log'
    this.#log = new Log(url, options)
  }

  async watch(options: WatchOptions): Promise<Watch | Unavailable> {
    const log = this.#log
    if (!log.isProven) {
      const { missing } = await readRequirements(log.sessions)
      if (missing.length > 0) return { unavailable: missing.map(({ problem }) => problem).join(', and ') }
      log.isProven = true
    }
    const skip = new Set(options.skipTables)
    for (let isFresh = false; ; isFresh = true) {
      const first = await log.firstSnapshot()
      log.sessions.replenish()
      if (!this.#audits) return BinlogWatch.open(log, first, skip)
      const audit = await Audit.open(first.mark, first.catalog).catch(async (error: unknown) => {
        await log.sessions.release(first.mark)
        throw error
      })
      const known = this.#statements ?? audit.statements
      this.#statements = audit.statements
      if (isFresh || known === audit.statements) return BinlogWatch.open(log, first, skip, audit)
      // The catalog may come from the cache, and an unlogged statement may have changed it since.
      log.forgetCatalog()
      await log.sessions.release(first.mark)
    }
  }

  close(): Promise<void> {
    return this.#log.sessions.close()
  }
}
