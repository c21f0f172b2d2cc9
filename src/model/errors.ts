import type { Cause } from './gap.js'

export interface FilePlace {
  readonly file: string
  readonly line?: number
}

/** Input that readback refuses. The command prints it without a stack trace and exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError'
  /** A stable kebab-case name for programs. */
  readonly code: string
  /** The message, without its place. */
  readonly problem: string
  /** The way forward. */
  readonly hint: string
  readonly place: FilePlace | undefined

  constructor(code: string, problem: string, hint: string, place?: FilePlace) {
    super(place ? `${place.file}${place.line ? `:${place.line}` : ''}: ${problem}` : problem)
    this.code = code
    this.problem = problem
    this.hint = hint
    this.place = place
  }
}

/** A store that could not be read. Its message holds no record value and no password: it becomes a gap. */
export class UnreadableError extends Error {
  override readonly name = 'UnreadableError'
  readonly why: Cause

  constructor(why: Cause | string) {
    const cause: Cause = typeof why === 'string' ? { code: 'unreadable', reason: why } : why
    super(cause.reason)
    this.why = cause
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
