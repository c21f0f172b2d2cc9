import type * as Vitest from 'vitest'
import type { Action } from './matchers/answer.js'
import { type ToWriteArguments, toWrite } from './matchers/to-write.js'
import { type ToWriteNothingArguments, toWriteNothing } from './matchers/to-write-nothing.js'

export type { WriteOptions } from './matchers/to-write.js'
export type { WriteNothingOptions } from './matchers/to-write-nothing.js'

/** For `expect.extend(matchers)`. */
export const matchers: Record<'toWrite' | 'toWriteNothing', Vitest.Matcher> = { toWrite, toWriteNothing }

declare module 'vitest' {
  interface Matchers<T> {
    /** Runs the action, and passes if its write is CONFIRMED under the contract. */
    toWrite: T extends Action ? (...given: ToWriteArguments) => Promise<void> : never
    /** Runs the action, and passes if nothing in the database moves. */
    toWriteNothing: T extends Action ? (...given: ToWriteNothingArguments) => Promise<void> : never
  }
}
