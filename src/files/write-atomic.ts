import { randomBytes } from 'node:crypto'
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { InputError, messageOf } from '../model/errors.js'

/** The mode of any file that holds record values. */
export const PRIVATE = 0o600

/** Replaces `file` in one step, so that a reader or a crash never sees half of it. Creates its folder. */
export async function writeAtomic(
  file: string,
  content: string | Uint8Array | AsyncIterable<string>,
  mode = 0o666,
): Promise<void> {
  const draft = join(dirname(file), `.${basename(file)}.${randomBytes(6).toString('hex')}.tmp`)
  try {
    await mkdir(dirname(file), { recursive: true })
    const handle = await open(draft, 'wx', mode)
    try {
      await writeFile(handle, content)
      await handle.sync()
    } finally {
      await handle.close()
    }
    await rename(draft, file)
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined)
    if (!(error instanceof Error && 'syscall' in error)) throw error
    const hint = 'Choose a place that can be written, or free some space.'
    throw new InputError('file-unwritable', `cannot write it: ${messageOf(error)}`, hint, { file })
  }
}

export function writeJson(file: string, data: unknown, mode?: number): Promise<void> {
  return writeAtomic(file, `${JSON.stringify(data, null, 2)}\n`, mode)
}
