import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { InputError } from '../../model/errors.js'
import type { Proxy } from '../../proxy/exchange.js'
import type { FrontSettings } from './front.js'

/** A thread can only run built code, also where this file is run from its source. */
const ENTRY = new URL('../../../dist/project/teach/front-thread-main.js', import.meta.url)

/** `startFront` on a thread of its own, so that pages load while an example is being kept. */
export async function startFrontThread(settings: FrontSettings): Promise<Proxy> {
  const worker = new Worker(ENTRY, { workerData: settings, execArgv: [] })
  const [started] = (await once(worker, 'message')) as [
    { url: string } | { problem: string; isTaken: boolean },
  ]
  if ('url' in started) return { url: started.url, close: async () => void (await worker.terminate()) }
  await worker.terminate()
  throw started.isTaken
    ? new InputError('port-taken', `port ${settings.port} is in use`, 'Choose another with --listen.')
    : new InputError('bad-listen', `cannot listen: ${started.problem}`, 'Check --listen.')
}
