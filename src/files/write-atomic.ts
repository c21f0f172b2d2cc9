import { randomBytes } from 'node:crypto'
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { InputError, messageOf } from '../model/errors.js'
import { ownerMark, removeAtExit, removeLeftovers } from './leftovers.js'

/** The mode of any file that holds record values. */
export const PRIVATE = 0o600

/** Replaces `file` in one step, so that a reader or a crash never sees half of it. Creates its folder. */
export async function writeAtomic(
  file: string,
  content: string | Uint8Array | AsyncIterable<string | Uint8Array>,
  mode = 0o666,
): Promise<void> {
  await withDraft(dirname(file), async (draft) => {
    const handle = await open(draft, 'wx', mode)
    try {
      await writeFile(handle, content)
      await handle.sync()
    } finally {
      await handle.close()
    }
    await rename(draft, file)
  }).catch((error: unknown) => {
    throw unwritable(file, error)
  })
}

export function writeJson(file: string, data: unknown, mode?: number): Promise<void> {
  return writeAtomic(file, `${JSON.stringify(data, null, 2)}\n`, mode)
}

/** Removes an earlier run's output, which must not stand for a run that is cut short. */
export async function removeOutput(file: string): Promise<void> {
  await rm(file, { force: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOTDIR') throw unwritable(file, error)
  })
}

/**
 * Gives `work` a free name in `folder`, which it creates. Whatever has that name afterwards, or at exit, is removed.
 * If the process is killed, the next draft there removes it.
 */
export async function withDraft(folder: string, work: (draft: string) => Promise<unknown>): Promise<void> {
  const created = await mkdir(folder, { recursive: true })
  if (created === undefined) removeLeftovers(folder)
  const draft = join(folder, `.${ownerMark()}${randomBytes(6).toString('hex')}.tmp`)
  const remove = removeAtExit(draft)
  try {
    await work(draft)
  } finally {
    remove()
  }
}

export function unwritable(file: string, error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error
  const hint = 'Choose a place that can be written, or free some space.'
  return new InputError('file-unwritable', `cannot write it: ${messageOf(error)}`, hint, { file })
}
