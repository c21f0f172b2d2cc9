import type { Selector } from '../../contract/expression.js'
import { cell, type Row, textOf } from '../../model/value.js'
import { fits, termsWhere } from '../evaluate.js'
import { type Entry, latest, unmoved } from '../ledger.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import type { Trial } from '../trial.js'
import { Undecided } from '../undecided.js'
import type { Share } from './finding.js'

/** The tables whose rows the surface shows. */
export function viewedTables({ contract }: Trial, surface: string): string[] {
  return Object.entries(contract.database?.views ?? {}).flatMap(([table, shown]) =>
    shown === surface ? table : [],
  )
}

/**
 * The table rows behind a surface's declared records. A record with no row behind it is undecided:
 * the read then shows another database, or another table, than the frame does.
 */
export function rowsBehind(
  trial: Trial,
  surface: Store,
  shares: readonly Share[],
  match: Selector,
  scope: Scope,
): Map<Share, Share[]> {
  const tables = surface.surface ? viewedTables(trial, surface.name).map(scope.table) : []
  const behind = new Map<Share, Share[]>()
  if (tables.length === 0) return behind
  const spent = new Set<Entry>()
  for (const share of shares) {
    const record = share.entry.change
    const rows = tables.flatMap((table) => {
      const candidates = table
        .moved(trial.span)
        .filter((entry) => !spent.has(entry) && entry.change.change === record.change)
        .filter(({ claims }) => claims.every(({ write }) => write === trial.index))
      return candidates.find(({ change }) => shows(table, latest(change), latest(record), match, scope)) ?? []
    })
    if (rows.length === 0) {
      const names = tables.map(({ name }) => name).join(', ')
      throw new Undecided(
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
