import type { Contract } from '../../contract/contract.js'
import { actorHeaders } from '../../contract/route-actor.js'
import {
  type CheckedRoute,
  candidateRoutes,
  type IgnoredRoute,
  matchRoute,
  pathOf,
  type Route,
} from '../../contract/route.js'
import { type BoundRequest, bindParams } from '../../contract/route-params.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { because, type Reason } from '../../model/reason.js'
import { BodyLimitError } from '../../proxy/body-limits.js'
import { decodedBody } from '../../proxy/decoded-body.js'
import type { Exchange } from '../../proxy/exchange.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { readRequest } from '../../proxy/read-request.js'
import { readSurfaces } from '../../monitor/read-surfaces.js'
import { type Attempt, OpenWrite, type Intent } from './episode.js'
import type { Lane } from './lane.js'
import { problemOf } from './lane-events.js'
import { settlesWithin } from './settles-within.js'
import { tellActor } from './tell-actor.js'

export const MAX_BODY_BYTES = 16 * 1024 * 1024
/** A request that is repeated without end must still get a verdict. */
const MAX_ATTEMPTS = 100
const GARBLED = 'part of the request cannot be read'

export interface IntakeEvents {
  arrived(episode: OpenWrite): void
  /** It is a write of its own, and its intent is known. */
  opened(episode: OpenWrite): void
  /** It was a retry, or no write after all. */
  withdrawn(episode: OpenWrite, asRetry: boolean): void
}

type Reading =
  IgnoredRoute | { route: CheckedRoute; binding: BoundRequest } | { route?: CheckedRoute; problem: Reason }

/** Turns the proxy's exchanges into episodes. */
export class Intake {
  readonly #config: ShadowConfig
  readonly #lanes: readonly Lane[]
  readonly #events: IntakeEvents
  readonly #keepsExchanges: boolean
  /** The latest write, once it has been read. */
  #latest: Promise<OpenWrite | undefined> = Promise.resolve(undefined)

  constructor(config: ShadowConfig, lanes: readonly Lane[], events: IntakeEvents, keepsExchanges: boolean) {
    this.#config = config
    this.#lanes = lanes
    this.#events = events
    this.#keepsExchanges = keepsExchanges
  }

