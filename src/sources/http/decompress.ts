import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib'
import { UnreadableError } from '../../model/errors.js'
import { cell } from '../../model/value.js'
import { unzstd } from './zstd.js'

/** Each coding may cost as much as the size limit allows, so their number is limited too. */
const MAX_CODINGS = 5

const DECODERS: Readonly<Record<string, (data: Buffer, options: { maxOutputLength: number }) => Buffer>> = {
  identity: (data) => data,
  gzip: gunzipSync,
  'x-gzip': gunzipSync,
  br: brotliDecompressSync,
  zstd: unzstd,
  // Some servers leave out the zlib wrapper that the name promises.
  deflate: (data, options) => (hasZlibHeader(data) ? inflateSync : inflateRawSync)(data, options),
}

/** Undoes a `Content-Encoding`. Throws `UnreadableError`, or `RangeError` past `maxOutputLength`. */
export function decompress(body: Buffer, encoding: string | undefined, maxOutputLength: number): Buffer {
  const codings = encoding?.toLowerCase().match(/[^,\s]+/g) ?? []
  return [...codings].reduceRight((data, coding) => {
    const decode = codings.length <= MAX_CODINGS && cell(DECODERS, coding)
    if (!decode) throw new UnreadableError('the reply is compressed in a way that is not supported')
    try {
      return decode(data, { maxOutputLength })
    } catch (error) {
      throw error instanceof RangeError ? error : new UnreadableError('the compressed reply is damaged')
    }
  }, body)
}

function hasZlibHeader(data: Buffer): boolean {
  return data.length >= 2 && (data.readUInt8(0) & 0x0f) === 8 && data.readUInt16BE(0) % 31 === 0
}
