import { suggest } from '../../contract/nearest-name.js'
import { InputError } from '../../model/errors.js'
import { printable } from '../../render/terminal.js'

/** What makes the write. It must not have started yet. */
export type Action = () => unknown

export interface MatcherAnswer {
  /** Undefined where the evidence shows neither that the claim holds nor that it does not. */
  readonly holds: boolean | undefined
  readonly text: string
}

/** What a matcher needs of Vitest or Playwright Test. */
export interface MatcherContext {
  readonly isNot: boolean
  readonly test?: RunningTest | undefined
}

/** The test that makes an assertion, as far as its runner shows it. */
export interface RunningTest {
  /** What the listener throws fails the test. */
  onEnd(listener: () => Promise<void>): void
  /** It has failed, and later tests will run in this process. */
  isGivenUp(): boolean
  /** How long an assertion may go on after the end. Among concurrent tests, it may be a neighbour's. */
  readonly graceMs: number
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

/** A misspelt `settleS` would end the watch too soon. */
export function requireOptions(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name))
  if (unknown) throw new InputError('usage', `there is no option "${unknown}"`, suggest(unknown, known))
}

export function requireAction(action: unknown): void {
  if (typeof action === 'function') return
  const hint = 'Write expect(() => save()), not expect(save()): the action must start after the check does.'
  throw new InputError('write-not-function', 'the action is not a function', hint)
}
