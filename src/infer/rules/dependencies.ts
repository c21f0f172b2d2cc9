// Older rows may show that a column depends on something: a fee on a sent amount, a tax rate on the buyer, a grade on a
// score. If the recordings stayed on one side of that, the column looked constant. The check then covers only that side.
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import { type Condition, isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { type Band, bandsOf, decides, EMPTY, FILLED, LEAST_OLDER_ROWS, statesOf } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell, cover } from './sent-choices.js'
import { plainColumns } from './surroundings.js'
import type { Spelled } from './value-origin.js'
import { forEach, requestedRows, type Written } from './written-rows.js'

const [ALIKE, UNLIKE] = ['alike', 'unlike']

/** Something that held of every new record, and does not of some older ones. */
interface Outcome {
  readonly column: string
  of(row: Row): string
}

/** The preconditions. A sent value gets a pin, among the evidence's demands. */
export function dependencies(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules).flatMap((subject) => {
    const { named, older } = subject
    if (older.length < LEAST_OLDER_ROWS) return []
    if (named.change === 'changed') return forEach(named, followers(subject))
    if (named.change !== 'added') return []
    const outcomes = outcomesOf(subject)
    for (const outcome of outcomes) pinSentCauses(subject, outcome)
    // A history's row tells what happened to the record, and so goes with the record's state for no other reason.
    const isChosen = (reference: string): boolean =>
      named.isEffect || named.listed || subject.sent.has(reference)
    return references(evidence, named.table)
      .filter(isChosen)
      .flatMap((reference) => forEach(named, onParent(subject, reference, outcomes)))
  })
}

const columnOf = (rows: readonly (Row | undefined)[], name: string): Cell[] =>
  rows.map((row) => cell(row, name))
const numbersIn = (values: readonly Cell[]): number[] => values.map((value) => Number(plain(value)))

function sentColumns({ evidence, named, sent }: Written): string[] {
  return plainColumns(evidence, named.table).filter((name) => sent.has(name))
}

/** A column always held one constant, or one number with another column. */
function outcomesOf({ evidence, named, sent, saved, older }: Written): Outcome[] {
  const columns = plainColumns(evidence, named.table)
  return columns
    .flatMap((column, at): Outcome[] => {
      const values = columnOf(saved, column)
      const as = (wanted: (row: Row) => Cell): Outcome => ({
        column,
        of: (row) => (sameValue(cell(row, column), wanted(row)) ? ALIKE : UNLIKE),
      })
      if (distinctCount(values) === 1) return sent.has(column) ? [] : [as(() => values[0])]
      return (values.every(isNumber) ? columns.slice(0, at) : []).map((other) =>
        as((row) => cell(row, other)),
      )
    })
    .filter(({ of }) => saved.every((row) => of(row) === ALIKE) && new Set(older.map(of)).size > 1)
}

function pinSentCauses(subject: Written, outcome: Outcome): void {
  const { saved, older } = subject
  const outcomes = older.map(outcome.of)
  for (const column of sentColumns(subject)) {
    const [sent, values] = [columnOf(saved, column), columnOf(older, column)]
    const side = values.filter((_, at) => outcomes[at] === ALIKE)
    if (isState(values)) {
      const isOnSide = sent.every((one) => side.some((other) => sameValue(one, other)))
      if (isOnSide && decides(values.map(plain), outcomes)) pinColumn(subject, column, [anyOf(side)])
    } else if ([...sent, ...values].every(isNumber) && decides(outcomes, outcomes)) {
      const bands = bandsOf(numbersIn([...values, ...sent]), [...outcomes, ...sent.map(() => ALIKE)])
      const own = bands.find((band) => band.outcome === ALIKE)
      if (own) pinLimits(subject, column, [own], (end) => String(own[end]))
    }
  }
}

function isState(values: readonly Cell[]): boolean {
  const [first] = statesOf(values)
  return first !== EMPTY && first !== FILLED && values.every((one) => isSpellable(one) && isChoice(one))
}

function pinLimits(
  subject: Written,
  column: string,
  bands: readonly Band[],
  limitAt: (end: 'least' | 'most') => Spelled,
): void {
  const ends = (['least', 'most'] as const).filter((end) => bands.some((band) => band[end] !== undefined))
  pinColumn(
    subject,
    column,
    ends.map((end) => ({ [`at_${end}`]: limitAt(end) })),
  )
}

function pinColumn(subject: Written, column: string, pins: readonly Spelled[]): void {
  cover({ ...subject, column, term: cell(subject.terms, column) }, ...pins)
}

