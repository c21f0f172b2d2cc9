import { createRequire } from 'node:module'
import { orNothing } from '../model/or-nothing.js'
import type { Action, MatcherContext, MatcherResult } from './matchers/answer.js'
import { type ToWriteArguments, toWrite } from './matchers/to-write.js'
import { type ToWriteNothingArguments, toWriteNothing } from './matchers/to-write-nothing.js'

export type { WriteOptions } from './matchers/to-write.js'
export type { WriteNothingOptions } from './matchers/to-write-nothing.js'

type State = Pick<MatcherContext, 'isNot'>

interface TestInfo {
  /** Playwright has no public way for a matcher to hear of its test's end. */
  readonly _onDidFinishTestFunctionCallbacks?: Set<() => Promise<void>>
}

/** For `const expect = baseExpect.extend(matchers)`, from which Playwright Test infers their types. */
export const matchers = {
  toWrite(this: State, action: Action, ...given: ToWriteArguments): Promise<MatcherResult> {
    return toWrite.call(contextOf(this), action, ...given)
  },
  toWriteNothing(this: State, action: Action, ...given: ToWriteNothingArguments): Promise<MatcherResult> {
    return toWriteNothing.call(contextOf(this), action, ...given)
  },
}

function contextOf({ isNot }: State): MatcherContext {
  const info = orNothing(runningTest)
  return {
    isNot,
    test: info && {
      onEnd: (listener) => orNothing(() => info._onDidFinishTestFunctionCallbacks?.add(listener)),
      // Playwright replaces the worker of a test that fails.
      isGivenUp: () => false,
      graceMs: 0,
    },
  }
}

/** The runner is loaded by now. It throws outside a test. */
function runningTest(): TestInfo {
  const runner = createRequire(import.meta.url)('@playwright/test') as { test: { info(): TestInfo } }
  return runner.test.info()
}
