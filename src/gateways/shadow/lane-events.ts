import { UnreadableError } from '../../model/errors.js'
import type { Conclusion } from './conclusion.js'
import type { OpenWrite } from './episode.js'

export interface LaneEvents {
  /** It held at a first look, and awaits its recheck. */
  provisional(episode: OpenWrite): void
  /** It makes the episode final at once, and never rejects. */
  concluded(episode: OpenWrite, conclusion: Conclusion): Promise<void>
  failed(problem: string): void
}

/** Only an `UnreadableError` is known to quote no value. */
export function problemOf(error: unknown): string {
  if (process.env.READBACK_DEBUG) console.error(error)
  if (error instanceof UnreadableError) return `the database could not be read: ${error.message}`
  return `the checker failed (${error instanceof Error ? error.name : 'unknown cause'}); READBACK_DEBUG=1 shows where`
}

/** Tells of the failure, and returns its words. */
export function reportFailure(events: LaneEvents, error: unknown): string {
  const problem = problemOf(error)
  events.failed(problem)
  return problem
}
