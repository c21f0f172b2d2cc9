import { parentPort, workerData } from 'node:worker_threads'
import { InputError } from '../model/errors.js'
import { type InferenceJob, inferKind } from './infer-kind.js'

try {
  parentPort!.postMessage(await inferKind(workerData as InferenceJob))
} catch (error) {
  if (!(error instanceof InputError)) throw error
  parentPort!.postMessage({ code: error.code, problem: error.message, hint: error.hint })
}
