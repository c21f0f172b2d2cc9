import { UnreadableError } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'
import { decompress } from './decompress.js'

const MAX_MB = 64
/** The most that one read may hold, over all its pages and after decompression. */
export const MAX_BYTES = MAX_MB * 1024 * 1024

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
  try {
    const data = decompress(Buffer.concat(chunks), headers['content-encoding'], MAX_BYTES)
    return decoded(data, /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1] ?? 'utf-8')
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : error
  }
}

function decoded(data: Buffer, charset: string): string {
  // JSON is UTF-8 whatever its label says, and other text is hardly ever valid UTF-8 by chance.
  for (const label of ['utf-8', charset]) {
    // Replacing bad bytes would make two different values look alike.
    const text = orNothing(() => new TextDecoder(label, { fatal: true }).decode(data))
    if (text !== undefined) return text
  }
  throw new UnreadableError('the reply is not valid text in its character set')
}
