import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { InputError } from '../model/errors.js'
import type { InferenceJob, Inferred } from './infer-kind.js'

/** A thread can only run built code, also where this file is run from its source. */
const ENTRY = new URL('../../dist/project/infer-thread-main.js', import.meta.url)

/** Inference takes seconds, in which neither the traffic nor the page may stall. */
export async function inferOnThread(job: InferenceJob, signal?: AbortSignal): Promise<Inferred> {
  const worker = new Worker(ENTRY, { workerData: job, execArgv: [] })
  try {
    const [result] = (await once(worker, 'message', { signal })) as [
      Inferred | Pick<InputError, 'code' | 'problem' | 'hint'>,
    ]
    if ('code' in result) throw new InputError(result.code, result.problem, result.hint)
    return result
  } finally {
    await worker.terminate()
  }
}