/** The parent must be in a state that the recorded ones had, where that decides an outcome, or changes with a first child. */
function onParent(subject: Written, reference: string, outcomes: readonly Outcome[]): Condition[] {
  const { evidence, named, saved } = subject
  const [first] = evidence.saves
  const table = evidence.schema.targetOf(named.table, reference)
  if (!first || !table || table.key.join().includes('.')) return []
  const own = subject.savedBy.map((save, at) => save.find(table, cell(saved[at], reference)))
  const children = subject.older.filter((row) => first.find(table, cell(row, reference)))
  const parents = children.map((row) => first.find(table, cell(row, reference)))
  if (own.includes(undefined)) return []
  const [all, withChild] = [first.before(table.name), new Set(parents)]
  const isWhole = cell(first.database.before, named.table.name)?.whole
  const results = outcomes.map(({ column, of }) => ({ column, results: children.map(of) }))
  return plainColumns(evidence, table).flatMap((column): Condition[] => {
    const values = columnOf([...parents, ...own], column)
    const states = statesOf(values, withChild.size)
    const [causes, recorded] = [states.slice(0, parents.length), states.slice(parents.length)]
    const needs = (count: number, some: readonly Cell[], comment: string): Condition[] => {
      const link = { [table.key.join()]: sameAs(named, reference), [column]: anyOf(some) }
      return some.every(isSpellable) ? [{ table, link, count, comment }] : []
    }
    for (const outcome of results) {
      const side = new Set(causes.filter((_, at) => outcome.results[at] === ALIKE))
      if (!recorded.every((state) => side.has(state)) || !decides(causes, outcome.results)) continue
      const comment = `In older rows of ${named.table.name}, ${outcome.column} goes with this ${column}.`
      return side.has(FILLED)
        ? needs(0, values.filter(isBlank), comment)
        : needs(
            1,
            values.filter((_, at) => side.has(states[at]!)),
            comment,
          )
    }
    const isSetByFirst =
      isWhole &&
      !columnOf(own, column).some(isBlank) &&
      !evidence.named.some((one) => one.table === table && isMoved(one, column)) &&
      all.every((row) => isBlank(cell(row, column)) !== withChild.has(row)) &&
      decides(
        all.map((row) => String(withChild.has(row))),
        all.map((row) => String(isBlank(cell(row, column)))),
      )
    const comment = `Older rows have a ${column} just where they have a row of ${named.table.name}.`
    return isSetByFirst ? needs(0, columnOf(all, column).filter(isBlank), comment) : []
  })
}

/** A column that no recorded edit moved may follow a sent one. The new value must then go with what it holds. */
function followers(subject: Written): Condition[] {
  const { evidence, named, terms, saved, older } = subject
  const { table, name } = named
  if (table.key.length === 0 || table.key.join().includes('.')) return []
  const link = Object.fromEntries(table.key.map((key) => [key, sameAs(named, key)]))
  const rows = [...older, ...saved]
  const still = plainColumns(evidence, table).filter((one) => !(one in terms) && isState(columnOf(rows, one)))
  return sentColumns(subject).flatMap((sent) => {
    const values = columnOf(rows, sent)
    const [isStates, isNumbers] = [isState(values), values.every(isNumber)]
    return still.flatMap((column): Condition[] => {
      const held = columnOf(rows, column)
      if ([...values, ...held].includes(null)) return []
      const outcomes = held.map(plain)
      const bands = !isStates && isNumbers ? bandsOf(numbersIn(values), outcomes) : []
      if (isStates ? !decides(values.map(plain), outcomes) : bands.length === 0) return []
      // A form sends every field back, and a write that leaves this one alone is in no doubt.
      if (!isMoved(named, sent)) pinColumn(subject, sent, [{ same_as: `self.${sent}`, before: true }])
      else if (isStates) {
        const map = Object.fromEntries(values.map((value, at) => [plain(value), spellLiteral(held[at])]))
        const comment = `In older rows, ${column} goes with ${sent}, and no recorded save had to change it.`
        return [
          { table, link, count: 1, columns: { [column]: { same_as: `${name}.${sent}`, map } }, comment },
        ]
      } else
        pinLimits(subject, sent, bands, (end) => ({
          same_as: `self.${column}`,
          before: true,
          map: Object.fromEntries(bands.map((band) => [band.outcome, band[end]?.toString() ?? null])),
        }))
      return []
    })
  })
}
