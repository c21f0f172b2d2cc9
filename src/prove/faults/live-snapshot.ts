import type { KeyedRead, Observation } from '../../model/observation.js'
import { cell, type Row } from '../../model/value.js'
import { applyChanges, reversed } from '../../recording/apply-changes.js'
import type { BeforeSnapshot } from './fault.js'
import { identityOf } from '../../model/rows-after.js'

/** What a live run's own reads show of the rows before it. The observation has one period. */
export function liveSnapshot({ periods: [period], reads }: Observation): BeforeSnapshot {
  const placeOf = (name: string) => period?.tables.find((table) => table.name === name) ?? { name, key: [] }
  const undo = period?.changes.map(reversed) ?? []
  const undone = (name: string, rows: readonly Row[]) => applyChanges(rows, placeOf(name), undo)
  const answered = Object.entries(reads).flatMap(([id, answer]) => {
    const [table, where] = JSON.parse(id) as [string, KeyedRead['where']]
    return 'rows' in answer ? [{ table, where, rows: answer.rows }] : []
  })
  return {
    answer({ table, where }, changes) {
      const known = answered.find((read) => read.table === table && isWithin(where, read.where))
      if (!known) return { gap: 'the run did not make this read' }
      return { rows: applyChanges(undone(table, known.rows), placeOf(table), changes) }
    },
    rowsOf(table) {
      const rows = answered.flatMap((read) => (read.table === table ? undone(table, read.rows) : []))
      return [...new Map(rows.map((row) => [identityOf(placeOf(table), row), row])).values()]
    },
  }
}

function isWithin(asked: KeyedRead['where'], answered: KeyedRead['where']): boolean {
  return Object.entries(answered).every(([column, texts]) =>
    cell(asked, column)?.every((text) => texts.includes(text)),
  )
}
