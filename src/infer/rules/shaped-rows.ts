// A written row, as the guards of a shape among older rows see it.
import { cell, type Row, sameValue } from '../../model/value.js'
import { isMoved } from './earlier-states.js'
import { isReplaced, type Parent } from './surroundings.js'
import type { Named } from './value-origin.js'
import type { Written } from './written-rows.js'

export interface Subject extends Written {
  readonly record: Named
  /** A term that leaves out the record itself, or the rows that it replaces. */
  readonly others: Readonly<Record<string, unknown>>
}

/** The columns that take a sent value, and do not merely find the record. */
export function written({ record, sent }: Subject): string[] {
  return [...sent].filter(
    (column) => !column.includes('.') && (record.change === 'added' || isMoved(record, column)),
  )
}

/** The rows that shared the record's parent before each save, without the record or those that it replaces. */
export function siblingsOf(subject: Subject, { reference }: Parent): Row[][] {
  const { record, saved, savedBy } = subject
  const shares = (row: Row, at: number, column: string): boolean =>
    sameValue(cell(row, column), cell(saved[at], column))
  return savedBy.map((save, at) =>
    save
      .before(record.table.name)
      .filter((row) => shares(row, at, reference) && !shares(row, at, record.table.key.join()))
      .filter((row) => !isReplaced(subject, row, saved[at])),
  )
}
