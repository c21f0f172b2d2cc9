import type { Exchange, ProxyOptions } from './exchange.js'

export interface ThreadSettings extends Omit<ProxyOptions, 'onExchange' | 'takesOver'> {
  /** The longest that a write is held. */
  readonly holdMs: number
  /** Its one item is 1 while writes that overlap need not be held. */
  readonly passesCrowds: Int32Array
  /** Its one item counts the proxy's messages, with those that still wait for their batch. */
  readonly told: BigInt64Array
}

/** A write, as the thread that judges is told of it. */
export interface ThreadExchange extends Exchange {
  /** When it arrived, by this thread's `performance.now()`. */
  readonly at: number
  /** It was not held, and is with the app already. */
  readonly isSent: boolean
  /** Writes come faster than this thread takes them in, and its queue would grow without end if it read them. */
  readonly isBehind: boolean
}

export type FromProxy =
  | { readonly type: 'listening'; readonly url: string }
  | { readonly type: 'refused'; readonly code: string; readonly message: string; readonly hint: string }
  | { readonly type: 'arrived'; readonly head: Omit<ThreadExchange, 'body' | 'ended' | 'isBehind'> }
  | { readonly type: 'body'; readonly seq: number; readonly body: Awaited<Exchange['body']> }
  | { readonly type: 'ended'; readonly seq: number; readonly ending: Awaited<Exchange['ended']> }
  | { readonly type: 'closed' }

/** The number of a write that may go on, or an order. */
export type ToProxy = number | 'flush' | 'close'

/** Milliseconds on a clock that all threads share. */
export function sharedNow(): number {
  return Number(process.hrtime.bigint()) / 1e6
}
