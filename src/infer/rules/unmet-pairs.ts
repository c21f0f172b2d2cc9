// No open ticket has a resolution, though many closed ones do. If no recorded save reopened one that had, the app may
// have to clear it or may leave it. A write that would leave such a pair of state and cell is INDETERMINATE.
import { isPast, isStillToCome } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { cell, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { isMoved, isStep } from './earlier-states.js'
import { editedColumns } from './edited-rows.js'
import { isBlank, plain } from './indexed-save.js'
import { soundsLikeState } from './names.js'
import { BY_CHANCE, chanceOfNone, EMPTY, FILLED, isState, PASSED, TO_COME } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import { hasPlainKey, otherThan, plainColumns } from './surroundings.js'
import { forEach, type Written } from './written-rows.js'

/** A column that the write may change, read as a few states. */
interface States {
  readonly column: string
  /** Undefined where that cannot be told. */
  of(row: Row | undefined): string | undefined
  /** Selects the rows that a write brings into this state. */
  entering(state: string): Pick<Condition, 'link' | 'columns'>
}

/** A state that a write may enter with a cell that is filled, or empty, as no recorded save did. */
interface Pair {
  readonly states: States
  readonly entered: string
  readonly column: string
  readonly isEmpty: boolean
  /** For each state that the write may leave, how often chance would put all such cells there. */
  readonly chances: readonly number[]
}

export function unmetPairs(subject: Written): Condition[] {
  const { evidence, named, sent } = subject
  if (!hasPlainKey(named.table)) return []
  const still = [...plainColumns(evidence, named.table), ...references(evidence, named.table)].filter(
    (column) => !sent.has(column) && !isMoved(named, column) && column !== named.table.key.join(),
  )
  const all = editedColumns(subject).flatMap((column) => statesIn(subject, column))
  const fixed = all.filter(({ column }) => !sent.has(column))
  // A status and its stamp move together, so to try both is to try one.
  const distinctOnes = all.filter(
    (one) => !fixed.includes(one) || fixed.find((other) => partAlike(subject.older, one, other)) === one,
  )
  const pairs = distinctOnes.flatMap((states) => pairsOf(subject, states, still))
  const tried = pairs.reduce((sum, { chances }) => sum + chances.length, 0)
  return pairs
    .filter(({ chances }) => chances.some((chance) => chance * tried < BY_CHANCE))
    .flatMap((pair) => notCovered(subject, pair))
}

function partAlike(rows: readonly Row[], a: States, b: States): boolean {
  const count = (of: (row: Row) => unknown): number => new Set(rows.map(of)).size
  const both = count((row) => JSON.stringify([a.of(row), b.of(row)]))
  return both === count(a.of) && both === count(b.of)
}

function statesIn(subject: Written, column: string): States[] {
  const { evidence, named, terms, sent, older, saved } = subject
  if (isStep(cell(terms, column))) return []
  const values = [...older, ...saved].map((row) => cell(row, column))
  const blanks = anyOf([null, ...values.filter(isBlank)])
  const before = { same_as: `self.${column}`, before: true }
  const changedTo = (term: unknown) => ({ link: { [column]: { one_of: [term], except: before } } })
  // Which row a reference names is no state, unless the rows are statuses.
  const isReference =
    references(evidence, named.table).includes(column) && !soundsLikeState(column.replace(/_?id$/i, ''))
  if (!isReference && isState(values.filter((value) => value !== null)))
    return [
      {
        column,
        of: (row) => plain(cell(row, column)),
        entering: (state) => changedTo(anyOf(values.filter((value) => plain(value) === state))),
      },
    ]
  const filling: States = {
    column,
    of: (row) => (isBlank(cell(row, column)) ? EMPTY : FILLED),
    entering: (state) => changedTo(state === EMPTY ? blanks : otherThan(column, blanks)),
  }
  const times = values.filter((value) => !isBlank(value))
  const period = evidence.saves[0]?.database.period
  if (!sent.has(column)) return [filling]
  if (!period || !times.every(isTime)) return []
  const unit = times.some((one) => /^\d{13}$/.test(plain(one))) ? 'ms' : 's'
  const now = { is: 'clock', ...(unit !== 's' && { unit }) }
  return [
    {
      column,
      of(row) {
        const value = cell(row, column)
        if (isBlank(value)) return EMPTY
        const isOver = isPast(value, { unit, zone: 'UTC' }, period)
        // A date's own day counts to either side.
        if (isOver === isStillToCome(value, { unit, zone: 'UTC' }, period)) return undefined
        return isOver ? PASSED : TO_COME
      },
      entering: (state) => ({
        ...filling.entering(state),
        ...(state !== EMPTY && {
          columns: { [column]: { [state === PASSED ? 'at_most' : 'at_least']: now } },
        }),
      }),
    },
  ]
}

function isTime(value: Cell): boolean {
  return parseTime(plain(value)) !== undefined || /^1\d{9}(\d{3})?$/.test(plain(value))
}

function pairsOf({ named, sent, older, saved }: Written, states: States, still: readonly string[]): Pair[] {
  const groups = groupBy(
    older.filter((row) => states.of(row) !== undefined),
    (row) => states.of(row)!,
  )
  // A request may choose any state, and otherwise a write goes the way that the recorded ones went.
  const met = (side: 'before' | 'after'): string[] =>
    [...groups.keys()].filter(
      (state) => sent.has(states.column) || named.rows.flat().some((row) => states.of(row[side]) === state),
    )
  const [left, reached] = [met('before'), met('after')]
  return still.flatMap((column) =>
    [false, true].flatMap((isEmpty) => {
      const holds = (row: Row): boolean => isBlank(cell(row, column)) === isEmpty
      const held = new Map([...groups].map(([state, rows]) => [state, rows.filter(holds).length]))
      const sizeOf = (state: string): number => groups.get(state)?.length ?? 0
      return reached
        .filter((entered) => !saved.some((row) => holds(row) && (states.of(row) ?? entered) === entered))
        .map((entered) => {
          const chances = left
            .filter((state) => state !== entered && held.get(state))
            .map((state) =>
              held.get(entered) ? 1 : chanceOfNone(sizeOf(entered), sizeOf(state), held.get(state)!),
            )
          return { states, entered, column, isEmpty, chances }
        })
    }),
  )
}

function notCovered(subject: Written, { states, entered, column, isEmpty }: Pair): Condition[] {
  const { evidence, named, sent, older, saved } = subject
  const { table } = named
  const key = table.key.join()
  const blanks = anyOf([null, ...older.map((row) => cell(row, column)).filter(isBlank)])
  const link = { [key]: sameAs(named, key), [column]: isEmpty ? blanks : otherThan(column, blanks) }
  const title = `${table.name}_with_covered_${column}`
  const comment = `No older row with such a ${states.column} has ${isEmpty ? 'an empty' : 'a'} ${column}, though others do, and no recorded save had to change it.`
  const isFixed = !sent.has(states.column) && saved.every((row) => states.of(row) === entered)
  if (isFixed) return forEach(named, [{ table, link, count: 0, title, comment }])
  const name = evidence.newName(`${named.name}_${isEmpty ? 'without' : 'with'}_${column}`)
  const entering = states.entering(entered)
  return [
    {
      name,
      table,
      link,
      count: 'all',
      comment: 'The precondition below holds for these rows, as they were.',
    },
    {
      ...entering,
      table,
      among: named.name,
      link: { [key]: { same_as: `${name}.${key}` }, ...entering.link },
      count: 0,
      title,
      comment,
    },
  ]
}
