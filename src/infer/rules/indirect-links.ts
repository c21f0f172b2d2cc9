import { unmoved } from '../../judge/ledger.js'
import type { Column, Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { KindEvidence, Group } from './evidence.js'
import { fromSource } from './explanation.js'
import { holdsOnlyKeysOf, type Link, STRENGTH, selects } from './links.js'
import { identifier } from './names.js'
import type { Named, ValueOrigin } from './value-origin.js'
import { isBlank, plain } from './indexed-save.js'

/** A changed row that the write reaches only through rows that did not move, as a label through its link row. */
export function hopsTo(evidence: KindEvidence, group: Group): Link[] {
  const { schema, saves } = evidence
  const key = group.table.columns.find(({ name }) => schema.isOwnKey(group.table, name))
  if (!key || group.change !== 'changed') return []
  const starts = evidence.rows.filter(
    ({ kind, space, named, name }) =>
      kind === 'same_as' && space && named?.single && !named.actorColumns.has(name),
  )
  const bridges = [...schema.tables.values()].sort((a, b) => a.columns.length - b.columns.length)
  for (const table of bridges) {
    const targetOf = (name: string): unknown => schema.targetOf(table, name)
    for (const far of table.columns.filter(({ name }) => targetOf(name) === group.table)) {
      for (const start of starts) {
        const near = table.columns.find(
          (column) => column !== far && leadsFrom(evidence, table, column, start),
        )
        if (!near || saves.every((save) => isBlank(start.at({ save, row: {} })[0]))) continue
        const rows = saves.map((save) =>
          save
            .before(table.name)
            .filter(
              (row) =>
                cell(row, near.name) !== null &&
                plain(cell(row, near.name)) === plain(start.at({ save, row: {} })[0]),
            ),
        )
        const name = identifier(`linked_${table.name}_${far.name}`)
        const none = new Set<string>()
        const named: Named = {
          name,
          table,
          change: 'none',
          isEffect: false,
          single: false,
          listed: false,
          rows: rows.map((own) => own.map(unmoved)),
          actorColumns: none,
          sentColumns: none,
        }
        const source: ValueOrigin = {
          spelled: { same_as: `${name}.${far.name}` },
          kind: 'same_as',
          name: far.name,
          space: group.table,
          named,
          at: ({ save }) => rows[save.index]?.map((row) => cell(row, far.name) ?? null) ?? [],
        }
        const terms = new Map([[key.name, fromSource(source, key, 'copy')]])
        const samples = group.samples.filter((sample) => selects(terms, sample))
        const reached = saves.flatMap((save) =>
          [...new Set(source.at({ save, row: {} }).map(plain))].filter((id) => save.find(group.table, id)),
        )
        if (samples.length === 0 || samples.length !== reached.length) continue
        const through = { named, link: { [near.name]: start.spelled } }
        return [
          {
            terms,
            source,
            strength: STRENGTH.hop,
            samples,
            through,
            evidence: `Linked through the unmoved rows of ${table.name}`,
          },
        ]
      }
    }
  }
  return []
}

/** Half of a link table's key may be named for no table, as an `item_id` is. Then its values must tell. */
function leadsFrom(evidence: KindEvidence, table: Table, column: Column, start: ValueOrigin): boolean {
  const target = evidence.schema.targetOf(table, column.name)
  if (target) return target === start.space
  return (
    start.space === start.named?.table &&
    table.key.length === 2 &&
    table.key.includes(column.name) &&
    evidence.schema.refers(table, column) &&
    holdsOnlyKeysOf(evidence, table, column, start.space)
  )
}

/** Rows that belong to the actor. */
export function actorLinksTo(evidence: KindEvidence, group: Group): Link[] {
  if (group.change === 'removed') return []
  return group.table.columns.flatMap((column) => {
    const samples = group.samples.filter((sample) =>
      evidence.actorIn(group.table, column, [
        sample,
        { ...sample, row: unmoved(sample.row.before ?? sample.row.after ?? {}) },
      ]),
    )
    const source = samples.length > 0 ? evidence.actorIn(group.table, column, samples) : undefined
    if (!source) return []
    const terms = new Map([[column.name, fromSource(source, column, 'actor')]])
    const strength =
      STRENGTH.actor +
      Number(evidence.schema.spaceOf(group.table, column.name) !== undefined) +
      Number(evidence.schema.refers(group.table, column))
    return [{ terms, source, strength, samples, evidence: "The actor's own" }]
  })
}
