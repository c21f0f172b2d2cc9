// A list's amounts may add up to their parent's total, or to one number, as a journal entry's postings do to 0. If they do
// in every recording and every older family, the app may have to refuse a write in which they do not.
import { latest } from '../../judge/ledger.js'
import { totalOf } from '../../judge/values/arithmetic.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { type Family, familiesOf, numbersOf } from './counted-states.js'
import type { Condition } from './condition.js'
import type { KindEvidence } from './evidence.js'
import { numberIn, plain } from './indexed-save.js'
import { seldomMatch } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { hasPlainKey, stillColumns } from './surroundings.js'
import { requestedRows, type Written } from './written-rows.js'

/** A list under one parent. */
interface Lines extends Written {
  readonly reference: string
  readonly parent: Table
  /** The rule that writes the parent, if one does. */
  readonly head?: Written
  /** The older families, and the recorded ones. */
  readonly families: readonly Family[]
}

export function keptTotals(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const all = requestedRows(evidence, rules).filter(({ named }) => named.change !== 'removed')
  const heads = all.filter(({ named }) => named.single)
  return all
    .filter(({ named }) => named.listed)
    .flatMap((list) => references(evidence, list.named.table).flatMap((one) => linesUnder(list, one, heads)))
    .flatMap((lines) => [...parentsTotals(lines), ...steadyTotals(lines)])
}

function linesUnder(list: Written, reference: string, heads: readonly Written[]): Lines[] {
  const { evidence, named, terms, replacedUnder } = list
  const parent = evidence.schema.targetOf(named.table, reference)
  if (!parent || !hasPlainKey(parent)) return []
  const head = heads.find(
    (one) => JSON.stringify(sameAs(one.named, parent.key.join())) === JSON.stringify(cell(terms, reference)),
  )
  if (!head && replacedUnder !== reference) return []
  const recorded = evidence.saves.flatMap((save): Family[] => {
    const children = (named.rows[save.index] ?? []).map(latest)
    const row = head?.saved[save.index] ?? save.find(parent, cell(children[0], reference))
    return row ? [{ parent: row, children }] : []
  })
  const families = [...familiesOf(evidence, named.table, reference, parent), ...recorded]
  return [{ ...list, reference, parent, head, families }]
}

function sumOf(rows: readonly Row[], factors: readonly string[]): number {
  return Number(plain(totalOf(rows.map((row) => factors.map((name) => cell(row, name)))) ?? 'NaN'))
}

/** The total is sent too, or the parent had it already. */
function parentsTotals({ evidence, named, saved, reference, parent, head, families }: Lines): Condition[] {
  const amounts = numbersOf(evidence, named.table, saved)
  const measures = amounts.flatMap((a, at) => [[a], ...amounts.slice(0, at).map((b) => [b, a])])
  const [parents, still] = [families.map((one) => one.parent), stillColumns(evidence, { table: parent })]
  const selector: Pick<Condition, 'among' | 'link' | 'count'> = head
    ? { among: head.named.name, link: {}, count: 'all' }
    : { link: { [parent.key.join()]: sameAs(named, reference) }, count: 1 }
  return numbersOf(evidence, parent, parents)
    .filter((column) => head?.sent.has(column) || still.includes(column))
    .filter((column) => seldomMatch(parents.map((row) => plain(cell(row, column)))))
    .flatMap((column): Condition[] => {
      const factors = measures.find((some) =>
        families.every((one) => sumOf(one.children, some) === numberIn(one.parent, column)),
      )
      if (!factors) return []
      return [
        {
          ...selector,
          table: parent,
          columns: { [column]: { total: factors.map((name) => `${named.name}.${name}`) } },
          title: `${parent.name}_with_balanced_${column}`,
          comment: `In every row, ${column} is the total of its ${named.table.name}.`,
        },
      ]
    })
}

function steadyTotals({ evidence, named, sent, saved, reference, families }: Lines): Condition[] {
  const lists = families.map(({ children }) => children).filter(({ length }) => length > 0)
  return numbersOf(evidence, named.table, saved).flatMap((column): Condition[] => {
    const [sum, other] = new Set(lists.map((rows) => sumOf(rows, [column])))
    // Lists that all hold the same numbers, such as ranks, have one total for no further reason.
    const least = lists.map((rows) => rows.reduce((a, row) => Math.min(a, numberIn(row, column)), Infinity))
    if (!sent.has(column) || other !== undefined || !seldomMatch(least.map(String))) return []
    const excess = { difference: [{ total: `${named.name}.${column}` }, String(sum)] }
    return [
      {
        table: named.table,
        among: named.name,
        link: {},
        columns: { [column]: { difference: [{ same_as: `self.${column}` }, excess] } },
        count: 'all',
        title: `${named.table.name}_with_balanced_${column}`,
        comment: `Under every ${reference}, ${column} adds up to ${sum}, so no row has an excess to give up.`,
      },
    ]
  })
}
