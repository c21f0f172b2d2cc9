import type { Contract } from '../contract/contract.js'
import type { Selector } from '../contract/expression.js'
import type { Finding } from './findings.js'

/** Where the check's record is added, and the columns of older rows that it expects a value in. Any write may renew a clock. */
export function savedFindings({ effects, related }: Contract): Finding[] {
  const changed = (table: string, terms: Selector): Finding[] => {
    const columns = Object.entries(terms).flatMap(([column, term]) =>
      ['clock', 'any'].includes(term.is) || ('optional' in term && term.optional) ? [] : column,
    )
    return columns.length > 0 ? [{ saved: { table, change: 'changed', columns } }] : []
  }
  return [
    ...effects.flatMap((effect): Finding[] => {
      if (!('table' in effect.place)) return []
      const { table } = effect.place
      if (effect.kind === 'record_written') return [{ saved: { table, change: 'added', columns: [] } }]
      return effect.kind === 'record_updated' ? changed(table, effect.columns) : []
    }),
    ...related.flatMap(({ table, change, columns }) => (change === 'changed' ? changed(table, columns) : [])),
  ]
}
