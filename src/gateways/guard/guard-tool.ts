import type { Contract } from '../../contract/contract.js'
import { spelled } from '../../contract/route-params.js'
import { digestOf } from '../../model/digest.js'
import { InputError, messageOf } from '../../model/errors.js'
import { isJsonObject, toParams } from '../../model/json.js'
import { Mutex } from '../../model/mutex.js'
import type { Observation } from '../../model/observation.js'
import type { CheckOptions } from '../../monitor/check.js'
import type { Result } from '../../monitor/result.js'
import { verify } from '../../monitor/verify.js'
import { marksOf, movedNothing } from './own-rows.js'
import { type Refusal, refusalText, stopText } from './refusal.js'

export interface GuardToolOptions extends Pick<CheckOptions, 'actor' | 'database' | 'provenance'> {
  /** What the operator has decided. A call that gives one of these another value is not made. */
  readonly pinned?: Readonly<Record<string, unknown>>
  /** How many different writes the tool may make. */
  readonly max?: number
}

/** It resolves to the function's own result, or to words for the model that say why there is none. */
export interface GuardedTool<Args, Rest extends unknown[], Output> {
  (args: Args, ...rest: Rest): Promise<Output | string>
  /** One for each call that was made. */
  readonly results: readonly Result[]
}

/** Wraps an agent's tool function, whose arguments are the contract's params. No write is made twice, or after a stop. */
export function guardTool<Args extends object, Rest extends unknown[], Output>(
  contract: Contract,
  { pinned = {}, max = Infinity, ...options }: GuardToolOptions,
  write: (args: Args, ...rest: Rest) => Output | Promise<Output>,
): GuardedTool<Args, Rest, Output> {
  const results: Result[] = []
  const made = new Map<string, { answer: Output | string; marks: readonly string[]; whole: string }>()
  const turns = new Mutex()
  let stop: string | undefined
  const refuse = (code: Refusal['code'], reason: string): string => refusalText({ code, reason })

  async function call(args: Args, rest: Rest): Promise<Output | string> {
    const sent: Record<string, unknown> = isJsonObject(args) ? args : {}
    const wrong = Object.keys(pinned).filter(
      (name) => sent[name] !== undefined && digestOf(sent[name]) !== digestOf(pinned[name]),
    )
    if (stop) return refuse('stopped', `the tool has been stopped: ${stop}`)
    if (wrong.length > 0) return refuse('differs-from-task', `${wrong.join(', ')} is not the task's value`)
    const params = { ...args, ...pinned }
    const judged = { contract, params: toParams(params) }
    const spelling = Object.entries(judged.params).map(([name, value]) => [name, spelled(value)] as const)
    const stored = spelling.filter(([name]) => !contract.accounts.notStored.includes(name))
    const [digest, whole] = [digestOf(Object.fromEntries(stored)), digestOf(Object.fromEntries(spelling))]
    const first = made.get(digest)
    // A value that is not stored may be a password, which the first call did not set.
    if (first && first.whole !== whole)
      return refuse('repeat', 'it repeats a write that was made, with another value that is not stored')
    if (first) return first.answer
    if (results.filter(({ verdict }) => verdict === 'CONFIRMED').length >= max)
      return refuse('used-up', 'the task allows no more such writes')

    const kept: { output?: Output; observation?: Observation } = {}
    const result = await verify(
      contract,
      { ...options, params, onObservation: (seen) => (kept.observation = seen) },
      async () => {
        kept.output = await write(params, ...rest)
      },
    ).catch((error: unknown) => {
      if (error instanceof InputError && error.code.startsWith('param-'))
        return refuse('unknown-value', error.problem)
      throw error
    })
    if (typeof result === 'string') return result
    if (result.writeSkipped) return refuse('database-down', result.reasons[0]!)
    results.push(result)
    const seen = { judgment: result, observation: kept.observation }
    const { sets, unsets } = marksOf(judged, seen)
    for (const earlier of made.values())
      if (earlier.marks.some((mark) => unsets.includes(mark)))
        earlier.answer = refuse(
          'repeat',
          'it repeats a write that has landed, and that a later write has changed since',
        )
    let answer: Output | string
    if (result.verdict === 'CONFIRMED')
      answer = result.writeError
        ? 'readback: the tool failed, but its write has landed. Do not call it again.'
        : kept.output!
    // It may have been a timeout, so the same call is not made again.
    else if (result.writeError && movedNothing(judged, seen))
      answer = `The tool failed, and nothing has landed: ${messageOf(result.writeError)}. Do not repeat this call unchanged.`
    else [stop, answer] = [result.reasons[0], stopText(result.verdict, result.reasons)]
    made.set(digest, { answer, marks: sets, whole })
    return answer
  }

  return Object.assign((args: Args, ...rest: Rest) => turns.take(() => call(args, rest)), { results })
}
