import { parentPort, workerData } from 'node:worker_threads'
import { InputError } from '../model/errors.js'
import type { Exchange } from './exchange.js'
import { isWriteMethod } from './methods.js'
import { startProxy } from './start-proxy.js'
import { type FromProxy, sharedNow, type ThreadSettings, type ToProxy } from './thread-messages.js'

/** For this long after two writes overlapped, more are likely to. */
const CROWDED_MS = 2000
/** The other thread gives up first, so that it always knows when a write went without its baseline. */
const HOLD_SLACK_MS = 50
/** Woken for each write, the other thread would take a core just when the app or its client needs one. */
const BATCH_MS = 100

const settings = workerData as ThreadSettings
const port = parentPort!
const untold: FromProxy[] = []
const held = new Map<number, () => void>()
let inFlight = 0
let crowdedAt = -Infinity
let batch: NodeJS.Timeout | undefined

function flush(): void {
  clearTimeout(batch)
  batch = undefined
  if (untold.length > 0) port.postMessage(untold.splice(0))
}

/** Even a message that cannot wait lets the traffic of this turn of the event loop go first. */
function tell(message: FromProxy, canWait = false): void {
  untold.push(message)
  Atomics.add(settings.told, 0, 1n)
  if (canWait) batch ??= setTimeout(flush, BATCH_MS)
  else setImmediate(flush)
}

function onExchange({ body, ended, ...head }: Exchange): Promise<void> | undefined {
  if (!isWriteMethod(head.method)) return undefined
  const [{ seq }, at] = [head, sharedNow()]
  if (inFlight++ > 0) crowdedAt = at
  const isSent = at - crowdedAt < CROWDED_MS && Atomics.load(settings.passesCrowds, 0) === 1
  tell({ type: 'arrived', head: { at, isSent, ...head } }, isSent)
  void body.then((copy) => tell({ type: 'body', seq, body: copy }, isSent))
  void ended.then((ending) => {
    inFlight--
    tell({ type: 'ended', seq, ending }, isSent)
  })
  if (isSent) return undefined
  return new Promise((resolve) => {
    const release = (): void => {
      clearTimeout(timer)
      held.delete(seq)
      resolve()
    }
    const timer = setTimeout(release, settings.holdMs + HOLD_SLACK_MS)
    held.set(seq, release)
  })
}

try {
  const proxy = await startProxy({ ...settings, onExchange })
  port.on('message', (message: ToProxy) => {
    if (message === 'flush') return flush()
    if (message !== 'close') return held.get(message)?.()
    void proxy.close().then(() => setImmediate(tell, { type: 'closed' }))
  })
  tell({ type: 'listening', url: proxy.url })
} catch (error) {
  if (!(error instanceof InputError)) throw error
  tell({ type: 'refused', code: error.code, message: error.message, hint: error.hint })
}
