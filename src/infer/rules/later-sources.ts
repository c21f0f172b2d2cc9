import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { alike } from './names.js'
import { explains, type ValueOrigin } from './value-origin.js'

/**
 * A column that was left open may be explained by a rule that was found after it: an issue's number by its
 * project's counter, or a reference by the new row that it points at.
 */
export function withLaterSources(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const termOf = (rule: DraftRule | undefined, part: string, column: string): Record<string, unknown> => {
    const term = isJsonObject(rule?.keys[part]) ? cell(rule.keys[part], column) : undefined
    return isJsonObject(term) ? term : {}
  }
  return rules.map((rule, at) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || !isJsonObject(rule.keys.columns)) return rule
    const samples = evidence.saves.flatMap((save) =>
      (named.rows[save.index] ?? []).map((row) => ({ save, row })),
    )
    // The other rule must test the value itself. One that only copies this column would vouch for nothing.
    const vouches = ({ kind, named: other, name }: ValueOrigin, column: string): boolean => {
      const later = rules.slice(at + 1).find(({ keys }) => keys.name === other?.name)
      if (kind !== 'same_as' || !later || !other) return false
      const isNewKey = other.change === 'added' && evidence.schema.isOwnKey(other.table, name)
      if (isNewKey) return evidence.schema.targetOf(named.table, column) === other.table
      return other.single && 'step' in termOf(later, 'columns', name)
    }
    const columns = named.table.columns.flatMap((column) => {
      if (!('open_question' in termOf(rule, 'columns', column.name))) return []
      const fitting = evidence.rows.filter(
        (one) => vouches(one, column.name) && samples.every((sample) => explains(one, column, sample)),
      )
      // A count of issues may equal the last issue's number only until one is deleted.
      const source =
        fitting.find(({ name }) => alike(name, column.name)) ??
        (fitting.length === 1 ? fitting[0] : undefined)
      const { optional } = termOf(rule, 'columns', column.name)
      return source && !optional ? [[column.name, source.spelled] as const] : []
    })
    return {
      ...rule,
      keys: { ...rule.keys, columns: { ...rule.keys.columns, ...Object.fromEntries(columns) } },
    }
  })
}
