import { type BigIntStats, readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { queryInChild } from './child-query.js'

/** In a rollback mode, a writer is `reserved` until it first changes the file, and `exclusive` from then on. */
export type WriterLock = 'none' | 'reserved' | 'exclusive'

const RESERVED_BYTE = 0x40000001
const SHARED_BYTE = 0x40000002
const WRITE_LOCK = /^\d+: (?:POSIX|OFDLCK) +\w+ +WRITE +\S+ +(\w+):(\w+):(\d+) (\d+) (\d+|EOF)$/gm

/** With a journal in memory, only the lock shows that the file is half written. Linux lists locks. */
export async function writerLock(
  path: string,
  { ino, dev }: BigIntStats,
  isUrgent: boolean,
): Promise<WriterLock> {
  const listed = await listedLocks(isUrgent).catch(() => undefined)
  if (listed === undefined) return (await refusesReader(path)) ? 'exclusive' : 'none'
  const locks = [...listed.matchAll(WRITE_LOCK)].filter(([, , , inode]) => inode === String(ino))
  const on = (byte: number): RegExpExecArray[] =>
    locks.filter(([, , , , first, last]) => Number(first) <= byte && (last === 'EOF' || Number(last) >= byte))
  // Some file systems list another device than they give to `stat`, so only the reassuring answer needs it.
  if (on(SHARED_BYTE).length > 0) return 'exclusive'
  return on(RESERVED_BYTE).some(([, major, minor]) => deviceOf(major, minor) === dev) ? 'reserved' : 'none'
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
