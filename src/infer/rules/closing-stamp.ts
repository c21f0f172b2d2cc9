// A save may close a parent's open row and add the next, as in a history of prices. If no recorded parent had a closed
// row, that looks like a stamp on every linked row. But then the closed rows of an older parent would share one stamp.
import { unmoved } from '../../judge/ledger.js'
import { groupBy } from '../../model/collections.js'
import { cell } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import type { KindEvidence } from './evidence.js'
import { bySave, distinctCount, isBlank, plain } from './indexed-save.js'
import { selectedBefore, selects } from './links.js'

/** The stamp that closes the open rows, if the recordings had no others and older rows show that those keep theirs. */
export function closingStamp(
  evidence: KindEvidence,
  { group: { table, change, samples }, terms, explained }: Pick<RulePlan, 'group' | 'terms' | 'explained'>,
): string | undefined {
  const { saves } = evidence
  const count = samples.length / saves.length
  const lists = [...bySave(saves, samples), ...selectedBefore(evidence, table, terms)]
  if (change !== 'changed' || table.key.length !== 1 || lists.some(({ length }) => length !== count))
    return undefined
  const successors = saves.map((save) =>
    save.changes.flatMap(({ table: name, before, after }) =>
      name === table.name && !before && after && selects(terms, { save, row: unmoved(after) }) ? [after] : [],
    ),
  )
  if (successors.some(({ length }) => length !== count)) return undefined
  const parents = [...terms.keys()]
  const older = (saves[0]?.before(table.name) ?? []).filter((row) =>
    parents.some((column) => !isBlank(cell(row, column))),
  )
  const families = [
    ...groupBy(older, (row) => JSON.stringify(parents.map((column) => plain(cell(row, column))))).values(),
  ]
  const open = [...samples.map(({ row }) => row.before), ...successors.flat()]
  return [...explained.keys()].find((column) => {
    if (explained.get(column)?.kind !== 'clock' || !open.every((row) => isBlank(cell(row, column))))
      return false
    const stamps = families.map((rows) => rows.map((row) => cell(row, column)))
    const closed = stamps
      .map((own) => own.filter((stamp) => !isBlank(stamp)))
      .filter((own) => own.length > count)
    return (
      stamps.every((own) => own.filter(isBlank).length <= count) &&
      closed.length > 1 &&
      closed.every((own) => distinctCount(own) > 1)
    )
  })
}
