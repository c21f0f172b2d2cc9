// A value that only looks like a key may be one that the check has to follow, such as a share's code. So those that a
// save sends stay readable until the system of record has shown what they are.
import { randomBytes } from 'node:crypto'
import { HASHES } from '../contract/expression.js'
import { decoded } from '../contract/route-params.js'
import { referenceMask } from '../model/mask.js'
import { isScopeHeader } from '../model/request.js'
import { isKeyHeader, isRandomKey } from '../model/secret-keys.js'
import type { Row } from '../model/value.js'
import { isWriteMethod } from '../proxy/methods.js'
import { credentialCells, keyCells } from './credential-cells.js'
import type { RecordedDatabase, RecordedExchange } from './recording.js'
import { redactExchange } from './redact.js'
import { Redactor } from './redact-text.js'
import type { Secrets } from './secrets.js'
import { hashOf } from './stored-credentials.js'

/** A shorter text may stand in a random one by chance. */
const SHORTEST_TELLING = 6

/** Notes the random values of the requests, before anything is masked. */
export function holdKeys(exchanges: readonly RecordedExchange[], { held }: Secrets): void {
  const collector = new Redactor({
    hide: (value) => value,
    known: (value) => void (isRandomKey(value) && !held.has(value) && held.set(value, 'field')),
    replaceIn: (text) => text,
    isOpen: (value) => Boolean(held.set(value, 'key')),
  })
  const writes = exchanges.filter(({ method }) => isWriteMethod(method))
  for (const write of writes) {
    redactExchange({ ...write, location: undefined, response_text: undefined }, collector, collector)
    for (const [name, value] of Object.entries(write.request_headers ?? {}))
      if (isKeyHeader(name, value)) held.set(value, isScopeHeader(name) ? 'address' : 'key')
  }
  for (const { url } of writes) for (const segment of keysInPath(url)) held.set(segment, 'address')
  for (const { url } of exchanges)
    for (const segment of keysInPath(url)) if (!held.has(segment)) held.set(segment, 'link')
}

/** With no database, the replies are the record: what none of them gives as a value is nothing that a check can follow. */
export function settleByReplies(exchanges: readonly RecordedExchange[], secrets: Secrets): void {
  for (const [value, role] of secrets.held) {
    const isShown = exchanges.some(({ response_text }) => response_text?.includes(JSON.stringify(value)))
    if ((role === 'key' || role === 'link') && !isShown) secrets.release(value)
  }
}

/** Masks the held values that are no record's. Gives the masks of those that the check can follow all the same. */
export function settleByRows(database: RecordedDatabase, secrets: Secrets): [string, string][] {
  const { tables, changes } = database.period
  const [isCredentialCell, isKeyCell] = [credentialCells(tables), keyCells(tables)]
  const wanted = new Set([...secrets.held.keys()].map((value) => value.toLowerCase()))
  const older = new Map<string, Set<'credential' | 'key' | 'plain'>>()
  const written = new Map<string, Set<'credential' | 'key' | 'plain'>>()
  const note = (places: typeof older, table: string, row: Row = {}): void => {
    for (const [column, value] of Object.entries(row)) {
      if (typeof value !== 'string' || !wanted.has(value.toLowerCase())) continue
      const kind = isKeyCell(table, row, column) ? 'key' : 'plain'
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
    if (role === 'address' || (role === 'field' && (was || !is?.has('key')))) return []
    const kinds = was ?? (role === 'link' ? is : undefined)
    if (kinds?.has('plain') && kinds.size === 1) return []
    if (role === 'key' && was?.has('key') && !was.has('credential')) {
      const mask = referenceMask(randomBytes(16).toString('hex'))
      secrets.addStored(value, mask)
      return [[value, mask]]
    }
    secrets.release(value)
    if (role !== 'link') secrets.sent.add(value)
    return []
  })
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

function keysInPath(url: string): string[] {
  const path = url.replace(/^https?:\/\/[^/]*|[?#].*/gs, '')
  return path.split('/').map(decoded).filter(isRandomKey)
}
