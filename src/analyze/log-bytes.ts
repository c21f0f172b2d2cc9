import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { openStream } from '../files/open-stream.js'
import { unreadableFile } from '../files/read-text.js'
import { InputError, messageOf } from '../model/errors.js'

const CHUNK_BYTES = 256 * 1024

export function isGzip([first, second]: Uint8Array): boolean {
  return first === 0x1f && second === 0x8b
}

/** The file as chunks of UTF-8, whether it is gzipped or UTF-16. It is read once, so a pipe will do. */
export async function* logBytes(file: string, what: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  try {
    let { head, chunks } = await peek(openStream(file, signal))
    if (isGzip(head)) {
      // The reader of the last stream sees any error.
      const unzipped = pipeline(
        Readable.from(chunks),
        createGunzip({ chunkSize: CHUNK_BYTES }),
        () => undefined,
      )
      ;({ head, chunks } = await peek(unzipped))
    }
    const encoding = getBOMEncoding(head) ?? 'utf-8'
    if (encoding === 'utf-8') return yield* chunks
    const decoder = new TextDecoder(encoding)
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }))
  } catch (error) {
    if (signal?.aborted) throw error
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw unreadableFile(file, what, error)
    const hint = 'Copy it again, or unpack what is left with gzip -dc and analyze that.'
    throw new InputError('file-damaged', `the gzipped ${what} is damaged: ${messageOf(error)}`, hint, {
      file,
    })
  }
}

async function peek(source: Readable): Promise<{ head: Buffer; chunks: AsyncIterable<Buffer> }> {
  const rest: AsyncIterableIterator<Buffer> = source[Symbol.asyncIterator]()
  let head = Buffer.alloc(0)
  while (head.length < 2) {
    const next = await rest.next()
    if (next.done) break
    head = Buffer.concat([head, next.value])
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    yield head
    yield* rest
  }
  return { head, chunks: chunks() }
}
