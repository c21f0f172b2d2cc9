// The older rows that a save works on: the record itself, and those that its references name.
import { latest } from '../../judge/ledger.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isBlank, plain } from './indexed-save.js'
import { references, sameAs } from './relatives.js'
import type { Named, Spelled } from './value-origin.js'
import type { Written } from './written-rows.js'

export interface Nearby {
  readonly table: Table
  /** Finds it in a precondition. */
  readonly link: Readonly<Record<string, unknown>>
  /** The rows as they were before each recorded save. */
  readonly met: readonly Row[]
}

export interface Parent extends Nearby {
  readonly reference: string
  /** Every row has such a parent, and it is no person: an older record may well name a user who has left. */
  readonly isHolder: boolean
}

export function hasPlainKey({ key }: Table): boolean {
  return key.length === 1 && !key.join().includes('.')
}

/** Nothing for a new row. */
export function ownRows(named: Named): Nearby | undefined {
  const { table, rows } = named
  if (table.key.length === 0 || table.key.join().includes('.')) return undefined
  const met = rows.flat().flatMap(({ before }) => (before ? [before] : []))
  const link = Object.fromEntries(table.key.map((key) => [key, sameAs(named, key)]))
  return met.length > 0 ? { table, link, met } : undefined
}

/** The parents that every recorded row had. */
export function parentsOf(evidence: KindEvidence, named: Named): Parent[] {
  return references(evidence, named.table).flatMap((reference) => {
    const table = evidence.schema.targetOf(named.table, reference)
    if (!table || !hasPlainKey(table) || named.actorColumns.has(reference)) return []
    const met = evidence.saves.flatMap((save) =>
      (named.rows[save.index] ?? []).map((row) => save.find(table, cell(latest(row), reference))),
    )
    const link = { [table.key.join()]: sameAs(named, reference) }
    const isHolder =
      table !== evidence.actors[0]?.space && !evidence.schema.valuesOf(named.table, reference).some(isBlank)
    return met.length > 0 && met.every((row) => row !== undefined)
      ? [{ table, link, met, reference, isHolder }]
      : []
  })
}

/** The tables that refer to the rule's, that no rule writes, and that the recordings hold whole. */
export function unwrittenChildren(
  evidence: KindEvidence,
  { table: own }: Named,
): { table: Table; reference: string }[] {
  return (hasPlainKey(own) ? [...evidence.schema.tables.values()] : [])
    .filter((table) => evidence.named.every((one) => one.table !== table))
    .filter(({ name }) => cell(evidence.saves[0]?.database.before, name)?.whole)
    .flatMap((table) => references(evidence, table, own).map((reference) => ({ table, reference })))
}

/** An upper bound for a count that needs none. */
export const SOME = { min: 1, max: 1_000_000 }

/** The columns that are neither keys nor references. */
export function plainColumns({ schema }: KindEvidence, table: Table): string[] {
  return table.columns
    .filter((one) => !table.key.includes(one.name) && !one.name.includes('.') && !schema.refers(table, one))
    .map(({ name }) => name)
}

/** The parent's columns that no recorded save moved. */
export function stillColumns(evidence: KindEvidence, { table }: Pick<Parent, 'table'>): string[] {
  return plainColumns(evidence, table).filter(
    (column) => !evidence.named.some((one) => one.table === table && isMoved(one, column)),
  )
}

/** A term that holds for any value of the column but this one. */
export function otherThan(column: string, value: unknown): Spelled {
  return { one_of: [{ same_as: `self.${column}` }], except: value }
}

/** Whether the older row is one that a list replaces, where `own` is a row of that list. */
export function isReplaced({ replacedUnder }: Written, row: Row, own: Row | undefined): boolean {
  return replacedUnder !== undefined && sameValue(cell(row, replacedUnder), cell(own, replacedUnder))
}

/** A term that leaves such rows out. */
export function notReplaced({ named, replacedUnder }: Written): Record<string, Spelled> {
  return replacedUnder ? { [replacedUnder]: otherThan(replacedUnder, sameAs(named, replacedUnder)) } : {}
}

/** Tells whether one of the children refers to a row of the table, through any of these columns. */
export function hasChildAmong(
  table: Table,
  children: readonly Row[],
  columns: readonly string[],
): (row: Row) => boolean {
  const parents = new Set(children.flatMap((child) => columns.map((column) => plain(cell(child, column)))))
  return (row) => parents.has(plain(cell(row, table.key.join())))
}
