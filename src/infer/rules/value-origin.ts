import type { RowPair } from '../../judge/ledger.js'
import { candidatesAmong } from '../../judge/values/among.js'
import { isIntended } from '../../judge/values/compare.js'
import type { ChangeKind } from '../../model/observation.js'
import type { Column, Table } from '../../model/schema.js'
import { isJson, textOf, type Value } from '../../model/value.js'
import { type Sample, storedIn } from './indexed-save.js'

/** An expression as `verify.yaml` spells it. */
export type Spelled = string | Readonly<Record<string, unknown>>

/** A param, and what it must equal for the check to apply. */
export type Demand = readonly [param: string, pin: Spelled]

/** The rows that an effect or a rule has taken, in each recording. */
export interface Named {
  readonly name: string
  readonly table: Table
  readonly change: ChangeKind | 'none'
  readonly isEffect: boolean
  readonly rows: readonly (readonly RowPair[])[]
  /** It is one row whatever the write, so that its columns are single values. */
  readonly single: boolean
  /** It has one row for each item of a list. */
  readonly listed: boolean
  readonly actorColumns: ReadonlySet<string>
  /** The columns that hold a sent value. */
  readonly sentColumns: ReadonlySet<string>
}

/** Where a stored value may have come from. */
export interface ValueOrigin {
  readonly spelled: Readonly<Record<string, unknown>>
  readonly kind:
    | 'param'
    | 'item'
    | 'length'
    | 'actor'
    | 'actor_row'
    | 'same_as'
    | 'before'
    | 'lookup'
    | 'own_key'
    | 'own_reference'
  /** The param's or the column's name, to compare with that of the column that it may explain. */
  readonly name: string
  /** The table whose keys its values are, where that is known. */
  readonly space?: Table
  /** The rule that it reads, directly or through a lookup. */
  readonly named?: Named
  /** The column that it reads, and that column's table. */
  readonly place?: { readonly table: Table; readonly column: Column }
  /** For a lookup: the reference that it follows. */
  readonly via?: ValueOrigin
  readonly transformed?: boolean
  /** Other conversions of the same param that fit the recordings too. */
  readonly rivals?: readonly ValueOrigin[]
  /** The pins under which this source and its rivals give the same value. */
  readonly demands?: readonly Demand[]
  at(sample: Sample): readonly Value[]
}

export function explains(source: ValueOrigin, column: Column, sample: Sample): boolean {
  const stored = storedIn(sample, column.name)
  // A whole list is costly to parse for each of its rows, and only a cell with a bracket can hold it.
  const mayHold = (value: Value): boolean =>
    !isJson(value) || !value.json.startsWith('[') || textOf(stored ?? '').includes('[')
  return candidatesAmong(source.at(sample), stored, column.type).some(
    (value) => mayHold(value) && isIntended(stored, value, column.type),
  )
}
