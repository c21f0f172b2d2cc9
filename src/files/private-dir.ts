import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ownerMark, removeAtExit, removeLeftovers } from './leftovers.js'
import { messageOf, UnreadableError } from '../model/errors.js'

/** A temporary folder of mode 0700, for working copies that hold record values. */
export interface PrivateDir {
  readonly path: string
  remove(): void
}

let isSwept = false

/** Removes the folders of killed processes, once. */
export function sweepPrivateDirs(): void {
  if (isSwept) return
  isSwept = true
  removeLeftovers(tmpdir())
}

/** The folder goes on `remove`, at exit or, after a kill, when readback next starts. */
export function privateDir(): PrivateDir {
  sweepPrivateDirs()
  try {
    const path = mkdtempSync(join(tmpdir(), ownerMark()))
    return { path, remove: removeAtExit(path) }
  } catch (error) {
    throw new UnreadableError(`cannot make a working folder (set TMPDIR to another): ${messageOf(error)}`)
  }
}
