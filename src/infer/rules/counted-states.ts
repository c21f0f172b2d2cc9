// A parent's counter often counts only the children in some states: published posts, active members, lines that are not
// deleted. Older rows show that. A write to a record on a side which no recording had is INDETERMINATE.
import { parseTime } from '../../judge/values/time.js'
import { distinct, groupBy } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import { cellKey } from '../../masking/cell-key.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms, isMoved, isStep } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeCounter, soundsLikeFlag, wordsOf } from './names.js'
import { isState, LEAST_OLDER_ROWS, MOST_STATES } from './regularities.js'
import { references } from './relatives.js'
import { anyOf, type Cell, pin, type Point, recorded } from './sent-choices.js'
import { parentsOf, stillColumns } from './surroundings.js'
import type { Named } from './value-origin.js'
import type { Written } from './written-rows.js'

const ENOUGH_PARENTS = 3
const STEM = 5

/** A column whose value decides whether a row is counted. */
interface CountedState {
  readonly column: string
  readonly counter: string
  isCounted(value: Cell): boolean
}

export interface Family {
  readonly parent: Row
  readonly children: readonly Row[]
}

/** The preconditions. A sent state gets a pin, among the evidence's demands. */
export function countedStates(written: Written, rules: readonly DraftRule[]): Point[] {
  const { evidence, named, terms } = written
  if (!named.isEffect) return []
  const shown = [
    ...countedStatesOf(evidence, named),
    ...copiedStatesOf(evidence, named),
    ...namesakeStates(written),
  ].flatMap(({ column, counter, isCounted }): Point[] => {
    const { before, after } = recorded({ named, column })
    const all = distinct([...evidence.schema.valuesOf(named.table, column), ...before, ...after], plain)
    // The values on the recorded side, if all the recorded ones were on one.
    const sideOf = (own: readonly Cell[]): Cell[] =>
      new Set(own.map(isCounted)).size === 1 ? all.filter((one) => isCounted(one) === isCounted(own[0])) : []
    const [left, entered] = [sideOf(before), sideOf(after)]
    // A sent date is no state, however few there are so far.
    if (entered.length > 0 && entered.length <= MOST_STATES && !after.every((one) => parseTime(plain(one))))
      pin({ ...written, column, term: cell(terms, column) }, entered)
    const comment = `In older rows, ${counter} follows only those with some values of ${column}.`
    if (left.length === 0) return []
    // A stamp has too many values to list, so the condition names the empty one.
    const others = all.filter((one) => !left.includes(one))
    return [
      left.length <= others.length || !others.every(isBlank)
        ? { column, value: anyOf(left), count: 1, comment }
        : { column, value: anyOf(others), count: 0, comment },
    ]
  })
  const byName = namedStates(evidence, named, rules)
  return [...byName, ...shown.filter(({ column }) => byName.every((one) => one.column !== column))]
}

/** A counter such as `open_count` is stepped only for a record in that state, and `closed_count` beside it for another. */
function namedStates(evidence: KindEvidence, named: Named, rules: readonly DraftRule[]): Point[] {
  if (named.change === 'added') return []
  const counted = new Set(
    rules
      .filter((rule) => rule.keys.table !== named.table.name && Object.values(allTerms(rule)).some(isStep))
      .flatMap(({ keys }) => evidence.schema.tables.get(String(keys.table))?.columns ?? [])
      .filter(({ name }) => soundsLikeCounter(name))
      .flatMap(({ name }) => wordsOf(name)),
  )
  const others = evidence.named.filter((one) => one.change === 'changed' && one !== named)
  const namesColumn = (state: Cell, wasMoved: boolean): boolean =>
    others.some((one) =>
      one.table.columns.some(
        ({ name }) => wordsOf(name).includes(plain(state).toLowerCase()) && isMoved(one, name) === wasMoved,
      ),
    )
  return named.table.columns.flatMap(({ name, type }): Point[] => {
    const [value, ...rest] = distinct(
      named.rows.flat().map(({ before }) => cell(before, name)),
      plain,
    )
    const all = distinct(evidence.schema.valuesOf(named.table, name), plain)
    const words = type === 'boolean' || soundsLikeFlag(name) ? wordsOf(name).slice(-1) : all.map(plain)
    const isCounted =
      all.length > 1 &&
      all.length <= MOST_STATES &&
      (words.some((word) => counted.has(word.toLowerCase()) || counted.has(`un${word}`)) ||
        (!isNumber(value) &&
          namesColumn(value, true) &&
          all.some((one) => !sameValue(one, value) && namesColumn(one, false))))
    const stays = named.change === 'removed' || !isMoved(named, name)
    const comment = `The record always had this ${name}, and a counter is named for such a state.`
    return isCounted && stays && rest.length === 0 && isSpellable(value)
      ? [{ column: name, value: spellLiteral(value), count: 1, comment }]
      : []
  })
}