  /** The request is held until the returned promise settles. */
  admit(exchange: Exchange): Promise<void> | undefined {
    if (!isWriteMethod(exchange.method)) return undefined
    const routes = candidateRoutes(this.#config.routes, exchange.method, pathOf(exchange.url))
    const [first] = routes
    if (!first || !('ignore' in first) || hasTests(first)) return this.#hold(exchange, routes)
    this.#ignore(exchange, first)
    return undefined
  }

  async #hold(exchange: Exchange, routes: readonly Route[]): Promise<void> {
    const { holdMs } = this.#config
    const { seq, method, url } = exchange
    const kept = this.#keepsExchanges ? exchange : undefined
    const attempt: Attempt = { seq, method, path: pathOf(url), arrivedAt: performance.now(), exchange: kept }
    const reading = read(exchange, routes).catch(
      (error: unknown): Reading => ({ problem: because('checker-failed', problemOf(error)) }),
    )
    // A request that its body shows to be of no interest should cost no image.
    if (routes.some((route) => 'ignore' in route) && (await settlesWithin(reading, holdMs / 2))) {
      const found = await reading
      if ('ignore' in found) return this.#ignore(exchange, found)
    }
    const episode = new OpenWrite(attempt, exchange.arrivedAt)
    this.#events.arrived(episode)
    const opened = Promise.all(this.#lanes.map((lane) => lane.enter(episode)))
    const hasSurfaces = routes.some((route) => 'contract' in route && readsSurfaces(route.contract))
    const ready = hasSurfaces ? Promise.all([opened, this.#readBefore(episode, reading)]) : opened
    this.#latest = this.#place(episode, exchange, reading, ready, this.#latest)
    void this.#follow(episode, exchange)
    if (holdMs > 0) await settlesWithin(ready, attempt.arrivedAt + holdMs - performance.now())
    attempt.releasedAt = performance.now()
  }

  #ignore({ ended }: Exchange, { ignore }: IgnoredRoute): void {
    if (ignore !== 'reads') for (const lane of this.#lanes) void lane.disturb(ended)
  }

  async #readBefore(episode: OpenWrite, reading: Promise<Reading>): Promise<void> {
    const found = await reading
    if (!('binding' in found) || !readsSurfaces(found.route.contract)) return
    episode.surfacesBefore = await readSurfaces({
      contract: found.route.contract,
      params: found.binding.params,
    })
    if (episode.first.releasedAt === undefined) return
    episode.doubts.push(
      because(
        'no-baseline',
        `its reads were not ready within hold_ms (${this.#config.holdMs}), so it was let through without them`,
      ),
    )
  }

  async #follow(episode: OpenWrite, { ended }: Exchange): Promise<void> {
    const { reply, error } = await ended
    Object.assign(episode.first, { endedAt: performance.now(), status: reply?.status, error })
    for (const lane of this.#lanes) lane.answered(episode)
  }

  /** Decides whether the request is a write of its own, and returns the latest write. It never rejects. */
  async #place(
    episode: OpenWrite,
    exchange: Exchange,
    reading: Promise<Reading>,
    ready: Promise<unknown>,
    earlier: Promise<OpenWrite | undefined>,
  ): Promise<OpenWrite | undefined> {
    const found = await reading
    const intent = await ready
      .then(() => ('ignore' in found ? undefined : this.#intentOf(found, exchange)))
      .catch((error: unknown): Intent => ({ problem: because('checker-failed', problemOf(error)) }))
    const previous = await earlier
    const original = previous && intent && isRetry(previous, intent) ? previous : undefined
    if (intent && !original) {
      episode.intent = intent
      this.#events.opened(episode)
      return episode
    }
    original?.attempts.push(episode.first)
    if ('ignore' in found) this.#ignore(exchange, found)
    for (const lane of this.#lanes) lane.withdraw(episode, original)
    this.#events.withdrawn(episode, original !== undefined)
    return previous
  }

  async #intentOf(found: Exclude<Reading, IgnoredRoute>, { headers }: Exchange): Promise<Intent> {
    const { route } = found
    const lane = this.#lanes.find(({ contracts }) => !route || contracts.includes(route.contract))!
    const told = await tellActor(this.#config.actor, headers, lane.images)
    const actor = 'actor' in told ? told.actor : undefined
    if ('problem' in found) return { ...found, actor }
    if ('problem' in told) return { route, problem: because('actor-unknown', told.problem) }
    const { params, sent, unsent, credentials, digest } = found.binding
    const naming = actorHeaders(this.#config.actor)
    const own = Object.fromEntries(
      Object.entries(found.binding.headers).filter(([name]) => !naming.includes(name)),
    )
    return {
      route,
      actor,
      digest,
      write: { contract: found.route.contract, params, actor, sent, unsent, credentials, headers: own },
    }
  }
}

function hasTests({ when }: Route): boolean {
  return Object.keys(when).length > 0
}

function readsSurfaces({ surfaces }: Contract): boolean {
  return Object.keys(surfaces).length > 0
}

async function read({ method, url, headers, body }: Exchange, routes: readonly Route[]): Promise<Reading> {
  const [first] = routes
  if (!first) return { problem: because('no-route', 'no route fits it') }
  const onlyRoute = 'contract' in first && !hasTests(first) ? first : undefined
  const bytes = decodedBody(await body, headers)
  if (!bytes) {
    const problem = `its body was cut off, damaged or over ${MAX_BODY_BYTES / 2 ** 20} MiB, so its params are unknown`
    return { route: onlyRoute, problem: because('request-unreadable', problem) }
  }
  const contentType = headers['content-type']
  const request = await readRequest({ method, url, contentType, headers, body: bytes }).catch(
    (error: unknown) => {
      if (error instanceof BodyLimitError) return error
      throw error
    },
  )
  if (request instanceof BodyLimitError)
    return { route: onlyRoute, problem: because('request-unreadable', request.message) }
  const route = matchRoute(routes, request)
  if (!route) return { problem: because('no-route', 'no route fits it: its body fails every "when"', 'when') }
  const restsOnAbsence =
    route !== first || Object.values(route.when).some((test) => 'present' in test && !test.present)
  if (request.isGarbled && restsOnAbsence)
    return { problem: because('request-unreadable', `${GARBLED}, so its route cannot be told`) }
  if ('ignore' in route) return route
  const binding = bindParams(route, request)
  const { missing } = binding
  if (missing.length === 0 && !request.isGarbled) return { route, binding }
  if (missing.length === 0)
    return { route, problem: because('request-unreadable', `${GARBLED}, so some of its values are unknown`) }
  const lack = `lacks the param${missing.length > 1 ? 's' : ''} ${missing.join(', ')}`
  return {
    route,
    problem: request.isGarbled
      ? because('request-unreadable', `${GARBLED}, and the rest ${lack}`)
      : because('param-missing', `the request ${lack}`, missing.join()),
  }
}

function isRetry(previous: OpenWrite, { route, actor, write, digest }: Intent): boolean {
  const { intent, attempts } = previous
  if (previous.isFinal || previous.awaitsNeighboursUntil !== undefined || attempts.length >= MAX_ATTEMPTS)
    return false
  if (!write || intent?.route !== route || intent?.actor !== actor) return false
  return intent?.digest === digest
}
