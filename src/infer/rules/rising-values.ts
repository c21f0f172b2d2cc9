// A cell that only ever rose may keep the greater of two values, as the day of a last visit does, or build on the old
// one, as an expiry does. And a time that always lay as far from a sent one may end a span whose length varies.
import type { ClockUnit } from '../../contract/expression.js'
import { latest } from '../../judge/ledger.js'
import { isGreater, isStillToCome } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { distinctCount, plain } from './indexed-save.js'
import { wordsOf } from './names.js'
import { references } from './relatives.js'
import type { Named } from './value-origin.js'

const ENOUGH_PARENTS = 3

/** Marks each such term with `was_less`. */
export function withRisingValues(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    const { columns } = rule.keys
    if (named?.isEffect) askIfSpanEnd(evidence, named, rule)
    const isOne =
      named?.change === 'changed' && !named.listed && named.rows.every(({ length }) => length === 1)
    if (!isOne || !isJsonObject(columns)) return rule
    const terms = Object.entries(columns).map(([column, term]) => {
      const isMarked =
        isJsonObject(term) &&
        isMoved(named, column) &&
        (mayExtend(evidence, named, column, term) || mayKeepGreatest(evidence, named, column, term))
      return [column, isMarked ? { ...term, was_less: true } : term]
    })
    return { ...rule, keys: { ...rule.keys, columns: Object.fromEntries(terms) } }
  })
}

/** An expiry was always over, so a renewal may count from the old one where that is not. */
function mayExtend(
  { saves }: KindEvidence,
  named: Named,
  column: string,
  term: Record<string, unknown>,
): boolean {
  const later = readingsOf(term).find((one) => isJsonObject(one) && Number(one.plus_s ?? one.plus_days) > 0)
  if (!isJsonObject(later)) return false
  const clock = { unit: (later.unit ?? 's') as ClockUnit, zone: String(later.zone ?? 'UTC') }
  return saves.every(
    ({ index, database }) =>
      !isStillToCome(cell(named.rows[index]?.[0]?.before, column), clock, database.period),
  )
}

/** The parent took a sent value of its new child. If that is no time, older parents must hold their children's greatest. */
function mayKeepGreatest(
  evidence: KindEvidence,
  named: Named,
  column: string,
  term: Record<string, unknown>,
): boolean {
  const rows = named.rows.flat()
  const isRising = rows.every(({ before, after }) => !isGreater(cell(before, column), cell(after, column)))
  if (!isRising || !('param' in term || 'same_as' in term) || term.if_sent || term.passed) return false
  const isTime = rows.every(({ after }) => parseTime(plain(cell(after, column))))
  return evidence.named
    .filter((child) => child.change === 'added' && child.single)
    .some((child) =>
      references(evidence, child.table, named.table).some((reference) =>
        [...child.sentColumns].some(
          (own) =>
            own !== reference &&
            rows.every(({ after }, at) =>
              sameValue(cell(after, column), cell(child.rows[at]?.[0]?.after, own)),
            ) &&
            // A history holds every edited time, and says nothing of their order.
            ((isTime && child.isEffect) || holdGreatest(evidence, [named, column], [child, own], reference)),
        ),
      ),
    )
}

function holdGreatest(
  { saves: [save] }: KindEvidence,
  [parent, column]: [Named, string],
  [child, own]: [Named, string],
  reference: string,
): boolean {
  const families = [
    ...groupBy(save?.before(child.table.name) ?? [], (row) => plain(cell(row, reference))).values(),
  ]
    .map((rows) => ({
      held: cell(save?.find(parent.table, cell(rows[0], reference)), column),
      values: rows.map((row) => cell(row, own)),
    }))
    .filter(({ held, values }) => held !== undefined && distinctCount(values) > 1)
  return (
    families.length >= ENOUGH_PARENTS &&
    families.every(({ held, values }) => values.every((one) => sameValue(one, held) || isGreater(held, one)))
  )
}

/** An end that always lay an hour after the sent start looks like that start in another zone. */
function askIfSpanEnd({ misses, schema }: KindEvidence, { table, rows }: Named, rule: DraftRule): void {
  const terms = Object.entries(allTerms(rule)).flatMap(([name, term]) => {
    const [, param] = /"param":"([^"]+)"/.exec(JSON.stringify(term)) ?? []
    const isZoned = wordsOf(name).some((word) => /^(utc|gmt|local|tz)$/.test(word))
    return param && !isZoned ? [{ name, param }] : []
  })
  const timeIn = (row: Row, name: string): number => {
    const time = parseTime(plain(cell(row, name)))
    return time && !time.dateOnly ? time.wall - (time.offset ?? 0) : Number.NaN
  }
  for (const start of terms)
    for (const end of terms.filter(({ param }) => param === start.param)) {
      const spanOf = (row: Row): number => timeIn(row, end.name) - timeIn(row, start.name)
      const [span = 0, other] = new Set(rows.flat().map(latest).map(spanOf))
      if (
        span > 0 &&
        other === undefined &&
        schema.rowsOf(table).some((row) => Math.abs(spanOf(row) - span) > 0)
      )
        misses.add(
          `${table.name}.${end.name} always lay ${span / 60_000} minutes after ${start.name}, and in older rows it does not. Accept this if every such write gives that length`,
        )
    }
}
