import { setTimeout as sleep } from 'node:timers/promises'
import type { BrowserContext, Request } from 'playwright-core'

const QUIET_MS = 150
/** They stay open, or hold nothing that a step waits for. */
const NOT_AWAITED = ['eventsource', 'websocket', 'media', 'ping']

/** Knows which requests of a browser are in flight. */
export class Traffic {
  readonly #open = new Map<Request, PromiseWithEnd>()
  #movedAt = performance.now()

  constructor(context: BrowserContext) {
    context.on('request', (request) => {
      this.#movedAt = performance.now()
      this.#open.set(request, promiseWithEnd())
    })
    const end = (request: Request): void => {
      this.#movedAt = performance.now()
      this.#open.get(request)?.end()
      this.#open.delete(request)
    }
    context.on('requestfinished', end).on('requestfailed', end)
    context.on('close', () => this.#open.forEach((_, request) => end(request)))
  }

  /** Resolves when the request has been answered or has failed. */
  async ended(request: Request): Promise<void> {
    await this.#open.get(request)?.promise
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

interface PromiseWithEnd {
  readonly promise: Promise<void>
  end(): void
}

function promiseWithEnd(): PromiseWithEnd {
  let end = (): void => undefined
  const promise = new Promise<void>((resolve) => {
    end = resolve
  })
  return { promise, end }
}
