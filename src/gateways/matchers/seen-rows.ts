import { mergePeriods } from '../../model/merge-periods.js'
import { emptyPeriod, type Gap, type Observation, type RowChange } from '../../model/observation.js'
import { type Row, rowFingerprint } from '../../model/value.js'
import { type Diff, diffOf } from '../../monitor/diff.js'

/** All that a check saw move, in its database and on its surfaces, and all that it could not see. */
export function seenRows({ periods, surfaces }: Observation): Diff {
  const reads = surfaces.flatMap((byName) => Object.entries(byName))
  const whole = periods.reduce((sum, period) => mergePeriods(sum, period), emptyPeriod(0, 0))
  const changes: RowChange[] = [...whole.changes]
  const gaps: Gap[] = [...whole.gaps]
  for (const [name, { before, after }] of reads) {
    const table = name || 'records'
    if ('gap' in before) gaps.push({ table, code: 'unreadable', reason: before.gap })
    else if ('gap' in after) gaps.push({ table, code: 'unreadable', reason: after.gap })
    else {
      for (const row of surplus(before.rows, after.rows))
        changes.push({ table, change: 'removed', key: {}, columns: Object.keys(row), before: row })
      for (const row of surplus(after.rows, before.rows))
        changes.push({ table, change: 'added', key: {}, columns: Object.keys(row), after: row })
    }
  }
  return diffOf({ ...whole, changes, gaps })
}

/** The rows that are left when each of `others` has cancelled one equal to it. */
function surplus(rows: readonly Row[], others: readonly Row[]): Row[] {
  const counts = new Map<string, number>()
  for (const print of others.map(rowFingerprint)) counts.set(print, (counts.get(print) ?? 0) + 1)
  return rows.filter((row) => {
    const print = rowFingerprint(row)
    const count = counts.get(print) ?? 0
    counts.set(print, count - 1)
    return count <= 0
  })
}
