// A rule may move only some of the rows that its link selects: one stock of several, or the oldest open instalment.
// With nothing but their number, the check would pass a write that moves the wrong ones.
import { latest } from '../../judge/ledger.js'
import { cell, sameValue } from '../../model/value.js'
import type { RulePlan } from './added-rows.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { spelledColumns } from './explain-columns.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { selectedBefore } from './links.js'

/** They must be just those that had some earlier value, as the one timer that was running. Otherwise a person must say. */
export function chosenRows(
  evidence: KindEvidence,
  name: string,
  { group, terms, explained, chosenBy }: RulePlan,
  count: number,
): Condition[] {
  const { table, samples } = group
  const selected = selectedBefore(evidence, table, terms)
  if (chosenBy === undefined && selected.every(({ length }) => length <= count)) return []
  const [first] = samples
  const column = (chosenBy === undefined ? [...explained.keys()] : [chosenBy]).find((one) => {
    const value = cell(first?.row.before, one)
    return (
      isSpellable(value) &&
      samples.every(({ row }) => sameValue(cell(row.before, one), value)) &&
      selected.every(
        (rows) => rows.filter(({ row }) => sameValue(cell(latest(row), one), value)).length === count,
      )
    )
  })
  const [key, other] = table.key
  if (column === undefined || key === undefined || other !== undefined) {
    evidence.misses.add(
      `only some of the linked rows of ${table.name} were ${group.change}, and nothing shows which, so the check would pass a save that takes others. Narrow the link of the rule ${name}`,
    )
    return []
  }
  const earlier = { [column]: spellLiteral(cell(first?.row.before, column)) }
  const [title, comment] = [
    `${table.name}_to_choose`,
    `Just the linked rows with this ${column} moved, and their number never varied.`,
  ]
  return [
    { table, link: { ...spelledColumns(terms), ...earlier }, count, title, comment },
    {
      table,
      link: { [key]: { same_as: `${name}.${key}` }, ...earlier },
      count,
      title: `chosen_${table.name}`,
      comment,
    },
  ]
}
