import { digestOf } from '../model/digest.js'
import { orNothing } from '../model/or-nothing.js'
import { acrossName, leavesOf, type SentRequest } from '../model/request.js'
import { isCsrfToken, provesSender } from '../model/sign-in-fields.js'
import { cell, isList, itemsOf, type Param, type Params, textOf, type Value } from '../model/value.js'
import { accountedParams, readParams, requiredParams } from './inputs.js'
import type { CheckedRoute, RequestPlace, Route, RoutePattern } from './route.js'
import { identityOf, type RequestIdentity } from './route-identity.js'

/** Further values are not listed: one is enough to stop a write, and a body may hold a million. */
const MAX_UNBOUND = 100

export interface BoundRequest {
  /** The contract's params, and under its own name each further value that the request sent. */
  readonly params: Params
  /** Params that the contract needs and the request lacks. */
  readonly missing: readonly string[]
  /** Params that the request did not send, whether or not the route has a default for them. */
  readonly unsent: readonly string[]
  /** Every value that the request sent. */
  readonly sent: readonly Value[]
  /** The fields that are taken for credentials. */
  readonly credentials: readonly string[]
  /** The app's headers that are no param. */
  readonly headers: Params
  /** Equal for two requests that ask for the same thing. */
  readonly digest: string
  readonly identity: RequestIdentity
}

interface Field {
  readonly from: RequestPlace
  readonly name: string
  readonly value: Param
}

/** The names of the fields that the route and its contract use, in the body and in the query. */
export function fieldNames(route: Route): Record<'body' | 'query', string[]> {
  const tested = Object.keys(route.when)
  if ('ignore' in route) return { body: tested, query: [] }
  const sources = Object.values(route.params)
  const namesIn = (place: RequestPlace): string[] =>
    sources.flatMap((source) => (source.from === place ? [source.name] : []))
  const byOwnName = accountedParams(route.contract).filter((name) => !Object.hasOwn(route.params, name))
  return { body: [...tested, ...namesIn('body'), ...byOwnName], query: [...namesIn('query'), ...byOwnName] }
}

export function bindParams(route: CheckedRoute, request: SentRequest): BoundRequest {
  const { contract } = route
  const { body, query, headers: header = {} } = request
  const places = { path: groupsOf(route, request), body, query, header }
  const fieldAt = (from: RequestPlace, name: string): Field[] => {
    const value = cell(places[from], name)
    return value === undefined ? [] : [{ from, name, value }]
  }
  const fieldFor = (name: string): Field | undefined => {
    const source = cell(route.params, name)
    if (source) return source.from === 'literal' ? undefined : fieldAt(source.from, source.name)[0]
    const all = Object.keys(places) as RequestPlace[]
    const within = (from: RequestPlace): Field[] =>
      name.startsWith(`${from}:`) ? fieldAt(from, name.slice(from.length + 1)) : []
    return [...all.flatMap((from) => fieldAt(from, name)), ...all.flatMap(within)][0]
  }

  const params = new Map<string, Param>()
  const bound: Field[] = []
  const unsent: string[] = []
  const names = new Set([...accountedParams(contract), ...Object.keys(route.params)])
  for (const name of [...names].sort()) {
    const [field, source] = [fieldFor(name), cell(route.params, name)]
    if (field) bound.push(field)
    else if (source?.from !== 'literal') unsent.push(name)
    // A default stands for a field that was not sent, and not for one that could not be read.
    const fallback =
      source?.from === 'literal' ? source.value : request.isGarbled ? undefined : source?.default
    // A form sends a list of one as a lone value. A default that is a list shows which is meant.
    const isLone = field && isList(fallback) && typeof field.value === 'string' && request.json === undefined
    const value = isLone ? itemsOf(field.value) : field ? field.value : fallback
    if (value !== undefined) params.set(name, value)
  }

  const fields = (['path', 'body', 'query'] as const).flatMap((from) =>
    Object.entries(from === 'body' ? leavesOf(body) : places[from]).map(([name, value]) => ({
      from,
      name,
      value,
    })),
  )
  const isBound = boundTest(route, bound)
  const isSecret = (field: Field): boolean =>
    isNoData(field) || (contract.accounts.credentials?.includes(field.name) ?? false)
  const unbound = fields.filter((field) => !isBound(field) && !isTested(route, field) && !isSecret(field))
  for (const { from, name, value } of unbound.slice(0, MAX_UNBOUND)) {
    // An id often stands in the path and again in the body.
    if (params.has(name) && spelled(params.get(name)) === spelled(value)) continue
    params.set(names.has(name) || params.has(name) ? `${from}:${name}` : name, value)
  }
  const headers = Object.entries(header).filter(([name, value]) => !isBound({ from: 'header', name, value }))
  const given = Object.fromEntries(params)
  const identity = identityOf(contract, request, given)
  return {
    params: given,
    missing: (request.isGarbled ? readParams(contract) : requiredParams(contract)).filter(
      (name) => !params.has(name),
    ),
    unsent,
    credentials: fields
      .filter((field) => !isBound(field) && isSecret(field) && !isCsrfToken(field.name, field.value))
      .map(({ name }) => name),
    sent: [
      ...[places.path, body, query].flatMap(Object.values<Param>),
      ...bound.filter(({ from }) => from === 'header').map(({ value }) => value),
    ].flatMap(itemsOf),
    headers: Object.fromEntries(headers),
    digest: digestOf([
      [identity.content, identity.key ?? null, identity.nonce ?? null],
      [...params],
      // A form that is sent again may come with a new CSRF token.
      fields
        .filter(({ name, value }) => !isCsrfToken(name, value))
        .map((field) => JSON.stringify(field))
        .sort(),
    ]),
    identity,
  }
}

