// A save may store a token's digest, and queue the token in a mail. With unrelated masks, nothing would show that the
// one is the hash of the other, and a check would pass a link that is dead.
import { randomBytes } from 'node:crypto'
import { HASHES } from '../contract/expression.js'
import { cellMask, tokensIn } from '../model/mask.js'
import { looksRandom } from '../model/secret-names.js'
import { isJson, textOf } from '../model/value.js'
import { formatOf } from '../model/value-format.js'
import type { RecordedDatabase } from './recording.js'
import type { Secrets } from '../masking/secrets.js'
import { hashOf } from './stored-credentials.js'

/**
 * Each token that the app made and wrote beside its hash, where either is a credential, with its mask; and each such
 * hash, with the same hash of the mask.
 */
export function hashedTokens(
  { period }: RecordedDatabase,
  secrets: Secrets,
  sent: readonly string[],
): [string, string][] {
  const texts = period.changes.flatMap(({ after, columns }) =>
    Object.entries(after ?? {}).flatMap(([column, value]) =>
      columns.includes(column) && (typeof value === 'string' || isJson(value)) ? [textOf(value)] : [],
    ),
  )
  const digests = new Set(texts.filter((text) => /^[\da-f]{32,64}$/.test(text)))
  const tokens = digests.size > 0 ? [...new Set(texts.flatMap(tokensIn))] : []
  return tokens
    .filter((token) => looksRandom(token) && !sent.some((text) => text.includes(token)))
    .flatMap((token): [string, string][] => {
      const names = HASHES.filter((name) => digests.has(hashOf(name, token)))
      if (!names.some((name) => secrets.markOf(token) ?? secrets.markOf(hashOf(name, token)))) return []
      const mask = cellMask(randomBytes(16).toString('hex'), formatOf(token), token)
      return [
        [token, mask],
        ...names.map((name): [string, string] => [hashOf(name, token), hashOf(name, mask)]),
      ]
    })
}
