import { UnreadableError } from '../model/errors.js'

/** Only an `UnreadableError` is known to quote no value. */
export function problemOf(error: unknown): string {
  if (process.env.READBACK_DEBUG) console.error(error)
  if (error instanceof UnreadableError) return `the database could not be read: ${error.message}`
  return `the checker failed (${error instanceof Error ? error.name : 'unknown cause'}); READBACK_DEBUG=1 shows where`
}
