import type { RowChange } from '../../model/observation.js'
import { isScopeHeader } from '../../model/request.js'
import { wordsOf } from '../../model/secret-names.js'
import { cell, itemsOf, type Param, textOf } from '../../model/value.js'

const FILLER = new Set(['x', 'id', 'key', 'code', 'name', 'slug', 'uuid'])

/**
 * Whether a header is a sent value, and not plumbing: it names a tenant or the like, it is named as a column of a
 * moved row is (`X-Ward` and `ward_id`), or such a row took its text.
 */
export function isFollowed(name: string, sent: Param, moved: readonly RowChange[], actor?: string): boolean {
  const text = textOf(itemsOf(sent)[0] ?? '')
  if (text === '') return false
  if (isScopeHeader(name)) return true
  if (text === actor) return false
  // Every browser sends its languages, whether or not the app has a column for one.
  const subject = name === 'accept-language' ? undefined : subjectOf(name)
  const isText = text.length > 1 && /\p{L}/u.test(text) && !/^(true|false)$/i.test(text)
  if (subject !== undefined && subjectsOf(moved).has(subject)) return true
  return isText && moved.some(({ after, columns }) => columns.some((column) => cell(after, column) === text))
}

function subjectOf(name: string): string | undefined {
  return wordsOf(name).findLast((word) => !FILLER.has(word))
}

/** Rows of one table have the same columns, so one row of each is enough. */
function subjectsOf(moved: readonly RowChange[]): Set<string | undefined> {
  const rows = new Map(moved.map(({ table, before, after }) => [table, after ?? before ?? {}]))
  return new Set([...rows.values()].flatMap((row) => Object.keys(row).map(subjectOf)))
}
