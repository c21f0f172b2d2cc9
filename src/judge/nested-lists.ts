import type { Contract, Count, Rule } from '../contract/contract.js'
import { type Expression, within } from '../contract/expression.js'
import { rulesOf, selectorsOf, termsIn } from '../contract/inputs.js'
import { groupBy, memoized } from '../model/collections.js'
import { because, type Reason } from '../model/reason.js'
import { cell, textOf } from '../model/value.js'
import { misfits, termsWhere } from './fits.js'
import { attempt, cannotEvaluate, Indeterminate } from './indeterminate.js'
import { latest, type RowPair } from './ledger.js'
import { listItems, quotasOf } from './quotas.js'
import { refersTo } from './values-of.js'
import type { WriteContext } from './write-context.js'

type ListRule = Rule & { readonly count: Extract<Count, { kind: 'each_item' }> }

/** Equal items may have each other's rows. So items and rows get labels, which are equal where they may stand for each other. */
interface Labels {
  /** In the order of the list. */
  readonly sent: readonly string[]
  readonly stored: readonly { readonly row: RowPair; readonly label: string }[]
}

const listRules = memoized((contract: Contract) =>
  rulesOf(contract).filter((rule): rule is ListRule => 'count' in rule && rule.count.kind === 'each_item'),
)

/** A link to the rows of another list holds for any of them. This finds rows that lie under the wrong one. */
export function misplacedItems(context: WriteContext): Reason[] {
  return listRules(context.contract).flatMap((rule) => {
    if (!rule.count.under || !context.named.get(rule.name)?.rows.length) return []
    const found = attempt(() => labelsOf(context, rule))
    return found instanceof Indeterminate ? because(found.code, found.message, rule.name) : []
  })
}

/** Throws `Indeterminate` unless the rows are divided among the outer list's as the items were. */
function labelsOf(context: WriteContext, rule: ListRule): Labels {
  const own = ownLabels(context, rule)
  const { under } = rule.count
  if (!under) return own
  const outer = labelsOf(context, listRules(context.contract).find(({ name }) => name === under.rule)!)
  const lengths = under.lengths
    ? listItems({ is: 'param', name: under.lengths }, context.scope).map((one) => Number(textOf(one ?? '')))
    : outer.sent.map(() => 1)
  if (lengths.length !== outer.sent.length || lengths.reduce((a, b) => a + b, 0) !== own.sent.length)
    throw cannotEvaluate(
      `${under.lengths ?? rule.name} does not divide its list among the items of ${under.rule}`,
    )
  let end = 0
  const sent = outer.sent.map((label, at) => [label, ...own.sent.slice(end, (end += lengths[at]!))])
  const link = linkOf(rule)
  const textIn = (row: RowPair, column: string): string => textOf(cell(latest(row), column) ?? '')
  const byParent = groupBy(own.stored, ({ row }) => textIn(row, link))
  const rowsUnder = (row: RowPair): Labels['stored'] => byParent.get(textIn(row, under.column)) ?? []
  const stored = outer.stored.map(({ row, label }) => [label, ...rowsUnder(row).map((one) => one.label)])
  if (signature(sent) !== signature(stored))
    throw new Indeterminate(
      'value-differs',
      `the rows of ${rule.name} lie under other rows of ${under.rule} than their items were sent under`,
    )
  for (const { row } of outer.stored) requireOwnCopies(context, rule, row, rowsUnder(row))
  return {
    sent: sent.flatMap(([parent, ...items]) => items.map((label) => `${parent}.${label}`)),
    stored: outer.stored.flatMap((parent) =>
      rowsUnder(parent.row).map(({ row, label }) => ({ row, label: `${parent.label}.${label}` })),
    ),
  }
}

/** A column that copies the outer rule holds for any of its rows, and must be that of the row's own parent. */
function requireOwnCopies(
  { named, scope }: WriteContext,
  rule: ListRule,
  parent: RowPair,
  rows: Labels['stored'],
): void {
  const [outer, { store }] = [rule.count.under!.rule, named.get(rule.name)!]
  const isCopy = (term: Expression): boolean =>
    refersTo(term, outer) &&
    !within(term).some((one) => one.is === 'item' || (one.is === 'same_as' && one.totalBy))
  const own = { ...scope, self: rule.name, item: { rule: outer, row: parent } }
  const [column] = selectorsOf(rule).flatMap((selector) =>
    rows.flatMap(({ row }) => misfits(store, termsWhere(selector, isCopy), row, own)),
  )
  if (column === undefined) return
  const text = `${rule.name}.${column} is that of another row of ${outer} than the one that it lies under`
  throw new Indeterminate('value-differs', text)
}

/** A rule has its rows in the order of its quotas, and an item's label is the number of its quota. */
function ownLabels({ named, scope }: WriteContext, { name, count }: ListRule): Labels {
  const rows = named.get(name)?.rows ?? []
  const sent: string[] = []
  const labels = quotasOf(count, scope, () => 0).flatMap(({ places = [] }, at) =>
    places.map((place) => (sent[place] = String(at))),
  )
  if (labels.length !== rows.length)
    throw cannotEvaluate(`${name} has rows for only some items, so it cannot be told which holds which`)
  return { sent, stored: rows.map((row, at) => ({ row, label: labels[at]! })) }
}

/** The column by which a row refers to its outer one. */
function linkOf(rule: ListRule): string {
  const { rule: outer, column } = rule.count.under!
  const [link] = selectorsOf(rule)
    .flatMap(termsIn)
    .filter(([, term]) =>
      within(term).some((one) => one.is === 'same_as' && one.rule === outer && one.column === column),
    )
  if (!link)
    throw cannotEvaluate(`no column of ${rule.name} is the same as ${outer}.${column}, which "under" names`)
  return link[0]
}

/** Text that is equal for two lists of a parent and its children, whatever their order. */
function signature(families: readonly (readonly string[])[]): string {
  return families
    .map(([parent, ...children]) => `${parent}:${children.sort()}`)
    .sort()
    .join(' ')
}
