import type { Move, RowMove } from '../../model/judgment.js'
import { because, type Reason } from '../../model/reason.js'
import { declares, type LedgerEntry, latest } from '../ledger.js'
import type { WriteContext } from '../write-context.js'
import { holdsActor, sentColumns, shapesOf } from './traits.js'

/** Something that moved, or did not, with no explanation. */
export interface Collateral {
  /** Built on demand, since only the first few are listed. */
  readonly move: () => Move
  readonly reason: Reason
  /** How many rows it stands for. */
  readonly count: number
  /** No other write was open, so it is this write's doing. */
  readonly lone: boolean
}

export function finding(table: string, change: string, reason: Reason, lone: boolean, count = 1): Collateral {
  return { move: () => ({ row: false, table, change }), reason, count, lone }
}

export function collateralRow(
  context: WriteContext,
  entry: LedgerEntry,
  columns: readonly string[],
  surfaceLabel?: string,
): Collateral {
  const { change } = entry
  const own = entry.claims.filter((claim) => claim.write === context.index && declares(claim))
  const rule = own.some(({ by }) => by === 'effect') ? undefined : own[0]?.name
  const move = (): RowMove => ({
    row: true,
    table: change.table,
    change: change.change,
    columns,
    target: own.length > 0,
    ...(rule !== undefined && { rule }),
    actorColumns: Object.keys(latest(change)).filter((column) => holdsActor(context, change, column)),
    shapes: shapesOf(context, entry, columns),
    sentColumns: sentColumns(context, change, columns),
    ...(change.uncompared && { uncompared: true }),
    ...(surfaceLabel !== undefined && { surface: true }),
  })
  const [noun, place] = surfaceLabel === undefined ? ['row', change.table] : ['record', surfaceLabel]
  const listed = change.uncompared ? 'columns not compared' : columns.join(', ')
  const reasons = {
    added:
      own.length > 0 ? `the new ${noun} of ${place} also sets ${listed}` : `a ${noun} was added to ${place}`,
    changed:
      own.length > 0
        ? `the write's own ${noun} of ${place} also changed in ${listed}`
        : `a ${noun} of ${place} changed (${listed})`,
    removed: `a ${noun} was removed from ${place}`,
  }
  const lone = surfaceLabel === undefined ? context.aloneIn(entry.period) : context.alone
  const code = own.length > 0 ? 'stray-column' : 'stray-row'
  return { move, reason: because(code, reasons[change.change], change.table), count: 1, lone }
}
