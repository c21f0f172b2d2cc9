// A record that was always the first under its parents, or never, or the first there to take a mark.
import { latest } from '../../judge/ledger.js'
import { distinct, groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { isUnique, isUniqueAmong } from './identify.js'
import type { Condition } from './condition.js'
import { hadAtMost, valuesOf } from './earlier-states.js'
import type { Named } from './value-origin.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { BY_LOOSE_CHANCE, chanceOfOneEach, isState, pairsAmong } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { hasPlainKey, otherThan, plainColumns, SOME } from './surroundings.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

const ENOUGH_PARENTS = 3

/** The first row under a parent may be special: the only one allowed, the default, the number 1, or its own running total. */
export function noSiblings(evidence: KindEvidence, named: Named, { keys }: DraftRule): Condition[] {
  const { table } = named
  const terms = Object.entries({ ...(keys.match as object), ...(keys.columns as object) })
  const parents = table.columns
    .filter((column) => evidence.schema.refers(table, column) && !column.name.includes('.'))
    .map((column) => column.name)
    .filter((column) => named.sentColumns.has(column) || named.actorColumns.has(column))
    .filter((column) => named.rows.flat().every((row) => !isBlank(cell(latest(row), column))))
  const isPut = evidence.saves.every((save) => save.method === 'PUT')
  const isInPath = (term: unknown): boolean =>
    isJsonObject(term) && cell(evidence.saves[0]?.segments, String(term.param)) !== undefined
  if (isPut)
    parents.push(
      ...terms
        .filter(([column, term]) => !parents.includes(column) && isInPath(term))
        .map(([column]) => column),
    )
  const older = evidence.saves[0]?.before(table.name) ?? []
  const isCounted = terms.some(
    ([column, term]) =>
      term === '1' &&
      !parents.includes(column) &&
      older.some((row) => plain(cell(row, column)) === '2') &&
      !table.columns.some((one) => one.name === column && evidence.schema.refers(table, one)),
  )
  const numbers = terms.filter(
    ([column]) =>
      named.sentColumns.has(column) &&
      !parents.includes(column) &&
      named.rows.flat().every((row) => /^-?[\d.]+$/.test(plain(cell(latest(row), column)))),
  )
  const isSummed = new Set(numbers.map(([, term]) => JSON.stringify(term))).size < numbers.length
  const isOnePer =
    parents.length > 1 &&
    older.length > 0 &&
    [...named.sentColumns].every(
      (column) => parents.includes(column) || numbers.some(([other]) => other === column),
    ) &&
    isUnique(evidence, table, parents)
  const isMarked = table.columns.some(({ name }) => {
    const flags = new Set(older.map((row) => plain(cell(row, name))))
    return (
      flags.size === 2 &&
      flags.has('0') &&
      flags.has('1') &&
      named.rows.flat().some((row) => plain(cell(latest(row), name)) === '1') &&
      isUniqueAmong(
        older.filter((row) => plain(cell(row, name)) === '1'),
        parents,
      )
    )
  })
  if (parents.length === 0 || !(isCounted || isSummed || isOnePer || isPut || isMarked)) return []
  if (!hadAtMost(evidence, table, 0, valuesOf(named, parents))) return []
  const link = Object.fromEntries(terms.filter(([column]) => parents.includes(column)))
  return [{ table, link, count: 0, comment: 'The record was always the first under its parents.' }]
}

/** Each older parent has one marked child, such as a default address. The recorded ones came later, and were not marked. */
export function markedSibling(evidence: KindEvidence, named: Named): Condition[] {
  const { table } = named
  const older = evidence.saves[0]?.before(table.name) ?? []
  return references(evidence, table)
    .filter((parent) => named.sentColumns.has(parent) || named.actorColumns.has(parent))
    .flatMap((parent) => {
      const families = groupBy(older, (row) => plain(cell(row, parent)))
      const saved = named.rows.flat().map(latest)
      const hadSiblings = saved.every((row) => families.has(plain(cell(row, parent))))
      if (!hadSiblings || families.size < ENOUGH_PARENTS || families.size === older.length) return []
      return plainColumns(evidence, table).flatMap((flag): Condition[] => {
        const isMarked = (row: Row): boolean => /^(1|true)$/.test(plain(cell(row, flag)))
        const isOnePer =
          !named.sentColumns.has(flag) &&
          [...older, ...saved].every((row) => isMarked(row) || isBlank(cell(row, flag))) &&
          !saved.some(isMarked) &&
          [...families.values()].every((rows) => rows.filter(isMarked).length === 1)
        if (!isOnePer) return []
        const link = {
          [parent]: sameAs(named, parent),
          [flag]: spellLiteral(cell(older.find(isMarked), flag)),
        }
        return [
          {
            table,
            link,
            count: SOME,
            comment: `Another row with this ${parent} always had ${flag} already.`,
          },
        ]
      })
    })
}

/** No parent has two children with some mark, such as `pinned`. The app may take it from one that has it, or refuse. */
export function takenMarks(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules).flatMap((written) => {
    const { named, terms, older, saved } = written
    const { table } = named
    // Another rule for the table shows what becomes of the siblings.
    const isAlone = evidence.named.every((one) => one === named || one.table !== table)
    if (!isAlone || written.replaces || named.change === 'removed' || !hasPlainKey(table)) return []
    const marks = plainColumns(evidence, table).filter(
      (column) => column in terms && isState([...older, ...saved].flatMap((row) => cell(row, column) ?? [])),
    )
    return forEach(
      named,
      references(evidence, table).flatMap((parent) =>
        marks.flatMap((mark) => takenMark(written, parent, mark)),
      ),
    )
  })
}

