import { Decompress } from 'fzstd'

const MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd])
/** HTTP does not allow a zstd window to be larger than this. */
const MAX_WINDOW_BYTES = 8 * 1024 * 1024
/** The decoder moves its whole window for each block, however small. */
const MAX_BLOCKS = 4096

/** Node 20's zlib has no zstd. Throws `RangeError` past a limit, and another error for damaged data. */
export function unzstd(data: Buffer, { maxOutputLength }: { maxOutputLength: number }): Buffer {
  // The decoder allocates whatever a frame's header asks for.
  for (let at = data.indexOf(MAGIC); at >= 0; at = data.indexOf(MAGIC, at + 1)) {
    if (windowOf(data.subarray(at + MAGIC.length)) > Math.max(MAX_WINDOW_BYTES, maxOutputLength))
      throw new RangeError('the zstd window is too large')
  }
  const blocks: Uint8Array[] = []
  let size = 0
  new Decompress((block) => {
    size += block.length
    if (size > maxOutputLength || blocks.push(block) > MAX_BLOCKS)
      throw new RangeError('the zstd data is too large')
  }).push(data, true)
  return Buffer.concat(blocks)
}

/** A frame of a single segment gives the size of its content in place of a window size. */
function windowOf(header: Buffer): number {
  if (header.length < 2) throw new Error('the zstd frame is cut off')
  const flags = header.readUInt8(0)
  if (!(flags & 0x20)) return 2 ** (10 + (header.readUInt8(1) >> 3))
  const dictionaryBytes = (1 << (flags & 3)) >> 1
  return header.readUIntLE(1 + dictionaryBytes, Math.min(1 << (flags >> 6), 6))
}
