import { rm, writeFile } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { InputError, messageOf } from '../model/errors.js'
import { keepEarlier } from './keep-earlier.js'
import { draftIn, removeOutput } from './write-atomic.js'

/** Room for a receipt, its salt and a JUnit file. A full disk still takes an empty file. */
const TRIAL_BYTES = 16 * 1024

/** Found out before a write, since afterwards the run cannot be repeated. */
export async function requireWritable(folder: string, named: string = folder): Promise<void> {
  try {
    const trial = await draftIn(folder)
    await writeFile(trial, Buffer.alloc(TRIAL_BYTES), { flag: 'wx' }).finally(() =>
      rm(trial, { force: true }),
    )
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
