// A log's line may give a figure of another row that the write moves, such as the new balance. That row's rule may be
// found only after the log's, so a text that was left open is read again once all rules are known.
import { differenceOf } from '../../judge/values/arithmetic.js'
import { isJsonObject } from '../../model/json.js'
import { type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { containedValues } from './explain-contents.js'
import type { Sample } from './indexed-save.js'
import type { ValueOrigin } from './value-origin.js'

/** The rule of such a text moves below those that give its figures. */
export function withLaterFigures(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.reduce((all, rule) => amended(evidence, all, rule), [...rules])
}

function amended(evidence: KindEvidence, rules: DraftRule[], rule: DraftRule): DraftRule[] {
  const named = evidence.named.find(({ name }) => name === rule.keys.name)
  const { columns } = rule.keys
  if (!named || named.isEffect || named.change !== 'added' || !isJsonObject(columns)) return rules
  const at = rules.indexOf(rule)
  // The rule cannot pass one that builds on it, or that takes rows of the same table.
  const barrier = rules.findIndex(
    ({ keys }, place) => place > at && (keys.table === rule.keys.table || refersTo(keys, named.name)),
  )
  const others = rules.slice(0, barrier < 0 ? undefined : barrier).filter((one) => one !== rule)
  const rows = evidence.rows.filter((one) => others.some(({ keys }) => keys.name === one.named?.name))
  const samples = evidence.saves.flatMap((save) =>
    (named.rows[save.index] ?? []).map((row) => ({ save, row })),
  )
  const terms = named.table.columns.flatMap((column) => {
    const term = columns[column.name]
    if (!isJsonObject(term) || !('open_question' in term)) return []
    const found = containedValues({ evidence, table: named.table, column, samples }, rows, differences(rows))
    return found ? [[column.name, found.spelled] as const] : []
  })
  if (terms.length === 0) return rules
  const own = { ...rule, keys: { ...rule.keys, columns: { ...columns, ...Object.fromEntries(terms) } } }
  const rest = rules.filter((one) => one !== rule)
  return rest.toSpliced(
    Math.max(at, rest.findLastIndex(({ keys }) => refersTo(terms, String(keys.name))) + 1),
    0,
    own,
  )
}

function refersTo(data: unknown, rule: string): boolean {
  return ['same_as', 'each', 'with', 'count_of', 'total'].some((key) =>
    new RegExp(`"${key}":\\[?"${rule}[."]`).test(JSON.stringify(data)),
  )
}

/** How far each cell of a changed row moved, taken either way round. */
function differences(rows: readonly ValueOrigin[]): ValueOrigin[] {
  const cells = rows.filter(
    ({ kind, named }) => ['same_as', 'before'].includes(kind) && named?.change === 'changed',
  )
  return cells.flatMap((from) => {
    const less = cells.find((one) => one !== from && one.named === from.named && one.name === from.name)
    if (!less) return []
    const at = (sample: Sample): Value[] => [differenceOf(from.at(sample)[0], less.at(sample)[0]) ?? null]
    return [{ ...from, spelled: { difference: [from.spelled, less.spelled] }, at }]
  })
}
