// The first 100 bytes of a database, as https://www.sqlite.org/fileformat2.html lays them out.

export const HEADER_BYTES = 100
export const MAGIC = 'SQLite format 3\0'

const PAGE_SIZE = 16
const WRITE_VERSION = 18
const READ_VERSION = 19
const RESERVED = 20
const CHANGE_COUNTER = 24
const PAGE_COUNT = 28
const VALID_FOR = 92
/** The magic and page size; the layout of a page; the schema's cookie and format; the text encoding. */
const FORMAT = [
  [0, 18],
  [20, 24],
  [40, 48],
  [56, 60],
] as const
/** For a file that has no header yet. */
const USUAL_PAGE_SIZE = 4096

/** Undefined if the header names an impossible size. */
export function pageSizeOf(header: Buffer): number | undefined {
  if (header.length < HEADER_BYTES || header[0] === 0) return USUAL_PAGE_SIZE
  const stored = header.readUInt16BE(PAGE_SIZE)
  if (stored === 1) return 65_536
  return stored >= 512 && (stored & (stored - 1)) === 0 ? stored : undefined
}

export function isWalMode(header: Buffer): boolean {
  return header[WRITE_VERSION] === 2
}

/** Bytes at the end of each page that belong to an extension. */
export function reservedBytes(header: Buffer): number {
  return header[RESERVED] ?? 0
}

/** How many pages SQLite would use of a file that has `stored`. It calls one with too few damaged. */
export function pagesInUse(header: Buffer, stored: number): number {
  return (hasPageCount(header) && header.readUInt32BE(PAGE_COUNT)) || stored
}

function hasPageCount(header: Buffer): boolean {
  return header.readUInt32BE(CHANGE_COUNTER) === header.readUInt32BE(VALID_FOR)
}

/** Whether equal records mean equal rows under both headers. */
export function sameFormat(a: Buffer, b: Buffer): boolean {
  return FORMAT.every(([from, to]) => a.compare(b, from, to, from, to) === 0)
}

/** The header for a file that has no log. A new `revision` makes an open connection drop its cached pages. */
export function mirrorHeader(original: Buffer, revision: number): Buffer {
  const header = Buffer.from(original)
  for (const at of [WRITE_VERSION, READ_VERSION]) if (header[at] === 2) header[at] = 1
  header.writeUInt32BE(revision >>> 0, CHANGE_COUNTER)
  header.writeUInt32BE((hasPageCount(original) ? revision : ~revision) >>> 0, VALID_FOR)
  return header
}
