import { type CheckedRoute, type IgnoredRoute, matchRoute, type Route } from '../../contract/route.js'
import { type BoundRequest, bindParams, fieldNames } from '../../contract/route-params.js'
import { because, type Reason } from '../../model/reason.js'
import type { SentRequest } from '../../model/request.js'
import { BodyLimitError } from '../../proxy/body-limits.js'
import { decodedFor } from '../../proxy/decode/decode-request.js'
import { decodedBody } from '../../proxy/decoded-body.js'
import type { Exchange } from '../../proxy/exchange.js'
import { readRequest } from '../../proxy/read-request.js'
import type { OpenSave, OpenSaves } from './open-saves.js'

export const MAX_BODY_BYTES = 16 * 1024 * 1024
const GARBLED = 'part of the request cannot be read'
const NO_ROUTE = because('no-route', 'no route fits it')

export type BoundWrite =
  { route: CheckedRoute; binding: BoundRequest } | { route?: CheckedRoute; problem: Reason }

export type RoutedRequest =
  | IgnoredRoute
  | BoundWrite
  /** The first request of a save of several. */
  | { route: CheckedRoute; opens: OpenSave; bound: Promise<BoundWrite> }
  /** A later one. */
  | { joins: OpenSave }

export function hasTests({ when }: Route): boolean {
  return Object.keys(when).length > 0
}

/** Finds a request's route among those that fit its path, and takes its params. */
export async function readExchange(
  exchange: Exchange,
  routes: readonly Route[],
  saves: OpenSaves,
): Promise<RoutedRequest> {
  const [first] = routes
  const mayJoin = saves.mayTake(exchange.method, exchange.url)
  if (!first && !mayJoin) return { problem: NO_ROUTE }
  const onlyRoute = first && 'contract' in first && !hasTests(first) ? first : undefined
  const request = await requestOf(exchange)
  if ('code' in request) return { route: onlyRoute, problem: request }
  const joins = mayJoin && (await saves.join({ request, exchange }))
  if (joins) return { joins }
  const route = routeOf(routes, request)
  if ('code' in route) return { problem: route }
  if ('ignore' in route) return route
  const decoded = decodedFor(request, fieldNames(route))
  if (!route.followedBy) return bind(route, decoded)
  const { save, whole } = saves.open(route, { request: decoded, exchange })
  return {
    route,
    opens: save,
    bound: whole.then((one) => ('code' in one ? { route, problem: one } : bind(route, one))),
  }
}

/** What the request sent, or why that cannot be read. */
export async function requestOf({ method, url, headers, body }: Exchange): Promise<SentRequest | Reason> {
  const bytes = decodedBody(await body, headers)
  if (!bytes) {
    const problem = `its body was cut off, damaged or over ${MAX_BODY_BYTES / 2 ** 20} MiB, so its params are unknown`
    return because('request-unreadable', problem)
  }
  const contentType = headers['content-type']
  return readRequest({ method, url, contentType, headers, body: bytes }).catch((error: unknown) => {
    if (error instanceof BodyLimitError) return because('request-unreadable', error.message)
    throw error
  })
}

/** Which of the routes that fit its path a request takes, or why none. */
export function routeOf(routes: readonly Route[], request: SentRequest): Route | Reason {
  if (routes.length === 0) return NO_ROUTE
  const route = matchRoute(
    routes,
    decodedFor(request, { body: routes.flatMap(({ when }) => Object.keys(when)), query: [] }),
  )
  if (!route) return because('no-route', 'no route fits it: its body fails every "when"', 'when')
  const restsOnAbsence =
    route !== routes[0] || Object.values(route.when).some((test) => 'present' in test && !test.present)
  return request.isGarbled && restsOnAbsence
    ? because('request-unreadable', `${GARBLED}, so its route cannot be told`)
    : route
}

export function bind(route: CheckedRoute, request: SentRequest): BoundWrite {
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
