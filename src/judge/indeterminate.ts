import type { ReasonCode } from '../model/reason.js'

/** Thrown inside the judge where the evidence allows no answer. Its message holds no record value. */
export class Indeterminate extends Error {
  readonly code: ReasonCode
  /** The effect or rule whose rows were needed, where that is the cause. */
  readonly awaits: string | undefined

  constructor(code: ReasonCode, message: string, awaits?: string) {
    // It is thrown several times for each write and always caught, and a stack trace is most of its cost.
    const { stackTraceLimit } = Error
    Error.stackTraceLimit = 0
    super(message)
    Error.stackTraceLimit = stackTraceLimit
    this.code = code
    this.awaits = awaits
  }
}

/** A read that the caller of the judge has yet to answer. The next round gets further. */
export class Unanswered extends Indeterminate {}

/** The result of `decide`, or the cause of there being none. */
export function attempt<T>(decide: () => T): T | Indeterminate {
  try {
    return decide()
  } catch (error) {
    if (error instanceof Indeterminate) return error
    throw error
  }
}

export function cannotEvaluate(message: string): Indeterminate {
  return new Indeterminate('cannot-evaluate', message)
}
