import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { type Deferred, deferred } from '../model/deferred.js'
import { InputError } from '../model/errors.js'
import type { BodyCopy, Exchange, Proxy } from './exchange.js'
import { type FromProxy, sharedNow, type ThreadExchange, type ThreadSettings } from './thread-messages.js'

export interface ThreadOptions extends Omit<ThreadSettings, 'passesCrowds' | 'told'> {
  /** Called for writes only. One that `isSent` does not wait for the returned promise. */
  readonly onExchange: (exchange: ThreadExchange) => Promise<void> | undefined
  /** Whether writes that overlap can be judged without a baseline each. It is asked again and again. */
  readonly passesCrowds: () => boolean
}

export interface ProxyThread extends Proxy {
  /** Resolves once `onExchange` has had every write that was sent to the app before this call. */
  caughtUp(): Promise<void>
}

/** A thread can only run built code, also where this file is run from its source. */
const ENTRY = new URL('../../dist/proxy/thread-main.js', import.meta.url)

const ASK_MS = 250
/** In messages that wait for this thread, three to a write. Once it is behind, it is so until it has nearly caught up. */
const BEHIND = { from: 3000n, until: 300n }

/** `startProxy` on a thread of its own, so that nothing which this thread does can stall the traffic. */
export function startProxyThread({
  onExchange,
  passesCrowds,
  ...settings
}: ThreadOptions): Promise<ProxyThread> {
  const flag = new Int32Array(new SharedArrayBuffer(4)).fill(Number(passesCrowds()))
  const told = new BigInt64Array(new SharedArrayBuffer(8))
  let heard = 0n
  let isBehind = false
  const worker = new Worker(ENTRY, {
    workerData: { ...settings, passesCrowds: flag, told },
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  })
  const [started, closed] = [deferred<ProxyThread>(), deferred<void>()]
  const bodies = new Map<number, Deferred<BodyCopy>>()
  const endings = new Map<number, Deferred<Awaited<Exchange['ended']>>>()
  const offset = performance.now() - sharedNow()
  const close = async (): Promise<void> => {
    worker.postMessage('close')
    await closed.promise
    await worker.terminate()
  }

  async function caughtUp(): Promise<void> {
    const wanted = Atomics.load(told, 0)
    if (heard < wanted) worker.postMessage('flush')
    while (heard < wanted) await once(worker, 'message')
  }

  function receive(message: FromProxy): void {
    heard++
    switch (message.type) {
      case 'listening':
        return started.resolve({ url: message.url, close, caughtUp })
      case 'refused':
        return started.reject(new InputError(message.code, message.message, message.hint))
      case 'arrived': {
        const { seq, at, isSent } = message.head
        const [body, ended] = [deferred<BodyCopy>(), deferred<Awaited<Exchange['ended']>>()]
        bodies.set(seq, body)
        endings.set(seq, ended)
        isBehind = Atomics.load(told, 0) - heard > (isBehind ? BEHIND.until : BEHIND.from)
        const hold = onExchange({
          isBehind,
          body: body.promise,
          ended: ended.promise,
          ...message.head,
          at: at + offset,
        })
        if (!isSent) void Promise.allSettled([hold]).then(() => worker.postMessage(seq))
        return
      }
      case 'body':
        return settle(bodies, message.seq, asBuffer(message.body))
      case 'ended': {
        const { reply } = message.ending
        const ending = {
          ...message.ending,
          ...(reply && { reply: { ...reply, body: asBuffer(reply.body) } }),
        }
        return settle(endings, message.seq, ending)
      }
      case 'closed':
        return closed.resolve()
    }
  }

  const ask = (): unknown => Atomics.store(flag, 0, Number(passesCrowds()))
  const asking = setInterval(ask, ASK_MS).unref()
  worker
    .on('message', (messages: FromProxy[]) => messages.forEach(receive))
    .on('message', ask)
    .once('exit', () => clearInterval(asking))
  return started.promise
}

function settle<T>(pending: Map<number, Deferred<T>>, seq: number, value: T): void {
  pending.get(seq)?.resolve(value)
  pending.delete(seq)
}

/** Bytes come from another thread as a plain `Uint8Array`. */
function asBuffer({ bytes, truncated }: BodyCopy): BodyCopy {
  return { bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength), truncated }
}
