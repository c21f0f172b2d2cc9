import type { Expression } from '../../contract/expression.js'
import { isCookie, isLanguagePart, subjectOf, topicOf } from '../../model/client-settings.js'
import type { RowChange } from '../../model/observation.js'
import { IF_MATCH, isRehearsalHeader, isScopeHeader } from '../../model/request.js'
import { wordsOf } from '../../model/secret-names.js'
import { cell, itemsOf, type Param, type Row, textOf, type Value } from '../../model/value.js'

/** What the check's rules ask of a column. There is no check yet while one is generated. */
export type TermsOf = (table: string, column: string) => readonly Expression[]

/** What is known of a write beside its header. */
export interface Surroundings {
  readonly moved: readonly RowChange[]
  /** The values of its body and its query. They stand in for the rules while there are none. */
  readonly others?: readonly Value[]
  readonly actor?: string | undefined
  readonly termsOf?: TermsOf
}

interface Place {
  readonly table: string
  readonly column: string
  readonly row: Row
}

/**
 * Whether a header is a sent value, and not plumbing: it names a tenant or the like, it is named as a column of a
 * moved row is (`X-Ward` and `ward_id`), or such a row took its text.
 */
export function isFollowed(name: string, sent: Param, around: Surroundings): boolean {
  const { moved, actor } = around
  const text = textOf(itemsOf(sent)[0] ?? '')
  if (text === '' || name === IF_MATCH || (isRehearsalHeader(name) && /^(false|no|off|0)$/i.test(text)))
    return false
  if (isScopeHeader(name)) return true
  if (isLanguagePart(name) || isCookie(name)) return isSettingAtStake(name, text, around)
  const isOpen = (place: Place): boolean => !isFilledOtherwise(place, text, around)
  const isNamed = (): boolean => columnsOf(moved).some((place) => names(name, place) && isOpen(place))
  // Most versions are those of a client or an API, so a bare `X-Version` names no column.
  if (name.endsWith('version')) return subjectOf(name).length > 1 && isNamed()
  if (text === actor) return false
  // Every browser sends its languages, whether or not the app has a column for one. Their parts are judged instead.
  const isLanguages = name === 'accept-language'
  if (!isLanguages && (isNamed() || isSettingAtStake(name, text, around))) return true
  const isText = text.length > 1 && /\p{L}/u.test(text) && !/^(true|false)$/i.test(text)
  const isPart = isLanguages && !/[,;]/.test(text)
  // Any row may hold a number or a flag, so the names must at least end alike.
  const isTelling = (column: string): boolean =>
    isText ? !(isPart && topicOf(column) === 'language') : subjectOf(column).at(-1) === subjectOf(name).at(-1)
  return moved.some(({ table, after: row = {}, columns }) =>
    columns.some(
      (column) =>
        textOf(cell(row, column) ?? '') === text && isTelling(column) && isOpen({ table, column, row }),
    ),
  )
}

/** The header's whole name must fit: `ward_id` or `home_ward_id` for `X-Ward`, and no `due_date` for `X-Amz-Date`. */
function names(header: string, { table, column }: Place): boolean {
  const stem = (name: string): string => subjectOf(name).join(' ').replace(/s\b/g, '')
  const own = stem(header)
  const isRole = wordsOf(column).at(-1) === 'id' && stem(column).endsWith(` ${own}`)
  return (
    own !== '' &&
    (isRole || stem(column) === own || (stem(column) !== '' && stem(`${table} ${column}`) === own))
  )
}

/** Whether another sent value fills the column, as the body's `city` does beside `X-City`. */
function isFilledOtherwise(
  { table, column, row }: Place,
  text: string,
  { termsOf, others = [] }: Surroundings,
): boolean {
  if (termsOf) return termsOf(table, column).some(({ is }) => is === 'param')
  const stored = textOf(cell(row, column) ?? '')
  // A small number may be in the body by chance.
  return (
    stored !== text && /\p{L}|.{4}/u.test(stored) && others.some((value) => textOf(value ?? '') === stored)
  )
}

/** A setting counts only where the write itself filled a column of its topic, and not where a row merely has one. */
function isSettingAtStake(name: string, text: string, around: Surroundings): boolean {
  const { moved, termsOf } = around
  const isLanguage = isLanguagePart(name)
  const topic = isLanguage ? 'language' : topicOf(name)
  const own = new Set(
    columnsOf(moved).flatMap(({ column }) => (topic && topicOf(column) === topic ? column : [])),
  )
  const isSame = (value: Value | undefined): boolean => spelling(textOf(value ?? '')) === spelling(text)
  const isAtStake = ({ table, before, after }: RowChange, column: string): boolean => {
    const stored = cell(after, column) ?? null
    if (stored === null || (before && textOf(cell(before, column) ?? '') === textOf(stored))) return false
    if (!termsOf)
      return (
        isSame(stored) ||
        !(isLanguage || isFilledOtherwise({ table, column, row: after ?? {} }, text, around))
      )
    const terms = termsOf(table, column)
    if (terms.some(({ is }) => is !== 'literal')) return false
    // The row followed the setting, and a constant in the check would refute it for that.
    if (isSame(stored)) return terms.some((term) => term.is === 'literal' && !isSame(term.value))
    // An app need not speak a browser's language, but it is meant to heed a setting of its own.
    return !isLanguage
  }
  return moved.some((change) => [...own].some((column) => isAtStake(change, column)))
}

function spelling(text: string): string {
  return text.toLowerCase().replaceAll('_', '-')
}

/** Rows of one table have the same columns, so one row of each is enough. */
function columnsOf(moved: readonly RowChange[]): Place[] {
  const rows = new Map(moved.map(({ table, before, after }) => [table, after ?? before ?? {}]))
  return [...rows].flatMap(([table, row]) => Object.keys(row).map((column) => ({ table, column, row })))
}
