import { jsonOrNothing } from '../files/json-text.js'
import { isJsonObject, toParam } from '../model/json.js'
import { isWriteMethod } from '../proxy/methods.js'
import { isSignInOrOut } from '../recording/browser/sign-in.js'
import type { RecordedExchange, Recording } from '../recording/recording.js'
import { SECRET } from '../masking/secrets.js'
import { fieldsOf, textsOf } from './request-fields.js'

/** The writes that make up the save, in order, and a warning for each kind that is left out. */
export function saveRequests({ exchanges, meta }: Recording): {
  saves: RecordedExchange[]
  warnings: string[]
} {
  const warnings: string[] = []
  let saves = exchanges.filter(
    ({ method, url, resource_type }) =>
      isWriteMethod(method) && URL.canParse(url) && resource_type !== 'ping',
  )
  const keep = (test: (exchange: RecordedExchange) => boolean, why?: string): void => {
    const left = saves.filter((exchange) => !test(exchange))
    if (why) warnings.push(...left.map(({ seq, method }) => `request ${seq} (${method}) is left out: ${why}`))
    saves = saves.filter((exchange) => !left.includes(exchange))
  }
  keep((exchange) => !isSignInOrOut(exchange.url, valuesOf(exchange).includes(SECRET)))
  // The replay's credentials go to one origin only.
  const origins = saves.map(({ url }) => new URL(url).origin)
  const home = origins.find((origin) => `${meta.appUrl}/`.startsWith(`${origin}/`)) ?? origins.at(-1)
  keep(({ url }) => new URL(url).origin === home, 'it went to another origin')
  if (saves.some(wasAccepted)) keep(wasAccepted, 'the app did not accept it')
  const sent = saves.map(contentOf)
  keep(
    (exchange) => sent.indexOf(contentOf(exchange)) === saves.indexOf(exchange),
    'it repeats an earlier one',
  )
  return { saves, warnings }
}

/** Why a request cannot be sent again with new values, if it cannot. */
export function whyUnreplayable(
  exchange: RecordedExchange,
  earlier: readonly RecordedExchange[],
): string | undefined {
  const { body_omitted, request_truncated, multipart_files: files } = exchange
  if (body_omitted || request_truncated) return 'its body was not recorded whole'
  if (Array.isArray(files) && files.length > 0) return 'it uploads a file, which a recording does not keep'
  const values = valuesOf(exchange)
  const dependent = earlier.some((other) => idsGivenBy(other).some((id) => values.includes(id)))
  return dependent
    ? 'it holds an id that an earlier request was given, and would write to the recorded record'
    : undefined
}

const wasAccepted = ({ status }: RecordedExchange): boolean => status !== null && status < 400
const contentOf = ({ method, url, form, body }: RecordedExchange): string =>
  JSON.stringify([method, url, form, body])
const valuesOf = (exchange: RecordedExchange): string[] =>
  fieldsOf(exchange).flatMap(({ value }) => textsOf(value))

function idsGivenBy(exchange: RecordedExchange): string[] {
  const addressed = exchange.url.split(/[/?]/)
  const located = (exchange.location ?? '')
    .split(/[/?]/)
    .filter((part) => /^[\da-f-]*\d[\da-f-]*$/i.test(part))
  return [...located, ...idsIn(exchange.response_text)].filter((id) => !addressed.includes(id))
}

/** The ids of a reply's record, bare or in an envelope. */
function idsIn(reply = ''): string[] {
  const data = jsonOrNothing(reply)
  const records = [data, ...(isJsonObject(data) && !('id' in data) ? Object.values(data) : [])].filter(
    isJsonObject,
  )
  return records.flatMap(({ id, uuid, number }) =>
    [id, uuid, number].flatMap((key) => (key ? textsOf(toParam(key)) : [])),
  )
}
