import type { Agent } from 'node:http'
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

  constructor(upstream: Upstream) {
    this.#upstream = upstream
  }

  /** A write gets a new connection: on a stale one it could only fail or be sent twice. */
  agentFor(write: boolean): Agent {
    if (write) this.#hangUp()
    this.#agent ??= new this.#upstream.transport.Agent({ keepAlive: true, noDelay: true })
    return this.#agent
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
