import type { Contract } from '../contract/contract.js'
import { InputError, messageOf } from '../model/errors.js'
import { type CheckOptions, openCheck } from './check.js'
import type { Result, WriteEnd } from './result.js'

/** Runs `write` and judges it from the system of record. A write that throws is judged too: it may have landed. */
export async function verify(
  contract: Contract,
  options: CheckOptions,
  write: () => unknown,
): Promise<Result> {
  if (typeof write !== 'function') {
    const hint = 'Pass () => save(), not save(): the write must start after the window opens.'
    throw new InputError('write-not-function', 'the write is not a function', hint)
  }
  const check = await openCheck(contract, options)
  return check.finish(check.ready ? await attempt(write) : {})
}

async function attempt(write: () => unknown): Promise<WriteEnd> {
  try {
    await write()
    return {}
  } catch (error) {
    return { writeError: error instanceof Error ? error : new Error(messageOf(error), { cause: error }) }
  }
}
