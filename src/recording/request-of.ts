import { decoded } from '../contract/route-params.js'
import type { SentRequest } from '../model/request.js'
import { itemsOf, type Value } from '../model/value.js'
import { BodyLimitError } from '../proxy/body-limits.js'
import { parseContentType } from '../proxy/content-type.js'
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

/** Every value of a request, the segments of its path included. */
export function valuesSent({ path, query, body }: SentRequest): Value[] {
  const params = [...Object.values(query), ...Object.values(body)]
  return [...path.split('/').filter(Boolean).map(decoded), ...params.flatMap(itemsOf)]
}
