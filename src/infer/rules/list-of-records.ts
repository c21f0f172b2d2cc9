import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { declare, sightings } from './declare.js'
import type { Group, KindEvidence } from './evidence.js'
import { explainColumns, spelledColumns } from './explain-columns.js'
import { isUnique } from './identify.js'
import { bindToList, countOf, type ListBinding } from './lists.js'

/** The list whose items name the rows of the table that the save changed or removed, one each. */
export function namingList(evidence: KindEvidence, { table, change }: Group): ListBinding | undefined {
  const samples =
    evidence.groups().find((group) => group.table === table && group.change === change)?.samples ?? []
  const names = (column: string): boolean =>
    samples.every(({ row }) => !row.after || sameValue(cell(row.before, column), cell(row.after, column))) &&
    isUnique(evidence, table, [column])
  return change === 'added' ? undefined : bindToList(evidence, table, samples, [], names)
}

/** An effect for a request that edits or removes each record of a list. */
export function listOfRecords(
  evidence: KindEvidence,
  { table, change }: Group,
  binding: ListBinding,
): DraftRule {
  const group = { table, change, samples: binding.samples }
  const explained = explainColumns(evidence, group, { isEffect: true, items: binding.items })
  const columns = spelledColumns(explained)
  const name = evidence.newName(table.name)
  declare(evidence, name, group, explained, { isEffect: true, single: false, listed: true })
  return {
    keys: {
      kind: change === 'changed' ? 'record_updated' : 'record_deleted',
      name,
      table: table.name,
      count: countOf(binding, columns),
      match: { [binding.column]: binding.spelled },
      ...(change === 'changed' && { columns }),
    },
    comment: `The records, ${binding.evidence}; ${change}: ${sightings(evidence, group)}.`,
  }
}
