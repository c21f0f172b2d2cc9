// Older rows may come up to a limit and never pass it: a coupon's uses and its most uses, a class's guests and its
// seats, an invoice's payments and its total. No recorded save shows what the app does there, so the check covers only
// writes that stay within it.
import { latest, movedBy } from '../../judge/ledger.js'
import { totalOf } from '../../judge/values/arithmetic.js'
import { isJsonObject } from '../../model/json.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { familiesOf, numbersOf } from './counted-states.js'
import { allTerms, type Condition, isMoved, isStep } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { BY_CHANCE } from './regularities.js'
import { references, sameAs } from './relatives.js'
import type { Named } from './value-origin.js'

/** This many rows stand right at a limit, and as many below it. */
const ENOUGH_ROWS = 2

type Use = readonly [used: number, limit: number]

export function keptLimits(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return rules.flatMap((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    if (!named || named.listed || named.rows.some(({ length }) => length !== 1)) return []
    if (named.change === 'changed') return stepLimits(evidence, named, rule)
    return named.change === 'added' && named.isEffect ? capacities(evidence, named, rule) : []
  })
}

const numberIn = (row: Row | undefined, column: string): number => Number(plain(cell(row, column)))

/** Whether no row passes its limit, though some reach it, or would pass another row's. */
function isKept(uses: readonly Use[], leastBelow = ENOUGH_ROWS): boolean {
  if (uses.some(([used, limit]) => !(used <= limit))) return false
  const reached = uses.filter(([used, limit]) => used === limit && limit > 1).length
  const below = uses.filter(([used, limit]) => used > 0 && used < limit).length
  const limits = uses.map(([, limit]) => limit).sort((a, b) => a - b)
  let [chance, passed] = [1, 0]
  for (const used of uses.map(([one]) => one).sort((a, b) => a - b)) {
    while (limits[passed]! < used) passed++
    chance *= 1 - passed / limits.length
  }
  return below >= leastBelow && (reached >= ENOUGH_ROWS || chance < BY_CHANCE)
}

function stepLimits(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const { table } = named
  if (table.key.length === 0 || table.key.join().includes('.')) return []
  const moves = named.rows.flat()
  const rising = Object.entries(allTerms(rule))
    .filter(
      ([column, term]) => isStep(term) && moves.some((row) => (movedBy(row, column)?.digits ?? 0n) > 0n),
    )
    .map(([column]) => column)
  const older = evidence.saves[0]?.before(table.name) ?? []
  const link = Object.fromEntries(table.key.map((key) => [key, sameAs(named, key)]))
  return rising.flatMap((used) =>
    table.columns
      .filter((one) => !table.key.includes(one.name) && !evidence.schema.refers(table, one))
      .map(({ name }) => name)
      .filter((limit) => !isMoved(named, limit) && !used.includes('.'))
      .filter((limit) => {
        const usesIn = (rows: readonly Row[]): Use[] =>
          rows
            .filter((row) => cell(row, limit) !== null)
            .map((row) => [numberIn(row, used), numberIn(row, limit)])
        return isKept(usesIn(older)) && usesIn(moves.map(latest)).every(([a, b]) => a <= b)
      })
      .map((limit) => ({
        table,
        link,
        count: 1,
        columns: { [limit]: { at_least: sameAs(named, used) } },
        comment: `In no older row is ${used} more than ${limit}.`,
      })),
  )
}

/** A number of the parent's that its children never exceed, by their count or their sum: all of them, or those in the new one's state. */
function capacities(evidence: KindEvidence, named: Named, rule: DraftRule): Condition[] {
  const saved = named.rows.flat().map(latest)
  const states = Object.entries(allTerms(rule)).filter(([, term]) => !isJsonObject(term))
  const amounts = numbersOf(evidence, named.table, saved).filter((name) => named.sentColumns.has(name))
  const measures = [undefined, ...amounts].flatMap((amount) =>
    [[], ...states.map((state) => [state])].map((state) => ({ amount, state })),
  )
  return references(evidence, named.table).flatMap((reference) => {
    const table = evidence.schema.targetOf(named.table, reference)
    if (!table || table.key.join().includes('.')) return []
    const families = familiesOf(evidence, named.table, reference, table)
    const limits = numbersOf(
      evidence,
      table,
      families.map(({ parent }) => parent),
    ).filter((limit) => !evidence.named.some((one) => one.table === table && isMoved(one, limit)))
    return limits.flatMap((limit): Condition[] => {
      const measure = measures.find(({ amount, state }) => {
        const usedBy = (rows: readonly Row[]): number =>
          sizeOf(
            rows.filter((row) =>
              state.every(([column]) => sameValue(cell(row, column), cell(saved[0], column))),
            ),
            amount,
          )
        const hadRoom = evidence.saves.every((save) => {
          const own = saved[save.index]!
          const key = cell(own, reference)
          const siblings = save.before(named.table.name).filter((row) => sameValue(cell(row, reference), key))
          return usedBy([...siblings, own]) <= numberIn(save.find(table, key), limit)
        })
        const uses = families.map(({ parent, children }): Use => [usedBy(children), numberIn(parent, limit)])
        // Amounts seldom meet a limit by chance, even where every older invoice was paid in full.
        return hadRoom && isKept(uses, amount ? 0 : ENOUGH_ROWS)
      })
      if (!measure) return []
      const { amount, state } = measure
      const [name, parent] = [evidence.newName(`other_${named.table.name}`), sameAs(named, reference)]
      const room = amount
        ? {
            count: 1,
            columns: {
              [limit]: { at_least: { sum: [{ total: `${name}.${amount}` }, sameAs(named, amount)] } },
            },
            comment: `In no older row, and no recorded save, does their ${amount} add up to more than ${limit}.`,
          }
        : {
            count: 0,
            columns: { [limit]: { at_most: { count_of: name } } },
            comment: `No older row has more such rows than its ${limit}, and no recorded save found one full.`,
          }
      return [
        {
          name,
          table: named.table,
          link: { [reference]: parent, ...Object.fromEntries(state) },
          count: 'all',
          comment: `These count towards ${table.name}.${limit}.`,
        },
        { table, link: { [table.key.join()]: parent }, ...room },
      ]
    })
  })
}

/** The rows' total in that column, or without one their number. It is NaN if one of them holds no number. */
function sizeOf(rows: readonly Row[], amount: string | undefined): number {
  if (!amount) return rows.length
  return Number(plain(totalOf(rows.map((row) => [cell(row, amount)])) ?? 'NaN'))
}
