// A list may be marked as completed just while all its items are done, and a parcel as safe while all their goods are.
// A write that gives such a list an open item, as no recorded save did, may have to take the mark away, and is
// INDETERMINATE.
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import { type Family, familiesOf } from './counted-states.js'
import type { Condition } from './condition.js'
import { editedColumns, forEachThat } from './edited-rows.js'
import { isSpellable } from './explanation.js'
import { isBlank } from './indexed-save.js'
import { BY_CHANCE, decides, FILLED, isState, statesOf } from './regularities.js'
import { sameAs } from './relatives.js'
import { anyOf } from './sent-choices.js'
import { otherThan, type Parent, parentsOf, plainColumns, stillColumns } from './surroundings.js'
import type { Spelled } from './value-origin.js'
import type { Written } from './written-rows.js'

export function finishedParents(subject: Written): Condition[] {
  const { evidence, named } = subject
  return parentsOf(evidence, named).flatMap((parent) => {
    const families = familiesOf(evidence, named.table, parent.reference, parent.table)
    return notFinished(subject, parent, families)
  })
}

/** The few states of the rows that the children name by another reference. */
function statesThrough(
  { evidence }: Written,
  children: readonly Row[],
  { table, reference }: Parent,
): States[] {
  const named = (child: Row | undefined): Row => evidence.saves[0]?.find(table, cell(child, reference)) ?? {}
  const rows = [...new Set(children.map(named))]
  return stillColumns(evidence, { table })
    .filter((column) => isState(rows.map((row) => cell(row, column))))
    .map((column) => {
      const states = statesAmong(rows, column)
      const through = { table, column }
      return { ...states, column: reference, through, of: (child) => states.of(named(child)) }
    })
}

function notFinished(subject: Written, parent: Parent, families: readonly Family[]): Condition[] {
  const { evidence, named, sent, saved } = subject
  const edited = editedColumns(subject)
  const joins = named.change === 'added' || edited.includes(parent.reference)
  const children = families.flatMap((family) => family.children)
  const marks = stillColumns(evidence, parent)
    .map((column) => statesAmong([...families.map((family) => family.parent), ...parent.met], column))
    .filter(({ all }) => all.length > 1)
  const rows = [...children, ...saved]
  const ends = [
    ...plainColumns(evidence, named.table).map((column) => statesAmong(rows, column)),
    ...parentsOf(evidence, named)
      .filter(({ reference }) => reference !== parent.reference)
      .flatMap((other) => statesThrough(subject, rows, other)),
  ]
    .filter(({ column }) => joins || edited.includes(column))
    .filter(({ all }) => all.length > 1)
    .flatMap((own) => own.all.map((state) => ({ own, state })))
    .filter(({ own, state }) => sent.has(own.column) || saved.some((row) => own.of(row) !== state))
  return ends.flatMap(({ own, state }) => {
    const isDone = families.map((family) => family.children.every((row) => own.of(row) === state))
    // Parents with one child each show a copy of its value, and nothing about all of them.
    if (!families.some((family, at) => isDone[at] && family.children.length > 1)) return []
    return marks.flatMap((mark): Condition[] => {
      const states = families.map((family) => mark.of(family.parent))
      if (!decides(states, isDone.map(String), BY_CHANCE / (ends.length * marks.length))) return []
      const finished = states.filter((_, at) => isDone[at])
      const wasMet = saved.some(
        (row, at) => own.of(row) !== state && finished.includes(mark.of(parent.met[at])),
      )
      const [isFinished, isOpen] = [mark.term(finished), own.term(own.all.filter((one) => one !== state))]
      if (wasMet || !isFinished || !isOpen) return []
      const guard = (name: string): Condition => ({
        table: parent.table,
        link: {
          [parent.table.key.join()]: { same_as: `${name}.${parent.reference}` },
          [mark.column]: isFinished,
        },
        count: 0,
        title: `${parent.table.name}_with_covered_${mark.column}`,
        comment: `Older rows have such a ${mark.column} just where all their ${named.table.name} have one ${own.through?.column ?? own.column}, and no recorded save gave them another.`,
      })
      if (!own.through) {
        const mayBeDone = named.change === 'changed' || sent.has(own.column)
        return forEachThat(subject, mayBeDone ? { [own.column]: isOpen } : {}, (name) => [guard(name)])
      }
      const { table, column } = own.through
      const [key, open] = [table.key.join(), evidence.newName(`${table.name}_with_${column}`)]
      const link = { [key]: sameAs(named, own.column), [column]: isOpen }
      const comment = 'The precondition below holds for the rows that name these.'
      return [
        { name: open, table, link, count: 'all', comment },
        ...forEachThat(subject, { [own.column]: { same_as: `${open}.${key}` } }, (name) => [guard(name)]),
      ]
    })
  })
}

interface States {
  readonly column: string
  /** Where `column` is a reference, the cell that has the states. */
  readonly through?: { readonly table: Table; readonly column: string }
  readonly all: readonly string[]
  of(row: Row | undefined): string
  /** Holds for a value in one of these states, unless some cannot be spelled. */
  term(states: readonly string[]): Spelled | undefined
}

function statesAmong(rows: readonly Row[], column: string): States {
  const values = rows.map((row) => cell(row, column))
  const states = statesOf(values)
  const stateOf = new Map<Row | undefined, string | undefined>(rows.map((row, at) => [row, states[at]]))
  return {
    column,
    all: [...new Set(states)],
    of: (row) => stateOf.get(row) ?? '',
    term(side) {
      if (side.includes(FILLED)) return otherThan(column, anyOf([null, ...values.filter(isBlank)]))
      const some = values.filter((_, at) => side.includes(states[at]!))
      return some.every(isSpellable) ? anyOf(some) : undefined
    },
  }
}
