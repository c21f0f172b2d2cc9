// In every older row, a parent agrees with the record: an issue's milestone is of its own project, and both wallets of a
// transfer have one currency. Where a write would part them, the app may have to refuse it or to move another cell.
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import { editedColumns, valueBefore } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, plain } from './indexed-save.js'
import { seldomMatch } from './regularities.js'
import { references, sameAs } from './relatives.js'
import type { Cell } from './sent-choices.js'
import { differing, isShared } from './shared-owners.js'
import { hasPlainKey, type Parent, plainColumns } from './surroundings.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

type Target = Pick<Parent, 'table' | 'reference' | 'link'>

export function agreeingParents(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = requestedRows(evidence, rules)
  return all.flatMap((written) => {
    const parents = written.named.change === 'removed' ? [] : targetsOf(written)
    return forEach(
      written.named,
      parents.flatMap((parent) => ofRecord(written, parent, parents, all)),
    )
  })
}

/** The older parents that the request names or that the row keeps, even if no recorded row had one. */
function targetsOf(written: Written): Target[] {
  const { evidence, named, sent, saved, savedBy } = written
  return references(evidence, named.table).flatMap((reference) => {
    const table = evidence.schema.targetOf(named.table, reference)
    if (!table || !hasPlainKey(table) || named.actorColumns.has(reference) || !isGiven(written, reference))
      return []
    const areOlder = saved.every(
      (row, at) => isBlank(cell(row, reference)) || savedBy[at]?.find(table, cell(row, reference)),
    )
    // The app may clear a reference that no longer fits, so it is read as it was.
    const link = { [table.key.join()]: (sent.has(reference) ? sameAs : valueBefore)(named, reference) }
    return areOlder ? [{ table, reference, link }] : []
  })
}

function isGiven({ named, sent }: Written, column: string): boolean {
  return sent.has(column) || (named.change === 'changed' && !isMoved(named, column))
}

/** Whether the request may give the column a new value. */
function isSet(written: Written, column: string): boolean {
  return (
    written.sent.has(column) && (written.named.change === 'added' || editedColumns(written).includes(column))
  )
}

/** A way from a row of the record's table to a value. */
interface Way {
  readonly spelled: unknown
  readonly label: string
  /** The record's column that it starts from. */
  readonly start: string
  from(row: Row): Cell
}

/** In all older rows, a column of the parent agrees with the record's own, or with another parent's, and the request sets one side. */
function ofRecord(written: Written, parent: Target, parents: Target[], all: readonly Written[]): Condition[] {
  const { evidence, named: record, terms, saved, older } = written
  const { schema, saves } = evidence
  const through = ({ table, reference, link }: Target, column: string): Way => ({
    spelled: { lookup: `${table.name}.${column}`, where: link },
    label: `the ${column} of its ${reference}`,
    start: reference,
    from: (row) => cell(saves.at(-1)?.find(table, cell(row, reference)), column),
  })
  // The row may hang from another that the write adds or edits, as a line does from its order.
  const heads = references(evidence, record.table).flatMap((reference) =>
    all
      .filter(({ named }) => named.single && named.table === schema.targetOf(record.table, reference))
      .filter(
        ({ named }) =>
          JSON.stringify(cell(terms, reference)) === JSON.stringify(sameAs(named, named.table.key.join())),
      )
      .map((head) => ({ head, reference })),
  )
  const above = ({ named, saved: own }: Written, reference: string, column: string): Way => ({
    spelled: sameAs(named, column),
    label: `the ${column} of its ${reference}`,
    start: reference,
    from: (row) => {
      const key = cell(row, reference)
      const head = own.find((one) => isShared(cell(one, named.table.key.join()), key))
      return cell(head ?? saves.at(-1)?.find(named.table, key), column)
    },
  })
  const isParentSet = isSet(written, parent.reference)
  const filled = saved.filter((row) => !isBlank(cell(row, parent.reference)))
  // A lookup through an empty reference would leave a correct write undecided.
  const isNeverEmpty = ({ reference }: Target): boolean =>
    ![...older, ...saved].some((row) => isBlank(cell(row, reference)))
  // Where the other parent's guard can look this one up, a second guard would say the same.
  const others =
    isParentSet || !isNeverEmpty(parent) ? parents.filter((one) => one !== parent && isNeverEmpty(one)) : []
  const likeColumns = (table: Table, column: string): string[] => {
    const target = schema.targetOf(parent.table, column)
    // The same person often stands in two roles, with no rule behind it.
    if (target) return target === evidence.actors[0]?.space ? [] : references(evidence, table, target)
    return plainColumns(evidence, table).filter((name) => name === column)
  }
  return [...references(evidence, parent.table), ...plainColumns(evidence, parent.table)].flatMap(
    (column) => {
      const ways = [
        ...likeColumns(record.table, column)
          .filter((own) => isGiven(written, own) && own !== parent.reference)
          .map(
            (own): Way => ({
              spelled: sameAs(record, own),
              label: own,
              start: own,
              from: (row) => cell(row, own),
            }),
          ),
        ...others.flatMap((other) => likeColumns(other.table, column).map((one) => through(other, one))),
        ...heads.flatMap(({ head, reference }) =>
          likeColumns(head.named.table, column).map((one) => above(head, reference, one)),
        ),
      ].filter(({ start }) => isParentSet || isSet(written, start))
      if (ways.length === 0) return []
      const { from } = through(parent, column)
      const rows = older.filter((row) => from(row) !== undefined)
      const values = rows.map((row) => plain(from(row)))
      const way = ways.find(
        (one) =>
          [...filled, ...rows].every((row) => isShared(from(row), one.from(row))) && seldomMatch(values),
      )
      const comment = `In every row of ${record.table.name}, this ${column} is ${way?.label}.`
      return way ? [differing(parent, column, way.spelled, comment)] : []
    },
  )
}
