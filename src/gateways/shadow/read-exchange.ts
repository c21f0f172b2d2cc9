import { type CheckedRoute, type IgnoredRoute, matchRoute, type Route } from '../../contract/route.js'
import { type BoundRequest, bindParams, fieldNames, spelled } from '../../contract/route-params.js'
import { because, type Reason } from '../../model/reason.js'
import type { SentRequest } from '../../model/request.js'
import { cell } from '../../model/value.js'
import { BodyLimitError } from '../../proxy/body-limits.js'
import { decodedFor, documentsOf } from '../../proxy/decode/decode-request.js'
import { decodedBody } from '../../proxy/decoded-body.js'
import type { Exchange } from '../../proxy/exchange.js'
import { readRequest } from '../../proxy/read-request.js'
import type { OpenSave, OpenSaves } from './open-saves.js'

export const MAX_BODY_BYTES = 16 * 1024 * 1024
const GARBLED = 'part of the request cannot be read'
const NO_ROUTE = because('no-route', 'no route fits it')
const FLOODED = because(
  'checker-failed',
  'writes came faster than readback could take them in, so it did not read this one',
)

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
  exchange: Exchange & { readonly isBehind?: boolean },
  routes: readonly Route[],
  saves: OpenSaves,
): Promise<RoutedRequest> {
  const [first] = routes
  const mayJoin = saves.mayTake(exchange.method, exchange.url)
  if (!first && !mayJoin) return { problem: NO_ROUTE }
  const onlyRoute = first && 'contract' in first && !hasTests(first) ? first : undefined
  const request = exchange.isBehind ? FLOODED : await requestOf(exchange)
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
  const tested = routes.flatMap(({ when }) => Object.keys(when))
  const route = matchRoute(routes, decodedFor(request, { body: tested, query: [] }))
  if (!route) return because('no-route', 'no route fits it: its body fails every "when"', 'when')
  // A checked route accounts for every field. One that is ignored would let the other reading pass with no verdict.
  const other = 'ignore' in route && secondOperation(request, tested)
  if (other) return because('request-unreadable', `${other}, so its route cannot be told`)
  const restsOnAbsence =
    route !== routes[0] || Object.values(route.when).some((test) => 'present' in test && !test.present)
  return request.isGarbled && restsOnAbsence
    ? because('request-unreadable', `${GARBLED}, so its route cannot be told`)
    : route
}

/** How the app could take the request for another operation than the `tested` fields show. */
function secondOperation(request: SentRequest, tested: readonly string[]): string | undefined {
  const { body, query } = request
  const isDocument = (name: string): boolean => /[{<]/.test(spelled(cell(body, name) ?? ''))
  // A field that is sent as it stands is not decoded from the document that should give it.
  const shadowed = tested.find(
    (name) =>
      Object.hasOwn(body, name) &&
      [...name.matchAll(/\./g)].some(({ index }) => isDocument(name.slice(0, index))),
  )
  if (shadowed) return `it sends the field ${shadowed} beside the document that should give it`
  // Some servers prefer the address to the body. Clients often repeat the operation's name there, for their logs.
  const documents = tested.includes('query.operation') ? documentsOf(request) : []
  const differs = (name: string): boolean =>
    Object.hasOwn(query, name) && spelled(query[name]!) !== spelled(cell(body, name) ?? '')
  const mayMutate = documents.some((text) => /\bmutation\b/.test(text))
  return documents.length > 0 && (differs('query') || (mayMutate && differs('operationName')))
    ? 'its address names another GraphQL operation than its body'
    : undefined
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
