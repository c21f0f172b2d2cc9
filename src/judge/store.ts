import type { Surface } from '../contract/surface.js'
import type { KeyedRead } from '../model/observation.js'
import type { Column, Table } from '../model/schema.js'
import type { Row } from '../model/value.js'
import type { LedgerEntry } from './ledger.js'
import type { FieldType } from './values/compare.js'
import type { Span } from './write.js'

/** A table or a surface, as effects and rules see either. Any method may throw `Indeterminate`. */
export interface Store {
  readonly name: string
  /** How a sentence names it. */
  readonly label: string
  readonly noun: 'row' | 'record'
  readonly table?: Table
  readonly surface?: Surface
  typeOf(column: string): FieldType
  /** Only a table's own columns have a definition. */
  readonly columnOf?: (name: string) => Column | undefined
  identityOf(row: Row): string
  /** Every row that moved in the span. */
  moved(span: Span): readonly LedgerEntry[]
  /** At least the rows that `where` asks for, as they were at that edge of the span. */
  rows(edge: 'before' | 'after', span: Span, where: KeyedRead['where']): readonly Row[]
}
