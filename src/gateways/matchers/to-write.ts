import type { Contract } from '../../contract/contract.js'
import { loadNamed } from '../../kinds/load-named.js'
import type { Observation } from '../../model/observation.js'
import { diffText } from '../../monitor/diff-text.js'
import { resultText } from '../../monitor/result-text.js'
import type { CheckOptions } from '../../monitor/check.js'
import { verify } from '../../monitor/verify.js'
import {
  type Action,
  type MatcherAnswer,
  type MatcherContext,
  type MatcherResult,
  matcherResult,
  requireAction,
} from './answer.js'
import { holds } from './holds.js'
import { seenRows } from './seen-rows.js'
import { withinTest } from './within-test.js'

export type WriteOptions = Pick<CheckOptions, 'actor' | 'database' | 'signal'>

/** `contract` is the name of a project's kind, a loaded contract, or the path of one. */
export type ToWriteArguments = [
  contract: Contract | string,
  params?: CheckOptions['params'],
  options?: WriteOptions,
]

/** Passes if the action's write is CONFIRMED under the contract. */
export function toWrite(
  this: MatcherContext,
  action: Action,
  ...[contract, params, options]: ToWriteArguments
): Promise<MatcherResult> {
  const file = typeof contract === 'string' ? contract : contract.file
  return withinTest(this.test, action, (act, ended) => {
    const signal = options?.signal ? AbortSignal.any([options.signal, ended]) : ended
    return matcherResult(
      this,
      `write what ${file} says`,
      answer(act, contract, { ...options, params, signal }),
    )
  })
}

async function answer(
  action: Action,
  given: Contract | string,
  options: CheckOptions,
): Promise<MatcherAnswer> {
  requireAction(action)
  const contract = typeof given === 'string' ? await loadNamed(given) : given
  let seen: Observation | undefined
  const onObservation = (observation: Observation): void => void (seen = observation)
  const result = await verify(contract, { ...options, onObservation }, action)
  const rows = seen && seenRows(seen)
  return { holds: holds(result, rows), text: `${resultText(result)}${rows ? `\n${diffText(rows)}` : ''}` }
}
