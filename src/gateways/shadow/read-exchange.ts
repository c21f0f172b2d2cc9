import { type CheckedRoute, type IgnoredRoute, matchRoute, type Route } from '../../contract/route.js'
import { type BoundRequest, bindParams, fieldNames } from '../../contract/route-params.js'
import { because, type Reason } from '../../model/reason.js'
import { BodyLimitError } from '../../proxy/body-limits.js'
import { decodedFor } from '../../proxy/decode/decode-request.js'
import { decodedBody } from '../../proxy/decoded-body.js'
import type { Exchange } from '../../proxy/exchange.js'
import { readRequest } from '../../proxy/read-request.js'

export const MAX_BODY_BYTES = 16 * 1024 * 1024
const GARBLED = 'part of the request cannot be read'

export type RoutedRequest =
  IgnoredRoute | { route: CheckedRoute; binding: BoundRequest } | { route?: CheckedRoute; problem: Reason }

export function hasTests({ when }: Route): boolean {
  return Object.keys(when).length > 0
}

/** Finds a request's route among those that fit its path, and takes its params. */
export async function readExchange(
  { method, url, headers, body }: Exchange,
  routes: readonly Route[],
): Promise<RoutedRequest> {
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
  const binding = bindParams(route, decodedFor(request, fieldNames(route)))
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
