// A value that only looks like a key may be one that the check has to follow, such as a share's code. So those that a
// save sends stay readable until the system of record has shown what they are.
import { randomBytes } from 'node:crypto'
import { HASHES } from '../contract/expression.js'
import { decoded } from '../contract/route-params.js'
import { credentialCells, keyCells } from '../masking/credential-cells.js'
import { Redactor } from '../masking/redact-text.js'
import type { Secrets } from '../masking/secrets.js'
import { referenceMask } from '../model/mask.js'
import { isScopeHeader } from '../model/request.js'
import { isKeyHeader, isRandomKey, isSecretNumber } from '../model/secret-keys.js'
import { looksRandom } from '../model/secret-names.js'
import { isNumber, type Row, type Value } from '../model/value.js'
import { isWriteMethod } from '../proxy/methods.js'
import { guardsIn, isData } from './form-guards.js'
import type { RecordedDatabase, RecordedExchange } from './recording.js'
import { redactExchange } from './redact.js'
import { hashOf } from './stored-credentials.js'

/** A shorter text may stand in a random one by chance. */
const SHORTEST_TELLING = 6

/** A token of such a table or column names its row, as an invitation's does. It signs nobody in. */
const ONE_TIME = /invit|reset|verif|confirm|activat|unsubscri|unlock|recover/i

type CellKind = 'credential' | 'key' | 'plain'

/** Notes the random values of the requests, before anything is masked. */
export function holdKeys(
  exchanges: readonly RecordedExchange[],
  given: string,
  { held, guards }: Secrets,
): void {
  const collector = new Redactor({
    hide: (value) => value,
    known: (value) => void (isRandomKey(value) && !held.has(value) && held.set(value, 'field')),
    replaceIn: (text) => text,
    isOpen: (value) => Boolean(held.set(value, 'key')),
  })
  const writes = exchanges.filter(({ method }) => isWriteMethod(method))
  guards.push(...guardsIn(writes, given))
  for (const write of writes) {
    redactExchange({ ...write, location: undefined, response_text: undefined }, collector, collector)
    for (const [name, value] of Object.entries(write.request_headers ?? {}))
      if (isKeyHeader(name, value)) held.set(value, isScopeHeader(name) ? 'scope' : 'key')
  }
  for (const { url } of writes) for (const segment of keysInPath(url)) held.set(segment, 'address')
  for (const { url } of exchanges)
    for (const segment of keysInPath(url)) if (!held.has(segment)) held.set(segment, 'link')
}

/**
 * With no database, the replies are the record: what none of them gives as a value is nothing that a check can follow,
 * unless the user has `named` it as a param.
 */
export function settleByReplies(
  exchanges: readonly RecordedExchange[],
  named: readonly Value[],
  secrets: Secrets,
): void {
  const isShown = (value: string, replies = exchanges): boolean =>
    replies.some(({ response_text }) => response_text?.includes(JSON.stringify(value)))
  for (const [value, role] of secrets.held) {
    if (isShown(value)) continue
    if (role === 'key' || role === 'link') secrets.release(value)
    if (role === 'address' && !named.includes(value) && !isEncodedText(value)) maskAsReference(value, secrets)
  }
  const data = exchanges.filter(({ response_type }) => !/html/i.test(response_type ?? ''))
  for (const { value, isNamed } of secrets.guards)
    if (isNamed && !isShown(value, data)) secrets.release(value)
}

/** Masks the held values that are no record's. Gives the masks of those that the check can follow all the same. */
export function settleByRows(database: RecordedDatabase, secrets: Secrets): [string, string][] {
  const { tables, changes } = database.period
  const [isCredentialCell, isKeyCell] = [credentialCells(tables), keyCells(tables)]
  for (const guard of secrets.guards) if (!isData(guard, database)) secrets.release(guard.value)
  for (const token of oneTimeTokens(database, secrets)) secrets.held.set(token, 'address')
  const wanted = new Set([...secrets.held.keys()].map((value) => value.toLowerCase()))
  const older = new Map<string, Set<CellKind>>()
  const written = new Map<string, Set<CellKind>>()
  const note = (places: typeof older, table: string, row: Row = {}): void => {
    for (const [column, stored] of Object.entries(row)) {
      const value = isNumber(stored) && isKeyCell(table, row, column) ? stored.num : stored
      if (typeof value !== 'string' || !wanted.has(value.toLowerCase())) continue
      const kind = isKeyCell(table, row, column) || isSecretNumber(column, value) ? 'key' : 'plain'
      const kinds = places.get(value.toLowerCase()) ?? new Set()
      places.set(value.toLowerCase(), kinds.add(isCredentialCell(table, row, column) ? 'credential' : kind))
    }
  }
  for (const [table, { rows }] of Object.entries(database.before))
    for (const row of rows) note(older, table, row)
  for (const { table, before, after } of changes) {
    note(older, table, before)
    note(written, table, after)
  }
  return [...secrets.held].flatMap(([value, role]): [string, string][] => {
    const [was, is] = [older.get(value.toLowerCase()), written.get(value.toLowerCase())]
    if (role === 'scope' || (role === 'field' && (was || !is?.has('key')))) return []
    const kinds = was ?? (role === 'link' || role === 'address' ? is : undefined)
    if (kinds?.has('plain') && kinds.size === 1) return []
    if (role === 'address' && !was && isEncodedText(value)) return []
    if (role === 'address' || (role === 'key' && was?.has('key') && !was.has('credential')))
      return [[value, maskAsReference(value, secrets)]]
    secrets.release(value)
    if (role !== 'link') secrets.sent.add(value)
    return []
  })
}

function maskAsReference(value: string, secrets: Secrets): string {
  const mask = referenceMask(randomBytes(16).toString('hex'))
  secrets.addStored(value, mask)
  return mask
}

/** The sent credentials that stand in an older row as its one-time token. */
function oneTimeTokens({ before, period }: RecordedDatabase, { sent }: Secrets): string[] {
  const rows = [
    ...Object.entries(before).flatMap(([table, { rows }]) => rows.map((row) => ({ table, row }))),
    ...period.changes.map(({ table, before: row = {} }) => ({ table, row })),
  ]
  return rows.flatMap(({ table, row }) =>
    Object.entries(row).flatMap(([column, value]) =>
      typeof value === 'string' &&
      sent.has(value) &&
      looksRandom(value) &&
      ONE_TIME.test(`${table} ${column}`)
        ? value
        : [],
    ),
  )
}

/** Tells whether a value was made from a sent one, as its hash is. Masked, it would pass for random, and so would a wrong one. */
export function madeFrom(sent: readonly string[]): (value: string) => boolean {
  const telling = sent.filter(({ length }) => length >= SHORTEST_TELLING).map((text) => text.toLowerCase())
  let forms: Set<string> | undefined
  return (value) => {
    forms ??= new Set(
      sent.flatMap((text) => [
        ...HASHES.map((name) => hashOf(name, text)),
        Buffer.from(text).toString('base64'),
      ]),
    )
    const lower = value.toLowerCase()
    return forms.has(value) || telling.some((text) => lower.includes(text))
  }
}

/** An id such as GraphQL's `Issue:42` looks random in base64. */
function isEncodedText(value: string): boolean {
  return /^[ -~]+$/.test(Buffer.from(value, 'base64').toString('latin1'))
}

function keysInPath(url: string): string[] {
  const path = url.replace(/^https?:\/\/[^/]*|[?#].*/gs, '')
  return path.split('/').map(decoded).filter(isRandomKey)
}
