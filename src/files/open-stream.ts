import { constants, createReadStream, openSync, statSync } from 'node:fs'
import { Socket } from 'node:net'
import { addAbortSignal, type Readable } from 'node:stream'

const CHUNK_BYTES = 256 * 1024

/**
 * The bytes of a file, a device or a pipe. What may never be written to is not read as a file, since
 * Node cannot exit while such a read waits; and Linux does not open a socket by the name `/dev/stdin`.
 */
export function openStream(file: string, signal?: AbortSignal): Readable {
  const stats = statSync(file, { bigint: true })
  let stream: Readable
  if (file === '/dev/stdin' && !stats.isFile()) stream = process.stdin
  else if (stats.isFIFO() && process.platform === 'linux')
    stream = new Socket({ fd: openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
  else stream = createReadStream(file, { highWaterMark: CHUNK_BYTES })
  return signal ? addAbortSignal(signal, stream) : stream
}
