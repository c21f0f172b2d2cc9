// A save may store a credential that it sent, such as a webhook's secret, as it is or as a plain hash. If the request
// and the cell had unrelated masks, the cell would look like a key that the app made, and any other key would pass.
import { createHash, randomBytes } from 'node:crypto'
import { HASHES } from '../contract/expression.js'
import { sentMask } from '../model/mask.js'
import { cell, type Row, textOf } from '../model/value.js'
import type { RecordedDatabase } from './recording.js'
import { spellingsOf } from './secrets.js'

const BASE64 = /^[\w+/-]{8,4096}={0,2}$/
/** A shorter text may stand in a cell by chance. */
const SHORTEST_TELLING = 6

export interface StoredCredential {
  readonly sent: string
  /** It stands for the credential in the request and in the cells. */
  readonly mask: string
  /** Each hash of the credential, with the same hash of the mask, which takes its place. */
  readonly hashes: readonly (readonly [string, string])[]
}

/**
 * Those of the credentials that the save wrote, or that its form sent back to the row which took its other `values`.
 * One that any other row held before is how the request signed in.
 */
export function storedCredentials(
  { period: { changes }, before }: RecordedDatabase,
  credentials: readonly string[],
  values: readonly string[],
): StoredCredential[] {
  const sent = new Set(values.filter(({ length }) => length >= SHORTEST_TELLING))
  const edited = changes.flatMap(({ before: old, after, columns }) =>
    old && after && columns.some((column) => sent.has(textOf(cell(after, column) ?? ''))) ? [after] : [],
  )
  const written = changes.flatMap(({ after }) => (after ? [after] : []))
  const older = [
    ...changes.flatMap((change) => (change.before ? [change.before] : [])),
    ...Object.values(before).flatMap(({ rows }) => rows),
  ]
  const isNew = (text: string): boolean => {
    const holds = holderOf(text)
    return written.some(holds) && !older.some(holds)
  }
  return credentials.flatMap((value) => {
    const mask = newMask()
    const hashes = HASHES.map((name) => [hashOf(name, value), hashOf(name, mask)] as const)
    const isStored = isNew(value) || edited.some(holderOf(value)) || hashes.some(([hash]) => isNew(hash))
    return isStored ? { sent: value, mask, hashes } : []
  })
}

/** The written cells that hold a credential in base64, as `user:password` often is, each with a mask of its own. */
export function encodedCredentials(
  { period }: RecordedDatabase,
  credentials: readonly string[],
): [string, string][] {
  const telling = credentials.filter(({ length }) => length >= SHORTEST_TELLING)
  return period.changes
    .flatMap(({ after = {} }) => (telling.length > 0 ? Object.values(after) : []))
    .filter((value) => typeof value === 'string')
    .filter((text) => BASE64.test(text) && telling.some((one) => Buffer.from(text, 'base64').includes(one)))
    .map((text) => [text, newMask()])
}

function newMask(): string {
  return sentMask(randomBytes(16).toString('hex'))
}

export function hashOf(name: string, text: string): string {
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
