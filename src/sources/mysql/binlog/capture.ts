import type { Capture, DatabaseOptions, Unavailable, Watch, WatchOptions } from '../../source.js'
import { Log } from './log.js'
import { readStanding } from './requirements.js'
import { BinlogWatch } from './watch.js'

export class BinlogCapture implements Capture {
  readonly #log: Log

  constructor(url: string, options: DatabaseOptions) {
    this.#log = new Log(url, options)
  }

  async watch(options: WatchOptions): Promise<Watch | Unavailable> {
    const log = this.#log
    if (!log.isProven) {
      const { missing } = await readStanding(log.sessions)
      if (missing.length > 0) return { unavailable: missing.map(({ problem }) => problem).join(', and ') }
      log.isProven = true
    }
    const first = await log.firstImage()
    log.sessions.replenish()
    return new BinlogWatch(log, first, new Set(options.skipTables))
  }

  close(): Promise<void> {
    return this.#log.sessions.close()
  }
}
