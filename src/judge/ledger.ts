import { memoized } from '../model/collections.js'
import { add, type Decimal, parseDecimal, subtract } from '../model/decimal.js'
import { isNoisy, withoutNoise } from '../model/float-noise.js'
import { rowIdentity } from '../model/merge-periods.js'
import type { RowChange } from '../model/observation.js'
import { cell, isNumber, type NumberValue, type Row } from '../model/value.js'

/** A row before and after. An unmoved row has the same in both. */
export type RowPair = Pick<RowChange, 'before' | 'after'>

/** A write's account of a moved row. */
export interface Claim {
  /** The write's position among the writes. */
  readonly write: number
  readonly by: 'effect' | 'rule' | 'actor' | 'excuse'
  /** The effect's or the rule's name. */
  readonly name: string
  readonly columns: readonly string[]
  /** Its share of each counter's move. The shares of all writes must add up to the move. */
  readonly steps?: ReadonlyMap<string, Decimal>
}

/** One row's move in one period, and what explains it so far. */
export interface LedgerEntry {
  readonly change: RowChange
  readonly period: number
  readonly identity: string
  readonly claims: Claim[]
  /** Columns that an effect or a linked rule names in this row. No excuse may cover them. */
  readonly reserved: Set<string>
}

/** A move that a rule accounts for, in these columns. */
export interface Share extends Pick<Claim, 'columns' | 'steps'> {
  readonly entry: LedgerEntry
}

const identityOf = memoized<RowChange, string>(rowIdentity)

export function entryOf(change: RowChange, period: number): LedgerEntry {
  return { change, period, identity: identityOf(change), claims: [], reserved: new Set() }
}

export function latest({ before, after }: RowPair): Row {
  return after ?? before ?? {}
}

export function unmoved(row: Row): RowPair {
  return { before: row, after: row }
}

/** Whether the claim is an effect's or a related rule's. A row with such a claim counts for no other rule. */
export function declares(claim: Claim): boolean {
  return claim.by === 'effect' || claim.by === 'rule'
}

export function movedBy({ before, after }: RowPair, column: string): Decimal | undefined {
  const [from, to] = [cell(before, column), cell(after, column)]
  if (!isNumber(from) || !isNumber(to)) return undefined
  const [start, end] = [decimalOf(from), decimalOf(to)]
  if (!start || !end) return undefined
  const operands = [from.num, to.num]
  return operands.some(isNoisy) ? withoutNoise(subtract(end, start), operands) : subtract(end, start)
}

const decimalOf = memoized(({ num }: NumberValue) => parseDecimal(num))

/** The part of a counter's move that no write has claimed. */
export function unclaimedStep(entry: LedgerEntry, column: string): Decimal | undefined {
  const moved = movedBy(entry.change, column)
  const shares = entry.claims.flatMap((claim) => claim.steps?.get(column) ?? [])
  return moved && subtract(moved, shares.reduce(add, { digits: 0n, exponent: 0 }))
}
