import { writeFile } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { InputError, messageOf } from '../model/errors.js'
import { keepEarlier } from './keep-earlier.js'
import { removeOutput, withDraft } from './write-atomic.js'

/** The size of a receipt, its salt and a JUnit file. An empty probe would fit even on a full disk. */
const PROBE_BYTES = 16 * 1024

/** Tests the folder before the write is made, since a run that fails afterwards cannot be repeated. */
export async function requireWritable(folder: string, named: string = folder): Promise<void> {
  try {
    await withDraft(folder, (probe) => writeFile(probe, Buffer.alloc(PROBE_BYTES), { flag: 'wx' }))
  } catch (error) {
    const hint = 'Name a folder that can be written, or free some space.'
    throw new InputError('file-unwritable', `cannot write into it: ${messageOf(error)}`, hint, {
      file: named,
    })
  }
}

/** Sets an earlier run's `file` aside, and shows that this run's can be written. */
export async function clearOutput(file: string): Promise<void> {
  await keepEarlier(dirname(file), [basename(file)])
  // A folder of that name is refused now, and not after the write.
  await removeOutput(file)
  await requireWritable(dirname(file), file)
}
