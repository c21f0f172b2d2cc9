import type { Effect } from '../../contract/contract.js'
import { inputsOf } from '../../contract/surface.js'
import { type Expression, paramsIn, within } from '../../contract/expression.js'
import { cell } from '../../model/value.js'
import type { OwnedMove, FaultTarget, FaultContext } from './fault.js'

export function isRecord(move: OwnedMove): move is OwnedMove & { readonly rule: Effect } {
  return move.rule !== undefined && 'kind' in move.rule
}

/** The columns whose value depends on what the run was asked to do, or by whom. */
export function variedColumns({ terms }: OwnedMove): string[] {
  const varies = (term: Expression): boolean =>
    within(term).some(({ is }) => is === 'param' || is === 'item' || is === 'actor')
  return Object.entries(terms).flatMap(([column, term]) => (varies(term) ? [column] : []))
}

/** A read has no foreign keys, so that only a field's name says that it points at another record. */
export function isReferenceName(field: string): boolean {
  return /(_id|(?<![vV]ersio)[a-z]Id|\w\.id|[._]reference)$|^(patient|subject)$/.test(field)
}

/** The columns that say whose row it is. */
export function parentColumns({ place, rule, terms }: OwnedMove): string[] {
  if (rule && 'link' in rule) return Object.keys(rule.link)
  const foreign = place.table?.foreignKeys.flatMap(({ columns }) => columns) ?? []
  if (!place.table) return Object.keys(terms).filter(isReferenceName)
  const refers = ([column, { is }]: [string, Expression]): boolean =>
    is === 'lookup' || is === 'actor' || (is !== 'literal' && foreign.includes(column))
  return Object.entries(terms)
    .filter(refers)
    .map(([column]) => column)
}

/** The params that choose which records a read lists. */
export function scopeParams({ write }: FaultContext, place: FaultTarget): string[] {
  const surface = place.table ? undefined : cell(write.contract.surfaces, place.name)
  return surface ? Object.values(inputsOf(surface)).flatMap(paramsIn) : []
}

/** How a sentence names one column of a place. */
export function columnLabel({ table, name, label }: FaultTarget, column: string): string {
  return table ? `${name}.${column}` : `${column} of ${label}`
}
