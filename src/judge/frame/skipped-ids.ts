import { type ChangeKind, type CounterMove, isSetBack, type TakenId } from '../../model/observation.js'
import { takenIdsOf } from '../../model/taken-ids.js'
import { cell, isNumber, sameValue } from '../../model/value.js'
import { rulesOn, selectorsOf } from '../../contract/inputs.js'
import type { LedgerEntry } from '../ledger.js'
import { allowsAll, isSkipped } from '../left-out.js'
import type { WriteContext } from '../write-context.js'
import { covers } from '../write.js'

/** Whether an id counter shows a row that came and went, or was set back. */
export function counterProblem(context: WriteContext, counter: CounterMove): string | undefined {
  const { table, column } = counter
  if (allowsAll(context.contract, table, 'counter')) return undefined
  const [before, after, increment] = [
    BigInt(counter.before),
    BigInt(counter.after),
    BigInt(counter.increment),
  ]
  const handedOut = (after - before) / increment
  if (isSetBack(counter)) return `the id counter of ${table} was set back`
  // A job that is done before the poll leaves nothing but the id that it took.
  if (context.contract.database?.queues?.some((queue) => queue.table === table)) return undefined
  const ids = context.tables.entriesOf(table).flatMap(({ change }) => {
    const id = change.change === 'added' ? cell(change.after, column) : undefined
    return isNumber(id) && /^-?\d+$/.test(id.num) ? [BigInt(id.num)] : []
  })
  const used = BigInt(
    ids.filter((id) => (id - before) * increment > 0n && (after - id) * increment >= 0n).length,
  )
  const reserved = counter.batches && used > 0n ? used - 1n : 0n
  // An id that the write itself chooses makes the counter jump to it.
  if (choosesId(context, counter) && ids.includes(after)) return undefined
  // An upsert takes an id before it finds the row that it then updates.
  const updated = counter.upserts ? claimedRows(context, table, 'changed').length : 0
  const skipped = handedOut - used - reserved - BigInt(updated)
  if (skipped <= 0n) return undefined
  if (counter.upserts && skipped <= mayHaveMet(context, table)) {
    const text = `the id counter of ${table} ran ahead of its rows: an insert met a row that was there already, or a row was added and removed again (if the app upserts here, list the table in ignore_counters)`
    context.doubt('id-skipped', text, table)
    return undefined
  }
  return `the id counter of ${table} ran ahead of its rows: a row was added and removed again, or an insert was undone (if the app does this on every write, list the table in ignore_counters)`
}

/** Doubts a write that leaves a counter shortly before the id of one of its rows, since a later insert will collide. */
export function noteTakenIds(context: WriteContext): void {
  for (const taken of takenIdsOf(...context.periods).takenIds ?? []) {
    const { table, column, id } = taken
    if (allowsAll(context.contract, table, 'counter') || isSkipped(context.contract, table)) continue
    // A counter that was seen to go back has its own reason.
    const isOwn = (move: CounterMove): boolean => move.table === table && isSetBack(move)
    if (context.periods.some(({ counters }) => counters.some(isOwn))) continue
    // An app that is given its ids has no use for a counter that never handed one out.
    if (id === '1' && choosesId(context, taken)) continue
    const takes = ({ change, period }: LedgerEntry): boolean =>
      covers(context.span, period) &&
      sameValue(cell(change.after, column), { num: id }) &&
      !sameValue(cell(change.before, column), { num: id })
    if (!context.tables.entriesOf(table).some(takes)) continue
    const text = `the id counter of ${table} will soon hand out the ${column} of a row that was just written, so that insert will collide: move the counter on with setval (if the app never uses it, list the table in ignore_counters)`
    context.doubt('id-skipped', text, table)
  }
}

function claimedRows({ tables }: WriteContext, table: string, kind: ChangeKind): LedgerEntry[] {
  return tables.entriesOf(table).filter(({ change, claims }) => change.change === kind && claims.length > 0)
}

/** How many rows of the table an upsert may have met and left as they were: those that the writes add or refer to. */
function mayHaveMet(context: WriteContext, table: string): number {
  const referring = context.tables.entries.filter(
    ({ change, claims }) =>
      claims.length > 0 &&
      context.tables.schemaOf(change.table)?.foreignKeys.some((key) => key.table === table),
  )
  return referring.length + claimedRows(context, table, 'added').length
}

function choosesId({ contract }: WriteContext, { table, column }: CounterMove | TakenId): boolean {
  const selectors = rulesOn(contract, table)
    .filter((rule) =>
      'link' in rule ? rule.change === 'added' : ['record_written', 'exact_new_set'].includes(rule.kind),
    )
    .flatMap(selectorsOf)
  return selectors.some((selector) => Object.hasOwn(selector, column))
}
