import { digestOf } from '../model/digest.js'
import { isScopeHeader, type SentRequest } from '../model/request.js'
import {
  isIdempotencyField,
  isIdempotencyHeader,
  isNonceField,
  isRequestIdHeader,
} from '../model/request-keys.js'
import { cell, type Param, type Params } from '../model/value.js'
import type { Contract } from './contract.js'

/** The digests by which a request may be known for a repeat of an earlier one. Each is unset if it sent no such value. */
export interface RequestIdentity {
  /** What it asks the app to store. A clock, a call's id and other values that are not stored do not count. */
  readonly content: string
  /** Its idempotency key. */
  readonly key?: string | undefined
  readonly nonce?: string | undefined
  readonly requestId?: string | undefined
}

export function identityOf({ accounts }: Contract, request: SentRequest, params: Params): RequestIdentity {
  const fields = [request.body, request.query].flatMap(Object.entries<Param>)
  const ids = Object.entries(request.ids ?? {})
  const isStored = (name: string): boolean =>
    !accounts.notStored.includes(name) && cell(accounts.pinned, name)?.is !== 'clock'
  return {
    content: digestOf([
      request.path,
      Object.fromEntries(Object.entries(params).filter(([name]) => isStored(name))),
      Object.fromEntries(Object.entries(request.headers ?? {}).filter(([name]) => isScopeHeader(name))),
      request.files ?? [],
    ]),
    key: digestOfSent([
      ...ids.filter(([name]) => isIdempotencyHeader(name)),
      ...fields.filter(([name]) => isIdempotencyField(name)),
    ]),
    nonce: digestOfSent(fields.filter(([name, value]) => isNonceField(name, value))),
    requestId: digestOfSent(ids.filter(([name]) => isRequestIdHeader(name))),
  }
}

function digestOfSent(entries: readonly (readonly [string, Param])[]): string | undefined {
  const sent = entries.filter(([, value]) => value !== '' && value !== null)
  return sent.length > 0 ? digestOf(Object.fromEntries(sent)) : undefined
}
