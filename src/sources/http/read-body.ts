import { promisify } from 'node:util'
import { brotliDecompress, gunzip, inflate } from 'node:zlib'
import { UnreadableError } from '../../model/errors.js'
import { cell } from '../../model/value.js'
import { unzstd } from './zstd.js'

const MAX_MB = 64
/** The most that one read may hold, over all its pages and after decompression. */
export const MAX_BYTES = MAX_MB * 1024 * 1024

type Decompress = (data: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>

const DECOMPRESSORS: Readonly<Record<string, Decompress>> = {
  gzip: promisify(gunzip),
  'x-gzip': promisify(gunzip),
  deflate: promisify(inflate),
  br: promisify(brotliDecompress),
  zstd: async (data, options) => unzstd(data, options),
  identity: (data) => Promise.resolve(data),
}

export function tooLarge(): UnreadableError {
  return new UnreadableError(`the read is larger than ${MAX_MB} MB; narrow it with a filter`)
}

/** The body as text, decompressed and decoded as its headers say. */
export async function readBody(
  body: AsyncIterable<Buffer>,
  headers: Readonly<Record<string, string>>,
): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of body) {
    size += chunk.length
    if (size > MAX_BYTES) throw tooLarge()
    chunks.push(chunk)
  }
  let data: Buffer = Buffer.concat(chunks)
  const encodings = headers['content-encoding']?.toLowerCase().match(/[^,\s]+/g) ?? []
  for (const encoding of encodings.reverse()) data = await decompressed(data, encoding)
  return decoded(data, /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1] ?? 'utf-8')
}

async function decompressed(data: Buffer, encoding: string): Promise<Buffer> {
  const decompress = cell(DECOMPRESSORS, encoding)
  if (!decompress) throw new UnreadableError('the reply is compressed in a way that is not supported')
  try {
    return await decompress(data, { maxOutputLength: MAX_BYTES })
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : new UnreadableError('the compressed reply is damaged')
  }
}

function decoded(data: Buffer, charset: string): string {
  // JSON is UTF-8 whatever its label says, and other text is hardly ever valid UTF-8 by chance.
  for (const label of ['utf-8', charset]) {
    try {
      // Replacing bad bytes would make two different values look alike.
      return new TextDecoder(label, { fatal: true }).decode(data)
    } catch {}
  }
  throw new UnreadableError('the reply is not valid text in its character set')
}
