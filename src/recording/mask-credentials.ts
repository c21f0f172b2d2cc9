import { textKey } from '../masking/cell-key.js'
import { rowMasker } from '../masking/row-masker.js'
import { SECRET, type Secrets } from '../masking/secrets.js'
import { mapValues } from '../model/collections.js'
import type { RowChange } from '../model/observation.js'
import { letters } from '../model/secret-keys.js'
import type { Row, Value } from '../model/value.js'
import { hashedTokens } from './hashed-tokens.js'
import { linkMasker } from './older-links.js'
import type { RecordedDatabase } from './recording.js'
import { madeFrom, settleByRows } from './sent-keys.js'
import { derivedCells, storedCredentials } from './stored-credentials.js'

/**
 * Replaces credentials by a hash whose key is thrown away: equal values stay equal, in this recording only.
 * Those that the save wrote are added to `secrets`, as the traffic may hold them under another name.
 */
export function maskCredentials(
  database: RecordedDatabase,
  secrets: Secrets,
  sent: readonly Value[] = [],
): RecordedDatabase {
  const texts = sent.filter((value) => typeof value === 'string')
  const standIns = new Map(settleByRows(database, secrets))
  const references = new Map([...standIns].map(([text, mask]) => [textKey(text), mask]))
  const isDerived = madeFrom(texts.filter((text) => !secrets.markOf(text)))
  const maskRow = rowMasker(
    database.period.tables,
    database.before,
    database.period.changes,
    secrets,
    standIns,
    (text) => secrets.held.has(text) || isDerived(text),
  )
  // A field with a harmless name is known for a credential only now, by the column that it went to.
  const masks = new Set(secrets.values.map(letters).filter(Boolean))
  const unnamed = texts.filter(
    (value) => secrets.markOf(value) ?? (value.length >= 12 && masks.has(letters(value))),
  )
  const credentials = [...new Set([...secrets.sent, ...unnamed])].filter(
    (one) => secrets.hide(one) === SECRET,
  )
  for (const { sent: value, mask, forms } of storedCredentials(database, credentials, texts)) {
    secrets.addStored(value, mask)
    for (const [text, standIn] of [[value, mask], ...forms]) standIns.set(text!, standIn!)
    for (const [form] of forms) secrets.add(form)
  }
  for (const [text, mask] of derivedCells(database, credentials)) {
    if (standIns.has(text)) continue
    secrets.add(text)
    standIns.set(text, mask)
  }
  for (const [text, standIn] of hashedTokens(database, secrets, [...texts, ...credentials])) {
    secrets.add(text)
    standIns.set(text, standIn)
  }
  const masked = mapRows(database, maskRow)
  // These texts are in lower case.
  const lower = new Set(secrets.values.map(textKey))
  const maskLinks = linkMasker(masked, texts)
  const before = mapValues(masked.before, (table, name) => {
    const rows = table.rows.map(maskLinks)
    if (!table.complete) return { ...table, rows }
    const isOpen = (column: string, text: string): boolean =>
      !lower.has(text) && maskLinks(maskRow(name, { [column]: text }))[column] === text
    const complete = mapValues(table.complete, (texts, column) =>
      texts.flatMap((one) => references.get(one) ?? (isOpen(column, one) ? one : [])),
    )
    return { ...table, rows, complete }
  })
  return { ...masked, before }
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
  const before = mapValues(database.before, (one, name) => ({
    ...one,
    rows: one.rows.map((row) => map(name, row)),
  }))
  return { ...database, period: { ...database.period, changes }, before }
}
