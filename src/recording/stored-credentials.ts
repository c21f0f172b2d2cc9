// A save may store a credential that it sent, such as a webhook's secret, as it is or as a plain hash. If the request
// and the cell had unrelated masks, the cell would look like a key that the app made, and any other key would pass.
import { createHash, randomBytes } from 'node:crypto'
import { sentMask } from '../model/mask.js'
import { type Row, textOf } from '../model/value.js'
import type { RecordedDatabase } from './recording.js'
import { spellingsOf } from './secrets.js'

const HASHES = ['md5', 'sha1', 'sha256']

export interface StoredCredential {
  readonly sent: string
  /** It stands for the credential in the request and in the cells. */
  readonly mask: string
  /** Each hash of the credential, with the same hash of the mask, which takes its place. */
  readonly hashes: readonly (readonly [string, string])[]
}

/** Those of the sent credentials that the save wrote. One that a row held before is how the request signed in. */
export function storedCredentials(
  { period: { changes }, before }: RecordedDatabase,
  credentials: readonly string[],
): StoredCredential[] {
  const written = changes.flatMap(({ after }) => (after ? [after] : []))
  const older = [
    ...changes.flatMap((change) => (change.before ? [change.before] : [])),
    ...Object.values(before).flatMap(({ rows }) => rows),
  ]
  const isNew = (text: string): boolean => written.some(holderOf(text)) && !older.some(holderOf(text))
  return credentials.flatMap((sent) => {
    const mask = sentMask(randomBytes(16).toString('hex'))
    const hashes = HASHES.map((name) => [hashOf(name, sent), hashOf(name, mask)] as const)
    return isNew(sent) || hashes.some(([hash]) => isNew(hash)) ? { sent, mask, hashes } : []
  })
}

function hashOf(name: string, text: string): string {
  return createHash(name).update(text).digest('hex')
}

function holderOf(text: string): (row: Row) => boolean {
  const spellings = [...spellingsOf(text)]
  return (row) =>
    Object.values(row).some((value) => {
      const own = textOf(value ?? '')
      return own === text || spellings.some((one) => own.includes(one))
    })
}
