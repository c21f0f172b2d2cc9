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
const NO_ROUTE = { problem: because('no-route', 'no route fits it') }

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
  const { method, url, headers, body } = exchange
  const [first] = routes
  const mayJoin = saves.mayTake(method, url)
  if (!first && !mayJoin) return NO_ROUTE
  const onlyRoute = first && 'contract' in first && !hasTests(first) ? first : undefined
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
  const joins = mayJoin && (await saves.join({ request, exchange }))
  if (joins) return { joins }
  if (!first) return NO_ROUTE
  const route = matchRoute(
    routes,
    decodedFor(request, { body: routes.flatMap(({ when }) => Object.keys(when)), query: [] }),
  )
  if (!route) return { problem: because('no-route', 'no route fits it: its body fails every "when"', 'when') }
  const restsOnAbsence =
    route !== first || Object.values(route.when).some((test) => 'present' in test && !test.present)
  if (request.isGarbled && restsOnAbsence)
    return { problem: because('request-unreadable', `${GARBLED}, so its route cannot be told`) }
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

function bind(route: CheckedRoute, request: SentRequest): BoundWrite {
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
