import { appHeaders } from '../proxy/app-headers.js'
import { BodyLimitError } from '../proxy/body-limits.js'
import { type ContentType, decodeText, parseContentType } from '../proxy/content-type.js'
import { decodedBody, MAX_DECODED_BYTES } from '../proxy/decoded-body.js'
import type { Exchange } from '../proxy/exchange.js'
import { readForm } from '../proxy/forms.js'
import { isWriteMethod } from '../proxy/methods.js'
import { jsonText } from '../proxy/read-request.js'
import { hiddenInputs } from './form-guards.js'
import type { RecordedExchange } from './recording.js'
import { redactExchanges } from './redact.js'
import type { Headers } from '../model/request.js'
import { authOf, firstValue, Secrets } from '../masking/secrets.js'
import { holdKeys } from './sent-keys.js'

/** Room for an order of 10,000 lines, each with a few fields. */
const MAX_REQUEST_CHARS = 2 * 1024 * 1024
const MAX_REPLY_CHARS = 2 * 1024 * 1024
/** Replies that hold no record. */
const ASSET = /^(image|font|audio|video)\/|css|javascript|ecmascript|wasm|octet-stream|pdf|zip/

/** A request as a recorder saw it, with its credentials. It is never written as it is. */
export interface CapturedExchange {
  /** Seconds on the recording's clock. */
  readonly t: number
  readonly method: string
  readonly url: string
  /** Null if it failed. */
  readonly status: number | null
  /** Names in lower case. */
  readonly requestHeaders: Headers
  readonly replyHeaders: Headers
  /** Whole and uncompressed, or text that is decoded already. */
  readonly requestBody?: Buffer | string
  readonly replyBody?: Buffer | string
  /** More keys of its line, such as `resource_type`, `frame_url`, `failed`, `form` and `body_omitted`. */
  readonly more?: Partial<RecordedExchange>
}

/** The lines of `network.jsonl`, redacted. What they show is added to `secrets`. */
export function recordedExchanges(
  captured: readonly CapturedExchange[],
  secrets = new Secrets(),
): RecordedExchange[] {
  for (const { requestHeaders, replyHeaders } of captured) {
    secrets.addHeaders(requestHeaders)
    secrets.addHeaders(replyHeaders)
  }
  // Cut last, so that no credential is cut in two and then missed.
  return redactExchanges(captured.map(withoutHugeBodies).map(lineOf), secrets).map(withinLimits)
}

/** Notes the keys that the requests send, so that `recordedExchanges` leaves them readable until they are settled. */
export function holdSentKeys(captured: readonly CapturedExchange[], secrets: Secrets): void {
  const requests = captured.map((exchange) => withoutHugeBodies({ ...exchange, replyBody: undefined }))
  const given = captured.map(withoutHugeBodies).flatMap(({ requestHeaders, replyHeaders, replyBody }) => {
    const type = firstValue(replyHeaders['content-type'])
    const page = /html/i.test(type ?? '') ? textOf(replyBody, type) : undefined
    return [...hiddenInputs(page ?? ''), requestHeaders.cookie ?? []].flat()
  })
  holdKeys(requests.map(lineOf), given.join('\n'), secrets)
}

/** The URL starts with `upstream`, or else with the request's own Host. */
export async function capturedExchange(
  exchange: Exchange,
  t0: number,
  upstream?: string,
): Promise<CapturedExchange> {
  const { method, headers } = exchange
  const [sent, { reply, error }] = await Promise.all([exchange.body, exchange.ended])
  const requestBody = decodedBody(sent, headers)
  const keepsReply = reply !== undefined && !isAsset(reply.headers['content-type'])
  const replyBody = keepsReply ? decodedBody(reply.body, reply.headers) : undefined
  return {
    t: (exchange.arrivedAt - t0) / 1000,
    method,
    url: (upstream ?? `http://${headers.host}`).replace(/\/+$/, '') + exchange.url,
    status: reply?.status ?? null,
    requestHeaders: headers,
    replyHeaders: reply?.headers ?? {},
    requestBody,
    replyBody,
    more: {
      ...(error !== undefined && { failed: error }),
      ...(!requestBody && (sent.truncated ? { request_truncated: true } : { body_omitted: 'compressed' })),
      ...(keepsReply && !replyBody && { response_truncated: true }),
    },
  }
}

