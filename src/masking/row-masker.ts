import { createHash, randomBytes } from 'node:crypto'
import { mapValues } from '../model/collections.js'
import { cellMask } from '../model/mask.js'
import type { RowChange } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { looksRandom } from '../model/secret-names.js'
import { isBytes, isJson, isNumber, type Row, textOf, type Value } from '../model/value.js'
import { formatOf } from '../model/value-format.js'
import { textKey } from './cell-key.js'
import { credentialCells, keyCells } from './credential-cells.js'
import { Redactor } from './redact-text.js'
import type { Secrets } from './secrets.js'

const MAX_KNOWN_LENGTH = 4096
/** Each credential of a written row is searched for in all other text, which a bulk write would make slow. */
const MAX_HUNTED_ROWS = 1000
/** Fewer bytes might get the same mask by chance. */
const MIN_MASK_BYTES = 4

/** Learns the credentials that these rows hold, and gives the function that masks a row. */
export function rowMasker(
  tables: readonly Table[],
  earlier: Readonly<Record<string, { readonly rows: readonly Row[] }>>,
  changes: readonly RowChange[],
  secrets: Secrets,
  standIns: ReadonlyMap<string, string> = new Map(),
  isOpen: (key: string) => boolean = () => false,
): (table: string, row: Row) => Row {
  const key = randomBytes(32)
  const digest = (text: string, outputLength = 16): string =>
    createHash('shake256', { outputLength }).update(key).update(text).digest('hex')
  const hide = (text: string): string => standIns.get(text) ?? cellMask(digest(text), formatOf(text), text)
  const [isCredentialCell, isKeyCell] = [credentialCells(tables), keyCells(tables)]
  const maskRow = (table: string, row: Row, redactor: Redactor, hideText: (text: string) => string): Row => {
    const mask = (column: string, value: Value): Value => {
      if (value === null || typeof value === 'boolean') return value
      if (isNumber(value))
        return standIns.has(value.num) || isKeyCell(table, row, column) ? hideText(value.num) : value
      const isWhole =
        isCredentialCell(table, row, column) || (isKeyCell(table, row, column) && !isOpen(textOf(value)))
      if (isJson(value)) return { json: isWhole ? `"${hideText(value.json)}"` : redactor.json(value.json) }
      if (!isBytes(value)) return isWhole ? hideText(value) : redactor.field([], value)
      if (isWhole || secrets.markOf(value.hex))
        return { hex: digest(value.hex, Math.max(MIN_MASK_BYTES, value.hex.length / 2)) }
      const text = textIn(value.hex)
      const masked = redactor.field([], text)
      return masked === text ? value : { hex: Buffer.from(masked, 'latin1').toString('hex') }
    }
    return mapValues(row, (value, column) => mask(column, value))
  }

  // A session's key is as secret in the column that refers to it.
  const known = new Set<string>()
  const learn = (table: string, row: Row, isWritten: boolean): void => {
    const note = (text: string): string => {
      if (looksRandom(text)) known.add(textKey(text))
      if (isWritten && looksRandom(text)) secrets.add(text)
      return text
    }
    const learner = new Redactor({ hide: note, known: () => undefined, replaceIn: (text) => text, isOpen })
    maskRow(table, row, learner, note)
  }
  for (const [table, { rows }] of Object.entries(earlier)) for (const row of rows) learn(table, row, false)
  for (const { table, before = {}, after = {} } of changes) {
    learn(table, before, false)
    learn(table, after, changes.length <= MAX_HUNTED_ROWS)
  }

  const isKnown = (text: string): boolean =>
    standIns.has(text) ||
    secrets.markOf(text) !== undefined ||
    (text.length < MAX_KNOWN_LENGTH && known.has(textKey(text)))
  const redactor = new Redactor({
    hide,
    known: (text) => (isKnown(text) ? hide(text) : undefined),
    replaceIn: (text) => secrets.replaceIn(text, hide),
    isOpen,
  })
  return (table, row) => maskRow(table, row, redactor, hide)
}

/** Apps keep serialised text in binary columns too. Each byte is one character, so that the rest stays as it is. */
function textIn(hex: string): string {
  return Buffer.from(hex, 'hex').toString('latin1')
}
