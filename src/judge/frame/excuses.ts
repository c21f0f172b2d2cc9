import type { Excuse } from '../../contract/learned.js'
import { cell } from '../../model/value.js'
import type { Entry } from '../ledger.js'
import type { Trial } from '../trial.js'
import { hasShape, holdsActor } from './traits.js'
import { miscountedColumns, unexplainedColumns } from './unexplained.js'

/** Explains the app's own bookkeeping, and returns the positions of the excuses that were needed. */
export function applyExcuses(trial: Trial): number[] {
  const excuses = trial.contract.learned?.excuses ?? []
  const used = new Map<Excuse, Set<unknown>>()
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
    if (!excuse) continue
    used.set(excuse, (used.get(excuse) ?? new Set()).add(row))
    entry.claims.push({ write: trial.index, by: 'excuse', name: '', columns })
  }
  return [...used.keys()].map((excuse) => excuses.indexOf(excuse)).sort((a, b) => a - b)
}

function isRelated(trial: Trial, excuse: Excuse, { change, claims }: Entry): boolean {
  if (excuse.table !== change.table || excuse.change !== change.change) return false
  if (!excuse.actorColumns.every((column) => holdsActor(trial, change, column))) return false
  if (excuse.relation === 'actor_row') return excuse.actorColumns.length > 0
  const own = claims.filter(({ write }) => write === trial.index)
  return own.some(({ by, name }) => (excuse.rule === undefined ? by === 'effect' : name === excuse.rule))
}

/** One excuse must cover all that is left of the row: columns that moved only apart were never learned. */
function coversColumns(trial: Trial, excuse: Excuse, entry: Entry, columns: readonly string[]): boolean {
  const actors = new Set(trial.openIn(entry.period).map(({ write }) => write.actor))
  const key = trial.tables.schemaOf(entry.change.table)?.key ?? []
  return columns.every((column) => {
    if (!excuse.columns.includes(column) || entry.reserved.has(column)) return false
    const shape = cell(excuse.shapes, column)
    if (shape) return hasShape(trial, entry, column, shape)
    // Among several actors, a value of no shape could be one actor's doing on the other's row.
    return (
      actors.size === 1 ||
      (!entry.change.before && (key.includes(column) || excuse.actorColumns.includes(column)))
    )
  })
}
