import { candidateRoutes, type IgnoredRoute, pathOf, type Route } from '../../contract/route.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { because } from '../../model/reason.js'
import { problemOf } from '../../monitor/problem-of.js'
import type { PendingWrite } from '../../monitor/pending-write.js'
import { hasSurfaces, readSurfaces } from '../../monitor/read-surfaces.js'
import { settlesWithin } from '../../model/settles-within.js'
import type { ThreadExchange } from '../../proxy/thread-messages.js'
import { conclusionOf, type ShadowConclusion, uncertain } from './conclusion.js'
import { intentOf } from './intent.js'
import { LateRetries } from './late-retries.js'
import type { Watched } from './open-monitors.js'
import { OpenSaves } from './open-saves.js'
import { hasTests, type RoutedRequest, readExchange } from './read-exchange.js'
import { type Attempt, type Intent, ShadowWrite } from './shadow-write.js'

/** A request that is repeated without end must still get a verdict. */
const MAX_ATTEMPTS = 100
/** A request with no contract has no waits of its own, and its late rows are expected for this long. */
export const UNJUDGED_S = 1

export interface IntakeEvents {
  arrived(write: ShadowWrite): void
  /** It is a write of its own, and its intent is known. */
  opened(write: ShadowWrite): void
  /** It was a retry, or no write after all. */
  withdrawn(write: ShadowWrite, asRetry: boolean): void
  /** It holds so far, and awaits its recheck. */
  provisional(write: ShadowWrite): void
  concluded(write: ShadowWrite, conclusion: ShadowConclusion): void
  failed(problem: string): void
}

/** Turns the proxy's exchanges into the monitors' `begin`, `describe` and `answered`. */
export class Intake {
  readonly #config: ShadowConfig
  readonly #watched: readonly Watched[]
  readonly #events: IntakeEvents
  readonly #keepsExchanges: boolean
  readonly #saves: OpenSaves
  /** Each actor's latest write, while it is open. */
  readonly #latest = new Map<string | undefined, ShadowWrite>()
  readonly #lateRetries = new LateRetries()

  constructor(
    config: ShadowConfig,
    watched: readonly Watched[],
    events: IntakeEvents,
    keepsExchanges: boolean,
  ) {
    this.#config = config
    this.#watched = watched
    this.#events = events
    this.#keepsExchanges = keepsExchanges
    this.#saves = new OpenSaves(config.routes)
  }

