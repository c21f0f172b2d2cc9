// Notices that always went to the same users, or to an issue's author, may go to whoever a table of members or watchers
// names. If that table named just those users in every recording, the check requires that it still does.
import { latest } from '../../judge/ledger.js'
import { distinct } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { type IndexedSave, plain } from './indexed-save.js'
import { references, sameAs } from './relatives.js'
import type { Named } from './value-origin.js'

/** The rows of a table that name the users of the record, or of one of its parents. */
interface Roster {
  readonly table: Table
  readonly link: Readonly<Record<string, unknown>>
  readonly user: string
  /** For each recording, the user of each row. */
  readonly members: readonly (readonly string[])[]
}

export function sameRecipients(evidence: KindEvidence): Condition[] {
  const { actors, saves } = evidence
  const [users, [record]] = [actors[0]?.space, evidence.named]
  if (!users || !record?.single) return []
  const others = (ids: readonly string[], { actor }: IndexedSave): string =>
    [...new Set(ids)]
      .filter((id) => id !== actor)
      .sort()
      .join()
  const audiences = evidence.named
    .filter(({ change, isEffect, listed }) => change === 'added' && !isEffect && !listed)
    .flatMap(({ table, rows, sentColumns }) =>
      references(evidence, table, users)
        .filter((column) => !sentColumns.has(column))
        .map((column) => ({
          table,
          ids: saves.map((save) =>
            others(
              (rows[save.index] ?? []).map((row) => plain(cell(row.after, column))),
              save,
            ),
          ),
        })),
    )
    .filter(({ ids }) => !ids.includes('') && !ids.includes(plain(null)))
  if (audiences.length === 0) return []
  return rosters(evidence, record, users).flatMap(({ table, link, user, members }): Condition[] => {
    const audience = audiences.find(({ ids }) =>
      saves.every((save) => ids[save.index] === others(members[save.index] ?? [], save)),
    )
    const [count, other] = new Set(members.map(({ length }) => length))
    if (!audience || count === undefined || other !== undefined) return []
    const comment = `These rows always named the users who got a row of ${audience.table.name}.`
    const all = distinct(members.flat())
    const named = { ...link, ...Object.fromEntries([[user, { one_of: all }]]) }
    return [link, ...(all.length === count ? [named] : [])].map((one) => ({
      table,
      link: one,
      count,
      comment,
    }))
  })
}

function rosters(evidence: KindEvidence, record: Named, users: Table): Roster[] {
  const { schema, saves } = evidence
  // A table that the write moves is the notices' own, or is explained by its rules.
  const tables = [...schema.tables.values()].filter((table) =>
    evidence.named.every((named) => named.table !== table),
  )
  return [...record.table.key.slice(0, 1), ...references(evidence, record.table)].flatMap((subject) => {
    const space = schema.spaceOf(record.table, subject)
    if (!space || space === users) return []
    return tables.flatMap((table) =>
      references(evidence, table, space).flatMap((column) => {
        const rowsIn = (save: IndexedSave): Row[] => {
          const id = cell(latest(record.rows[save.index]?.[0] ?? {}), subject)
          return save.before(table.name).filter((row) => sameValue(cell(row, column), id))
        }
        return references(evidence, table, users).map((user) => ({
          table,
          link: Object.fromEntries([[column, sameAs(record, subject)]]),
          user,
          members: saves.map((save) => rowsIn(save).map((row) => plain(cell(row, user)))),
        }))
      }),
    )
  })
}
