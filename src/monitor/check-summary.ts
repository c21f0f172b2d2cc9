import type { Judgment } from '../model/judgment.js'
import type { Method } from '../model/observation.js'

/** How a wrapped command ended. */
export interface CommandEnd {
  readonly exitCode: number | null
  readonly signal: string | null
  readonly timedOut: boolean
}

/** A judgment, and the facts of the run that led to it. */
export interface CheckSummary extends Judgment {
  /** How the database was compared. Its name is `none` where no database was. */
  readonly method: Method
  /** No "before" could be read, so that the write was not run. */
  readonly writeSkipped?: true
  /** What the write threw. It may quote record values, and is never in a receipt. */
  readonly writeError?: Error
  readonly command?: CommandEnd
  /** The last look came at least this long after the write. */
  readonly recheckedAfterS?: number
}
