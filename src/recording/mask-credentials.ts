import { createHmac, randomBytes } from 'node:crypto'
import type { RowChange } from '../model/observation.js'
import {
  cell,
  fingerprint,
  isBytes,
  isJson,
  isNumber,
  type Row,
  sameValue,
  textOf,
  type Value,
} from '../model/value.js'
import { textKey } from './cell-key.js'
import type { RecordedDatabase, RecordedTable } from './recording.js'
import { isCredential, looksRandom, wordsOf } from '../model/secret-names.js'

/** Tables whose columns have plain names, such as `key` and `data`, and hold credentials all the same. */
const CREDENTIAL_TABLE = /(^| )(sessions?|tokens?|secrets?|api keys?|authtoken)$/
const PLAIN_COLUMN = /^(session )?(id|sid|key|data|sess|payload|value|hash|digest)$/

/** Replaces credentials by a hash whose key is thrown away: equal values stay equal, in this recording only. */
export function maskCredentials(database: RecordedDatabase, secrets: readonly string[]): RecordedDatabase {
  const key = randomBytes(32)
  const hashOf = (value: Value): Value => {
    const hex = createHmac('sha256', key).update(fingerprint(value)).digest('hex').slice(0, 32)
    if (isBytes(value)) return { hex }
    return isJson(value) ? { json: `"<secret:${hex}>"` } : `<secret:${hex}>`
  }
  const byName = credentialTest(database)
  // A session's key is as secret in the column that refers to it.
  const known = new Set<string>()
  mapRows(database, (table, row) => {
    for (const [column, value] of Object.entries(row)) {
      if (typeof value === 'string' && byName(table, column, value) && looksRandom(value))
        known.add(textKey(value))
    }
    return row
  })
  const isSecretText = (text: string): boolean =>
    (text.length < 4096 && known.has(textKey(text))) ||
    secrets.some((secret) =>
      looksRandom(secret) ? text.toLowerCase().includes(secret.toLowerCase()) : text === secret,
    )
  const masked = mapRows(database, (table, row) => {
    const cells = Object.entries(row).map(([column, value]): [string, Value] => {
      if (value === null || typeof value === 'boolean' || isNumber(value)) return [column, value]
      return [column, byName(table, column, value) || isSecretText(textOf(value)) ? hashOf(value) : value]
    })
    return Object.fromEntries(cells)
  })
  const before = Object.entries(masked.before).map(([name, table]): [string, RecordedTable] => {
    if (!table.complete) return [name, table]
    const columns = Object.entries(table.complete).map(([column, texts]) => [
      column,
      texts.filter((text) => !byName(name, column, text) && !isSecretText(text)),
    ])
    return [name, { ...table, complete: Object.fromEntries(columns) }]
  })
  return { ...masked, before: Object.fromEntries(before) }
}

type Test = (table: string, column: string, value: NonNullable<Value>) => boolean

function credentialTest({ period }: RecordedDatabase): Test {
  const tests = period.tables.map((table) => {
    const holdsCredentials = CREDENTIAL_TABLE.test(wordsOf(table.name).join(' '))
    const columns = table.columns.flatMap(({ name, type, default: fallback }) => {
      const plain = holdsCredentials && PLAIN_COLUMN.test(wordsOf(name).join(' '))
      const isId = plain && /id$/i.test(name)
      // Sorts out most columns once, as no value makes a credential of a name that this one does not.
      if (!plain && !isCredential(name, 'a1'.repeat(12))) return []
      const test = (value: NonNullable<Value>): boolean => {
        // The judge must still see that a column holds its default.
        if (fallback.kind === 'value' && sameValue(fallback.value, value)) return false
        const text = textOf(value)
        if (isId) return type !== 'uuid' && isCredential('sid', text)
        return plain ? text !== '' : isCredential(name, text)
      }
      return [[name, test] as const]
    })
    return [table.name, Object.fromEntries(columns)] as const
  })
  const byTable = new Map(tests)
  return (table, column, value) => {
    const columns = byTable.get(table)
    return columns ? (cell(columns, column)?.(value) ?? false) : isCredential(column, textOf(value))
  }
}

function mapRows(database: RecordedDatabase, map: (table: string, row: Row) => Row): RecordedDatabase {
  const changes = database.period.changes.map(
    ({ before, after, ...change }): RowChange => ({
      ...change,
      key: map(change.table, change.key),
      ...(before && { before: map(change.table, before) }),
      ...(after && { after: map(change.table, after) }),
    }),
  )
  const before = Object.entries(database.before).map(([name, table]): [string, RecordedTable] => [
    name,
    { ...table, rows: table.rows.map((row) => map(name, row)) },
  ])
  return { ...database, period: { ...database.period, changes }, before: Object.fromEntries(before) }
}
