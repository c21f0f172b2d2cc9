import type { CounterMove } from '../../model/observation.js'
import { cell, isNumber } from '../../model/value.js'
import { selectorsOf } from '../effects/surface-guards.js'
import { allowance } from '../left-out.js'
import type { Trial } from '../trial.js'

/** Whether an id counter shows a row that came and went, or was set back. */
export function counterProblem(trial: Trial, counter: CounterMove): string | undefined {
  const { table, column } = counter
  if (allowance(trial.contract, table) || trial.contract.database?.ignoreCounters.includes(table))
    return undefined
  const [before, after, increment] = [
    BigInt(counter.before),
    BigInt(counter.after),
    BigInt(counter.increment),
  ]
  const handedOut = (after - before) / increment
  if (handedOut < 0n) return `the id counter of ${table} was set back`
  const ids = trial.tables.entriesOf(table).flatMap(({ change }) => {
    const id = change.change === 'added' ? cell(change.after, column) : undefined
    return isNumber(id) && /^-?\d+$/.test(id.num) ? [BigInt(id.num)] : []
  })
  const used = BigInt(
    ids.filter((id) => (id - before) * increment > 0n && (after - id) * increment >= 0n).length,
  )
  const reserved = counter.batches && used > 0n ? used - 1n : 0n
  // An id that the write itself chooses makes the counter jump to it.
  if (handedOut - used <= reserved || (choosesId(trial, counter) && ids.includes(after))) return undefined
  return `the id counter of ${table} ran ahead of its rows: a row was added and removed again, or an insert was undone (if the app does this on every write, list the table in ignore_counters)`
}

function choosesId({ contract }: Trial, { table, column }: CounterMove): boolean {
  const effects = contract.effects.filter(({ place }) =>
    'table' in place ? place.table === table : cell(contract.database?.views, table) === place.surface,
  )
  const rules = contract.related.filter((rule) => rule.table === table && rule.change === 'added')
  const selectors = [
    ...effects
      .filter(({ kind }) => kind === 'record_written' || kind === 'exact_new_set')
      .flatMap(selectorsOf),
    ...rules.flatMap(({ link, columns }) => [link, columns]),
  ]
  return selectors.some((selector) => Object.hasOwn(selector, column))
}
