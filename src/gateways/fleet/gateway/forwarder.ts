import { candidateRoutes, pathOf, type Route } from '../../../contract/route.js'
import { maskedPath } from '../../../contract/route-mask.js'
import type { ShadowConfig } from '../../../contract/shadow-config.js'
import { because, type Reason } from '../../../model/reason.js'
import { settlesWithin } from '../../../model/settles-within.js'
import { problemOf } from '../../../monitor/problem-of.js'
import type { Exchange } from '../../../proxy/exchange.js'
import { isRefusal } from '../../../proxy/refusal.js'
import type { ThreadExchange } from '../../../proxy/thread-messages.js'
import { uncertain } from '../../shadow/conclusion.js'
import { failure } from '../../shadow/intake.js'
import { itemOf, requestOf } from '../../shadow/item.js'
import { OpenSaves } from '../../shadow/open-saves.js'
import { hasTests, type RoutedRequest, readExchange } from '../../shadow/read-exchange.js'
import { type Attempt, ShadowWrite } from '../../shadow/shadow-write.js'
import { type Shard, shardOf } from '../fleet.js'
import type { Closed, Reading, Verdict } from '../messages.js'
import type { Link } from './link.js'
import { readingOf } from './reading.js'

/** A large body, or one behind `Expect`, comes only once the request has been let through. */
const BODY_WAIT_MS = 50
/** How often a write that is held looks whether Kafka has failed meanwhile. */
const LOOK_MS = 100

const UNTOLD = because(
  'not-watched',
  'Kafka was down for so long that its gateway had no room left to keep it',
  'kafka',
)
const ENDED = because('not-watched', 'its gateway ended while Kafka was down', 'kafka')
const ELSEWHERE = because(
  'not-watched',
  'its body came too late to show which database it is for',
  'database',
)

/** Tells the workers of each write that passes a shadow gateway: before the app sees it, and when that has answered. */
export class Forwarder {
  readonly #config: ShadowConfig
  readonly #link: Link
  readonly #saves: OpenSaves
  readonly #following = new Set<Promise<unknown>>()
  #latestEndAt = Infinity

  constructor(config: ShadowConfig, link: Link) {
    this.#config = config
    this.#link = link
    this.#saves = new OpenSaves(config.routes)
  }

  /** How long ago the latest write ended. It is 0 before the first, and while one is in flight. */
  get idleS(): number {
    return this.#following.size > 0 ? 0 : Math.max(0, performance.now() - this.#latestEndAt) / 1000
  }

