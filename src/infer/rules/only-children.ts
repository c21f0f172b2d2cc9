import { cell, type Row } from '../../model/value.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { bySave, distinctCount, plain } from './indexed-save.js'
import { movedColumns } from './loose-ends.js'
import type { ValueOrigin } from './value-origin.js'

/**
 * The id of the record's only child of a sort, where every save changed that child: a note of what to restore may name
 * it. It is looked up, so that a record with several, or with one in another state, is INDETERMINATE.
 */
export function onlyChildren(evidence: KindEvidence): ValueOrigin[] {
  const {
    schema,
    saves,
    named: [record],
  } = evidence
  const key = evidence.rows.find(
    (one) => one.named === record && one.kind === 'same_as' && one.space === record?.table,
  )
  if (!key || !record?.single || saves.length < 2) return []
  return [...schema.tables.values()].flatMap((table): ValueOrigin[] => {
    const samples = saves.flatMap((save) =>
      save.changes
        .filter((row) => row.table === table.name && row.change === 'changed')
        .map((row) => ({ save, row })),
    )
    const group = { table, change: 'changed', samples } as const
    const [id = ''] = table.key
    const rows = bySave(saves, group.samples).flatMap((own): Row[] =>
      own.length === 1 ? [own[0]!.row.before ?? {}] : [],
    )
    if (
      table === record.table ||
      rows.length < saves.length ||
      !schema.isOwnKey(table, id) ||
      id.includes('.')
    )
      return []
    const parent = table.columns.find(
      (column) =>
        schema.refers(table, column) &&
        saves.every((save) => {
          const own = plain(key.at({ save, row: {} })[0])
          const children = save.before(table.name).filter((row) => plain(cell(row, column.name)) === own)
          return children.length === 1 && plain(cell(children[0], id)) === plain(cell(rows[save.index], id))
        }),
    )
    if (!parent) return []
    const lookup = `${table.name}.${id}`
    const child = { lookup, where: Object.fromEntries([[parent.name, key.spelled]]) }
    const states = movedColumns(group).flatMap((name) => {
      const values = rows.map((row) => cell(row, name))
      return distinctCount(values) === 1 && isSpellable(values[0]) ? [[name, spellLiteral(values[0])]] : []
    })
    const spelled =
      states.length > 0 ? { lookup, where: Object.fromEntries([[id, child], ...states]) } : child
    return [
      {
        spelled,
        kind: 'lookup',
        name: id,
        space: table,
        at: ({ save }) => [cell(rows[save.index], id) ?? null],
      },
    ]
  })
}
