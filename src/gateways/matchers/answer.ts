import { InputError } from '../../model/errors.js'
import { printable } from '../../render/terminal.js'

/** What makes the write. It must not have started yet. */
export type Action = () => unknown

export interface MatcherAnswer {
  /** Undefined where the evidence shows neither that the claim holds nor that it does not. */
  readonly holds: boolean | undefined
  readonly text: string
}

/** The part of a matcher's `this`, and the result, that Vitest and Playwright Test have in common. */
export interface MatcherContext {
  readonly isNot: boolean
}

export interface MatcherResult {
  readonly pass: boolean
  readonly message: () => string
}

/** The runner turns `pass` round under `.not`, so an open answer is given whichever value fails. */
export async function matcherResult(
  { isNot }: MatcherContext,
  claim: string,
  answering: Promise<MatcherAnswer>,
): Promise<MatcherResult> {
  const { holds, text } = await answering.catch(refusal)
  const expected = `Expected the action ${isNot ? 'not ' : ''}to ${printable(claim)}.`
  const caveat = isNot && holds === undefined ? ' What is not established fails under .not too.' : ''
  return { pass: holds ?? isNot, message: () => `${expected}${caveat}\n\n${text}` }
}

function refusal(error: unknown): MatcherAnswer {
  if (!(error instanceof InputError)) throw error
  return { holds: undefined, text: `${printable(error.message)}\n${printable(error.hint)}\n` }
}

export function requireAction(action: unknown): void {
  if (typeof action === 'function') return
  const hint = 'Write expect(() => save()), not expect(save()): the action must start after the check does.'
  throw new InputError('write-not-function', 'the action is not a function', hint)
}