  /** Resolves when the end of every request has been told. */
  async settled(): Promise<void> {
    await Promise.all(this.#following)
  }

  /** The request is held until the returned promise settles. */
  admit(exchange: ThreadExchange): Promise<void> {
    return new Promise((release) => {
      const following: Promise<unknown> = this.#follow(exchange, release)
        .catch((error: unknown) => this.#link.failed(problemOf(error)))
        .finally(() => {
          release()
          this.#following.delete(following)
        })
      this.#following.add(following)
    })
  }

  async #follow(exchange: ThreadExchange, release: () => void): Promise<void> {
    const link = this.#link
    const { seq, method, url, at, arrivedAt } = exchange
    const routes = candidateRoutes(this.#config.routes, method, pathOf(url))
    const attempt: Attempt = { seq, method, path: pathOf(url), arrivedAt: at }
    const ended = exchange.ended.then(({ reply, error }) => {
      Object.assign(attempt, { endedAt: performance.now(), status: reply?.status, reply, error })
    })
    const finding = this.#find(exchange, routes, attempt)
    const isWhole = await settlesWithin(Promise.race([exchange.body, finding]), BODY_WAIT_MS)
    const early = isWhole ? await finding : undefined
    // A later request of a save lies in the window of its first.
    if (early && ('joins' in early || ('ignore' in early && early.ignore === 'reads'))) return

    const likely = early ? routeOf(early) : routes.find((route) => 'contract' in route)
    const shards = this.#shardsFor(likely)
    const id = `${link.id}-${seq}`
    const request = { seq, method, path: maskedPath(this.#config.routes, likely, method, attempt.path) }
    const reading = early && !('opens' in early) ? await this.#read(early, exchange, shards) : undefined
    const isOwed = !reading?.isIgnored
    const hasRoom = !link.isFull
    if (isOwed) link.expect(arrivedAt)
    const told = (hasRoom ? shards : []).map((shard, place) =>
      link.tell(shard, {
        is: 'opened',
        id,
        at: arrivedAt,
        request,
        judge: isOwed && place === 0 ? 'monitor' : 'none',
        reading,
      }),
    )
    const wasUnheld = !(hasRoom && (await this.#hold(Promise.all(told), shards, attempt)))
    if (wasUnheld) link.miss(shards)
    release()

    const found = await finding
    const late = reading ? undefined : await this.#read(found, exchange, shards)
    await ended
    const attempts = [attempt, ...('opens' in found ? found.opens.attempts : [])]
    if (isOwed && late?.isIgnored) link.withdraw()
    if (isOwed && !late?.isIgnored) this.#latestEndAt = performance.now()
    const requests = attempts.map((one) => outlineOf(one, routeOf(found), this.#config.routes))
    if (hasRoom)
      for (const shard of shards)
        void link.tell(shard, { is: 'closed', id, requests, wasUnheld, reading: late })
    // A write that was held is in Kafka, and gets a verdict from its worker whatever comes of this gateway.
    if (!isOwed || late?.isIgnored || !wasUnheld) return
    const verdict = this.#undecided(id, attempt, arrivedAt, routeOf(found), hasRoom ? ENDED : UNTOLD)
    if (hasRoom) link.keepUntil(told[0]!, verdict)
    else link.giveUp(verdict)
  }

  /** Says whether Kafka took the write while it was still held. */
  async #hold(told: Promise<unknown>, shards: readonly Shard[], attempt: Attempt): Promise<boolean> {
    const { holdMs } = this.#config
    const deadline = attempt.arrivedAt + holdMs
    // While Kafka is down, holding a write would only slow the app's users.
    let isTaken = false
    while (!isTaken && performance.now() < deadline && this.#link.answersWithin(holdMs, shards))
      isTaken = await settlesWithin(told, Math.min(LOOK_MS, deadline - performance.now()))
    attempt.releasedAt = Math.min(performance.now(), deadline)
    return isTaken && performance.now() <= deadline
  }

  async #find(exchange: Exchange, routes: readonly Route[], attempt: Attempt): Promise<RoutedRequest> {
    const [first] = routes
    if (first && 'ignore' in first && !hasTests(first) && !this.#saves.mayTake(exchange.method, exchange.url))
      return first
    const found = await readExchange(exchange, routes, this.#saves).catch(failure)
    if ('joins' in found) found.joins.attempts.push(attempt)
    return found
  }

  async #read(found: RoutedRequest, exchange: Exchange, [told]: readonly Shard[]): Promise<Reading> {
    if ('ignore' in found || 'joins' in found) return { isIgnored: true }
    const { route } = found
    const isElsewhere = route && shardOf(this.#link.fleet, route.contract) !== told
    const whole = 'opens' in found ? await found.bound.catch(failure) : found
    const requests = 'opens' in found ? found.opens.parts.flatMap((part) => part?.exchange ?? []) : [exchange]
    const parts = { actor: this.#config.actor, seal: this.#link.fleet.seal }
    return readingOf(
      isElsewhere ? { route, problem: ELSEWHERE } : whole,
      pathOf(exchange.url),
      requests,
      parts,
    )
  }

  /** A request with no contract may move rows in any database. */
  #shardsFor(route: Route | undefined): readonly Shard[] {
    const { fleet } = this.#link
    return route && 'contract' in route ? [shardOf(fleet, route.contract)] : fleet.shards
  }

  /** The verdict of a write that no worker hears of. */
  #undecided(
    id: string,
    attempt: Attempt,
    arrivedAt: number,
    route: Route | undefined,
    reason: Reason,
  ): Verdict {
    const write = new ShadowWrite(attempt, arrivedAt, [])
    write.intent = { route: route && 'contract' in route ? route : undefined }
    const item = itemOf(id, write, uncertain(write, reason, false), this.#config.routes)
    return { requests: [id], item, unchecked: [] }
  }
}

/** A request as its worker learns of it, with no value in it. */
export function outlineOf(
  attempt: Attempt,
  route: Route | undefined,
  routes: readonly Route[],
): Closed['requests'][number] {
  const signs = route && 'refused' in route ? route.refused : undefined
  return {
    ...requestOf(attempt, maskedPath(routes, route, attempt.method, attempt.path)),
    isRefusal: signs !== undefined && attempt.reply !== undefined && isRefusal(signs, attempt.reply),
  }
}

function routeOf(found: RoutedRequest): Route | undefined {
  if ('ignore' in found) return found
  return 'joins' in found ? undefined : found.route
}
