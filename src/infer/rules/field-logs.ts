// A history, an event or an index follows a record field by field. Recordings show that only for the fields that moved.
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isDistinctive } from './indexed-save.js'

/** For each table, the rules that add rows to it, if they name every one of these columns. */
export function logsNaming(rules: readonly DraftRule[], columns: readonly string[]): DraftRule[][] {
  const added = rules.filter(({ keys }) => keys.change === 'added')
  return [...groupBy(added, ({ keys }) => String(keys.table)).values()].filter(
    (log) => columns.length > 0 && columns.every((column) => mentions(log, column)),
  )
}

/** Whether the rules store a column's name as text, or as a key of a mapping. Its label will do: `Last name`, or `Author` for `author_id`. */
export function mentions(rules: readonly DraftRule[], column: string): boolean {
  const letters = column.replace(/(?<=[a-z])(_id|Id)$/, '').match(/[\p{L}\p{N}]/gu) ?? []
  const name = new RegExp(`(?<!\\w)${letters.join('[_ ]?')}(_?id)?(?!\\w)`, 'i')
  return rules
    .flatMap((rule) => Object.values(allTerms(rule)))
    .flatMap(textsOf)
    .some((text) => name.test(text))
}

function textsOf(term: unknown): string[] {
  if (!isJsonObject(term)) return typeof term === 'string' ? [term] : []
  const keys = isJsonObject(term.document) ? Object.entries(term.document).flat() : []
  return [keys, term.agree, term.template, term.one_of, term.contains, term.pattern].flat().flatMap(textsOf)
}

/** Pins a field that was always sent back unchanged, if a history would name it or a changed row repeats it. */
export function pinUnchangedFields(evidence: KindEvidence, [rule, ...others]: readonly DraftRule[]): void {
  const [record] = evidence.named
  if (!rule || !record?.single || record.change !== 'changed' || !isJsonObject(rule.keys.columns)) return
  const fields = Object.entries(rule.keys.columns).flatMap(([column, term]) =>
    isJsonObject(term) && typeof term.param === 'string' && !term.transform && !column.includes('.')
      ? [{ column, param: term.param }]
      : [],
  )
  const moved = fields.map(({ column }) => column).filter((column) => isMoved(record, column))
  const logs = logsNaming(others, moved)
  const isRepeated = (column: string): boolean => {
    const values = record.rows.map(([row]) => cell(row?.after, column))
    const repeats = (other: DraftRule): boolean =>
      !(column in allTerms(other)) &&
      evidence.named.some(
        ({ name, change, rows }) =>
          name === other.keys.name &&
          change === 'changed' &&
          rows.every(
            (own, at) => own.length > 0 && own.every((row) => sameValue(cell(row.after, column), values[at])),
          ),
      )
    return distinctCount(values) > 1 && values.every(isDistinctive) && others.some(repeats)
  }
  for (const { column, param } of fields.filter((field) => !moved.includes(field.column)))
    if (!evidence.demands.has(param) && (logs.some((log) => !mentions(log, column)) || isRepeated(column)))
      evidence.demands.set(param, [{ same_as: `${record.name}.${column}`, before: true }])
}

/** As `EFFECT.COLUMN`, the fields that every save changed and a history names. It may leave out one that is sent unchanged. */
export function loggedFields(
  { named: [record] }: KindEvidence,
  [rule, ...others]: readonly DraftRule[],
): string[] {
  if (!rule || !record?.single || record.change !== 'changed') return []
  const moved = [...record.sentColumns].filter((column) =>
    record.rows.flat().every(({ before, after }) => !sameValue(cell(before, column), cell(after, column))),
  )
  return moved.length > 1 && logsNaming(others, moved).length > 0
    ? moved.map((column) => `${record.name}.${column}`)
    : []
}
