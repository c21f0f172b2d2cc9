import type { Contract, RelatedRule } from '../../contract/contract.js'
import { expressionsOf } from '../../contract/inputs.js'
import { add, type Decimal, formatDecimal, multiply, parseDecimal, sameDecimal } from '../../model/decimal.js'
import { cell, isNumber, type Value } from '../../model/value.js'
import { type LedgerEntry, movedBy, type RowPair } from '../ledger.js'
import type { WriteContext } from '../write-context.js'

const MAX_STEPS = 100

/**
 * Writes that step one counter in one window each saw it at a value of their own, which their rows may
 * copy: an issue's number. This class tries one position in that order, among those that no other write has.
 */
export class CounterOrder {
  /** How many guesses there are. It is known once the rules have been applied. */
  choices = 1
  readonly #context: WriteContext
  readonly #choice: number

  constructor(context: WriteContext, choice: number) {
    this.#context = context
    this.#choice = choice
    context.counterPositions.clear()
  }

  /** Shows later rules the rule's rows as this write left them. */
  rename(rule: RelatedRule): void {
    const { named, contract, alone } = this.#context
    const taken = named.get(rule.name)
    if (!taken || alone) return
    const column = Object.keys(rule.columns).find((name) => isCopiedCounter(contract, rule, name))
    if (column !== undefined)
      named.set(rule.name, { ...taken, rows: taken.rows.map((row) => this.#view(rule, row, column)) })
  }

  #view(rule: RelatedRule, row: RowPair, column: string): RowPair {
    const context = this.#context
    const entry = context.tables.entriesOf(rule.table).find(({ change }) => change === row)
    const step = entry?.claims
      .find(({ write, name }) => write === context.index && name === rule.name)
      ?.steps?.get(column)
    const stored = cell(row.before, column)
    const start = isNumber(stored) ? parseDecimal(stored.num) : undefined
    if (!entry || !step || !start) return row
    const spent = context.neighbours.map(({ counterPositions }) => counterPositions.get(entry))
    const free = positionsIn(entry, column, step).filter((position) => !spent.includes(position))
    const position = free[Math.min(this.#choice, free.length - 1)]
    if (position === undefined) return row
    this.choices = Math.max(this.choices, free.length)
    context.counterPositions.set(entry, position)
    const after = (steps: number): Value => ({ num: formatDecimal(add(start, times(step, steps))) })
    return {
      before: { ...row.before, [column]: after(position) },
      after: { ...row.after, [column]: after(position + 1) },
    }
  }
}

function isCopiedCounter(contract: Contract, rule: RelatedRule, column: string): boolean {
  if (cell(rule.columns, column)?.is !== 'step') return false
  return expressionsOf(contract).some(
    (one) => one.is === 'same_as' && !one.passed && one.rule === rule.name && one.column === column,
  )
}

/** 0 to n - 1, if the counter moved by n of these steps and n is more than 1. */
function positionsIn(entry: LedgerEntry, column: string, step: Decimal): number[] {
  const moved = movedBy(entry.change, column)
  for (let count = 1; count <= MAX_STEPS; count++) {
    if (sameDecimal(moved, times(step, count))) return count > 1 ? [...Array(count).keys()] : []
  }
  return []
}

function times(step: Decimal, count: number): Decimal {
  return multiply(step, { digits: BigInt(count), exponent: 0 })
}
