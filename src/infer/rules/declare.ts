import type { KindEvidence, Group } from './evidence.js'
import type { Explanations } from './explain-columns.js'
import { steadyInput } from './rival-readings.js'
import type { Named, Spelled } from './value-origin.js'
import { bySave } from './indexed-save.js'

/** Takes the group's rows, and offers their columns to later rules under `name`. */
export function declare(
  evidence: KindEvidence,
  name: string,
  { table, change, samples }: Group,
  columns: Explanations,
  role: Pick<Named, 'isEffect' | 'single' | 'listed'>,
): void {
  const columnsOf = (kind: string): Set<string> =>
    new Set([...columns].filter(([, one]) => one.kind === kind).map(([column]) => column))
  evidence.take(samples)
  for (const [column] of [...columns].filter(([, { isConditional }]) => isConditional))
    evidence.misses.add(
      `${table.name}.${column} moved in only some saves, or not alike in all, so the check would pass one that moves it as the other case does. Give each case a kind of its own`,
    )
  const steady = table.columns.flatMap((column) => {
    const explanation = columns.get(column.name)
    const pin =
      explanation &&
      steadyInput({ evidence, table, column, samples, isEffect: role.isEffect }, name, explanation)
    return pin ? [pin] : []
  })
  for (const [param, pin] of [
    ...steady,
    ...[...columns.values()].flatMap(({ source }) => source?.demands ?? []),
  ])
    evidence.demand(param, withSelfAs(name, pin))
  evidence.declare({
    ...role,
    name,
    table,
    change,
    rows: bySave(evidence.saves, samples).map((own) => own.map(({ row }) => row)),
    actorColumns: columnsOf('actor'),
    sentColumns: columnsOf('sent'),
  })
}

/** A pin stands outside the rule, where `self` means nothing. */
export function withSelfAs(name: string, pin: Spelled): Spelled {
  return JSON.parse(JSON.stringify(pin).replaceAll('"same_as":"self.', `"same_as":"${name}.`))
}

/** How often a rule's rows were seen, for its comment. */
export function sightings(evidence: KindEvidence, { samples }: Pick<Group, 'samples'>): string {
  const counts = bySave(evidence.saves, samples).map((own) => own.length)
  const [first] = counts
  if (new Set(counts).size > 1) return `${counts.join(', ')} rows in the ${counts.length} recordings`
  const rows = first === 1 ? '1 row' : `${first} rows`
  return counts.length === 1 ? `${rows} in the recording` : `${rows} in each of ${counts.length} recordings`
}
