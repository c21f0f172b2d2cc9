// A list that replaces its rows may name an item again. That item's row may hold more than the list says, such as a
// member's role, and an app that deletes all the rows and adds them anew loses it.
import type { RecordWritten } from '../../contract/contract.js'
import { type Expression, within } from '../../contract/expression.js'
import { groupBy } from '../../model/collections.js'
import { cell, differingColumns, fingerprint, type Row } from '../../model/value.js'
import { termsWhere } from '../fits.js'
import { Indeterminate } from '../indeterminate.js'
import type { RowPair, Share } from '../ledger.js'
import { freeColumns } from '../left-out.js'
import type { EffectInput } from './finding.js'

/** Throws if a row was made anew, and no longer holds what it did in a column that is constant, optional or not named. */
export function requireKeptValues(
  { match, columns }: RecordWritten,
  { store, context }: EffectInput,
  rows: readonly RowPair[],
  departures: readonly Share[],
): void {
  const { table } = store
  if (!table || departures.length === 0) return
  const namesItem = (term: Expression): boolean =>
    within(term).some((part) => part.is === 'item' && !part.column)
  const naming = Object.keys(
    Object.values(match).some(namesItem) ? match : { ...match, ...termsWhere(columns, namesItem) },
  )
  const itemOf = (row: Row | undefined): string =>
    JSON.stringify(naming.map((column) => fingerprint(cell(row, column))))
  const gone = groupBy(departures, ({ entry }) => itemOf(entry.change.before))
  const free = freeColumns(context.contract, store.name, 'added', true)
  const kept = table.columns
    .filter(({ name }) => !table.key.includes(name) && !free.includes(name))
    .filter(({ name, default: { kind } }) => {
      const term = cell(columns, name)
      if (!term) return kind === 'value'
      return term.is === 'literal' || (term.is !== 'clock' && within(term).some(({ optional }) => optional))
    })
    .map(({ name }) => name)
  for (const { before, after } of rows) {
    const [old, other] = before ? [] : (gone.get(itemOf(after)) ?? [])
    const lost = old && !other ? differingColumns(old.entry.change.before!, after!) : []
    const column = lost.find((name) => kept.includes(name))
    if (column === undefined) continue
    const text = `a row of ${store.name} that stays on the list was made anew, and lost its ${column}. If the app may reset that, write "${column}: {is: any}" in its columns`
    throw new Indeterminate('pin-differs', text)
  }
}
