import type { Expression } from '../../contract/expression.js'
import { isCookie, isLanguagePart, subjectOf, topicOf } from '../../model/client-settings.js'
import type { RowChange } from '../../model/observation.js'
import { isRehearsalHeader, isScopeHeader } from '../../model/request.js'
import { wordsOf } from '../../model/secret-names.js'
import { cell, itemsOf, type Param, type Row, textOf, type Value } from '../../model/value.js'

/** What the check's rules ask of a column. There is no check yet while one is generated. */
export type TermsOf = (table: string, column: string) => readonly Expression[]

/**
 * Whether a header is a sent value, and not plumbing: it names a tenant or the like, it is named as a column of a
 * moved row is (`X-Ward` and `ward_id`), or such a row took its text.
 */
export function isFollowed(
  name: string,
  sent: Param,
  moved: readonly RowChange[],
  actor?: string,
  termsOf?: TermsOf,
): boolean {
  const text = textOf(itemsOf(sent)[0] ?? '')
  if (text === '' || (isRehearsalHeader(name) && /^(false|no|off|0)$/i.test(text))) return false
  if (isScopeHeader(name)) return true
  if (name.endsWith('version')) return namesVersion(name, moved)
  if (isLanguagePart(name) || isCookie(name)) return isSettingAtStake(name, text, moved, termsOf)
  if (text === actor) return false
  // Every browser sends its languages, whether or not the app has a column for one. Their parts are judged instead.
  const subject = name === 'accept-language' ? undefined : subjectOf(name)
  if (subject !== undefined && columnsOf(moved).some(({ column }) => subjectOf(column) === subject))
    return true
  if (subject !== undefined && isSettingAtStake(name, text, moved, termsOf)) return true
  const isText = text.length > 1 && /\p{L}/u.test(text) && !/^(true|false)$/i.test(text)
  const isPart = name === 'accept-language' && !/[,;]/.test(text)
  const took = (after: Row | undefined, column: string): boolean =>
    cell(after, column) === text && !(isPart && topicOf(column) === 'language')
  return isText && moved.some(({ after, columns }) => columns.some((column) => took(after, column)))
}

/** Most versions are those of a client or an API, so the whole name must fit: `document_version`, or `documents.version`. */
function namesVersion(name: string, moved: readonly RowChange[]): boolean {
  const stems = (text: string): string =>
    wordsOf(text)
      .join(' ')
      .replace(/^x |s\b/g, '')
  const own = stems(name)
  return (
    own.includes(' ') &&
    columnsOf(moved).some(({ table, column }) => [column, `${table} ${column}`].map(stems).includes(own))
  )
}

/** A setting counts only where the write itself filled a column of its topic, and not where a row merely has one. */
function isSettingAtStake(
  name: string,
  text: string,
  moved: readonly RowChange[],
  termsOf?: TermsOf,
): boolean {
  const isLanguage = isLanguagePart(name)
  const topic = isLanguage ? 'language' : topicOf(name)
  const own = new Set(
    columnsOf(moved).flatMap(({ column }) => (topic && topicOf(column) === topic ? column : [])),
  )
  const isSame = (value: Value | undefined): boolean => spelling(textOf(value ?? '')) === spelling(text)
  const isAtStake = ({ table, before, after }: RowChange, column: string): boolean => {
    const stored = cell(after, column) ?? null
    if (stored === null || (before && textOf(cell(before, column) ?? '') === textOf(stored))) return false
    if (!termsOf) return !isLanguage || isSame(stored)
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
function columnsOf(moved: readonly RowChange[]): { table: string; column: string }[] {
  const rows = new Map(moved.map(({ table, before, after }) => [table, after ?? before ?? {}]))
  return [...rows].flatMap(([table, row]) => Object.keys(row).map((column) => ({ table, column })))
}
