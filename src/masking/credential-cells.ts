import { memoized } from '../model/collections.js'
import type { Column, Table } from '../model/schema.js'
import { isKeyName, isRandomKey, isSecretNumber } from '../model/secret-keys.js'
import { isCredential, isValueName, wordsOf } from '../model/secret-names.js'
import { cell, isNumber, type Row, sameValue, textOf } from '../model/value.js'

/** Tables whose columns have plain names, such as `key` and `data`, and hold credentials all the same. */
const CREDENTIAL_TABLE = /(^| )(sessions?|tokens?|secrets?|api keys?|authtoken)$/
const PLAIN_COLUMN = /^(session )?(id|sid|key|data|sess|payload|value|hash|digest)$/
const SETTINGS_TABLE = /setting|config|option|pref|param|propert|variable|meta|(^| )(env|kv)( |$)/
const SETTING_COLUMN = /(^| )(data|content|text|json|body|payload|setting|blob)$/
/** A switch or a limit, such as that of `lost_password`. */
const NO_SECRET = /^"?(true|false|yes|no|on|off|null|none|\d{0,3})"?$/i
const PROSE_COLUMN = /desc|comment|help|note|title/i
const MAX_LABEL_LENGTH = 200

type Test = (row: Row, text: string) => boolean

const testsOf = memoized(
  (table: Table) => new Map(table.columns.map((one) => [one.name, testOf(table, one)])),
)

/** Tells whether a cell is a credential as a whole: by its column's name, or by a name that its row holds. */
export function credentialCells(
  tables: readonly Table[],
): (table: string, row: Row, column: string) => boolean {
  const tests = new Map(tables.map((table) => [table.name, testsOf(table)]))
  return (table, row, column) => {
    const columns = tests.get(table)
    const test: Test | undefined = columns ? columns.get(column) : (_, text) => isCredential(column, text)
    return test?.(row, textOf(cell(row, column) ?? '')) ?? false
  }
}

/** Tells whether a cell looks like a key, by the same names. The table says what a bare `key` or `code` is of. */
export function keyCells(tables: readonly Table[]): (table: string, row: Row, column: string) => boolean {
  const tests = new Map(tables.map((table) => [table.name, keyTestsOf(table)]))
  return (table, row, column) => {
    const value = cell(row, column)
    const isText = typeof value === 'string' || isNumber(value)
    return isText && (tests.get(table)?.get(column)?.(row, textOf(value)) ?? false)
  }
}

const keyTestsOf = memoized(
  (table: Table) => new Map(table.columns.map((one) => [one.name, keyTestOf(table, one)])),
)

function keyTestOf(table: Table, { name, default: fallback }: Column): Test | undefined {
  const isNamed = isKeyName(`${table.name} ${name}`)
  const isNumberOf = (text: string): boolean =>
    [name, `${table.name} ${name}`].some((one) => isSecretNumber(one, text))
  const mayBeNumber = ['123', '1'.repeat(16)].some(isNumberOf)
  if (!isNamed && !mayBeNumber && !holdsSetting(table, name)) return undefined
  return (row, text) =>
    !(fallback.kind === 'value' && textOf(fallback.value ?? '') === text) &&
    (isNumberOf(text) || (isRandomKey(text) && (isNamed || labelsIn(row).some(isKeyName))))
}

function holdsSetting(table: Table, column: string): boolean {
  const [tableWords, words] = [wordsOf(table.name).join(' '), wordsOf(column).join(' ')]
  return isValueName(column) || (SETTINGS_TABLE.test(tableWords) && SETTING_COLUMN.test(words))
}

function testOf(table: Table, { name, type, default: fallback }: Column): Test | undefined {
  const [tableWords, words] = [wordsOf(table.name).join(' '), wordsOf(name).join(' ')]
  const plain =
    (CREDENTIAL_TABLE.test(tableWords) && PLAIN_COLUMN.test(words)) ||
    (words === 'code' && isCredential(`${tableWords.replace(/ codes?$/, '')} code`, 'any'))
  const isValue = holdsSetting(table, name)
  // Most columns are ruled out once by their name, because no value could make them a credential.
  if (!plain && !isValue && !isCredential(name, 'a1'.repeat(12))) return undefined
  return (row, text) => {
    // The judge must still see that a column holds its default.
    if (fallback.kind === 'value' && sameValue(fallback.value, cell(row, name))) return false
    if (plain) return /id$/i.test(name) ? type !== 'uuid' && isCredential('sid', text) : text !== ''
    if (isCredential(name, text)) return true
    return isValue && !NO_SECRET.test(text) && labelsIn(row).some((label) => isCredential(label, text))
  }
}

function labelsIn(row: Row): string[] {
  return Object.entries(row).flatMap(([column, value]) =>
    typeof value === 'string' &&
    value.length <= MAX_LABEL_LENGTH &&
    !isValueName(column) &&
    !PROSE_COLUMN.test(column)
      ? value
      : [],
  )
}
