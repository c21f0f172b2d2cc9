// The older rows that have been through a write of this kind. What the app did to them shows what it does in cases that
// no recording met.
import { cell, type Row } from '../../model/value.js'
import { isStep } from './earlier-states.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { recorded } from './sent-choices.js'
import type { Written } from './written-rows.js'

/** Every row was once added. An edit has yet to come to those that are as all the recorded rows were before it. */
export function precedentsOf({ named, terms, sent, older }: Written): readonly Row[] {
  const starts = Object.entries(terms).flatMap(([column, term]) => {
    const { before, after } = recorded({ named, column })
    const [start] = before
    const isLeft = distinctCount(before) === 1 && after.every((value) => plain(value) !== plain(start))
    // Rows share a sent value or a stamp by chance, as those do that were last edited in one second.
    const isState = !sent.has(column) && !JSON.stringify(term).includes('"is":"clock"')
    return isLeft && !isStep(term) && (isBlank(start) || isState) ? [{ column, start }] : []
  })
  return older.filter((row) => starts.every(({ column, start }) => plain(cell(row, column)) !== plain(start)))
}
