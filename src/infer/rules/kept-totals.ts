// A request may send both a total and its lines. If the two agree in every recording and every older row, the app may
// have to refuse a write in which they do not.
import { latest } from '../../judge/ledger.js'
import { totalOf } from '../../judge/values/arithmetic.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { familiesOf, numbersOf } from './counted-states.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { seldomMatch } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { requestedRows, type Written } from './written-rows.js'

export function keptTotals(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = requestedRows(evidence, rules).filter(({ named }) => named.change !== 'removed')
  const lists = all.filter(({ named }) => named.listed)
  return all
    .filter(({ named }) => named.single)
    .flatMap((head) => lists.flatMap((lines) => totals(head, lines)))
}

function totals({ evidence, named, sent, saved }: Written, lines: Written): Condition[] {
  const { table } = named
  const key = JSON.stringify(sameAs(named, table.key.join()))
  const reference = references(evidence, lines.named.table, table).find(
    (column) => JSON.stringify(cell(lines.terms, column)) === key,
  )
  if (!reference) return []
  const families = [
    ...familiesOf(evidence, lines.named.table, reference, table),
    ...saved.map((parent, at) => ({ parent, children: (lines.named.rows[at] ?? []).map(latest) })),
  ]
  const amounts = numbersOf(evidence, lines.named.table, lines.saved)
  const measures = amounts.flatMap((a, at) => [[a], ...amounts.slice(0, at).map((b) => [b, a])])
  const sumOf = (rows: readonly Row[], factors: readonly string[]): number =>
    Number(plain(totalOf(rows.map((row) => factors.map((name) => cell(row, name)))) ?? 'NaN'))
  return numbersOf(evidence, table, saved)
    .filter(
      (column) => sent.has(column) && seldomMatch(families.map(({ parent }) => plain(cell(parent, column)))),
    )
    .flatMap((column): Condition[] => {
      const factors = measures.find((some) =>
        families.every(
          ({ parent, children }) => sumOf(children, some) === Number(plain(cell(parent, column))),
        ),
      )
      if (!factors) return []
      const total = factors.map((name) => `${lines.named.name}.${name}`)
      return [
        {
          table,
          among: named.name,
          link: {},
          columns: { [column]: { total } },
          count: 'all',
          title: `${table.name}_with_balanced_${column}`,
          comment: `In every row, ${column} is the total of its ${lines.named.table.name}.`,
        },
      ]
    })
}