/** A param such as `lines.*.sku` holds `lines.0.sku` and `lines.1.sku`, and stands for `lines` where that is empty. */
function boundTest({ params }: CheckedRoute, bound: readonly Field[]): (field: Field) => boolean {
  const exact = new Set(bound.map(({ from, name }) => `${from} ${name}`))
  const lists = new Set(
    bound
      .filter(({ from, name }) => from === 'body' && name.includes('*'))
      .map(({ name }) => acrossName(name)),
  )
  const sources = Object.values(params).flatMap((source) => (source.from === 'body' ? [source.name] : []))
  const isEmptyList = ({ name, value }: Field): boolean =>
    itemsOf(value).length === 0 && sources.some((source) => source.startsWith(`${acrossName(name)}.*`))
  return (field) =>
    exact.has(`${field.from} ${field.name}`) ||
    (field.from === 'body' && (lists.has(acrossName(field.name)) || isEmptyList(field)))
}

/** A field that `when` holds to one value is as good as pinned. */
export function isTested({ when }: RoutePattern, { from, name, value }: Field): boolean {
  const test = from === 'body' ? cell(when, name) : undefined
  if (!test || !('equals' in test)) return false
  return itemsOf(value).every((item) => (item === null ? null : textOf(item)) === test.equals)
}

function isNoData({ name, value }: Field): boolean {
  return (
    isCsrfToken(name, value) ||
    itemsOf(value).some((item) => typeof item === 'string' && provesSender(name, item))
  )
}

/** Text that is equal for a value and its spelling in a form. */
export function spelled(param: Param | undefined): string {
  return JSON.stringify(itemsOf(param ?? null).map((item) => (item === null ? null : textOf(item))))
}

export function groupsOf({ write }: RoutePattern, { method, path }: SentRequest): Params {
  const groups = Object.entries<string | undefined>(write.exec(`${method} ${path}`)?.groups ?? {})
  return Object.fromEntries(
    groups.flatMap(([name, text]) => (text === undefined ? [] : [[name, decoded(text)]])),
  )
}

export function decoded(text: string): string {
  return orNothing(() => decodeURIComponent(text)) ?? text
}
