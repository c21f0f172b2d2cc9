import { decoded } from '../contract/route-params.js'
import type { SentRequest } from '../model/request.js'
import { itemsOf, type Value } from '../model/value.js'
import { BodyLimitError } from '../proxy/body-limits.js'
import { parseContentType } from '../proxy/content-type.js'
import { decodedParams } from '../proxy/decode/decode-request.js'
import { formFields, readRequest } from '../proxy/read-request.js'
import type { RecordedExchange } from './recording.js'

/** What a recorded request sent. A body that was cut off, not recorded or past a limit gives no fields. */
export async function requestOf(exchange: RecordedExchange): Promise<SentRequest> {
  const { method, url, form, body = '', request_type: type, request_truncated: truncated } = exchange
  // The text has been decoded already, whatever charset it was sent in.
  const { media, boundary } = parseContentType(type)
  const contentType = boundary === undefined ? media : `${media}; boundary="${boundary}"`
  const read = (text: string): Promise<SentRequest> =>
    readRequest({ method, url, contentType, headers: exchange.request_headers, body: Buffer.from(text) })
  const request = await read(truncated ? '' : body).catch((error: unknown) => {
    if (error instanceof BodyLimitError) return read('')
    throw error
  })
  return form && !truncated ? { ...request, body: formFields(form) } : request
}

/** Every value of a request, the segments of its path and the parts of its texts included. */
export function valuesSent(request: SentRequest): Value[] {
  const { path, query, body } = request
  const params = [query, body, ...decodedParams(request)].flatMap((fields) => Object.values(fields))
  return [...path.split('/').filter(Boolean).map(decoded), ...params.flatMap(itemsOf)]
}
