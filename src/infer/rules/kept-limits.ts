// Older rows may come up to a limit and never pass it: a coupon's uses and its most uses, a class's guests and its
// seats, an invoice's payments and its total. No recorded save shows what the app does there, so the check covers only
// writes that stay within it.
import { latest, movedBy } from '../../judge/ledger.js'
import { totalOf } from '../../judge/values/arithmetic.js'
import { isJsonObject } from '../../model/json.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { familiesOf, numbersOf } from './counted-states.js'
import type { Condition } from './condition.js'
import { isMoved, isStep } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { numberIn, plain } from './indexed-save.js'
import { wordsOf } from './names.js'
import { BY_CHANCE } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { isReplaced, notReplaced, parentsOf, stillColumns } from './surroundings.js'
import { forEach, requestedRows, type Written, writtenRows } from './written-rows.js'

/** This many rows stand right at a limit, and as many below it. */
const ENOUGH_ROWS = 2

type Use = readonly [used: number, limit: number]

export function keptLimits(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  const stepped = writtenRows(evidence, rules).filter(({ named }) => named.change === 'changed')
  const requested = requestedRows(evidence, rules)
  const added = requested.filter(
    ({ named, replaces, replacedUnder }) =>
      named.change === 'added' && (!replaces || replacedUnder || (named.isEffect && named.single)),
  )
  return [
    ...stepped.flatMap((one) => (one.isMany ? forEach(one.named, stepLimits(one)) : stepLimits(one))),
    ...added.flatMap((one) => forEach(one.named, capacities(one))),
    ...requested.flatMap((one) => forEach(one.named, ceilings(one))),
  ]
}

/** Whether no row passes its limit, though some reach it, or would pass another row's. */
function isKept(uses: readonly Use[], leastBelow = ENOUGH_ROWS): boolean {
  if (uses.some(([used, limit]) => !(used <= limit))) return false
  const reached = uses.filter(([used, limit]) => used === limit && limit > 1).length
  const below = uses.filter(([used, limit]) => used > 0 && used < limit).length
  return below >= leastBelow && (reached >= ENOUGH_ROWS || chanceOfKeeping(uses) < BY_CHANCE)
}

/** How often limits that are dealt at random would all be kept. */
function chanceOfKeeping(uses: readonly Use[]): number {
  const limits = uses.map(([, limit]) => limit).sort((a, b) => a - b)
  let [chance, passed] = [1, 0]
  for (const used of uses.map(([one]) => one).sort((a, b) => a - b)) {
    while (limits[passed]! < used) passed++
    chance *= 1 - passed / limits.length
  }
  return chance
}

function stepLimits({ evidence, named, terms, older }: Written): Condition[] {
  const { table } = named
  if (table.key.length === 0 || table.key.join().includes('.')) return []
  const moves = named.rows.flat()
  const rising = Object.entries(terms)
    .filter(
      ([column, term]) => isStep(term) && moves.some((row) => (movedBy(row, column)?.digits ?? 0n) > 0n),
    )
    .map(([column]) => column)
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
function capacities(written: Written): Condition[] {
  const { evidence, named, terms, sent, saved, savedBy } = written
  const states = Object.entries(terms).filter(([, term]) => !isJsonObject(term))
  const amounts = numbersOf(evidence, named.table, saved).filter((name) => sent.has(name))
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
        const hadRoom = (): boolean =>
          savedBy.every((save, at) => {
            const key = cell(saved[at], reference)
            const own = saved.filter((_, other) => savedBy[other] === save)
            const staying = save
              .before(named.table.name)
              .filter((row) => !isReplaced(written, row, saved[at]))
            const family = [...staying, ...own].filter((row) => sameValue(cell(row, reference), key))
            return usedBy(family) <= numberIn(save.find(table, key), limit)
          })
        const uses = families.map(({ parent, children }): Use => [usedBy(children), numberIn(parent, limit)])
        // Amounts seldom meet a limit by chance, even where every older invoice was paid in full.
        return isKept(uses, amount ? 0 : ENOUGH_ROWS) && hadRoom()
      })
      if (!measure) return []
      const { amount, state } = measure
      const [name, parent] = [evidence.newName(`other_${named.table.name}`), sameAs(named, reference)]
      const sizeIn = (rule: string): unknown => ({
        ...(amount ? { total: `${rule}.${amount}` } : { count_of: rule }),
        ...(named.listed && { per: reference }),
      })
      const own = named.listed ? sizeIn(named.name) : amount && sameAs(named, amount)
      const isAlone = written.replacedUnder === reference
      const room = own
        ? { count: 1, columns: { [limit]: { at_least: isAlone ? own : { sum: [sizeIn(name), own] } } } }
        : { count: 0, columns: { [limit]: { at_most: sizeIn(name) } } }
      const comment = amount
        ? `In no older row, and no recorded save, does their ${amount} add up to more than ${limit}.`
        : `No older row has more such rows than its ${limit}, and no recorded save found one full.`
      const others: Condition = {
        name,
        table: named.table,
        link: { [reference]: parent, ...Object.fromEntries(state), ...notReplaced(written) },
        count: 'all',
        comment: `These count towards ${table.name}.${limit}.`,
      }
      return [...(isAlone ? [] : [others]), { table, link: { [table.key.join()]: parent }, comment, ...room }]
    })
  })
}

/** A number of the parent's that a sent one never exceeds. Unless it is named for that, as `max_points` is, rows must reach several. */
function ceilings(written: Written): Condition[] {
  const { evidence, named, sent, saved, older } = written
  const amounts = numbersOf(evidence, named.table, saved).filter((name) => sent.has(name))
  return parentsOf(evidence, named).flatMap(({ table, link, reference, met }) =>
    numbersOf(evidence, table, met).flatMap((limit) => {
      const words = wordsOf(limit)
      const isMost = words.some((word) => /^(max|maximum|limit|cap)$/.test(word))
      if (!isMost && !stillColumns(evidence, { table }).includes(limit)) return []
      const usesOf = (amount: string): Use[] =>
        older.flatMap((row): Use[] => {
          const most = cell(evidence.saves[0]?.find(table, cell(row, reference)), limit)
          return isNumber(most) && isNumber(cell(row, amount))
            ? [[numberIn(row, amount), Number(plain(most))]]
            : []
        })
      const isLimitOf = (amount: string): boolean => {
        const uses = usesOf(amount)
        const reached = new Set(uses.flatMap(([used, most]) => (used === most && most > 1 ? most : [])))
        const isNamed = isMost && wordsOf(amount).some((word) => words.includes(word))
        return (
          isKept(uses) &&
          (isNamed || (reached.size >= ENOUGH_ROWS && (isMost || chanceOfKeeping(uses) < BY_CHANCE)))
        )
      }
      return amounts
        .filter(isLimitOf)
        .filter((amount) => saved.every((row, at) => numberIn(row, amount) <= numberIn(met[at], limit)))
        .map((amount) => ({
          table,
          link,
          count: 1,
          columns: { [limit]: { at_least: sameAs(named, amount) } },
          title: `${table.name}_with_enough_${limit}`,
          comment: `In no older row of ${named.table.name} is ${amount} more than this ${limit}.`,
        }))
    }),
  )
}

/** The rows' total in that column, or without one their number. It is NaN if one of them holds no number. */
function sizeOf(rows: readonly Row[], amount: string | undefined): number {
  if (!amount) return rows.length
  return Number(plain(totalOf(rows.map((row) => [cell(row, amount)])) ?? 'NaN'))
}
