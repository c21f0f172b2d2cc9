import { readFileSync } from 'node:fs'
import { queryInChild } from './child-query.js'

/** The first of the bytes that readers share, and that a writer locks while it changes the file. */
const SHARED_FIRST = 0x40000002
const WRITE_LOCK = /^\d+: (?:POSIX|OFDLCK) +\w+ +WRITE +\S+ +\w+:\w+:(\d+) (\d+) (\d+|EOF)$/gm

/**
 * Whether a writer holds the exclusive lock on a database in a rollback mode. With its journal in memory,
 * nothing else shows that the file is half written. Linux lists locks, so there none need be taken.
 */
export async function isWriteLocked(path: string, inode: bigint): Promise<boolean> {
  const locks = listedLocks()
  if (locks === undefined) return refusesReader(path)
  return [...locks.matchAll(WRITE_LOCK)].some(
    ([, file, first, last]) =>
      file === String(inode) &&
      Number(first) <= SHARED_FIRST &&
      (last === 'EOF' || Number(last) >= SHARED_FIRST),
  )
}

function listedLocks(): string | undefined {
  try {
    return readFileSync('/proc/locks', 'latin1')
  } catch {
    return undefined
  }
}

/** Takes a reader's lock for an instant. */
export function refusesReader(file: string): Promise<boolean> {
  return queryInChild({ file, sql: 'PRAGMA schema_version', params: {}, maxRows: 1 }, 5000).then(
    () => false,
    () => true,
  )
}
