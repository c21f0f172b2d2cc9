import { setTimeout as sleep } from 'node:timers/promises'
import type { BrowserContext, Request } from 'playwright-core'

const QUIET_MS = 150
/** They stay open, or hold nothing that a step waits for. */
const NOT_AWAITED = ['eventsource', 'websocket', 'media', 'ping']

/** Knows which requests of a browser are in flight. */
export class Traffic {
  /** Each request in flight, with those who wait for its end. */
  readonly #open = new Map<Request, (() => void)[]>()
  #movedAt = performance.now()

  constructor(context: BrowserContext) {
    context.on('request', (request) => {
      this.#movedAt = performance.now()
      this.#open.set(request, [])
    })
    const end = (request: Request): void => {
      this.#movedAt = performance.now()
      for (const wake of this.#open.get(request) ?? []) wake()
      this.#open.delete(request)
    }
    context.on('requestfinished', end).on('requestfailed', end)
    context.on('close', () => this.#open.forEach((_, request) => end(request)))
  }

  /** Resolves when the request has been answered or has failed. */
  async ended(request: Request): Promise<void> {
    const waiting = this.#open.get(request)
    if (waiting) await new Promise<void>((wake) => waiting.push(wake))
  }

  /** Waits until nothing has been in flight for a moment, or for `limitMs` at most. */
  async settle(limitMs: number): Promise<void> {
    const startedAt = performance.now()
    for (let now = startedAt; now < startedAt + limitMs; now = performance.now()) {
      const isBusy = [...this.#open.keys()].some((request) => !NOT_AWAITED.includes(request.resourceType()))
      if (!isBusy && now >= Math.max(startedAt, this.#movedAt) + QUIET_MS) return
      await sleep(25)
    }
  }
}
