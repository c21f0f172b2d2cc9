// In a table with no key, such as a search index, an edit shows as one row that goes and one that comes.
import { unmoved } from '../../judge/ledger.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Group, KindEvidence } from './evidence.js'
import { spelledColumns } from './explain-columns.js'
import { bySave } from './indexed-save.js'
import { type Link, selectedBefore, selects } from './links.js'

/** Rules for the one row that the link selected before each save, and that made way for the group's new row. */
export function replacedRow(
  evidence: KindEvidence,
  { table, change, samples }: Group,
  link: Link,
): DraftRule[] {
  if (change !== 'added' || table.key.length > 0 || evidence.saves.length < 2) return []
  const gone = evidence
    .groups()
    .filter((group) => group.table === table && group.change === 'removed')
    .flatMap((group) => group.samples)
    .filter((sample) => selects(link.terms, { ...sample, row: unmoved(sample.row.before ?? {}) }))
  const lists = [
    ...bySave(evidence.saves, samples),
    ...bySave(evidence.saves, gone),
    ...selectedBefore(evidence, table, link.terms),
  ]
  if (!link.source.named?.single || lists.some(({ length }) => length !== 1)) return []
  evidence.take(gone)
  const shared = { table: table.name, link: spelledColumns(link.terms) }
  return [
    {
      keys: { name: evidence.newName(`earlier_${table.name}`), change: 'none', ...shared },
      comment:
        'There was one such row before every recorded save. Any other write is INDETERMINATE: record one.',
    },
    {
      keys: { name: evidence.newName(`${table.name}_before`), change: 'removed', ...shared, required: true },
      comment: 'Its table has no key, so that row goes, and the next rule adds it again.',
    },
  ]
}
