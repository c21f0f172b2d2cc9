// A save may store a credential that it sent, such as a webhook's secret, as it is, respelled or as a plain hash. If the request
// and the cell had unrelated masks, the cell would look like a key that the app made, and any other key would pass.
import { createHash, randomBytes } from 'node:crypto'
import { HASHES } from '../contract/expression.js'
import { keyCells } from '../masking/credential-cells.js'
import { sentMask } from '../model/mask.js'
import { letters } from '../model/secret-keys.js'
import { isCredential } from '../model/secret-names.js'
import { cell, isNumber, type Row, textOf, type Value } from '../model/value.js'
import type { RecordedDatabase } from './recording.js'
import { spellingsOf } from '../masking/secrets.js'

const BASE64 = /^[\w+/-]{8,4096}={0,2}$/
/** A shorter text may stand in a cell by chance. */
const SHORTEST_TELLING = 6
const SHORTEST_PART = 8

/** How apps tidy a key before they store it, in every combination, and the simplest first. */
const RESPELLINGS = [(text: string) => text, (text: string) => text.replaceAll('-', '')].flatMap((join) =>
  [
    (text: string) => text,
    (text: string) => text.toLowerCase(),
    (text: string) => text.toUpperCase(),
  ].flatMap((recase) => [(text: string) => recase(join(text)), (text: string) => recase(join(text)).trim()]),
)

export interface StoredCredential {
  readonly sent: string
  /** It stands for the credential in the request and in the cells. */
  readonly mask: string
  /** Each hash or stored respelling of the credential, with the same of the mask, which takes its place. */
  readonly forms: readonly (readonly [string, string])[]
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
  const cells = new Set(written.flatMap(Object.values<Value>))
  const isKept = (text: string): boolean => isNew(text) || edited.some(holderOf(text))
  return credentials.flatMap((value) => {
    const texts = RESPELLINGS.map((way) => way(value))
    const ways = RESPELLINGS.filter(
      (way, at) => at > 0 && texts.indexOf(way(value)) === at && cells.has(way(value)) && isKept(way(value)),
    )
    const mask = ways.length > 0 ? untidyMask(value) : newMask()
    const hashes = HASHES.map((name) => [hashOf(name, value), hashOf(name, mask)] as const)
    const respelled = ways.map((way) => [way(value), way(mask)] as const)
    const isStored = ways.length > 0 || isKept(value) || hashes.some(([hash]) => isNew(hash))
    return isStored ? { sent: value, mask, forms: [...hashes, ...respelled] } : []
  })
}

/**
 * The other new cells that come from a credential: its base64, a part such as a card's last digits, or a key made
 * around it. Each gets a mask that no rule explains, so that a person is asked.
 */
export function derivedCells(
  { period }: RecordedDatabase,
  credentials: readonly string[],
): [string, string][] {
  const telling = credentials.filter(({ length }) => length >= SHORTEST_TELLING)
  const long = telling.map(letters).filter(({ length }) => length >= SHORTEST_PART)
  const isKeyCell = keyCells(period.tables)
  const isDerived = (table: string, row: Row, column: string, text: string): boolean => {
    if (BASE64.test(text) && telling.some((one) => Buffer.from(text, 'base64').includes(one))) return true
    const own = letters(text)
    if (long.some((one) => one === own || (/^\d{13,}$/.test(one) && own === one.slice(-4)))) return true
    const overlaps = (one: string): boolean => own.includes(one) || one.includes(own)
    const isMasked = isKeyCell(table, row, column) || isCredential(column, text)
    return isMasked && own.length >= SHORTEST_PART && long.some(overlaps)
  }
  return (telling.length > 0 ? period.changes : []).flatMap(({ table, after = {}, columns }) =>
    columns.flatMap((column): [string, string][] => {
      const value = cell(after, column)
      const text = isNumber(value) ? value.num : value
      const isOther = typeof text === 'string' && !credentials.includes(text)
      return isOther && isDerived(table, after, column, text) ? [[text, newMask()]] : []
    }),
  )
}

/** A mask with the value's dash, capital and outer space, so that tidying changes the mask where it changed the value. */
function untidyMask(value: string): string {
  const traits = `${value.includes('-') ? '-' : ''}${value === value.toLowerCase() ? '' : 'A'}`
  return `${sentMask(randomBytes(16).toString('hex') + traits)}${value === value.trim() ? '' : ' '}`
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
