import { readFileSync } from 'node:fs'
import { UnreadableError } from '../../model/errors.js'

/** The certificate or key that a setting of the URL names. */
export function tlsFile(setting: string, path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path)
  } catch {
    throw new UnreadableError(`the file that ${setting} names cannot be read`)
  }
}
