import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { type Explanation, fitsAll, fromSource, isTelling, type Question, valuesIn } from './explanation.js'
import { alike } from './names.js'
import type { ValueOrigin } from './value-origin.js'
import { distinctCount, isBlank, storedIn } from './indexed-save.js'

const LEAST_TABLES_IN_SCOPE = 6

/** A new row copies some columns from a row that it refers to: a line's price from its article. */
export function inherited(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const { schema } = evidence
  if (valuesIn(question).every(isBlank) || samples.some(({ row }) => row.before)) return undefined
  const varies = distinctCount(valuesIn(question)) > 1
  const target = schema.targetOf(table, column.name)
  const convincing = ({ name, space }: ValueOrigin): boolean =>
    varies
      ? alike(name, column.name) || (isTelling(question) && !target)
      : target !== undefined && space === target && isScope(evidence, target)
  const source = parentColumns(question).find((one) => convincing(one) && fitsAll(one, question))
  return source && fromSource(source, column, 'copy')
}

/** The columns of the rows that a new row refers to. */
export function parentColumns({ evidence: { schema }, table, column }: Question): ValueOrigin[] {
  return table.columns.flatMap(({ name: reference }) => {
    const parent =
      reference === column.name || reference.includes('.') ? undefined : schema.targetOf(table, reference)
    const key = parent?.key[0]
    if (!parent || key === undefined) return []
    return parent.columns
      .filter(({ name }) => name !== key && !name.includes('.'))
      .map(
        ({ name, ...rest }): ValueOrigin => ({
          place: { table: parent, column: { name, ...rest } },
          spelled: { lookup: `${parent.name}.${name}`, where: { [key]: { same_as: `self.${reference}` } } },
          kind: 'lookup',
          name,
          space: schema.targetOf(parent, name),
          at: (sample) =>
            [cell(sample.world.find(parent, storedIn(sample, reference)), name)].filter(
              (value) => value !== undefined,
            ),
        }),
      )
  })
}

/** A project or a tenant, which many tables refer to, as against a status that only happens to be the same. */
function isScope({ schema }: KindEvidence, space: Table): boolean {
  const referrers = [...schema.tables.values()].filter((table) =>
    table.columns.some(({ name }) => schema.targetOf(table, name) === space),
  )
  return referrers.length >= LEAST_TABLES_IN_SCOPE
}
