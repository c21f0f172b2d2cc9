import { type BigIntStats, readFileSync, realpathSync, statSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { queryInChild } from './child-query.js'

/** In a rollback mode, a writer is `reserved` until it first changes the file, and `exclusive` from then on. */
export type WriterLock = 'none' | 'reserved' | 'exclusive'

const RESERVED_BYTE = 0x40000001
const SHARED_BYTE = 0x40000002
/** In the `-shm` file. */
const WAL_WRITE_BYTE = 120
const WRITE_LOCK = /^\d+: (?:POSIX|OFDLCK) +\w+ +WRITE +\S+ +(\w+):(\w+):(\d+) (\d+) (\d+|EOF)$/gm

/** With a journal in memory, only the lock shows that the file is half written. Linux lists locks. */
export async function writerLock(
  path: string,
  { ino, dev }: BigIntStats,
  isUrgent: boolean,
): Promise<WriterLock> {
  const listed = await listedLocks(isUrgent).catch(() => undefined)
  if (listed === undefined) return (await refusesReader(path)) ? 'exclusive' : 'none'
  return lockIn(listed, { ino, dev })
}

/**
 * SQLite has one writer at a time, so no open writer can be older than a write that landed. An exclusive lock does
 * not count, because an app may keep one forever, and no snapshot is taken while it changes the file.
 */
export async function openWriters(path: string, moment: 'before' | 'after'): Promise<string[]> {
  if (moment === 'before') return []
  try {
    const [listed, file] = [await listedLocks(false), realpathSync(path)]
    const index = statSync(`${file}-shm`, { bigint: true, throwIfNoEntry: false })
    const isWriting =
      (index && locksOn(listed, index, WAL_WRITE_BYTE).includes(index.dev)) ||
      lockIn(listed, statSync(file, { bigint: true })) === 'reserved'
    return isWriting ? ['writer'] : []
  } catch {
    // Locks are not listed here, or the file is gone, which the snapshot will show.
    return []
  }
}

type Inode = Pick<BigIntStats, 'ino' | 'dev'>

/** The device of each write lock on that byte of a file with that inode. */
function locksOn(listed: string, { ino }: Inode, byte: number): bigint[] {
  return [...listed.matchAll(WRITE_LOCK)].flatMap(([, major, minor, inode, first, last]) =>
    inode === String(ino) && Number(first) <= byte && (last === 'EOF' || Number(last) >= byte)
      ? [deviceOf(major, minor)]
      : [],
  )
}

function lockIn(listed: string, file: Inode): WriterLock {
  // Some file systems list locks under another device than `stat` gives, so the device must match only to say "no
  // writer".
  if (locksOn(listed, file, SHARED_BYTE).length > 0) return 'exclusive'
  return locksOn(listed, file, RESERVED_BYTE).includes(file.dev) ? 'reserved' : 'none'
}

function deviceOf(majorHex = '0', minorHex = '0'): bigint {
  const [major, minor] = [BigInt(`0x${majorHex}`), BigInt(`0x${minorHex}`)]
  return (major << 8n) | (minor & 0xffn) | ((minor & ~0xffn) << 12n)
}

/**
 * The kernel takes many milliseconds over this list, unless it has just made one, so it is read off the
 * main thread. Between the writes of a busy app there is no time for that detour.
 */
async function listedLocks(isUrgent: boolean): Promise<string> {
  return isUrgent ? readFileSync('/proc/locks', 'latin1') : readFile('/proc/locks', 'latin1')
}

/** Where locks are not listed: takes a reader's lock for an instant. */
export function refusesReader(file: string): Promise<boolean> {
  return queryInChild({ file, sql: 'PRAGMA schema_version', params: {}, maxRows: 1 }, 5000).then(
    () => false,
    () => true,
  )
}
