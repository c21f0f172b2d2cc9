// A cell that only ever rose may keep the greater of two values, as the day of a last visit does, or build on the old
// one, as an expiry does.
import type { ClockUnit } from '../../contract/expression.js'
import { isGreater, isStillToCome } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { distinctCount, plain } from './indexed-save.js'
import { references } from './relatives.js'
import type { Named } from './value-origin.js'

const ENOUGH_PARENTS = 3

/** Marks each such term with `was_less`. */
export function withRisingValues(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    const { columns } = rule.keys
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