  /** The request is held until the returned promise settles. */
  admit(exchange: ThreadExchange): Promise<void> | undefined {
    const routes = candidateRoutes(this.#config.routes, exchange.method, pathOf(exchange.url))
    const [first] = routes
    if (
      !first ||
      !('ignore' in first) ||
      hasTests(first) ||
      this.#saves.mayTake(exchange.method, exchange.url)
    )
      return this.#hold(exchange, routes)
    this.#ignore(exchange, first)
    return undefined
  }

  async #hold(exchange: ThreadExchange, routes: readonly Route[]): Promise<void> {
    const { holdMs } = this.#config
    const { seq, method, url, at, isSent, isBehind } = exchange
    const kept = this.#keepsExchanges && !isBehind ? exchange : undefined
    const attempt: Attempt = { seq, method, path: pathOf(url), arrivedAt: at, exchange: kept }
    const reading = readExchange(exchange, routes, this.#saves).then((found) => {
      if ('joins' in found) found.joins.attempts.push(attempt)
      return found
    }, failure)
    // A request that its body shows to be of no interest should cost no poll.
    if (!isSent && routes.some((route) => 'ignore' in route) && (await settlesWithin(reading, holdMs / 2))) {
      const found = await reading
      if ('ignore' in found) return this.#ignore(exchange, found)
    }
    const entries = this.#watched.map(({ monitor }) => monitor.begin(isSent ? 'latest' : 'recent'))
    const tellSent = (time: number): void => {
      for (const [place, entry] of entries.entries()) this.#watched[place]!.monitor.sent(entry, time)
    }
    if (isSent) tellSent(at)
    const write = new ShadowWrite(attempt, exchange.arrivedAt, entries)
    this.#events.arrived(write)
    const readsSurfaces = routes.some((route) => 'contract' in route && hasSurfaces(route.contract))
    const ready = Promise.all([
      ...entries.map((one) => one.ready),
      readsSurfaces && this.#readBefore(write, reading),
    ])
    const ended = exchange.ended.then(({ reply, error }) => {
      Object.assign(attempt, { endedAt: performance.now(), status: reply?.status, error })
      if (routes.some((route) => 'refused' in route)) attempt.reply = reply
      for (const entry of entries) entry.answered()
    })
    void this.#place(write, { reading, ready, answered: ended, ...exchange })
    attempt.releasedAt = isSent ? at : undefined
    if (isSent) return
    // Where a poll takes longer than a write may be held, holding it would serve nothing.
    const isInVain = this.#watched.some(({ monitor }) => monitor.scanMs > 2 * holdMs)
    const waitMs = isInVain ? 0 : at + holdMs - performance.now()
    const isReady = holdMs > 0 && (await settlesWithin(ready, waitMs))
    attempt.releasedAt = Math.min(performance.now(), at + holdMs)
    if (isReady && performance.now() <= at + holdMs) return
    const late = `its baseline was not ready within hold_ms (${holdMs}), so it was let through without one`
    for (const entry of entries) entry.doubts.push(because('no-baseline', late))
    tellSent(attempt.releasedAt)
  }

  /** Whether a write needs nothing to be read before it is sent. */
  get needsNoBaseline(): boolean {
    return this.#watched.every(
      ({ monitor, contracts }) =>
        monitor.feed.capabilities.transactions && monitor.isCurrent && !contracts.some(hasSurfaces),
    )
  }

  #ignore({ ended, at }: ThreadExchange, { ignore }: IgnoredRoute): void {
    for (const { monitor } of ignore === 'reads' ? [] : this.#watched) {
      const entry = monitor.begin('latest')
      monitor.sent(entry, at)
      entry.isIgnored = true
      entry.describe(undefined)
      void ended.then(() => entry.close())
    }
  }

  async #readBefore(write: ShadowWrite, reading: Promise<RoutedRequest>): Promise<void> {
    const found = await reading
    if (!('binding' in found) || !hasSurfaces(found.route.contract)) return
    const entry = write.entries[this.#homeOf(found)]!
    entry.surfacesBefore = await readSurfaces({
      contract: found.route.contract,
      params: found.binding.params,
    })
    const late = `its reads were not ready within hold_ms (${this.#config.holdMs}), so it was let through without them`
    if (write.first.releasedAt !== undefined) entry.doubts.push(because('no-baseline', late))
  }

  /** Decides whether the request is a write of its own. It never rejects. */
  async #place(
    write: ShadowWrite,
    request: ThreadExchange & {
      reading: Promise<RoutedRequest>
      ready: Promise<unknown>
      answered: Promise<void>
    },
  ): Promise<void> {
    const found = await request.reading
    const intent = await request.ready
      .then(() => ('ignore' in found || 'joins' in found ? undefined : this.#intentOf(found, request, write)))
      .catch((error: unknown): Intent => failure(error))
    const previous = intent && this.#latest.get(intent.actor)
    const original = previous && intent && isRetry(previous, intent) ? previous : undefined
    if (intent && !original) {
      write.intent = intent
      this.#events.opened(write)
      this.#latest.set(intent.actor, write)
      await this.#conclude(write, intent, request.answered)
      if (this.#latest.get(intent.actor) === write) this.#latest.delete(intent.actor)
      return
    }
    original?.attempts.push(...write.attempts)
    for (const [at, entry] of original?.entries.entries() ?? []) {
      // Of two that came together, the later may have been read first.
      if (write.first.seq < original!.first.seq)
        this.#watched[at]!.monitor.sent(entry, write.first.releasedAt ?? request.at)
      entry.retried(intent?.write)
      void request.answered.then(() => entry.answered())
    }
    if ('ignore' in found) this.#ignore(request, found)
    for (const [at, entry] of write.entries.entries()) this.#watched[at]!.monitor.withdraw(entry)
    this.#events.withdrawn(write, original !== undefined)
  }

  async #conclude(write: ShadowWrite, intent: Intent, answered: Promise<void>): Promise<void> {
    const home = this.#homeOf(intent)
    for (const [at, entry] of write.entries.entries()) entry.describe(at === home ? intent.write : undefined)
    const { monitor } = this.#watched[home]!
    let conclusion: ShadowConclusion
    if (intent.problem) {
      await answered
      await new Promise<void>((end) => monitor.clock.after(1000 * (this.#config.quietS ?? UNJUDGED_S), end))
      conclusion = uncertain(write, intent.problem, monitor.openCount > 1)
    } else {
      conclusion = await this.#lateRetries.conclude(write, () => this.#judged(write, write.entries[home]!))
    }
    for (const entry of write.entries) entry.close()
    this.#events.concluded(write, conclusion)
  }

  async #judged(write: ShadowWrite, pending: PendingWrite): Promise<ShadowConclusion> {
    if (pending.write?.contract.database?.recheckAfterS)
      void pending.first.then(({ judgment }) => {
        write.heldAtFirst = judgment.verdict === 'CONFIRMED'
        if (write.heldAtFirst && !write.mayRepeat) this.#events.provisional(write)
      })
    try {
      return conclusionOf(write, await pending.final)
    } catch (error) {
      const { problem } = failure(error)
      this.#events.failed(problem.text)
      return uncertain(write, problem, false)
    }
  }

  /** The position of the monitor that judges a route's writes. */
  #homeOf({ route }: Pick<Intent, 'route'>): number {
    return this.#watched.findIndex(({ contracts }) => !route || contracts.includes(route.contract))
  }

  async #intentOf(
    found: Exclude<RoutedRequest, IgnoredRoute | { joins: unknown }>,
    exchange: ThreadExchange,
    write: ShadowWrite,
  ): Promise<Intent> {
    const home = this.#homeOf(found)
    const { actor } = this.#config
    const teller = {
      actor,
      monitor: this.#watched[home]!.monitor,
      entry: write.entries[home]!,
      isSent: exchange.isSent,
    }
    if (!('opens' in found)) return intentOf(found, [exchange], teller)
    // The save counts as in flight until its last request has ended, so that its window holds them all.
    for (const entry of write.entries) entry.retried()
    const bound = await found.bound.catch(failure)
    for (const entry of write.entries) entry.answered()
    write.attempts.push(...found.opens.attempts)
    return intentOf(
      bound,
      found.opens.parts.flatMap((part) => part?.exchange ?? []),
      teller,
    )
  }
}

export function failure(error: unknown): Required<Pick<Intent, 'problem'>> {
  return { problem: because('checker-failed', problemOf(error)) }
}

export function isRetry(
  { intent, attempts, entries }: ShadowWrite,
  { route, actor, write, digest, identity }: Intent,
): boolean {
  if (entries.some(({ isOver }) => isOver) || attempts.length >= MAX_ATTEMPTS) return false
  // With no key, a new request id may stand for a new write.
  if (!identity?.key && identity?.requestId !== intent?.identity?.requestId) return false
  return (
    write !== undefined && intent?.route === route && intent?.actor === actor && intent?.digest === digest
  )
}
