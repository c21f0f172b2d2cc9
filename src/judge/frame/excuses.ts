import { type BoundAllowance, isBound } from '../../contract/allowance.js'
import { MAX_MOVES } from '../../model/judgment.js'
import { because } from '../../model/reason.js'
import { cell, sameValue, textOf } from '../../model/value.js'
import type { LedgerEntry } from '../ledger.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../undecided.js'
import { hasShape, holdsActor, sentColumns } from './traits.js'
import { miscountedColumns, unexplainedColumns } from './unexplained.js'

/** Explains the app's own bookkeeping, and returns the positions of the excuses that were needed. */
export function applyExcuses(trial: WriteContext): number[] {
  const excuses = trial.contract.allowances.filter(isBound)
  const used = new Map<BoundAllowance, Set<unknown>>()
  for (const entry of excuses.length > 0 ? trial.tables.entries : []) {
    if (!trial.mayExplain(entry.period) || entry.change.uncompared) continue
    const columns = unexplainedColumns(trial, entry)
    if (!columns || miscountedColumns(entry).length > 0) continue
    // Equal rows of a keyless table share an identity, so added rows are counted one by one.
    const row = entry.change.change === 'added' ? entry : entry.identity
    const excuse = excuses.find((one) => {
      const rows = used.get(one) ?? new Set()
      const hasRoom = rows.has(row) || rows.size < (one.maxRows ?? Infinity)
      return hasRoom && isRelated(trial, one, entry) && coversColumns(trial, one, entry, columns)
    })
    if (!excuse) {
      doubtUnknownActor(trial, excuses, entry, columns)
      continue
    }
    used.set(excuse, (used.get(excuse) ?? new Set()).add(row))
    entry.claims.push({ write: trial.index, by: 'excuse', name: '', columns })
  }
  askWhatWasSent(trial)
  return [...used.keys()].map((excuse) => excuses.indexOf(excuse)).sort((a, b) => a - b)
}

/** With no actor, a row that an excuse would cover may be the actor's own or somebody else's. */
function doubtUnknownActor(
  trial: WriteContext,
  excuses: readonly BoundAllowance[],
  entry: LedgerEntry,
  columns: readonly string[],
): void {
  const { table, change } = entry.change
  const mayCover = (one: BoundAllowance): boolean =>
    one.relation === 'actor_row' &&
    one.table === table &&
    one.change === change &&
    coversColumns(trial, one, entry, columns)
  if (trial.write.actor !== undefined || !trial.alone || !excuses.some(mayCover)) return
  const text = `a row of ${table} moved as the actor's own may, and the run names no actor; pass --actor ID`
  trial.doubts.push(because('actor-unknown', text, table))
  entry.claims.push({ write: trial.index, by: 'excuse', name: '', columns })
}

/** The findings are worded when no more can be read, so the reads that they need are asked for now. */
function askWhatWasSent(trial: WriteContext): void {
  let left = trial.write.sent && trial.effectsHeld && trial.alone ? MAX_MOVES : 0
  for (const entry of trial.tables.entries) {
    if (left === 0) return
    const columns = trial.mayExplain(entry.period) ? unexplainedColumns(trial, entry) : undefined
    if (!columns) continue
    sentColumns(trial, entry.change, columns)
    left--
  }
}

function isRelated(trial: WriteContext, excuse: BoundAllowance, { change, claims }: LedgerEntry): boolean {
  if (excuse.table !== change.table || excuse.change !== change.change) return false
  if (!excuse.actorColumns.every((column) => holdsActor(trial, change, column))) return false
  if (excuse.relation === 'actor_row') return excuse.actorColumns.length > 0
  const own = claims.filter(({ write }) => write === trial.index)
  return own.some(({ by, name }) => (excuse.rule === undefined ? by === 'effect' : name === excuse.rule))
}

/** One excuse must cover all that is left of the row: columns that moved only apart were never learned. */
function coversColumns(
  trial: WriteContext,
  excuse: BoundAllowance,
  entry: LedgerEntry,
  columns: readonly string[],
): boolean {
  const actors = new Set(trial.openIn(entry.period).map(({ write }) => write.actor))
  const key = trial.tables.schemaOf(entry.change.table)?.key ?? []
  return columns.every((column) => {
    if (!excuse.columns.includes(column) || entry.reserved.has(column)) return false
    const shape = cell(excuse.shapes, column)
    if (shape)
      return (
        hasShape(trial, entry, column, shape) &&
        !(shape.startsWith('fresh') && isCopied(trial, entry, column))
      )
    // Among several actors, a value of no shape could be one actor's doing on the other's row.
    return (
      actors.size === 1 ||
      (!entry.change.before && (key.includes(column) || excuse.actorColumns.includes(column)))
    )
  })
}

/** Whether a replaced token is one that another row holds. */
function isCopied(trial: WriteContext, { change }: LedgerEntry, column: string): boolean {
  if (!change.before) return false
  const value = cell(change.after, column)
  const rows = attempt(() =>
    trial.tables.store(change.table).rows('after', trial.span, { [column]: [textOf(value ?? '')] }),
  )
  if (!(rows instanceof Error)) return rows.filter((row) => sameValue(cell(row, column), value)).length > 1
  trial.doubts.push(because(rows.code, rows.message, change.table))
  return false
}
