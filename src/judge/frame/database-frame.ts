import { rulesOn } from '../../contract/inputs.js'
import type { Contract } from '../../contract/contract.js'
import type { Overflow, Period } from '../../model/observation.js'
import { because } from '../../model/reason.js'
import { allowsAll, freeColumns, isSkipped } from '../left-out.js'
import type { WriteContext } from '../write-context.js'
import { covers } from '../write.js'
import { type Collateral, collateralRow, finding } from './collateral.js'
import { counterProblem, noteTakenIds } from './skipped-ids.js'
import { unexplainedColumns } from './unexplained.js'

/** All that moved in the database while the write was open and that nothing explains. */
export function databaseCollateral(context: WriteContext, indeterminate: ReadonlySet<string>): Collateral[] {
  if (!context.contract.database) return []
  const rows = context.tables.entries.flatMap((entry) => {
    if (!covers(context.span, entry.period) || indeterminate.has(entry.change.table)) return []
    const columns = unexplainedColumns(context, entry)
    return columns ? collateralRow(context, entry, columns) : []
  })
  const others = context.periods.flatMap((period, at) => {
    const lone = context.aloneIn(context.span.first + at)
    noteGaps(context, period)
    const redefined = ({ object, name, change }: Period['structure'][number]): Collateral =>
      finding(name, change, because('structure-changed', `the ${object} ${name} was ${change}`, name), lone)
    return [
      ...period.structure.map(redefined),
      ...period.overflow.flatMap((overflow) => unlistedRows(context, overflow, lone)),
      // A refused write may have used up an id too, and has still changed nothing.
      ...(context.effectsHeld ? skippedIds(context, period, lone) : []),
    ]
  })
  if (context.effectsHeld) noteTakenIds(context)
  return [...others, ...rows]
}

function noteGaps(context: WriteContext, { tables, gaps }: Period): void {
  for (const { table, reason } of gaps) {
    if (table === '*') context.doubt('unreadable', `the database could not be read whole: ${reason}`)
    else if (!isSkipped(context.contract, table))
      context.doubt('unreadable', `${table} could not be read: ${reason}`, table)
  }
  if (tables.length === 0 && gaps.length === 0) context.doubt('unreadable', 'the database shows no tables')
}

function skippedIds(
  context: WriteContext,
  { counters, gaps, overflow }: Period,
  lone: boolean,
): Collateral[] {
  const unlisted = [...gaps, ...overflow].map(({ table }) => table)
  return counters.flatMap((counter) => {
    const problem = unlisted.includes(counter.table) ? undefined : counterProblem(context, counter)
    return problem
      ? finding(counter.table, 'id_counter', because('id-skipped', problem, counter.table), lone)
      : []
  })
}

function unlistedRows(
  context: WriteContext,
  { table, added, changed, removed }: Overflow,
  lone: boolean,
): Collateral[] {
  const { contract } = context
  const mayGrow = allowsAll(contract, table, 'added')
  const strays = (mayGrow ? 0 : added) + changed + removed
  if (isSkipped(contract, table) || strays === 0) return []
  const listed = context.tables.entriesOf(table).filter((entry) => covers(context.span, entry.period))
  const moved = (kind: string, more: number): number =>
    more + listed.filter(({ change }) => change.change === kind).length
  const allAdded = moved('added', added)
  const allChanged = moved('changed', changed)
  const allRemoved = moved('removed', removed)
  const surelyStray =
    (mayGrow ? 0 : allAdded) +
    (freeColumns(contract, table, 'changed').length > 0 ? 0 : allChanged) +
    allRemoved
  if (surelyStray <= mostExplained(contract, table)) {
    context.doubt('too-many-rows', `more rows of ${table} moved than can be listed`, table)
    return []
  }
  const reason = `in ${table}, ${allAdded} rows were added, ${allChanged} changed and ${allRemoved} removed`
  return [finding(table, 'too_many_rows', because('too-many-rows', reason, table), lone, strays)]
}

/** The most rows of a table that the contract could account for, where its counts bound them. */
function mostExplained(contract: Contract, table: string): number {
  const bounds = [
    ...rulesOn(contract, table).map((rule) => {
      if ('newRecords' in rule) return rule.newRecords.length
      if (!('count' in rule)) return 1
      if (rule.count.kind === 'with') return 0
      return rule.count.kind === 'range' ? rule.count.max : Infinity
    }),
    ...contract.allowances.map((rule) =>
      rule.table === table && rule.relation === 'actor_row' ? (rule.maxRows ?? Infinity) : 0,
    ),
  ]
  return bounds.reduce((sum, bound) => sum + bound, 0)
}
