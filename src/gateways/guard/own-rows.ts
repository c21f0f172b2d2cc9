import { judgeInContext } from '../../judge/judge.js'
import { declares, latest } from '../../judge/ledger.js'
import type { Write } from '../../judge/write.js'
import { digestOf } from '../../model/digest.js'
import type { RowChange } from '../../model/observation.js'
import type { ReasonCode } from '../../model/reason.js'
import { cell, type Row } from '../../model/value.js'
import type { Conclusion } from '../../monitor/pending-write.js'
import { recordColumns } from './idle-contract.js'
import { type RecordReference, referenceName } from './task.js'

type Seen = Pick<Conclusion, 'judgment' | 'observation'>

/** What the judge may say of a write that left no trace. A rolled-back insert still takes an id. */
const OF_ABSENCE: readonly ReasonCode[] = [
  'record-missing',
  'record-conflict',
  'value-differs',
  'related-missing',
  'nothing-happened',
  'lookup-failed',
  'pin-differs',
  'id-skipped',
]

function changesOf({ observation }: Seen): RowChange[] {
  return observation?.periods.flatMap(({ changes }) => changes) ?? []
}

/** Whether it is sure that the write moved nothing but the actor's own bookkeeping. */
export function movedNothing({ contract }: Write, seen: Seen): boolean {
  const { verdict, causes, outcome, vacuous } = seen.judgment
  if (verdict === 'CONFIRMED' || !causes.every(({ code }) => OF_ABSENCE.includes(code))) return false
  if (contract.effects.some(({ place }) => 'surface' in place))
    return outcome === 'halted_before_effect' || vacuous
  const records = recordColumns([contract])
  const isRecord = ({ table, change, columns }: RowChange): boolean =>
    records.has(table) && (change !== 'changed' || columns.some((one) => records.get(table)!.includes(one)))
  return !changesOf(seen).some(isRecord)
}

/** The values that these references stand for: each from the one row of its table that a rule of the write is about. */
export function recordOf(write: Write, { observation }: Seen, references: readonly RecordReference[]): Row {
  const result = observation && judgeInContext([write], observation)
  const entries = result && 'contexts' in result ? result.contexts[0]!.tables.entries : []
  const values = references.flatMap((reference) => {
    const own = entries.filter(
      ({ change, claims }) => change.table === reference.table && claims.some(declares),
    )
    const value = own[0] && cell(latest(own.at(-1)!.change), reference.column)
    const isOne = new Set(own.map(({ identity }) => identity)).size === 1
    return isOne && value !== undefined ? [[referenceName(reference), value] as const] : []
  })
  return Object.fromEntries(values)
}

/**
 * `sets` marks what the write has made true of its records, and `unsets` what it has made untrue of any. An earlier
 * write whose marks a later one unsets can no longer be said to stand.
 */
export function marksOf({ contract }: Write, seen: Seen): Record<'sets' | 'unsets', string[]> {
  const records = recordColumns([contract])
  const marks = (
    { table, key, change }: RowChange,
    columns: readonly string[],
    present: string,
  ): string[] => {
    // A row that is added again gets a new id, so any new row of the table may undo a removal.
    if (change !== 'changed') return [digestOf(change === present ? [table, key] : [table])]
    return columns.map((column) => digestOf([table, key, column]))
  }
  const changes = changesOf(seen)
  return {
    sets: changes
      .filter(({ table }) => records.has(table))
      .flatMap((one) =>
        marks(
          one,
          one.columns.filter((name) => records.get(one.table)!.includes(name)),
          'added',
        ),
      ),
    unsets: changes.flatMap((one) => marks(one, one.columns, 'removed')),
  }
}
