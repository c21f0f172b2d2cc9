import { isGreater } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { cell, type Row } from '../../model/value.js'
import type { Condition } from './condition.js'
import { familiesOf } from './counted-states.js'
import { plain } from './indexed-save.js'
import { BY_CHANCE_IF_NAMED } from './regularities.js'
import { sameAs } from './relatives.js'
import { siblingsOf, type Subject, written } from './shaped-rows.js'
import { otherThan, type Parent } from './surroundings.js'

/** Spans of time under one parent never overlap, though those under different parents often do. */
export function noOverlap(subject: Subject, parent: Parent): Condition[] {
  const { evidence, record, saved, savedBy, older, others, replacedUnder } = subject
  const { reference } = parent
  const rows = [...older, ...saved]
  const times = written(subject).filter((column) => rows.every((row) => parseTime(plain(cell(row, column)))))
  const families = familiesOf(evidence, record.table, reference, parent.table)
  const fellowsOf = (at: number): Row[] =>
    saved
      .slice(0, at)
      .filter((_, other) => savedBy[other] === savedBy[at])
      .filter((row) => plain(cell(row, reference)) === plain(cell(saved[at], reference)))
  return times
    .flatMap((start) => times.map((end) => [start, end] as const))
    .filter(([start, end]) => rows.every((row) => isGreater(cell(row, end), cell(row, start))))
    .filter(([start, end]) => {
      const overlap = (a: Row | undefined, b: Row): boolean =>
        isGreater(cell(a, end), cell(b, start)) && isGreater(cell(b, end), cell(a, start))
      const pairsIn = (some: readonly Row[]): boolean[] =>
        some.slice(0, 100).flatMap((a, at) => some.slice(0, at).map((b) => overlap(a, b)))
      const [all, own] = [pairsIn(older), families.flatMap(({ children }) => pairsIn(children))]
      return (
        !own.includes(true) &&
        (1 - all.filter(Boolean).length / all.length) ** own.length < BY_CHANCE_IF_NAMED &&
        siblingsOf(subject, parent).every(
          (some, at) => ![...some, ...fellowsOf(at)].some((row) => overlap(saved[at], row)),
        )
      )
    })
    .flatMap(([start, end]): Condition[] => {
      const columns = {
        [start]: { at_most: sameAs(record, end) },
        [end]: { at_least: sameAs(record, start) },
      }
      const overlapping = {
        table: record.table,
        // One span may begin just where another ends.
        link: {
          [reference]: sameAs(record, reference),
          [start]: otherThan(start, sameAs(record, end)),
          [end]: otherThan(end, sameAs(record, start)),
        },
        title: `overlapping_${record.table.name}`,
        comment: `No two rows with one ${reference} overlap between ${start} and ${end}.`,
      }
      return [
        ...(replacedUnder === reference
          ? []
          : [{ ...overlapping, columns: { ...others, ...columns }, count: 0 }]),
        // Each item of a list overlaps itself.
        ...(record.listed ? [{ ...overlapping, among: record.name, columns, count: { max: 1 } }] : []),
      ]
    })
}
