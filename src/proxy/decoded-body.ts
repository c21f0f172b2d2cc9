import type { IncomingHttpHeaders } from 'node:http'
import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib'
import { unzstd } from '../sources/http/zstd.js'
import type { BodyCopy } from './exchange.js'

export const MAX_DECODED_BYTES = 32 * 1024 * 1024
/** Each may cost as much as the limit. */
const MAX_CODINGS = 5

/** The whole body without its `Content-Encoding`. Undefined if it is cut off, damaged or over `limit`. */
export function decodedBody(
  copy: BodyCopy,
  headers: IncomingHttpHeaders,
  limit = MAX_DECODED_BYTES,
): Buffer | undefined {
  if (copy.truncated) return undefined
  if (copy.bytes.length === 0) return copy.bytes
  const codings = (headers['content-encoding'] ?? '').toLowerCase().split(',')
  if (codings.length > MAX_CODINGS) return undefined
  try {
    return codings.reduceRight((bytes, coding) => decode(bytes, coding.trim(), limit), copy.bytes)
  } catch {
    return undefined
  }
}

function decode(bytes: Buffer, coding: string, maxOutputLength: number): Buffer {
  switch (coding) {
    case '':
    case 'identity':
      return bytes
    case 'gzip':
    case 'x-gzip':
      return gunzipSync(bytes, { maxOutputLength })
    case 'br':
      return brotliDecompressSync(bytes, { maxOutputLength })
    case 'zstd':
      return unzstd(bytes, { maxOutputLength })
    case 'deflate':
      // Some servers leave out the zlib wrapper that the name promises.
      return (hasZlibHeader(bytes) ? inflateSync : inflateRawSync)(bytes, { maxOutputLength })
    default:
      throw new Error(`unknown content coding ${coding}`)
  }
}

function hasZlibHeader(bytes: Buffer): boolean {
  return (bytes.readUInt8(0) & 0x0f) === 8 && bytes.readUInt16BE(0) % 31 === 0
}
