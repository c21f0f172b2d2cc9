// A stamp such as `priced_at` says that the save works out the record's amounts anew. Where nothing that they depend
// on had changed, they stood still, and the recordings show no rule for them.
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'

/** As `EFFECT.COLUMN`, the amounts of the record that a correct save may move, though none of the recorded ones did. */
export function recomputedAmounts({ named: [record], schema }: KindEvidence, rule: DraftRule): string[] {
  const terms = allTerms(rule)
  const isStamped = Object.entries(terms).some(
    ([column, term]) =>
      isJsonObject(term) && term.is === 'clock' && /pric|calculat|comput|total/i.test(column),
  )
  if (record?.change !== 'changed' || !isStamped) return []
  return record.table.columns
    .filter((column) => !(column.name in terms) && !schema.refers(record.table, column))
    .filter(({ name }) => /total|amount|price|cost|tax|shipping|discount/i.test(name))
    .filter(({ name }) => record.rows.flat().every(({ before }) => isNumber(cell(before, name))))
    .map(({ name }) => `${record.name}.${name}`)
}
