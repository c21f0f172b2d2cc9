import type * as Vitest from 'vitest'
import { orNothing } from '../model/or-nothing.js'
import type { Action, MatcherContext } from './matchers/answer.js'
import { type ToWriteArguments, toWrite } from './matchers/to-write.js'
import { type ToWriteNothingArguments, toWriteNothing } from './matchers/to-write-nothing.js'

export type { WriteOptions } from './matchers/to-write.js'
export type { WriteNothingOptions } from './matchers/to-write-nothing.js'

const CONCURRENT_GRACE_MS = 60_000

/** For `expect.extend(matchers)`. */
export const matchers: Record<'toWrite' | 'toWriteNothing', Vitest.Matcher> = {
  toWrite(action: Action, ...given: ToWriteArguments) {
    return toWrite.call(contextOf(this), action, ...given)
  },
  toWriteNothing(action: Action, ...given: ToWriteNothingArguments) {
    return toWriteNothing.call(contextOf(this), action, ...given)
  },
}

function contextOf({ isNot, task }: Vitest.MatcherState): MatcherContext {
  return {
    isNot,
    test: task && {
      // Vitest refuses a listener once the test has ended. The 0 lifts the hook's time limit.
      onEnd: (listener) => orNothing(() => task.context.onTestFinished(listener, 0)),
      isGivenUp: () => task.result?.state === 'fail',
      // The global `expect` takes every assertion for that of the test which started last.
      graceMs: task.concurrent ? CONCURRENT_GRACE_MS : 0,
    },
  }
}

declare module 'vitest' {
  interface Matchers<T> {
    /** Runs the action, and passes if its write is CONFIRMED under the contract. */
    toWrite: T extends Action ? (...given: ToWriteArguments) => Promise<void> : never
    /** Runs the action, and passes if nothing in the database moves. */
    toWriteNothing: T extends Action ? (...given: ToWriteNothingArguments) => Promise<void> : never
  }
}
