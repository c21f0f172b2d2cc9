import type { Readable } from 'node:stream'
import type { BodyCopy } from './exchange.js'

export const NO_BODY: BodyCopy = { bytes: Buffer.alloc(0), truncated: false }

/** Keeps the first `limit` bytes of a stream that is being piped elsewhere. */
export function copyBody(stream: Readable, limit: number, cutOff?: Promise<unknown>): Promise<BodyCopy> {
  const chunks: Buffer[] = []
  let seen = 0
  stream.on('data', (chunk: Buffer) => {
    if (seen < limit) chunks.push(chunk.subarray(0, limit - seen))
    seen += chunk.length
  })
  return new Promise((resolve) => {
    const finish = (): void =>
      resolve({ bytes: joined(chunks.splice(0)), truncated: seen > limit || !stream.readableEnded })
    stream.once('end', finish).once('close', finish)
    void cutOff?.then(finish)
  })
}

/** `Buffer.concat` gives a small body a slice of a shared block, all of which a message to another thread would copy. */
function joined(chunks: readonly Buffer[]): Buffer {
  const bytes = Buffer.concat(chunks)
  return bytes.length < bytes.buffer.byteLength ? Buffer.from(new Uint8Array(bytes).buffer) : bytes
}
