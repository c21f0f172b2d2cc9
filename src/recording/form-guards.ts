// A form's guard against forgery goes by any name. It is known by a random value that a page or a cookie gave, and that no
// row holds. A recording may start after the page was read, so a name that speaks of guarding stands in for the page.
import { credentialCells } from '../masking/credential-cells.js'
import { mapJsonLeaves } from '../masking/redact-json.js'
import type { Guard } from '../masking/secrets.js'
import { letters, opaqueRuns } from '../model/secret-keys.js'
import { stemOf, wordsOf } from '../model/secret-names.js'
import { isBytes, type Row, textOf } from '../model/value.js'
import type { RecordedDatabase, RecordedExchange } from './recording.js'

const GUARDING = /(^| )(sess|secur|authentic)\w*( (id|key|check))?$|view ?state$|^form (key|build id)$/
const HIDDEN_INPUT = /<input\b(?=[^<>]*\stype\s*=\s*["']?hidden)[^<>]*>/gi
/** A UUID, or an id that says what it is of, as `price_1Mo…` does. */
const NAMES_A_THING = /^[\da-f]{8}-[\da-f]{4}-|^[a-z]{2,}_/
/** A hidden input may also hold an id that the app has encoded or signed, under a name such as `parent_id`. */
const NAMES_A_ROW = /(^| )(\w*id|ref|parent|owner|target|record|object|item|\w+able)$/
const SHORTEST_RUN = 10

/** The fields of the writes that may guard their forms. `given` has the hidden inputs and the cookies. */
export function guardsIn(writes: readonly RecordedExchange[], given: string): Guard[] {
  return writes.flatMap(({ url, form = [], body = '' }) => {
    const [path = '', query = ''] = url.split('?')
    return [...form, ...new URLSearchParams(query), ...jsonFields(body)].flatMap(([name, value]) => {
      if (!isOpaque(value) || path.includes(value)) return []
      const isNamed = GUARDING.test(stemOf(name))
      const isGiven = given.includes(value) && !NAMES_A_THING.test(value) && !NAMES_A_ROW.test(stemOf(name))
      return isNamed || isGiven ? { name, value, isNamed } : []
    })
  })
}

/** Whether the database shows the field to be data: an ordinary cell has its value, or it is named as a table or a column is. */
export function isData({ name, value, isNamed }: Guard, { period, before }: RecordedDatabase): boolean {
  const nouns = (text: string): string[] =>
    wordsOf(text).flatMap((word) => (/^(id|key)$/.test(word) ? [] : word.replace(/s$/, '')))
  const schema = period.tables.flatMap((table) => [table, ...table.columns]).flatMap((one) => nouns(one.name))
  // An id that the app encodes is in no row, but its name says what it is of.
  if (!isNamed && nouns(name).some((noun) => schema.includes(noun))) return true
  const isCredentialCell = credentialCells(period.tables)
  const runs = randomRuns(value).map(letters)
  const holds = (table: string, row: Row = {}): boolean =>
    Object.entries(row).some(([column, own]) => {
      const text = isBytes(own) ? own.hex : textOf(own ?? '').toLowerCase()
      return runs.some((run) => text.includes(run)) && !isCredentialCell(table, row, column)
    })
  return (
    period.changes.some(({ table, after }) => holds(table, after)) ||
    Object.entries(before).some(([table, { rows }]) => rows.some((row) => holds(table, row)))
  )
}

export function hiddenInputs(page: string): string[] {
  return page.match(HIDDEN_INPUT) ?? []
}

function jsonFields(body: string): [string, string][] {
  const fields: [string, string][] = []
  mapJsonLeaves(body.trimStart().startsWith('{') ? body : '', ([name], value) => {
    if (name) fields.push([name, value])
    return value
  })
  return fields
}

function isOpaque(value: string): boolean {
  return /^[\w+=-][\w+/=:.,|~%$!-]*$/.test(value) && randomRuns(value).length > 0
}

/** A number of up to 14 digits is more likely a time or an id. */
function randomRuns(value: string): string[] {
  return opaqueRuns(value).filter((run) => run.length >= SHORTEST_RUN && !/^\d{1,14}$/.test(run))
}
