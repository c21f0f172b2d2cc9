import { settlesWithin } from '../../model/settles-within.js'
import type { Action, MatcherResult, RunningTest } from './answer.js'

const OUTLIVED =
  'The test ended before readback had a verdict. Await the assertion, and give the test time for it.'

/**
 * Gives an assertion up when its test ends. Otherwise one that is not awaited would never fail, and one whose action
 * hangs would keep its check open, which takes rows from the tests after it.
 */
export function withinTest(
  test: RunningTest | undefined,
  action: Action,
  assert: (action: Action, signal: AbortSignal) => Promise<MatcherResult>,
): Promise<MatcherResult> {
  // Made here, so that its stack shows the assertion.
  const outlived = new Error(OUTLIVED)
  const ending = new AbortController()
  const { signal } = ending
  let [isActing, isOpen] = [false, true]
  const act = async (): Promise<void> => {
    signal.throwIfAborted()
    isActing = true
    const ended = new Promise((resolve) => signal.addEventListener('abort', resolve))
    try {
      await Promise.race([action(), ended])
    } finally {
      isActing = false
    }
  }
  // What is no function is for the matcher to refuse.
  const result = assert(typeof action === 'function' ? act : action, signal).finally(() => {
    isOpen = false
    signal.throwIfAborted()
  })
  test?.onEnd(async () => {
    // The action may be the test itself, which a fixture or a hook has wrapped.
    if (!isOpen || (isActing && !test.isGivenUp())) return
    if (test.graceMs > 0 && (await settlesWithin(result, test.graceMs))) return
    ending.abort(outlived)
    await result.catch(() => undefined)
    throw outlived
  })
  return result
}
