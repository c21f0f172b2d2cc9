// A log's line may give a figure of another row that the write moves, such as the new balance. That row's rule may be
// found only after the log's, and an app that logged the old balance would then pass.
import { differenceOf } from '../../judge/values/arithmetic.js'
import { containsSigned, containsText } from '../../judge/values/text-tests.js'
import { clockOf } from '../../judge/values/time.js'
import { isJsonObject } from '../../model/json.js'
import { isNumber, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { type Question, readingsOf } from './explanation.js'
import { distinctCount, isDistinctive, plain, type Sample, storedIn } from './indexed-save.js'
import { steadyPhrases } from './steady-phrases.js'
import type { ValueOrigin } from './value-origin.js'

const mentions = (data: unknown, part: unknown): boolean =>
  JSON.stringify(data).includes(JSON.stringify(part))

/** Each text that is tested by its parts also gets the figures that it held. Its rule moves below those that give them. */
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
    const readings = readingsOf(columns[column.name])
    const last = readings.at(-1)
    if (!isJsonObject(last) || !Array.isArray(last.contains) || last.optional) return []
    const question = { evidence, table: named.table, column, samples }
    const figures = figuresIn(question, [...rows, ...differences(rows)]).filter(
      ({ spelled }) => !mentions(readings, spelled),
    )
    if (figures.length === 0) return []
    const phrases = steadyPhrases(question, rows).filter((phrase) =>
      figures.some(({ spelled }) => mentions(phrase, spelled)),
    )
    const bare = figures.map(({ spelled }) => spelled).filter((one) => !mentions(phrases, one))
    const stricter = { contains: [...last.contains, ...phrases, ...bare] }
    return [
      [column.name, { agree: [...readings.slice(0, Math.max(1, readings.length - 1)), stricter] }] as const,
    ]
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

/** The numbers of moved rows that varied, stood in every text, and are no sent value. */
function figuresIn({ evidence, column, samples }: Question, rows: readonly ValueOrigin[]): ValueOrigin[] {
  const keyOf = (source: ValueOrigin): string => samples.map((one) => plain(source.at(one)[0])).join()
  const seen = new Set([...evidence.params, ...evidence.actors].map(keyOf))
  return rows.filter((source) => {
    if (!source.named?.single || source.space || source.kind === 'lookup') return false
    const values = samples.map((sample) => source.at(sample)[0])
    const contains = source.spelled.difference ? containsSigned : containsText
    const stands = samples.every(
      (sample, at) =>
        isNumber(values[at]) &&
        !clockOf(values[at], sample.save.database.period) &&
        contains(plain(storedIn(sample, column.name)), plain(values[at])),
    )
    const isTelling = distinctCount(values) >= (values.every(isDistinctive) ? 2 : 3)
    return stands && isTelling && !seen.has(keyOf(source)) && seen.add(keyOf(source))
  })
}
