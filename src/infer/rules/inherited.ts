import type { Table } from '../../model/schema.js'
import { cell, sameValue } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import {
  type Explanation,
  fitsAll,
  fromSource,
  isNamesake,
  isTelling,
  type Question,
  valuesIn,
} from './explanation.js'
import { alike } from './names.js'
import { ancestorColumns, extensionColumns } from './row-sources.js'
import type { ValueOrigin } from './value-origin.js'
import { distinctCount, isBlank } from './indexed-save.js'

const LEAST_TABLES_IN_SCOPE = 6

/** A row copies some columns from one that it comes to refer to: a line's price from its article. */
export function inherited(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const { schema } = evidence
  if (valuesIn(question).every(isBlank)) return undefined
  const isNewlyNamed = ({ via }: ValueOrigin): boolean =>
    samples.every(
      ({ row }) => !row.before || (via && !sameValue(cell(row.before, via.name), cell(row.after, via.name))),
    )
  const varies = distinctCount(valuesIn(question)) > 1
  const target = schema.targetOf(table, column.name)
  const convincing = ({ name, space }: ValueOrigin): boolean =>
    varies
      ? alike(name, column.name) || (isTelling(question) && (!target || space === target))
      : target !== undefined && space === target && isScope(evidence, target)
  const source =
    ancestorColumns(schema, question, 1).find(
      (one) => isNewlyNamed(one) && convincing(one) && fitsAll(one, question),
    ) ??
    extensionColumns(schema, question).find(
      (one) =>
        isNewlyNamed(one) &&
        varies &&
        isTelling(question) &&
        isNamesake(one, question) &&
        fitsAll(one, question),
    )
  return source && fromSource(source, column, 'copy')
}

/** Whether many tables refer to this one, as they do to a project or a tenant. Children inherit such a reference. */
function isScope({ schema }: KindEvidence, space: Table): boolean {
  const referrers = [...schema.tables.values()].filter((table) =>
    table.columns.some(({ name }) => schema.targetOf(table, name) === space),
  )
  return referrers.length >= LEAST_TABLES_IN_SCOPE
}
