import { latest, movedBy } from '../../judge/ledger.js'
import { memoized } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import { latestChildTable } from './latest-child.js'
import {
  endingOf,
  endingsFor,
  isTypeOf,
  likeness,
  soundsLikeId,
  stemOf,
  WHOLE_NAME,
  withoutPrefix,
  wordsOf,
} from './names.js'
import { isBlank, isDistinctive, latestRows, plain, type IndexedSave } from './indexed-save.js'

/** The share of a column's values that must be keys of the target. Logs refer to deleted rows, so a close name needs fewer. */
const LEAST_FOUND = { byWholeName: 0.25, byPart: 0.8 }

/** The table whose key a column holds: by foreign key, else by name and values, else by what was sent. */
export function findTarget(
  tables: ReadonlyMap<string, Table>,
  saves: readonly IndexedSave[],
  table: Table,
  column: string,
): Table | undefined {
  const declared = table.foreignKeys.find(({ columns }) => columns.length === 1 && columns[0] === column)
  const parent = declared && tables.get(declared.table)
  if (parent && parent.key.length === 1 && declared.references.every((name) => name === parent.key[0]))
    return parent
  if (table.columns.some(({ name }) => isTypeOf(name, column))) return undefined
  const changes = saves.map((save) => save.changesOf(table.name))
  // A column that counts orders may be called `orders`.
  const counts = changes.some((own) => own.some((change) => (movedBy(change, column)?.digits ?? 0n) !== 0n))
  const { keyed, byEnding } = targetsIn(tables)
  const child = latestChildTable(keyed, saves, table, column)
  if (child || (counts && !soundsLikeId(column))) return child

  const isKey = table.key.length === 1 && table.key[0] === column
  // A table that has a foreign key to another does not borrow that one's key too, whatever its own is called.
  const isBarred = (other: Table): boolean =>
    isKey && (other === table || table.foreignKeys.some((key) => key.table === other.name))
  const bare = withoutPrefix(table, column)
  const named = (byEnding.get(endingOf(column)) ?? [])
    .filter((other) => !isBarred(other))
    .map((other) => ({
      other,
      fit: Math.max(fitOf(column, other), fitOf(bare, other), isKey ? 0 : keyFit(bare, other)),
    }))
    .filter(({ fit }) => fit > 0)
    .sort((a, b) => b.fit - a.fit)
  const stored = named.length > 0 ? latestRows(saves, table).map((row) => cell(row, column)) : []
  const values = [...new Set(stored.filter((value) => !isBlank(value)).map(plain))]
  const byName =
    values.length > 0 || soundsLikeId(column)
      ? named.find(({ other, fit }) =>
          holdsKeys(saves, other, values, soundsLikeId(column) && fit > WHOLE_NAME),
        )
      : undefined
  const moved = changes.map((own) => own.map(latest))
  if (byName || isKey || moved.some((rows) => rows.length === 0)) return byName?.other
  const ids = moved.flat().map((row) => cell(row, column))
  if (ids.some((id) => isBlank(id) || !/^\d+$/.test(plain(id)))) return undefined
  if (new Set(ids.map(plain)).size < Math.max(2, Math.min(3, saves.length))) return undefined
  return keyed.find((other) => other !== table && namedBySentText(saves, moved, column, other))
}

/** The tables that a column may refer to, and those of them that a name with a given ending may stand for. */
const targetsIn = memoized((tables: ReadonlyMap<string, Table>) => {
  const keyed = [...tables.values()].filter(({ key }) => key.length === 1)
  const byEnding = new Map<string, Table[]>()
  for (const table of keyed)
    for (const ending of new Set([table.name, ...table.key].flatMap(endingsFor)))
      if (!byEnding.get(ending)?.push(table)) byEnding.set(ending, [table])
  return { keyed, byEnding }
})

function fitOf(column: string, table: Table): number {
  const fit = likeness(column, table.name)
  if (!soundsLikeId(column)) {
    // `num_issues` counts issues. With no "id" in it, only the bare name of one refers to one.
    const isSingular = wordsOf(column).join('_') === column.toLowerCase().replace(/^_+/, '')
    const isBare = wordsOf(column).length === wordsOf(table.name).length && fit > WHOLE_NAME
    return isSingular && isBare ? fit : 0
  }
  // `issue_assignees` has an `assignee_id` of its own, so that is not what the name refers to.
  const hasItToo = table.columns.some(({ name }) => name === column && !table.key.includes(name))
  return hasItToo && fit < WHOLE_NAME ? 0 : fit
}

/** `ar_rev_id` names the table whose key is `rev_id`, whatever that table is called. */
function keyFit(column: string, { key: [key = ''] }: Table): number {
  const stem = stemOf(key).join('')
  const names = [stemOf(column).join(''), column.toLowerCase().replace(/id$/, '')]
  return soundsLikeId(key) && stem.length > 1 && names.includes(stem) ? WHOLE_NAME + 1 : 0
}

const keysIn = memoized((saves: readonly IndexedSave[]) =>
  memoized(({ name, key: [key = ''] }: Table): ReadonlySet<string> => {
    const rows = saves.flatMap((save) => save.before(name).concat(save.added(name)))
    return new Set(rows.map((row) => plain(cell(row, key))))
  }),
)

function holdsKeys(
  saves: readonly IndexedSave[],
  table: Table,
  values: readonly string[],
  hasWholeName: boolean,
): boolean {
  const keys = keysIn(saves)(table)
  const found = values.filter((value) => keys.has(value)).length
  const sampled = saves.some((save) => cell(save.database.before, table.name)?.whole === false)
  return sampled
    ? found > 0 || values.length === 0
    : found >= values.length * (hasWholeName ? LEAST_FOUND.byWholeName : LEAST_FOUND.byPart)
}

/** A text that was the same in every request, such as a type, stands in many rows. */
const varyingParams = memoized((saves: readonly IndexedSave[]): readonly string[] =>
  Object.keys(saves[0]?.params ?? {}).filter(
    (param) => new Set(saves.map((save) => JSON.stringify(save.items(param)))).size > 1 || saves.length === 1,
  ),
)

/** Whatever it is called, a column refers to the table in which its differing values find the rows that the requests named. */
function namedBySentText(
  saves: readonly IndexedSave[],
  moved: readonly (readonly Row[])[],
  column: string,
  target: Table,
): boolean {
  const texts = target.columns.filter(({ type, name }) => type === 'text' && !target.key.includes(name))
  return texts.some(({ name }) =>
    varyingParams(saves).some((param) =>
      saves.every((save) =>
        moved[save.index]?.every((row) => {
          const text = cell(save.find(target, cell(row, column)), name)
          return (
            typeof text === 'string' &&
            !/^\d+$/.test(text) &&
            isDistinctive(text) &&
            save.items(param).includes(text)
          )
        }),
      ),
    ),
  )
}
