import { latest, unmoved } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { rowFingerprint } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { declare, sightings } from './declare.js'
import type { KindEvidence, Group } from './evidence.js'
import { type Explanations, explainColumns, spelledColumns } from './explain-columns.js'
import { agreeing, type Explanation, optional } from './explanation.js'
import { bindToList, countOf } from './lists.js'
import type { Sample } from './indexed-save.js'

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
  const explained = explainColumns(evidence, group, {
    isEffect: true,
    items: binding.items,
    bound: [...bound, binding.column],
  })
  const stayed = binding.samples.filter(({ row }) => row.before)
  const forAll = [...explained].map(([column, one]): [string, Explanation] => [
    column,
    replacing && one.kind === 'literal' ? forStaying(one, stayed) : one,
  ])
  const columns = group.samples.length > 0 ? spelledColumns(forAll) : {}
  const name = evidence.newName(table.name)
  if (replacing) evidence.take(removed)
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

/** A new row gets a constant, such as a role. One that stays may keep another, or may have to get it too. */
function forStaying(constant: Explanation, stayed: readonly Sample[]): Explanation {
  if (!stayed.every(constant.holds)) return optional(constant)
  return stayed.length > 0 && typeof constant.spelled === 'string'
    ? agreeing(constant, [optional(constant)])
    : constant
}
