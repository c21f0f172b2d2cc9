import type { Agent, IncomingMessage } from 'node:http'
import type { Upstream } from './upstream.js'

/**
 * The connection to the app for one client connection. No other client shares it. So if the app drops a reused
 * connection, the client was reusing its own too, and already knows how to recover.
 */
export class ClientConnection {
  readonly #upstream: Upstream
  #agent: Agent | undefined
  #last: Promise<unknown> | undefined
  #clientLeft = false
  /** Until then, the app has promised to keep the connection open. */
  #freshUntil = 0

  constructor(upstream: Upstream) {
    this.#upstream = upstream
  }

  /** A write gets a new connection unless the old one is sure to be fresh: on a stale one it could only fail. */
  agentFor(write: boolean): Agent {
    if (write && performance.now() >= this.#freshUntil) this.#hangUp()
    this.#freshUntil = 0
    this.#agent ??= new this.#upstream.transport.Agent({ keepAlive: true, noDelay: true })
    return this.#agent
  }

  /** Only half of the promised time is used, since the app's clock started before its answer came. */
  answered({ headers }: IncomingMessage): void {
    const promisedS = Number(/\btimeout=(\d+)/.exec(String(headers['keep-alive']))?.[1] ?? 0)
    this.#freshUntil = performance.now() + 500 * promisedS
  }

  /** Queues a request and returns what it must wait for, because pipelined requests must not overtake each other. */
  queue(ended: Promise<unknown>): Promise<unknown> | undefined {
    const ahead = this.#last
    this.#last = ended
    void ended.then(() => {
      if (this.#last !== ended) return
      this.#last = undefined
      if (this.#clientLeft) this.#hangUp()
    })
    return ahead
  }

  clientLeft(): void {
    this.#clientLeft = true
    if (!this.#last) this.#hangUp()
  }

  #hangUp(): void {
    this.#agent?.destroy()
    this.#agent = undefined
  }
}
