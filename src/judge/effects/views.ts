import type { Selector } from '../../contract/expression.js'
import { cell, isBytes, isNumber, type Row, textOf, type Value } from '../../model/value.js'
import { fits, termsWhere } from '../fits.js'
import { type LedgerEntry, latest, unmoved, type Share } from '../ledger.js'
import { freeColumns } from '../left-out.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import { type FieldType, isIntended } from '../values/compare.js'
import { parseTime } from '../values/time.js'
import type { WriteContext } from '../write-context.js'
import { differ } from '../words.js'
import { Indeterminate } from '../indeterminate.js'
import { selectorsOf } from '../../contract/inputs.js'

/** The tables whose rows the surface shows. */
export function viewedTables({ contract }: WriteContext, surface: string): string[] {
  return Object.entries(contract.database?.views ?? {}).flatMap(([table, shown]) =>
    shown === surface ? table : [],
  )
}

/**
 * The table rows behind a surface's declared records. A record with no row behind it is indeterminate:
 * the read then shows another database, or another table, than the frame does. So is a row that holds
 * another value than its record shows, since the effect would vouch for a column that nobody checked.
 */
export function rowsBehind(
  context: WriteContext,
  surface: Store,
  shares: readonly Share[],
  match: Selector,
  scope: Scope,
): Map<Share, Share[]> {
  const tables = surface.surface ? viewedTables(context, surface.name).map(scope.table) : []
  const behind = new Map<Share, Share[]>()
  if (tables.length === 0) return behind
  const spent = new Set<LedgerEntry>()
  for (const share of shares) {
    const record = share.entry.change
    const rows = tables.flatMap((table) => {
      const candidates = table
        .moved(context.span)
        .filter((entry) => !spent.has(entry) && entry.change.change === record.change)
        .filter(({ claims }) => claims.every(({ write }) => write === context.index))
      const fitting = candidates.filter(({ change }) =>
        shows(table, latest(change), latest(record), match, scope),
      )
      const wrong = fitting.map((entry) => differingColumns(context, table, entry, share, scope))
      const agreeing = fitting.find((_, at) => wrong[at]?.length === 0)
      if (agreeing || !wrong[0]) return agreeing ?? []
      throw new Indeterminate(
        'value-differs',
        `${surface.label} shows the record, but in its row of ${table.name} the ${differ(wrong[0])}; ` +
          `if the read converts such a value, check the column with an effect on ${table.name} in place of the view`,
      )
    })
    if (rows.length === 0) {
      const names = tables.map(({ name }) => name).join(', ')
      throw new Indeterminate(
        'unreadable',
        `${surface.label} shows a record ${record.change}, but no such row was ${record.change} in ${names}`,
      )
    }
    for (const entry of rows) spent.add(entry)
    behind.set(
      share,
      rows.map((entry) => ({ ...share, entry })),
    )
  }
  return behind
}

function shows(table: Store, row: Row, record: Row, match: Selector, scope: Scope): boolean {
  const key = table.table?.key ?? []
  const text = (from: Row, column: string): string => textOf(cell(from, column) ?? '')
  if (key.length > 0 && key.every((column) => cell(record, column) !== undefined)) {
    return key.every((column) => text(row, column) === text(record, column))
  }
  const shared = termsWhere(match, (_, column) => cell(row, column) !== undefined)
  return Object.keys(shared).length > 0 && fits(table, shared, unmoved(row), scope)
}

/** Of the columns that the effect accounts for, those that hold neither what it asks for nor what the record shows. */
function differingColumns(
  context: WriteContext,
  table: Store,
  { change }: LedgerEntry,
  share: Share,
  scope: Scope,
): string[] {
  const effect = context.contract.effects.find(({ name }) => name === scope.self)
  const terms: Selector = Object.assign({}, ...(effect ? selectorsOf(effect) : []))
  const leftOut = freeColumns(context.contract, table.name, change.change, true)
  return share.columns.filter((column) => {
    const [stored, shown] = [cell(change.after, column), cell(share.entry.change.after, column)]
    const term = cell(terms, column)
    if (stored === undefined || leftOut.includes(column)) return false
    if (term ? fits(table, { [column]: term }, change, scope) : shown === undefined) return false
    return !showsValue(shown ?? null, stored, table.typeOf(column))
  })
}

/** Whether a record's field is the column's value, as an API may spell it: `"70.00"`, `true` for 1, a time in ISO. */
function showsValue(shown: Value, stored: Value, type: FieldType): boolean {
  if (isIntended(stored, shown, type)) return true
  if (shown === null || stored === null) return false
  if (isBytes(stored)) return stored.hex === textOf(shown).replaceAll('-', '').toLowerCase()
  if (typeof shown === 'boolean') return (shown ? /^(t|y|yes|1)$/i : /^(f|n|no|0)$/i).test(textOf(stored))
  const [a, b] = [instantsOf(shown), instantsOf(stored)]
  // Two numbers are compared as numbers, and never as times in two units.
  return !(isNumber(shown) && isNumber(stored)) && a.some((second) => b.includes(second))
}

/** The whole seconds that a value may stand for, as an API often leaves the fraction out. No zone counts as UTC. */
function instantsOf(value: NonNullable<Value>): number[] {
  if (isNumber(value)) return [1, 1e3, 1e6].map((perSecond) => Math.floor(Number(value.num) / perSecond))
  const time = parseTime(textOf(value))
  return time ? [(time.wall - (time.offset ?? 0)) / 1000] : []
}
