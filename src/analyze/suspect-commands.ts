import type { Join } from './join.js'
import { SEEN } from './outcome.js'
import { type LogRow, OWN_LINK, RESOLUTIONS } from './vocabulary.js'

const SHOWN = 2000

/** Holds a request's command only while that request may still turn out a false allow. */
export class SuspectCommands {
  readonly #commands = new Map<string, string>()

  /** Call it after the join has taken the row. */
  see(row: LogRow, requestId: string, join: Join): void {
    const index = join.ids.find(requestId)
    if (index === undefined) return
    const cleared =
      RESOLUTIONS.get(join.resolution(index)) === 'allow' ||
      (join.seen(index) & SEEN.result && join.results.kind(index) !== 'allow')
    const command = row.link === OWN_LINK ? `${String(row.method)} ${String(row.path)}` : row.command
    if (cleared) this.#commands.delete(requestId)
    else if (typeof command === 'string' && !this.#commands.has(requestId)) {
      // A slice would keep the whole command alive, and a copy does not.
      const shown = command.length > SHOWN ? `${Buffer.from(command.slice(0, SHOWN)).toString()}…` : command
      this.#commands.set(requestId, shown)
    }
  }

  of(requestId: string): string | undefined {
    return this.#commands.get(requestId)
  }
}
