// Two ways from the record may have led to one place in every save: its tenant was the actor's, its author was a member
// of its project. An app may have to refuse a write in which they part.
import { latest } from '../../judge/ledger.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { soundsLikeLatest } from './names.js'
import { BY_CHANCE, LEAST_OLDER_ROWS } from './regularities.js'
import { references, sameAs } from './relatives.js'
import type { Cell } from './sent-choices.js'
import { type Nearby, otherThan, ownRows, type Parent, parentsOf, SOME } from './surroundings.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

export function sharedOwners(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules).flatMap((written) => {
    const { named } = written
    const parents = parentsOf(evidence, named)
    const sent = parents.filter(({ reference }) => written.sent.has(reference))
    const own = named.isEffect ? ownRows(named) : undefined
    return forEach(named, [
      ...(own ? ofActor(written, own, (column) => !isMoved(named, column)) : []),
      ...parents
        .filter((parent) => (parent.isHolder && named === evidence.named[0]) || sent.includes(parent))
        .flatMap((parent) => ofActor(written, parent, () => true)),
      ...parents.flatMap((parent) => [
        ...(sent.includes(parent) ? ofMembers(evidence, named, parent) : []),
        ...neverSame(written, parent),
      ]),
    ])
  })
}

export function differing(
  { table, link }: Pick<Nearby, 'table' | 'link'>,
  column: string,
  value: unknown,
  comment: string,
): Condition {
  const title = `${table.name}_with_another_${column}`
  return { table, link, columns: { [column]: otherThan(column, value) }, count: 0, title, comment }
}

/** The row was always the actor's own, or that of the actor's tenant. */
function ofActor(
  { evidence, savedBy }: Written,
  rows: Nearby,
  stays: (column: string) => boolean,
): Condition[] {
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
          savedBy.every((save, at) => isShared(cell(met[at], column), one.at({ save, row: {} })[0])),
      )
      const comment = `In every recorded save, this ${column} was the actor's.`
      return source ? [differing(rows, column, source.spelled, comment)] : []
    })
}

/** The author of every older row belongs to its parent, by a row of some table of members. So did each actor. */
function ofMembers(evidence: KindEvidence, record: Named, { table: parent, reference }: Parent): Condition[] {
  const { schema, saves, actors } = evidence
  const users = actors[0]?.space
  const [author] = users
    ? references(evidence, record.table, users).filter((one) => record.actorColumns.has(one))
    : []
  if (!users || !author || parent === users || record.change !== 'added') return []
  const pairsOf = (rows: readonly Row[], a: string, b: string): Set<string> =>
    new Set(rows.map((row) => `${plain(cell(row, a))} ${plain(cell(row, b))}`))
  const written = pairsOf(saves[0]?.before(record.table.name) ?? [], reference, author)
  const possible = schema.rowsOf(parent).length * schema.rowsOf(users).length
  return [...schema.tables.values()]
    .filter((table) => evidence.named.every((one) => one.table !== table))
    .flatMap((table): Condition[] => {
      const [[group], [member]] = [references(evidence, table, parent), references(evidence, table, users)]
      if (!group || !member) return []
      const members = pairsOf(saves[0]?.before(table.name) ?? [], group, member)
      const all = [...written, ...pairsOf(record.rows.flat().map(latest), reference, author)]
      if (!all.every((pair) => members.has(pair)) || (members.size / possible) ** written.size >= BY_CHANCE)
        return []
      const link = { [group]: sameAs(record, reference), [member]: sameAs(record, author) }
      const comment = `Every row of ${record.table.name} has such a row for its ${reference} and its ${author}.`
      return [{ table, link, count: SOME, title: `actor_in_${table.name}`, comment }]
    })
}

/** Two references of the record never name the same row, as nobody follows themselves or approves their own expense. */
function neverSame(
  { evidence, named: record, sent, saved, older }: Written,
  { table, link, reference }: Parent,
): Condition[] {
  const rows = evidence.schema.rowsOf(record.table).concat(saved)
  // A column such as `updated_by` names one person after another, and in time the owner too.
  const isSigned = (column: string): boolean =>
    !soundsLikeLatest(column) &&
    record.rows.flat().every(({ before }) => before && isBlank(cell(before, column)))
  return references(evidence, record.table, table)
    .filter((other) =>
      record.actorColumns.has(other)
        ? sent.has(reference) || isSigned(other)
        : sent.has(reference) && sent.has(other) && other < reference,
    )
    .filter(
      (other) =>
        older.filter((row) => !isBlank(cell(row, other)) && !isBlank(cell(row, reference))).length >=
          LEAST_OLDER_ROWS && !rows.some((row) => isShared(cell(row, other), cell(row, reference))),
    )
    .map((other) => ({
      table,
      link,
      columns: { [table.key.join()]: sameAs(record, other) },
      count: 0,
      title: `same_${other}_and_${reference}`,
      comment: `In no row of ${record.table.name} are ${other} and ${reference} the same.`,
    }))
}

export function isShared(a: Cell, b: Cell): boolean {
  return !isBlank(a) && plain(a) === plain(b)
}
