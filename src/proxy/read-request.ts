import { groupBy } from '../model/collections.js'
import { sha256 } from '../model/digest.js'
import { InputError } from '../model/errors.js'
import { JSON_LIMITS, parseExactJson } from '../model/json.js'
import { eachToken } from '../model/json-tokens.js'
import type { Headers, SentRequest } from '../model/request.js'
import type { Params, Value } from '../model/value.js'
import { idHeaders, sentHeaders } from './app-headers.js'
import { BODY_LIMITS, BodyLimitError, requireWithin } from './body-limits.js'
import { type ContentType, decodeText, parseContentType } from './content-type.js'
import { type FormField, readForm, urlencoded } from './forms.js'
import { jsonFields } from './json-fields.js'

const LONGEST_RAW_BODY = 1024 * 1024

export interface RawRequest {
  readonly method: string
  /** A path with its query, or a full URL. */
  readonly url: string
  readonly contentType?: string | undefined
  readonly headers?: Headers | undefined
  /** Whole, and no longer compressed. */
  readonly body: Buffer
}

/** What a request sent. A body that cannot be read gives no fields. Throws `BodyLimitError`. */
export async function readRequest({
  method,
  url,
  contentType,
  headers = {},
  body,
}: RawRequest): Promise<SentRequest> {
  const [, path, query = ''] = /^(?:https?:\/\/[^/?#]*)?([^?#]*)(?:\?([^#]*))?/i.exec(url) ?? []
  const { fields, isPartial } = urlencoded(Buffer.from(query))
  const own = sentHeaders(headers, contentType)
  const ids = idHeaders(headers)
  return {
    method: method.toUpperCase(),
    path: path || '/',
    query: formFields(fields),
    ...(Object.keys(own).length > 0 && { headers: own }),
    ...(Object.keys(ids).length > 0 && { ids }),
    ...readBody(body, parseContentType(contentType)),
    ...(isPartial && { isGarbled: true }),
  }
}

export function formFields(fields: readonly FormField[]): Params {
  const byName = [...groupBy(fields, ([name]) => name)]
  return Object.fromEntries(
    byName.map(([name, all]) => [name, all[1] ? all.map(([, text]) => text) : all[0]![1]]),
  )
}

/** The body's text if it starts as a JSON object or array does, whatever its type says. */
export function jsonText(body: Buffer, { charset }: ContentType): string | undefined {
  const text = decodeText(body, charset)?.trimStart()
  return text !== undefined && /^[{[]/.test(text) ? text : undefined
}

function readBody(
  body: Buffer,
  type: ContentType,
): Pick<SentRequest, 'body' | 'json' | 'files' | 'isGarbled'> {
  // `curl -d` labels JSON as a form, and `fetch` labels it as plain text.
  const json = jsonText(body, type)
  if (json === undefined) {
    const form = readForm(body, type)
    const isGarbled = form ? form.isPartial : body.length > 0 && /json|form-data/.test(type.media)
    if (!form && !isGarbled && body.length > 0) return { body: { raw_body: rawValue(body, type) } }
    return {
      body: formFields(form?.fields ?? []),
      ...(form?.digests && { files: form.digests }),
      ...(isGarbled && { isGarbled }),
    }
  }
  requireFewMembers(json)
  try {
    const data = parseExactJson(json)
    const { fields, isAmbiguous } = jsonFields(data)
    return { body: fields, json: data, ...(isAmbiguous && { isGarbled: true }) }
  } catch (error) {
    if (error instanceof SyntaxError) return { body: {}, isGarbled: true }
    throw error instanceof InputError ? new BodyLimitError(JSON_LIMITS.depth, 'levels') : error
  }
}

/** A body that is neither a form nor JSON is a sent value too. One that no column is likely to hold stands as its digest. */
function rawValue(body: Buffer, { charset }: ContentType): Value {
  if (body.length > LONGEST_RAW_BODY) return `sha256:${sha256(body)}`
  return decodeText(body, charset) ?? { hex: body.toString('hex') }
}

/** Counting them costs a small part of what building them does. */
function requireFewMembers(json: string): void {
  let members = 0
  eachToken(json, (first) => {
    if ('{[:'.includes(first)) requireWithin(++members, BODY_LIMITS.jsonFields, 'fields')
  })
}