/** The record's columns by which older parents count or add up their children, where the save has a bearing on that. */
function countedStatesOf(evidence: KindEvidence, record: Named): CountedState[] {
  const { schema } = evidence
  const { table } = record
  return references(evidence, table).flatMap((reference) => {
    const target = schema.targetOf(table, reference)
    const families = target ? familiesOf(evidence, table, reference, target) : []
    if (!target || families.length < ENOUGH_PARENTS) return []
    const rows = families.flatMap(({ children }) => children)
    const amounts = numbersOf(evidence, table, rows).filter((name) => !soundsLikeFlag(name))
    const weights = [() => 1, ...amounts.map((name) => (row: Row) => Number(plain(cell(row, name))))]
    const splits = table.columns
      .filter((column) => !schema.refers(table, column) && !table.key.includes(column.name))
      .flatMap(({ name }) => splitsOf(rows, name).map((isCounted) => ({ column: name, isCounted })))
    const parents = families.map(({ parent }) => parent)
    return numbersOf(evidence, target, parents).flatMap((counter) => {
      const isTotalOf = (weight: (row: Row) => number, keep: (row: Row) => boolean): boolean =>
        families.every(({ parent, children }) => {
          const total = children.filter(keep).reduce((sum, row) => sum + weight(row), 0)
          return Math.abs(total - Number(plain(cell(parent, counter)))) < 1e-6
        })
      const isStepped = evidence.named.some((one) => one.table === target && isMoved(one, counter))
      // A column of noughts, or of ones, equals many counts by chance.
      const isTelling = distinct(parents.map((row) => plain(cell(row, counter)))).length > 1
      if (!(isStepped || isTelling) || isTotalOf(weights[0]!, () => true)) return []
      return (
        splits
          .filter(
            ({ column }) =>
              isStepped ||
              (record.change === 'added'
                ? record.sentColumns.has(column)
                : record.change === 'changed' && isMoved(record, column)),
          )
          // A sum of one row is only a copy, unless it is named as a count.
          .filter(
            ({ column, isCounted }) =>
              (soundsLikeCounter(counter) && families.length >= LEAST_OLDER_ROWS) ||
              families.some(
                ({ children }) => children.filter((row) => isCounted(cell(row, column))).length > 1,
              ),
          )
          .filter(({ column, isCounted }) =>
            weights.some(
              (weight) =>
                isTotalOf(weight, (row) => isCounted(cell(row, column))) && !isTotalOf(weight, () => true),
            ),
          )
          .map((split) => ({ ...split, counter: `${target.name}.${counter}` }))
      )
    })
  })
}

