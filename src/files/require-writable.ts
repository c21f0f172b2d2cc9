import { access, constants, mkdir } from 'node:fs/promises'
import { InputError, messageOf } from '../model/errors.js'

/** Found out before a write, since afterwards the run cannot be repeated. */
export async function requireWritable(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true })
    await access(folder, constants.W_OK)
  } catch (error) {
    const hint = 'Give --out a folder that can be written.'
    throw new InputError('file-unwritable', `cannot write into it: ${messageOf(error)}`, hint, {
      file: folder,
    })
  }
}
