// A guard that older rows suggest holds for each row that the request spells out: the record, a row for each item of a
// list, or a child that takes a sent value of its own. Guards are written for one row, and `forEach` repeats them.
import { latest } from '../../judge/ledger.js'
import { isJsonObject } from '../../model/json.js'
import type { Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { allTerms, hadAtMost, valuesOf } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import type { IndexedSave } from './indexed-save.js'
import { readsPlace } from './list-order.js'
import type { Named } from './value-origin.js'

export interface Written {
  readonly evidence: KindEvidence
  readonly named: Named
  readonly rule: DraftRule
  readonly terms: Readonly<Record<string, unknown>>
  /** The columns that the request fills: with a param, an item, a text made of those, or the row that one names. */
  readonly sent: ReadonlySet<string>
  /** Its rows of all the recordings, and the save that each is from. */
  readonly saved: readonly Row[]
  readonly savedBy: readonly IndexedSave[]
  /** Its table's rows before the first recording. */
  readonly older: readonly Row[]
  /** A write may have several such rows. */
  readonly isMany: boolean
  /** Its rows may take the place of older ones, or be older ones, so that a clash with those says nothing. */
  readonly replaces: boolean
  /** For a list that replaces all the rows of one parent, the reference to that. */
  readonly replacedUnder?: string
}

/** Each rule that has one row in every recording, or one for each item of a list, or that changes several. */
export function writtenRows(evidence: KindEvidence, rules: readonly DraftRule[]): Written[] {
  return rules.flatMap((rule): Written[] => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named) return []
    const isOne = named.rows.every(({ length }) => length === 1)
    if (!(isOne || named.listed || named.change === 'changed')) return []
    const isMany = named.listed || !isOne || (isJsonObject(rule.keys.count) && 'each' in rule.keys.count)
    const saved = named.rows.flat().map(latest)
    const savedBy = evidence.saves.flatMap((save) => (named.rows[save.index] ?? []).map(() => save))
    const older = evidence.saves[0]?.before(named.table.name) ?? []
    const replaces =
      Boolean(rule.keys.replaces ?? rule.keys.present) ||
      evidence.named.some(
        ({ table, change }) => table === named.table && change !== named.change && change !== 'none',
      )
    const sent = sentColumns(evidence, named, rule)
    const [terms, replacedUnder] = [allTerms(rule), replacedParent(rule)]
    return saved.length > 0
      ? [{ evidence, named, rule, terms, sent, saved, savedBy, older, isMany, replaces, replacedUnder }]
      : []
  })
}

function replacedParent({ keys: { replaces, match } }: DraftRule): string | undefined {
  const terms = Object.entries(replaces && isJsonObject(match) ? match : {})
  const [parent, other] = terms.filter(([, term]) => !JSON.stringify(term).includes('"item"'))
  return other ? undefined : parent?.[0]
}

function sentColumns({ schema }: KindEvidence, named: Named, rule: DraftRule): Set<string> {
  const { count } = rule.keys
  // Under a count of another rule's rows, an item is such a row, and nothing that was sent.
  const sources = isJsonObject(count) && isJsonObject(count.each) ? ['param', 'item'] : ['param']
  const isSent = (column: string, term: unknown): boolean =>
    isJsonObject(term) &&
    [...sources, 'template', ...(schema.targetOf(named.table, column) ? ['lookup'] : [])].some(
      (form) => form in term,
    ) &&
    sources.some((source) => JSON.stringify(term).includes(`"${source}":`))
  const composed = Object.entries(allTerms(rule)).filter(
    ([column, term]) => !readsPlace(term) && readingsOf(term).some((one) => isSent(column, one)),
  )
  return new Set([...named.sentColumns, ...composed.map(([column]) => column)])
}

/** The effects, and the rules that set a due date or take a sent value which no effect holds. A history that repeats one needs no guard. */
export function requestedRows(evidence: KindEvidence, rules: readonly DraftRule[]): Written[] {
  const all = writtenRows(evidence, rules).filter(
    ({ named }) => named.change !== 'none' && (named.single || named.listed),
  )
  const paramsOf = ({ rule, terms, sent }: Written): string[] =>
    JSON.stringify([rule.keys.count, [...sent].map((column) => terms[column])]).match(/"param":"[^"]*"/g) ??
    []
  const held = new Set(all.filter(({ named }) => named.isEffect).flatMap(paramsOf))
  return all.filter(
    (one) => one.named.isEffect || hasDueDate(one) || paramsOf(one).some((param) => !held.has(param)),
  )
}

/** A loan is a record of its own, though all that its request names is the book. */
export function hasDueDate({ named, terms }: Written): boolean {
  return named.change === 'added' && JSON.stringify(terms).includes('"plus_days"')
}

/** Conditions on one row, made to hold for each row of the rule. Those that only name rows for others stay as they are. */
export function forEach(
  { name, listed, isEffect, rows }: Named,
  conditions: readonly Condition[],
): Condition[] {
  const isRecord = isEffect && !listed && rows.every(({ length }) => length === 1)
  return conditions.map((one) => (isRecord || one.count === 'all' ? one : { ...one, each: name }))
}

/** No older row may fit the condition's link. In a list, no other item may either. */
export function taken({ name, listed }: Named, condition: Condition): Condition[] {
  const { table, link, comment } = condition
  const repeated = { table, link, among: name, count: { max: 1 }, title: `repeated_${table.name}`, comment }
  return listed ? [condition, repeated] : [condition]
}

/** Whether no older row held what any recorded row of the rule does in these columns. */
export function wasAlwaysNew(evidence: KindEvidence, named: Named, columns: readonly string[]): boolean {
  const longest = named.rows.reduce((a, b) => (b.length > a.length ? b : a), [])
  return longest.every((_, at) => hadAtMost(evidence, named.table, 0, valuesOf(named, columns, at)))
}