/** A parent's `rejected_count` that no recorded save moved is named for a state that none sent. */
function namesakeStates({ evidence, named, sent, older }: Written): CountedState[] {
  const counters = parentsOf(evidence, named).flatMap(({ table, met }) =>
    numbersOf(evidence, table, met)
      .filter((name) => stillColumns(evidence, { table }).includes(name))
      .map((name) => ({ name, counter: `${table.name}.${name}` })),
  )
  // `absences` and `absent` share only their start.
  const isNamedFor = (name: string, state: string): boolean =>
    state.length >= STEM && wordsOf(name).some((word) => word.startsWith(state.toLowerCase().slice(0, STEM)))
  return [...sent].flatMap((column) => {
    const states = older.map((row) => cell(row, column))
    return (isState(states) ? distinct(states.map(plain)) : []).flatMap((state) =>
      counters
        .filter(({ name }) => isNamedFor(name, state))
        .map(({ counter }) => ({ column, counter, isCounted: (value: Cell) => plain(value) === state })),
    )
  })
}

/** The record's columns that mark the one child whose value its parent repeats, as a client does a primary number. */
function copiedStatesOf(evidence: KindEvidence, record: Named): CountedState[] {
  const { table } = record
  const rows = record.rows.flat()
  return evidence.named
    .filter((parent) => parent.change === 'changed' && !parent.isEffect)
    .flatMap((parent) =>
      references(evidence, table, parent.table).flatMap((reference) => {
        const families = familiesOf(evidence, table, reference, parent.table).filter(
          ({ children }) => children.length > 1,
        )
        const all = families.flatMap(({ children }) => children)
        const pairs = parent.table.columns
          .filter(({ name }) => families.length >= ENOUGH_PARENTS && isMoved(parent, name))
          .flatMap(({ name: copy }) => [...record.sentColumns].map((own) => ({ copy, own })))
          .filter(({ copy, own }) =>
            parent.rows
              .flat()
              .every(({ after }, at) => sameValue(cell(after, copy), cell(rows[at]?.after, own))),
          )
        return pairs.flatMap(({ copy, own }) =>
          table.columns
            .filter((column) => column.name !== own && !evidence.schema.refers(table, column))
            .flatMap(({ name }) => splitsOf(all, name).map((isCounted) => ({ column: name, isCounted })))
            .filter(({ column, isCounted }) =>
              families.every(({ parent: above, children }) => {
                const [marked, other] = children.filter((row) => isCounted(cell(row, column)))
                return marked && !other && sameValue(cell(marked, own), cell(above, copy))
              }),
            )
            .map((split) => ({ ...split, counter: `${parent.table.name}.${copy}` })),
        )
      }),
    )
}

/** The older parents that have children, all of which the recording holds. */
export function familiesOf(
  { saves: [save] }: KindEvidence,
  table: Table,
  reference: string,
  target: Table,
): Family[] {
  const recorded = cell(save?.database.before, table.name)
  const complete = new Set(cell(recorded?.complete, reference))
  return [...groupBy(recorded?.rows ?? [], (row) => plain(cell(row, reference))).values()].flatMap(
    (children) => {
      const key = cell(children[0], reference)
      const parent = save?.find(target, key)
      return parent && (recorded?.whole || complete.has(cellKey(key ?? null) ?? ''))
        ? [{ parent, children }]
        : []
    },
  )
}

export function numbersOf({ schema }: KindEvidence, table: Table, rows: readonly Row[]): string[] {
  return table.columns
    .filter((one) => !table.key.includes(one.name) && !schema.refers(table, one))
    .map(({ name }) => name)
    .filter((name) => rows.every((row) => isNumber(cell(row, name))))
}

/** Only one value counts, or all but one. Of a column with many values, such as a stamp, that one is the empty one. */
function splitsOf(rows: readonly Row[], column: string): ((value: Cell) => boolean)[] {
  const values = distinct(
    rows.map((row) => cell(row, column)),
    plain,
  )
  const isFew = values.length <= Math.min(MOST_STATES, rows.length / 2)
  return (values.length < 2 ? [] : values.filter((one) => isFew || isBlank(one))).flatMap((one) => [
    (value: Cell) => plain(value) === plain(one),
    (value: Cell) => plain(value) !== plain(one),
  ])
}
