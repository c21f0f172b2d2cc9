import type { FollowUp } from '../../contract/route.js'
import { InputError } from '../../model/errors.js'
import type { SentRequest } from '../../model/request.js'
import { itemsOf, textOf } from '../../model/value.js'
import { operationOf } from '../../proxy/decode/decode-request.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { isSignInOrOut } from '../../recording/browser/sign-in.js'
import type { RecordedExchange, Recording } from '../../recording/recording.js'
import { requestOf, valuesSent } from '../../recording/request-of.js'
import { namesRecord } from './path-shape.js'
import { allFields, isSecret, looksLikeId, spelling } from './sent-values.js'

export interface WriteRequest {
  readonly exchange: RecordedExchange
  readonly request: SentRequest
}

/** A recording, and its requests that write. */
export interface Demonstration {
  readonly recording: Recording
  /** Absent where the recording holds no traffic. */
  readonly save?: WriteRequest
  readonly others: readonly WriteRequest[]
  /** Set where the save is several requests, which `save` then joins. */
  readonly followUps?: readonly FollowUp[]
}

const SIGNS_IN = /\/(log|sign)[-_]?(in|on|out|off)(\.\w+)?\/?$/i
/** A word of a route. A segment with a capital or an inner dot is more likely somebody's name. */
const ROUTE_WORD = /^([a-z_][\w-]*(\.(json|xml|php|aspx?|do|html?))?)?$/
const BEACONS = ['ping', 'beacon', 'cspviolationreport', 'csp_report']

/** Finds the request that is the save. A recording whose traffic holds no write is refused. */
export async function findSave(recording: Recording): Promise<Demonstration> {
  if (recording.exchanges.length === 0) return { recording, others: [] }
  const sent = await Promise.all(
    recording.exchanges
      .filter(({ method, resource_type: type }) => isWriteMethod(method) && !BEACONS.includes(type ?? ''))
      .map(async (exchange) => ({ exchange, request: await requestOf(exchange) })),
  )
  const unsigned = sent.filter((write, at) => !isSignIn(write, at < sent.length - 1))
  // A GraphQL query travels as a POST, and is no write. Alone, it may be a text that some app stores.
  const mutating = unsigned.filter(({ request }) => operationOf(request) !== 'query')
  const writes = mutating.length > 0 ? mutating : unsigned
  const moved = (recording.database?.period.changes.length ?? 0) > 0
  const accepted = writes.filter(({ exchange: { status } }) => (status === null ? moved : status < 400))
  const [save, ...others] = ranked(recording, accepted)
  if (!save)
    throw noWrite(
      recording,
      writes.length > 0
        ? 'the app refused or never answered each write in it'
        : sent.length > 0
          ? 'it only signs in and reads'
          : 'it only reads',
    )
  const repeats = ({ exchange }: WriteRequest): boolean =>
    exchange.url === save.exchange.url &&
    exchange.method === save.exchange.method &&
    sameBody(exchange, save.exchange)
  return { recording, save, others: others.filter((other) => !repeats(other)) }
}

export function noWrite({ dir }: Recording, why: string): InputError {
  const hint = 'Record again, and complete the save before the recording ends.'
  return new InputError('no-write', `the recording holds no write: ${why}`, hint, { file: dir })
}

function sameBody(a: RecordedExchange, b: RecordedExchange): boolean {
  return JSON.stringify([a.body, a.form]) === JSON.stringify([b.body, b.form])
}

function isSignIn({ exchange, request }: WriteRequest, isFollowed: boolean): boolean {
  if (SIGNS_IN.test(request.path)) return true
  const fields = allFields(request)
  const secrets = fields.filter(
    ({ name, value }) => isSecret(name, value) && !/csrf|xsrf|authenticity|nonce/i.test(name),
  )
  if (secrets.length === 0) return false
  // A form that sets a password asks for more than a name, or is the last thing that happens.
  return (
    isSignInOrOut(exchange.url, true) ||
    (isFollowed && secrets.length === 1 && fields.length <= 4 && /pass|pwd/i.test(secrets[0]?.name ?? ''))
  )
}

/** Most of the declared values first; then most that reached the database; then what a person set off. */
function ranked({ meta, database, events }: Recording, writes: readonly WriteRequest[]): WriteRequest[] {
  const declared = Object.values(meta.params)
    .flatMap(itemsOf)
    .map((value) => textOf(value ?? ''))
  const stored = new Set(
    database?.period.changes.flatMap(({ before, after }) =>
      Object.values(after ?? before ?? {}).map(spelling),
    ),
  )
  const lastAction = events.findLast(({ kind }) => kind !== 'scroll' && kind !== 'type')
  const since = events.findLast(({ i }) => lastAction !== undefined && i < lastAction.i)?.t ?? -Infinity
  const score = ({ request, exchange }: WriteRequest): number[] => {
    const values = valuesSent(request)
    const texts = values.map((value) => textOf(value ?? ''))
    return [
      declared.filter(
        (value) => value !== '' && texts.some((text) => text === value || text.endsWith(`/${value}`)),
      ).length,
      new Set(values.map(spelling).filter((value) => value.length > 5 && stored.has(value))).size,
      Number(lastAction !== undefined && exchange.t > since && exchange.t <= lastAction.t),
      allFields(request).length,
      exchange.seq,
    ]
  }
  const scores = new Map(writes.map((write) => [write, score(write)]))
  return writes.toSorted((a, b) => {
    const [first = [], second = []] = [scores.get(a), scores.get(b)]
    return second.map((value, at) => value - (first[at] ?? 0)).find((difference) => difference !== 0) ?? 0
  })
}

/** `METHOD /path`, with `*` for each segment that may be a record's value. */
export function targetOf({ request }: WriteRequest, recording: Recording): string {
  const mayBeValue = (segment: string): boolean =>
    looksLikeId(segment) || !ROUTE_WORD.test(segment) || (segment !== '' && namesRecord(recording, segment))
  return `${request.method} ${request.path
    .split('/')
    .map((segment) => (mayBeValue(segment) ? '*' : segment))
    .join('/')}`
}
