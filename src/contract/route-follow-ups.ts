// A save may be several requests, of which each later one names a record by an id from an earlier reply. They are bound
// as one request, in whose body the second one's fields stand under `request_2.`, and so on.
import { isScopeHeader, type SentRequest } from '../model/request.js'
import { isCsrfToken } from '../model/sign-in-fields.js'
import { cell, isList, type Param, type Params, textOf } from '../model/value.js'
import type { FollowUp } from './route.js'
import { groupsOf, isTested, spelled } from './route-params.js'

/** `index` is the follow-up's position in the route's list. */
export function prefixOf(index: number): string {
  return `request_${index + 2}.`
}

/** The id by which the request says which save it belongs to. */
export function idSent(followUp: FollowUp, request: SentRequest): string | undefined {
  const { from, name } = followUp.id
  const sent = cell(from === 'path' ? groupsOf(followUp, request) : request[from], name)
  return sent === undefined || sent === null || isList(sent) ? undefined : textOf(sent)
}

/** The whole save as one request. It leaves out each id, which came from the app and not from the sender. */
export function joinRequests(
  first: SentRequest,
  followUps: readonly FollowUp[],
  later: readonly SentRequest[],
): SentRequest {
  const added = later.flatMap((request, index) => {
    const followUp = followUps[index]!
    const places = {
      body: request.body,
      path: groupsOf(followUp, request),
      query: request.query,
      header: otherScopes(first, request),
    }
    return (['body', 'path', 'query', 'header'] as const).flatMap((from) =>
      Object.entries(places[from]).flatMap(([name, value]): [string, Param][] => {
        const isId = from === followUp.id.from && name === followUp.id.name
        if (isId || isCsrfToken(name, value) || isTested(followUp, { from, name, value })) return []
        return [[`${prefixOf(index)}${from === 'body' ? '' : `${from}:`}${name}`, value]]
      }),
    )
  })
  const all = [first, ...later]
  const body = { ...first.body, ...Object.fromEntries(added) }
  const hasClash = Object.keys(body).length < Object.keys(first.body).length + added.length
  return {
    ...first,
    body,
    files: all.flatMap(({ files = [] }) => files),
    ...((hasClash || all.some(({ isGarbled }) => isGarbled)) && { isGarbled: true }),
  }
}

/** The headers by which a later request is meant for another tenant than the first. */
function otherScopes(first: SentRequest, later: SentRequest): Params {
  const names = Object.keys({ ...first.headers, ...later.headers }).filter(isScopeHeader)
  return Object.fromEntries(
    names
      .filter((name) => spelled(cell(first.headers, name)) !== spelled(cell(later.headers, name)))
      .map((name) => [name, cell(later.headers, name) ?? null]),
  )
}
