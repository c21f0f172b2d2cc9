import type { IncomingHttpHeaders } from 'node:http'
import { decompress } from '../sources/http/decompress.js'
import type { BodyCopy } from './exchange.js'

export const MAX_DECODED_BYTES = 32 * 1024 * 1024

/** The whole body without its `Content-Encoding`. Undefined if it is cut off, damaged or over `limit`. */
export function decodedBody(
  copy: BodyCopy,
  headers: IncomingHttpHeaders,
  limit = MAX_DECODED_BYTES,
): Buffer | undefined {
  if (copy.truncated) return undefined
  if (copy.bytes.length === 0) return copy.bytes
  try {
    return decompress(copy.bytes, headers['content-encoding'], limit)
  } catch {
    return undefined
  }
}
