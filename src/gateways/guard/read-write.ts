import type { Contract } from '../../contract/contract.js'
import { expressionsOf, listParams } from '../../contract/inputs.js'
import { candidateRoutes, type IgnoredRoute, pathOf, type Route } from '../../contract/route.js'
import { fieldNames, spelled } from '../../contract/route-params.js'
import { digestOf } from '../../model/digest.js'
import { isScopeHeader, leavesOf } from '../../model/request.js'
import { isIdempotencyHeader } from '../../model/request-keys.js'
import { cell, isList, type Param } from '../../model/value.js'
import { decodedFor } from '../../proxy/decode/decode-request.js'
import type { Exchange } from '../../proxy/exchange.js'
import { bind, requestOf, routeOf } from '../shadow/read-exchange.js'
import type { Asked } from './match-task.js'
import type { Refusal } from './refusal.js'
import { type RawParts, secondReading } from './two-readings.js'

export interface AskedWrite extends Asked {
  /** Equal for a write and its retry. */
  readonly digest: string
  /** Of the credentials in its body, which no check reads and no file may hold. Unset if it has none. */
  readonly secretsDigest: string | undefined
}

/** Reads a whole request, with no look at the database. */
export async function readWrite(
  exchange: Exchange,
  raw: RawParts,
  all: readonly Route[],
  hasTask: boolean,
): Promise<AskedWrite | IgnoredRoute | (Refusal & { readonly kind?: string })> {
  const routes = candidateRoutes(all, exchange.method, pathOf(exchange.url))
  const request = await requestOf(exchange)
  if ('code' in request) return { code: 'unreadable-request', reason: request.text }
  const other = request.isGarbled
    ? 'part of it is damaged, or gives one field two values'
    : secondReading(raw, request)
  const route = routeOf(routes, request)
  if ('code' in route && route.code === 'no-route' && !other)
    return { code: 'no-check', reason: 'no approved check covers this kind of write' }
  if ('code' in route || other)
    return {
      code: 'two-readings',
      reason: `the app could read it in another way: ${other ?? ('code' in route && route.text)}`,
      ...('name' in route && { kind: route.name }),
    }
  if ('ignore' in route) return route

  const kind = route.name
  if (route.followedBy)
    return {
      code: 'no-check',
      kind,
      reason: 'it begins a save of several requests, which the guard cannot check',
    }
  const bound = bind(route, decodedFor(request, fieldNames(route)))
  if ('problem' in bound) return { code: 'unknown-value', kind, reason: bound.problem.text }
  const { binding } = bound
  const { contract } = route
  const lists = listParams(contract)
  const isOnce = (name: string): boolean => {
    const source = cell(route.params, name)
    return (
      !lists.includes(name) && !(source && isList(source.from === 'literal' ? source.value : source.default))
    )
  }
  const isRepeated = (name: string): boolean => {
    const source = cell(route.params, name)
    const field = source && source.from !== 'literal' ? source.name : name
    if (field.endsWith('[]')) return false
    return (
      isList(cell(request.query, field)) || (request.json === undefined && isList(cell(request.body, field)))
    )
  }
  const { notStored, pinned } = contract.accounts
  const counted = Object.entries(binding.params).filter(
    ([name]) => !notStored.includes(name) && cell(pinned, name)?.is !== 'clock',
  )
  const twice = counted.find(
    ([name, value]) => isList(value) && isRepeated(name) && isOnce(name) && !cell(pinned, name),
  )
  if (twice)
    return {
      code: 'two-readings',
      kind,
      reason: `the app could read it in another way: it sends ${twice[0]} more than once`,
    }

  // A model that retries makes up a new key each time. With no task, the key is the only way to ask for a second.
  const scope = [
    ...Object.entries(binding.headers).filter(([name]) => isScopeHeader(name)),
    ...Object.entries(request.ids ?? {}).filter(([name]) => !hasTask && isIdempotencyHeader(name)),
  ]
  // It may also send `7` in place of `"7"`, or spell out a default.
  const chosen = counted.filter(([name, value]) => !isDefault(contract, name, value))
  const values = Object.fromEntries([...chosen, ...scope].map(([name, value]) => [name, spelled(value)]))
  const digest = digestOf([kind, request.path, values, request.files ?? []])
  const secrets = Object.entries(leavesOf(request.body)).filter(([name]) =>
    binding.credentials.includes(name),
  )
  const secretsDigest = secrets.length > 0 ? digestOf(Object.fromEntries(secrets)) : undefined
  return { route, binding, isTyped: request.json !== undefined, digest, secretsDigest }
}

/** Whether the check expects the same of a request that leaves this param out. */
function isDefault(contract: Contract, name: string, value: Param): boolean {
  const uses = expressionsOf(contract).flatMap((one) => (one.is === 'param' && one.name === name ? one : []))
  return (
    uses.length > 0 &&
    uses.every((one) => one.default !== undefined && spelled(one.default) === spelled(value))
  )
}
