import { readFile } from 'node:fs/promises'
import { InputError, messageOf } from '../model/errors.js'

/** Reads a file that a person may have saved: UTF-8 with or without a BOM, or UTF-16. `what` names it. */
export async function readText(file: string, what: string): Promise<string> {
  let bytes: Buffer
  try {
    bytes = await readFile(file)
  } catch (error) {
    throw unreadableFile(file, what, error)
  }
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes)
  } catch {
    throw new InputError('file-encoding', `the ${what} is neither UTF-8 nor UTF-16`, 'Save it as UTF-8.', {
      file,
    })
  }
}

/** Tells UTF-16 by its BOM, or by the zero byte beside a first ASCII character. */
export function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be'
  return 'utf-8'
}

export function unreadableFile(file: string, what: string, error: unknown): InputError {
  const causes: Record<string, string> = {
    ENOENT: 'there is no such file',
    EISDIR: 'it is a folder',
    EACCES: 'permission denied',
  }
  const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
  return new InputError('file-unreadable', `cannot read the ${what}: ${cause}`, 'Check the path.', { file })
}
