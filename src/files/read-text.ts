import { stat } from 'node:fs/promises'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { redactUrl } from '../contract/database-url.js'
import { InputError, messageOf } from '../model/errors.js'
import { openStream } from './open-stream.js'

/** `captured` is for HARs, recordings and bundles. Node holds no longer text than that. */
export const FILE_LIMITS_MIB = { typed: 64, captured: 512 } as const
export type FileKind = keyof typeof FILE_LIMITS_MIB

const SMALLER: Record<FileKind, string> = {
  typed: 'Check that it is the right file, and take out what the check does not use.',
  captured: 'Check that it is the right file. Capture less at a time, or split it.',
}

/** Reads a file that a person may have saved: UTF-8, or UTF-16 with a BOM. `what` names the file in messages. */
export async function readText(file: string, what: string, kind: FileKind = 'typed'): Promise<string> {
  const bytes = await readBytes(file, what, kind)
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes)
    // No text file holds a NUL, but UTF-16 that lacks its BOM is full of them.
    if (!text.includes('\0')) return text
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_STRING_TOO_LONG') throw tooLarge(file, what, kind)
  }
  const problem = `the ${what} is neither UTF-8 nor UTF-16 with a BOM`
  throw new InputError('file-encoding', problem, 'Save it as UTF-8.', { file })
}

/** A file is refused by its size. A pipe or a device has none, and is read up to the limit. */
export async function readBytes(file: string, what: string, kind: FileKind = 'typed'): Promise<Buffer> {
  const limit = FILE_LIMITS_MIB[kind] * 2 ** 20
  const chunks: Buffer[] = []
  let length = 0
  try {
    if ((await stat(file)).size > limit) throw tooLarge(file, what, kind)
    for await (const chunk of openStream(file) as AsyncIterable<Buffer>) {
      length += chunk.length
      if (length > limit) throw tooLarge(file, what, kind)
      chunks.push(chunk)
    }
  } catch (error) {
    throw error instanceof InputError ? error : unreadableFile(file, what, error)
  }
  return Buffer.concat(chunks)
}

function tooLarge(file: string, what: string, kind: FileKind): InputError {
  const problem = `the ${what} is larger than the limit of ${FILE_LIMITS_MIB[kind]} MiB`
  return new InputError('file-too-large', problem, SMALLER[kind], { file })
}

export function unreadableFile(file: string, what: string, error: unknown): InputError {
  const causes: Record<string, string> = {
    ENOENT: 'there is no such file',
    EISDIR: 'it is a folder',
    EACCES: 'permission denied',
  }
  const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
  // A database URL may have been given in a file's place.
  return new InputError('file-unreadable', `cannot read the ${what}: ${cause}`, 'Check the path.', {
    file: redactUrl(file),
  })
}
