// Two ways from the record may have led to one place in every save: its tenant was the actor's, its milestone was of its
// own project, both wallets had one currency. An app may have to refuse a write in which they part.
import { latest } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import { type Condition, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { seldomMatch } from './regularities.js'
import { references, sameAs } from './relatives.js'
import type { Cell } from './sent-choices.js'
import { type Nearby, otherThan, ownRows, type Parent, parentsOf, plainColumns } from './surroundings.js'
import type { Named } from './value-origin.js'

export function sharedOwners(evidence: KindEvidence): Condition[] {
  const [record] = evidence.named
  if (!record?.single || record.rows.some(({ length }) => length !== 1)) return []
  const parents = parentsOf(evidence, record)
  const sent = parents.filter(({ reference }) => record.sentColumns.has(reference))
  const own = ownRows(record)
  return [
    ...(own ? ofActor(evidence, own, (column) => !isMoved(record, column)) : []),
    ...sent.flatMap((parent) => ofActor(evidence, parent, () => true)),
    ...sent
      .filter(({ reference }) => record.change === 'added' || isMoved(record, reference))
      .flatMap((parent) => ofRecord(evidence, record, parent, parents)),
  ]
}

function differing({ table, link }: Nearby, column: string, value: unknown, comment: string): Condition {
  const title = `${table.name}_with_another_${column}`
  return { table, link, columns: { [column]: otherThan(column, value) }, count: 0, title, comment }
}

/** The row was always the actor's own, or that of the actor's tenant. */
function ofActor(evidence: KindEvidence, rows: Nearby, stays: (column: string) => boolean): Condition[] {
  const { schema, saves, actors } = evidence
  const { table, met } = rows
  // One person who records with rows that they made for the purpose shows nothing about ownership.
  const isSeveral = new Set(saves.map(({ actor }) => actor)).size > 1
  return references(evidence, table)
    .filter((column) => stays(column) && !soundsLikeLatest(column) && !table.key.includes(column))
    .filter((column) => distinctCount(schema.valuesOf(table, column).filter((one) => !isBlank(one))) > 1)
    .flatMap((column) => {
      const target = schema.targetOf(table, column)
      const source = actors.find(
        (one) =>
          target &&
          one.space === target &&
          (one.kind === 'actor' ? isSeveral : target !== actors[0]?.space) &&
          saves.every((save) => isShared(cell(met[save.index], column), one.at({ save, row: {} })[0])),
      )
      const comment = `In every recorded save, this ${column} was the actor's.`
      return source ? [differing(rows, column, source.spelled, comment)] : []
    })
}

function isShared(a: Cell, b: Cell): boolean {
  return !isBlank(a) && plain(a) === plain(b)
}

/** A way from a row of the record's table to a value. */
interface Way {
  readonly spelled: unknown
  readonly label: string
  from(row: Row): Cell
}

/** In all older rows, a column of the sent parent agrees with the record's own, or with another parent's. */
function ofRecord(evidence: KindEvidence, record: Named, parent: Parent, parents: Parent[]): Condition[] {
  const { schema, saves } = evidence
  const through = ({ table, reference, link }: Parent, column: string): Way => ({
    spelled: { lookup: `${table.name}.${column}`, where: link },
    label: `the ${column} of its ${reference}`,
    from: (row) => cell(saves.at(-1)?.find(table, cell(row, reference)), column),
  })
  const older = saves[0]?.before(record.table.name) ?? []
  const isGiven = (column: string): boolean =>
    record.sentColumns.has(column) || (record.change === 'changed' && !isMoved(record, column))
  const others = parents.filter(
    ({ reference }) =>
      isGiven(reference) &&
      reference !== parent.reference &&
      // A lookup through an empty reference would leave a correct write undecided.
      !older.some((row) => isBlank(cell(row, reference))),
  )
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
          .filter((own) => isGiven(own) && own !== parent.reference)
          .map((own): Way => ({ spelled: sameAs(record, own), label: own, from: (row) => cell(row, own) })),
        ...others.flatMap((other) => likeColumns(other.table, column).map((one) => through(other, one))),
      ]
      const { from } = through(parent, column)
      const rows = older.filter((row) => from(row) !== undefined)
      const values = rows.map((row) => plain(from(row)))
      const way = ways.find(
        (one) =>
          [...record.rows.flat().map(latest), ...rows].every((row) => isShared(from(row), one.from(row))) &&
          seldomMatch(values),
      )
      const comment = `In every row of ${record.table.name}, this ${column} is ${way?.label}.`
      return way ? [differing(parent, column, way.spelled, comment)] : []
    },
  )
}
