import { isCookie } from './client-settings.js'
import type { Params } from './value.js'

export type Headers = Readonly<Record<string, string | readonly string[] | undefined>>

/** What a request sent, whatever its encoding. */
export interface SentRequest {
  readonly method: string
  /** Without the query, and still percent-encoded. */
  readonly path: string
  /** A repeated name is a list. */
  readonly query: Params
  /**
   * Form and multipart fields by their own names, a repeated one as a list. JSON by dotted path to each
   * leaf: an array of scalars is one list, and `lines.*.sku` lists that key of every item. Any other body is the one
   * field `raw_body`.
   */
  readonly body: Params
  /** A JSON body as it was parsed. */
  readonly json?: unknown
  /** The app's own headers, by lower-case name. */
  readonly headers?: Params
  /** The headers that name the request: its idempotency key and its request id. */
  readonly ids?: Params
  /** A digest of each uploaded file's content. */
  readonly files?: readonly string[]
  /** Part of its form or JSON could not be read, so that a field which is not listed may still have been sent. */
  readonly isGarbled?: true
}

/** Headers that say for whom a request is meant. */
const TENANT_HEADER =
  /tenant|organi[sz]ation|(^|-)(org|account|workspace|company|shop|store|channel|site|project|team|realm|schema|profile|sudo)(-?(id|slug|code|name))?$|on-behalf|impersonat|act-as|switch-user/
/** Headers that say which of an address's operations is meant. */
const OPERATION_HEADER =
  /soapaction|amz-target|(^|-)(event(-?(type|name|key))?|topic)$|^(ce-type|x-(action|operation|command))$|hook-resource$|^prefer\./

/** The header that makes a write depend on the record's version. */
export const IF_MATCH = 'if-match'

/** Whether the header says for whom, or as what, a request is meant. */
export function isScopeHeader(name: string): boolean {
  if (isCookie(name)) return false
  return (
    TENANT_HEADER.test(name) ||
    OPERATION_HEADER.test(name) ||
    overridesMethod(name) ||
    isRehearsalHeader(name)
  )
}

export function overridesMethod(name: string): boolean {
  return /method-override|^x-http-method$/.test(name)
}

/** Whether the header asks the app to go through the write and keep nothing. */
export function isRehearsalHeader(name: string): boolean {
  return /(^|-)(dry-?run|(validate|check)-?only|simulat(e|ion)|no-?(op|commit)|test-?mode)$/.test(name)
}

/** The name that a JSON field shares with its like in other items: `lines.0.sku` and `lines.*.sku` give the latter. */
export function acrossName(name: string): string {
  return name.replace(/(^|\.)\d+(?=\.|$)/g, '$1*').replace(/(\.\*)+$/, '')
}

/** The field that says how many items of `questions.*.choices` each question has. */
export function lengthsName(list: string): string {
  return `${list}.#`
}

export function isLengthsName(name: string): boolean {
  return name.includes('*') && name.endsWith(lengthsName(''))
}

/** Each value of a body once: without the lists that only gather a key of several items. */
export function leavesOf(body: Params): Params {
  const names = Object.keys(body)
  // Gathering flattens arrays of uneven depth, so only the keys of two paths can be compared.
  const keysOf = (name: string): string => name.replace(/(^|\.)(\d+|\*)(?=\.|$)/g, '')
  const positional = new Set(names.filter((name) => !name.includes('*')).map(keysOf))
  const isGathered = (name: string): boolean =>
    isLengthsName(name) || (name.includes('*') && positional.has(keysOf(name)))
  return Object.fromEntries(Object.entries(body).filter(([name]) => !isGathered(name)))
}
