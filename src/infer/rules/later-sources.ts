import { latest } from '../../judge/ledger.js'
import { totalOf } from '../../judge/values/arithmetic.js'
import { isIntended } from '../../judge/values/compare.js'
import { isJsonObject } from '../../model/json.js'
import type { Column } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { distinctCount, plain } from './indexed-save.js'
import { alike } from './names.js'
import { explains, type Named, type Spelled, type ValueOrigin } from './value-origin.js'

/**
 * A column that was left open may be explained by a rule that was found after it: an issue's number by its
 * project's counter, a reference by the new row that it points at, or an order's total by its lines.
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
      const target = evidence.schema.targetOf(named.table, column)
      // Where no name says what the column refers to, three ids that agree do.
      const varies = distinctCount(samples.map(({ row }) => cell(latest(row), column))) > 2
      if (isNewKey) return target ? target === other.table : varies && other.single
      const readings = readingsOf(termOf(later, 'columns', name))
      return other.single && readings.every((one) => isJsonObject(one) && 'step' in one)
    }
    const columns = named.table.columns.flatMap((column) => {
      const term = termOf(rule, 'columns', column.name)
      // A counter that the app keeps says more than the older rows do, from which some may have been deleted.
      if (!('open_question' in term) && !readingsOf(term).some((one) => isJsonObject(one) && 'next' in one))
        return []
      const fitting = evidence.rows.filter(
        (one) => vouches(one, column.name) && samples.every((sample) => explains(one, column, sample)),
      )
      const keys = fitting.filter(({ space }) => space)
      // A count of issues may equal the last issue's number only until one is deleted.
      const source =
        fitting.find(({ name }) => alike(name, column.name)) ??
        (keys.length === 1 ? keys[0] : undefined) ??
        (fitting.length === 1 ? fitting[0] : undefined)
      const spelled = source?.spelled ?? (named.single ? totalOfLines(evidence, named, column) : undefined)
      return spelled && !term.optional ? [[column.name, spelled] as const] : []
    })
    return {
      ...rule,
      keys: { ...rule.keys, columns: { ...rule.keys.columns, ...Object.fromEntries(columns) } },
    }
  })
}

/** The one sum over new rows that gives the column: of a column of theirs, or else of the product of two. */
function totalOfLines({ named, schema }: KindEvidence, owner: Named, column: Column): Spelled | undefined {
  const stored = owner.rows.map(([row]) => cell(row?.after, column.name))
  if (distinctCount(stored) < 2 || !stored.every((value) => /\d\.?\d/.test(plain(value)))) return undefined
  const lines = named.filter(
    ({ change, rows }) => change === 'added' && rows.some(({ length }) => length > 1),
  )
  const totals = lines.flatMap(({ name: rule, table, rows }) => {
    const names = table.columns
      .filter((one) => !schema.refers(table, one) && !table.key.includes(one.name) && !one.name.includes('.'))
      .map(({ name }) => name)
    const fits = (factors: readonly string[]): boolean =>
      rows.every((own, at) => {
        const total = totalOf(own.map((row) => factors.map((name) => cell(latest(row), name))))
        return total !== undefined && isIntended(stored[at], total, column.type)
      })
    const sums = names.map((name) => [name]).filter(fits)
    const products = names.flatMap((a, at) => names.slice(at + 1).map((b) => [a, b])).filter(fits)
    return (sums.length > 0 ? sums : products).map((factors) => factors.map((name) => `${rule}.${name}`))
  })
  const [total, rival] = totals
  return total && !rival ? { total: total.length > 1 ? total : total[0] } : undefined
}
