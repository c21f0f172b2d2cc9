import type { Agent } from 'node:http'
import type { Upstream } from './upstream.js'

/**
 * The way to the app for one client connection. No other client shares it, so that a reused connection
 * which the app drops is one that the client has reused too, and knows how to deal with.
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

  /** Takes a place in line, and returns what to wait for. Pipelined requests must not overtake each other. */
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