export function isAsset(contentType: string | undefined): boolean {
  return ASSET.test(parseContentType(contentType).media)
}

/** The proxy stops at this size by itself. A HAR or a browser may give more. */
function withoutHugeBodies(captured: CapturedExchange): CapturedExchange {
  const isHuge = (body: Buffer | string = ''): boolean => body.length > MAX_DECODED_BYTES
  const [request, reply] = [isHuge(captured.requestBody), isHuge(captured.replyBody)]
  return {
    ...captured,
    ...(request && { requestBody: undefined }),
    ...(reply && { replyBody: undefined }),
    more: {
      ...captured.more,
      ...(request && { request_truncated: true }),
      ...(reply && { response_truncated: true }),
    },
  }
}

function lineOf(captured: CapturedExchange, index: number): RecordedExchange {
  const { t, method, url, status, requestHeaders, replyHeaders, requestBody, replyBody } = captured
  const [requestType, replyType] = [requestHeaders, replyHeaders].map((all) =>
    firstValue(all['content-type']),
  )
  const headers = isWriteMethod(method) ? appHeaders(requestHeaders) : {}
  const optional = {
    auth: authOf(requestHeaders),
    request_type: requestType,
    request_headers: Object.keys(headers).length > 0 ? headers : undefined,
    ...bodyKeys(requestBody, requestType),
    response_type: replyType,
    location: firstValue(replyHeaders.location),
    response_text: isAsset(replyType) ? undefined : textOf(replyBody, replyType) || undefined,
  }
  const given = Object.entries({ ...optional, ...captured.more }).filter(([, value]) => value !== undefined)
  return { seq: index + 1, t, method, url, status, ...Object.fromEntries(given) }
}

function bodyKeys(
  body: Buffer | string | undefined,
  contentType: string | undefined,
): Partial<RecordedExchange> {
  if (!body?.length) return {}
  const declared = parseContentType(contentType)
  const decoded = typeof body === 'string' && declared.media !== 'application/x-www-form-urlencoded'
  const type = decoded ? { ...declared, charset: undefined } : declared
  const bytes = typeof body === 'string' ? Buffer.from(body) : body
  const json = jsonText(bytes, type)
  if (json !== undefined) return { body: json }
  const form = formKeys(bytes, type)
  if (form) return form
  // The fields of a damaged form cannot be told apart, and so its passwords cannot be found.
  const text = type.media.startsWith('multipart/') ? undefined : textOf(body, contentType)
  return text === undefined ? { body_omitted: 'not text' } : { body: text }
}

function formKeys(bytes: Buffer, type: ContentType): Partial<RecordedExchange> | undefined {
  try {
    const form = readForm(bytes, type)
    return form && { form: form.fields, ...(form.files.length > 0 && { multipart_files: form.files }) }
  } catch (error) {
    if (error instanceof BodyLimitError) return { form: [], request_truncated: true }
    throw error
  }
}

function textOf(body: Buffer | string | undefined, contentType: string | undefined): string | undefined {
  const text = Buffer.isBuffer(body) ? decodeText(body, parseContentType(contentType).charset) : body
  return text?.includes('\0') ? undefined : text?.replace(/^\uFEFF/, '')
}

function withinLimits(exchange: RecordedExchange): RecordedExchange {
  const { body = '', form = [], response_text: reply = '' } = exchange
  const formChars = form.reduce((sum, [name, value]) => sum + name.length + value.length, 0)
  return {
    ...exchange,
    ...(body.length > MAX_REQUEST_CHARS && {
      body: body.slice(0, MAX_REQUEST_CHARS),
      request_truncated: true,
    }),
    ...(formChars > MAX_REQUEST_CHARS && { form: [], request_truncated: true }),
    ...(reply.length > MAX_REPLY_CHARS && {
      response_text: reply.slice(0, MAX_REPLY_CHARS),
      response_truncated: true,
    }),
  }
}
