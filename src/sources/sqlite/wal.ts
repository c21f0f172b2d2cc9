import { closeSync, readSync } from 'node:fs'
import { endianness } from 'node:os'
import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { descriptorOf, openSideFile, readInto, readStart } from './app-file.js'
import type { CommitTrail } from './commit-trail.js'

export const WAL_HEADER_BYTES = 32
const FRAME_HEADER_BYTES = 24
const LITTLE_ENDIAN_MAGIC = 0x377f0682
const BIG_ENDIAN_MAGIC = 0x377f0683
const FORMAT_VERSION = 3_007_000
const INDEX_HEADER_BYTES = 48
const MAX_FRAMES_A_READ = 64

type Checksum = readonly [number, number]

/** A place in a log: its start, or just after a commit. Frames past the last commit may yet be overwritten. */
export interface WalCursor {
  readonly header: Buffer
  readonly frames: number
  readonly checksum: Checksum
  /** The database's size after the commit. */
  readonly pageCount: number | undefined
}

/** Undefined if the header is not that of a log with such pages. */
export function startOfLog(header: Buffer, pageSize: number): WalCursor | undefined {
  const checksum = storedChecksum(header, 24)
  const valid =
    [LITTLE_ENDIAN_MAGIC, BIG_ENDIAN_MAGIC].includes(header.readUInt32BE(0)) &&
    header.readUInt32BE(4) === FORMAT_VERSION &&
    header.readUInt32BE(8) === pageSize &&
    same(checksum, extend([0, 0], header.subarray(0, 24), header))
  return valid ? { header, frames: 0, checksum, pageCount: undefined } : undefined
}

/**
 * Hands `put` the last version of each page that was committed after the cursor, in one reused buffer,
 * and returns the cursor after that. Undefined if the log lacks commits that it is known to have had:
 * it is damaged, or was reset.
 */
export async function readCommits(
  database: string,
  from: WalCursor,
  put: (page: number, bytes: Buffer) => void,
  trail?: CommitTrail,
): Promise<WalCursor | undefined> {
  const promised = framesInIndex(database, from.header)
  const log = openSideFile(`${database}-wal`)
  if (log === undefined) return undefined
  try {
    const last = Buffer.allocUnsafe(FRAME_HEADER_BYTES)
    if (from.frames > 0) readInto(log, last, offsetOf(from.frames - 1, from.header))
    if (from.frames > 0 && !same(storedChecksum(last, 16), from.checksum)) return undefined
    const { cursor, frameOf } = await findCommits(log, from, trail)
    if (cursor.frames < promised) return undefined
    const bytes = Buffer.allocUnsafe(from.header.readUInt32BE(8))
    for (const [page, frame] of frameOf) {
      if (page > (cursor.pageCount ?? 0)) continue
      put(page, readInto(log, bytes, offsetOf(frame, from.header) + FRAME_HEADER_BYTES))
      await yieldToEventLoop()
    }
    return cursor
  } finally {
    closeSync(log)
  }
}

/** A reset overwrites the log from its start, so the commits after the cursor mostly still stand at its end. */
export async function readEarlierLog(database: string, from: WalCursor, trail: CommitTrail): Promise<void> {
  const log = openSideFile(`${database}-wal`)
  if (log === undefined) return
  try {
    await findCommits(log, from, trail)
  } finally {
    closeSync(log)
  }
}

/** The log's salt, which each reset changes, and the number of a frame. */
export function positionOf({ header, frames }: WalCursor): string {
  return `${header.toString('hex', 16, 24)}:${frames}`
}

async function findCommits(
  log: number,
  from: WalCursor,
  trail: CommitTrail | undefined,
): Promise<{ cursor: WalCursor; frameOf: Map<number, number> }> {
  const { header } = from
  const frameBytes = FRAME_HEADER_BYTES + header.readUInt32BE(8)
  const [frameOf, uncommitted] = [new Map<number, number>(), new Map<number, number>()]
  trail?.dropUncommitted()
  let cursor = from
  let { frames, checksum } = from
  // Mostly there is nothing new, so the first read is small.
  for (let buffer = Buffer.allocUnsafe(frameBytes); ; ) {
    const length = readSync(log, buffer, 0, buffer.length, offsetOf(frames, header))
    for (let at = 0; at < buffer.length; at += frameBytes) {
      const frame = buffer.subarray(at, at + frameBytes)
      const [page, pageCount] = [frame.readUInt32BE(0), frame.readUInt32BE(4)]
      const isOurs = at + frameBytes <= length && page > 0 && header.compare(frame, 8, 16, 16, 24) === 0
      if (!isOurs) return { cursor, frameOf }
      checksum = extend(checksum, frame.subarray(0, 8), header)
      checksum = extend(checksum, frame.subarray(FRAME_HEADER_BYTES), header)
      if (!same(checksum, storedChecksum(frame, 16))) return { cursor, frameOf }
      uncommitted.set(page, frames++)
      trail?.addPage(page, frame.subarray(FRAME_HEADER_BYTES))
      if (pageCount === 0) continue
      for (const entry of uncommitted) frameOf.set(...entry)
      uncommitted.clear()
      cursor = { header, frames, checksum, pageCount }
      trail?.commit(positionOf(cursor), pageCount)
    }
    if (buffer.length < MAX_FRAMES_A_READ * frameBytes) buffer = Buffer.allocUnsafe(4 * buffer.length)
    await yieldToEventLoop()
  }
}

/**
 * A damaged frame looks like the log's end, and would hide every later commit. The app's own index of
 * the log, where it has one that we may read, says how many frames are committed.
 */
function framesInIndex(database: string, header: Buffer): number {
  let index: Buffer
  try {
    index = readStart(descriptorOf(`${database}-shm`), 2 * INDEX_HEADER_BYTES)
  } catch {
    return 0
  }
  const [first, second] = [index.subarray(0, INDEX_HEADER_BYTES), index.subarray(INDEX_HEADER_BYTES)]
  if (!first.equals(second) || !first.subarray(32, 40).equals(header.subarray(16, 24))) return 0
  return endianness() === 'LE' ? first.readUInt32LE(16) : first.readUInt32BE(16)
}

function offsetOf(frame: number, header: Buffer): number {
  return WAL_HEADER_BYTES + frame * (FRAME_HEADER_BYTES + header.readUInt32BE(8))
}

/** The magic sets the byte order in which data is summed. The sums are stored big-endian either way. */
function extend([first, second]: Checksum, bytes: Buffer, header: Buffer): Checksum {
  const littleEndian = header.readUInt32BE(0) === LITTLE_ENDIAN_MAGIC
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  for (let at = 0; at < bytes.length; at += 8) {
    first = (first + words.getInt32(at, littleEndian) + second) | 0
    second = (second + words.getInt32(at + 4, littleEndian) + first) | 0
  }
  return [first, second]
}

function storedChecksum(bytes: Buffer, at: number): Checksum {
  return [bytes.readInt32BE(at), bytes.readInt32BE(at + 4)]
}

function same(a: Checksum, b: Checksum): boolean {
  return a[0] === b[0] && a[1] === b[1]
}