function takenMark({ named, older, saved, savedBy }: Written, parent: string, column: string): Condition[] {
  const { table } = named
  const key = table.key.join()
  const isChild = (row: Row): boolean => !isBlank(cell(row, parent))
  const textsOf = (rows: readonly Row[], ...columns: string[]): string[] =>
    rows.map((row) => columns.map((one) => plain(cell(row, one))).join('\0'))
  const children = distinct([...older, ...saved], (row) => plain(cell(row, key))).filter(isChild)
  // A column that tells all siblings apart, such as a position, is no mark.
  if (pairsAmong(textsOf(children, parent, column)) === 0) return []
  const entered = named.rows
    .flat()
    .filter(({ before, after }) => !sameValue(cell(before, column), cell(after, column)))
    .map(({ after }) => cell(after, column))
  return distinct(entered, plain).flatMap((mark): Condition[] => {
    const isMarked = (row: Row): boolean => sameValue(cell(row, column), mark)
    const metAnother = (own: Row, at: number): boolean =>
      savedBy[at]!.before(table.name).some(
        (row) =>
          isMarked(row) &&
          sameValue(cell(row, parent), cell(own, parent)) &&
          !sameValue(cell(row, key), cell(own, key)),
      )
    const holders = children.filter(isMarked)
    const isOnePer =
      pairsAmong(textsOf(holders, parent)) === 0 &&
      chanceOfOneEach(textsOf(children, parent), holders.length) < BY_LOOSE_CHANCE
    if (!isOnePer || !isSpellable(mark) || saved.some((own, at) => isMarked(own) && metAnother(own, at)))
      return []
    return [
      {
        table,
        link: {
          [parent]: sameAs(named, parent),
          [column]: sameAs(named, column),
          ...(named.change === 'changed' && { [key]: otherThan(key, sameAs(named, key)) }),
        },
        columns: { [column]: spellLiteral(mark) },
        count: 0,
        title: `${table.name}_with_same_${column}`,
        comment: `No two rows with one ${parent} have this ${column}, so the app may take it from the other.`,
      },
    ]
  })
}
