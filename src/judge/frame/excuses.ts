import { type BoundAllowance, isBound } from '../../contract/allowance.js'
import { MAX_MOVES } from '../../model/judgment.js'
import { cell, sameValue, textOf } from '../../model/value.js'
import type { LedgerEntry } from '../ledger.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../indeterminate.js'
import { hasShape, holdsActor, sentColumns } from './traits.js'
import { miscountedColumns, unexplainedColumns } from './unexplained.js'

/** Explains the app's own bookkeeping, and returns the positions of the excuses that were needed. */
export function applyExcuses(context: WriteContext): number[] {
  const excuses = context.contract.allowances.filter(isBound)
  const used = new Map<BoundAllowance, Set<unknown>>()
  for (const entry of excuses.length > 0 ? context.tables.entries : []) {
    if (!context.mayExplain(entry.period) || entry.change.uncompared) continue
    const columns = unexplainedColumns(context, entry)
    if (!columns || miscountedColumns(entry).length > 0) continue
    // Equal rows of a keyless table share an identity, so added rows are counted one by one.
    const row = entry.change.change === 'added' ? entry : entry.identity
    const excuse = excuses.find((one) => {
      const rows = used.get(one) ?? new Set()
      const hasRoom = rows.has(row) || rows.size < (one.maxRows ?? Infinity)
      return hasRoom && isRelated(context, one, entry) && coversColumns(context, one, entry, columns)
    })
    if (!excuse) {
      doubtUnknownActor(context, excuses, entry, columns)
      continue
    }
    used.set(excuse, (used.get(excuse) ?? new Set()).add(row))
    context.claim('excuse', '', [{ entry, columns }])
  }
  askWhatWasSent(context)
  return [...used.keys()].map((excuse) => excuses.indexOf(excuse)).sort((a, b) => a - b)
}

/** If the run names no actor, nothing says whose row this is, so the write is INDETERMINATE. */
function doubtUnknownActor(
  context: WriteContext,
  excuses: readonly BoundAllowance[],
  entry: LedgerEntry,
  columns: readonly string[],
): void {
  const { table, change } = entry.change
  const mayCover = (one: BoundAllowance): boolean =>
    one.relation === 'actor_row' &&
    one.table === table &&
    one.change === change &&
    coversColumns(context, one, entry, columns)
  if (context.write.actor !== undefined || !context.alone || !excuses.some(mayCover)) return
  const text = `a row of ${table} moved as the actor's own may, and the run names no actor; pass --actor ID`
  context.doubt('actor-unknown', text, table)
  context.claim('excuse', '', [{ entry, columns }])
}

/** Describing a stray row takes reads. They are asked for here, since the judge cannot ask once it concludes. */
function askWhatWasSent(context: WriteContext): void {
  let left = context.write.sent && context.effectsHeld && context.alone ? MAX_MOVES : 0
  for (const entry of context.tables.entries) {
    if (left === 0) return
    const columns = context.mayExplain(entry.period) ? unexplainedColumns(context, entry) : undefined
    if (!columns) continue
    sentColumns(context, entry.change, columns)
    left--
  }
}

function isRelated(context: WriteContext, excuse: BoundAllowance, { change, claims }: LedgerEntry): boolean {
  if (excuse.table !== change.table || excuse.change !== change.change) return false
  if (!excuse.actorColumns.every((column) => holdsActor(context, change, column))) return false
  if (excuse.relation === 'actor_row') return excuse.actorColumns.length > 0
  const own = claims.filter(({ write }) => write === context.index)
  return own.some(({ by, name }) => (excuse.rule === undefined ? by === 'effect' : name === excuse.rule))
}

/** One excuse must cover all that is left of the row: columns that moved only apart were never learned. */
function coversColumns(
  context: WriteContext,
  excuse: BoundAllowance,
  entry: LedgerEntry,
  columns: readonly string[],
): boolean {
  const actors = new Set(context.openIn(entry.period).map(({ write }) => write.actor))
  const key = context.tables.schemaOf(entry.change.table)?.key ?? []
  return columns.every((column) => {
    if (!excuse.columns.includes(column) || entry.reserved.has(column)) return false
    const shape = cell(excuse.shapes, column)
    if (shape)
      return (
        hasShape(context, entry, column, shape) &&
        !(shape.startsWith('fresh') && isCopied(context, entry, column))
      )
    // With several actors writing, a column that may take any value could have been set by another of them.
    return (
      actors.size === 1 ||
      (!entry.change.before && (key.includes(column) || excuse.actorColumns.includes(column)))
    )
  })
}

/** Whether a replaced token is one that another row holds. */
function isCopied(context: WriteContext, { change }: LedgerEntry, column: string): boolean {
  if (!change.before) return false
  const value = cell(change.after, column)
  const rows = attempt(() =>
    context.tables.store(change.table).rows('after', context.span, { [column]: [textOf(value ?? '')] }),
  )
  if (!(rows instanceof Error)) return rows.filter((row) => sameValue(cell(row, column), value)).length > 1
  context.doubt(rows.code, rows.message, change.table)
  return false
}
