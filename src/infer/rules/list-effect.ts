import { latest, unmoved } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, rowFingerprint } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { noChildrenOfReplaced } from './children.js'
import { declare, sightings } from './declare.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { agreeing, type Explanation, optional, readingsOf } from './explanation.js'
import { readsPlace, withPlaces } from './list-order.js'
import { bindToList, countOf } from './lists.js'
import { plain, type Sample } from './indexed-save.js'
import type { Spelled } from './value-origin.js'

/**
 * An effect for a sent list that becomes the rows under `anchor`. It `replaces` them if the recordings
 * show that: a row that was removed, or one that the list named and that stayed.
 */
export function listEffect(
  evidence: KindEvidence,
  table: Table,
  anchor: Explanations,
  onlyReplacing: boolean,
): DraftRule | undefined {
  const linked = (sample: Sample): boolean => [...anchor.values()].every((term) => term.holds(sample))
  const moved = (change: Group['change']): Sample[] =>
    evidence
      .groups()
      .filter((group) => group.table === table && group.change === change)
      .flatMap(({ samples }) => samples.filter(linked))
  const [added, removed] = [moved('added'), moved('removed')]
  const kept = evidence.saves.flatMap((save) => {
    const gone = new Set(
      removed.filter((sample) => sample.save === save).map(({ row }) => rowFingerprint(latest(row))),
    )
    const rows = save.before(table.name).filter((row) => !gone.has(rowFingerprint(row)))
    return rows.map((row) => ({ save, row: unmoved(row) })).filter(linked)
  })
  const bound = [...anchor.keys()]
  const replacing =
    kept.length + removed.length > 0 ? bindToList(evidence, table, [...added, ...kept], bound) : undefined
  const binding = replacing ?? (onlyReplacing ? undefined : bindToList(evidence, table, added, bound))
  if (!binding) return undefined

  const group: Group = { table, change: 'added', samples: binding.samples.filter(({ row }) => !row.before) }
  const found = explainColumns(evidence, group, {
    isEffect: true,
    items: binding.items,
    bound: [...bound, binding.column],
  })
  const explained = replacing ? withPlaces(binding, found) : found
  const itemOf = ({ save, row }: Sample): string =>
    `${save.index} ${plain(cell(latest(row), binding.column))}`
  const gone = new Set(removed.map(itemOf))
  const isRemade = group.samples.some((sample) => gone.has(itemOf(sample)))
  const stayed = binding.samples.filter(({ row }) => row.before)
  const forAll = [...explained].map(([column, one]): [string, Explanation] => [
    column,
    replacing && !isRemade ? forStaying(one, stayed) : one,
  ])
  const columns = group.samples.length > 0 ? spelledColumns(forAll) : {}
  const name = evidence.newName(table.name)
  if (replacing) {
    evidence.take(removed)
    const leaving: Group = { table, change: 'removed', samples: removed }
    evidence.conditions.push(...noChildrenOfReplaced(evidence, leaving, name, bound, stayed.length > 0))
  }
  declare(evidence, name, { ...group, samples: binding.samples }, anchor, {
    isEffect: true,
    single: false,
    listed: true,
  })
  return {
    keys: {
      kind: 'record_written',
      name,
      table: table.name,
      ...(replacing ? { replaces: true } : { count_new_only: true }),
      count: countOf(binding, columns),
      match: { ...spelledColumns(anchor), [binding.column]: binding.spelled },
      ...(Object.keys(columns).length > 0 && { columns }),
    },
    comment: `${replacing ? 'Afterwards the linked rows are' : 'New rows,'} ${binding.evidence}; added: ${sightings(evidence, group)}.`,
  }
}

/** A new row gets a role, its maker or a price. One that stays may keep what it had, or may have to get that too. */
function forStaying(found: Explanation, stayed: readonly Sample[]): Explanation {
  if (!['literal', 'actor', 'copy'].includes(found.kind) || readsPlace(found.spelled)) return found
  const readings = readingsOf(found.spelled).map((spelled) => ({ ...found, spelled: spelled as Spelled }))
  const [first = found, ...rivals] = readings.map(optional)
  return stayed.every(found.holds) ? agreeing(found, [first]) : agreeing(first, rivals)
}
