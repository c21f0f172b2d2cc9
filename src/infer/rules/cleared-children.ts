// No cancelled booking has a reminder, though many others do, so to cancel one may be to remove its reminders. If no
// recorded save met such children, a write that does is INDETERMINATE.
import { distinct, mapValues } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { Condition } from './condition.js'
import { metNone } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { spellLiteral } from './explanation.js'
import { plain } from './indexed-save.js'
import { soundsLikeFlag, soundsLikeSessions, soundsLikeState, soundsLikeWaiting } from './names.js'
import { precedentsOf } from './precedents.js'
import { BY_LOOSE_CHANCE, chanceOfNone, isState } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { hasChildAmong, plainColumns, unwrittenChildren } from './surroundings.js'
import { forEach, type Written, writtenRows } from './written-rows.js'

export function clearedChildren(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules)
    .filter(({ named }) => named.change === 'changed' && (named.single || named.listed))
    .flatMap((subject) => [
      ...(subject.named.isEffect ? forEach(subject.named, noneToClear(subject)) : []),
      ...(subject.named.single ? noDependants(subject) : []),
    ])
}

/** A seat that comes free may go to the first who waits for it. A state or an amount may pass on to a blocked task, or a bundle's parts. */
function noDependants(subject: Written): Condition[] {
  const { evidence, named } = subject
  const key = named.table.key.join()
  const passesOn = Object.entries(subject.terms).some(
    ([column, term]) =>
      (soundsLikeState(column) && !subject.sent.has(column)) || JSON.stringify(term).includes('"times"'),
  )
  const isRelation = (table: Table): boolean =>
    references(evidence, table, named.table).length > 1 &&
    /depend|block|relat|bundle|kit|component|link/i.test(table.name)
  const comment = 'No recorded save met such a row, which may depend on the one that changes.'
  return unwrittenChildren(evidence, named)
    .filter(({ table }) => soundsLikeWaiting(table.name) || (passesOn && isRelation(table)))
    .filter(({ table, reference }) =>
      metNone(subject, undefined, table, ({ after }) => ({ [reference]: cell(after, key) ?? null })),
    )
    .map(({ table, reference }) => ({ table, link: { [reference]: sameAs(named, key) }, count: 0, comment }))
}

function noneToClear(subject: Written): Condition[] {
  const { evidence, named, older } = subject
  const key = named.table.key.join()
  const done = new Set(precedentsOf(subject))
  if (done.size === 0 || done.size === older.length) return []
  return unwrittenChildren(evidence, named).flatMap(({ table, reference }) => {
    const children = evidence.saves[0]!.before(table.name)
    const areCleared = (state: Row): boolean => {
      const fits = (row: Row): boolean =>
        Object.entries(state).every(([column, value]) => plain(cell(row, column)) === plain(value))
      const parents = older.filter(hasChildAmong(named.table, children.filter(fits), [reference]))
      return (
        parents.length > 0 &&
        !parents.some((row) => done.has(row)) &&
        (soundsLikeSessions(table.name) ||
          chanceOfNone(done.size, older.length - done.size, parents.length) < BY_LOOSE_CHANCE) &&
        metNone(subject, undefined, table, ({ after }) => ({
          ...state,
          [reference]: cell(after, key) ?? null,
        }))
      )
    }
    const states = plainColumns(evidence, table)
      .filter((column) => soundsLikeState(column) || soundsLikeFlag(column))
      .flatMap((column) => {
        const values = children.map((row) => cell(row, column) ?? null)
        return isState(values) ? distinct(values, plain).map((value) => ({ [column]: value })) : []
      })
    return (areCleared({}) ? [{}] : states.filter(areCleared)).map((state) => ({
      table,
      link: { [reference]: sameAs(named, key), ...mapValues(state, spellLiteral) },
      count: 0,
      comment: `No older row of ${named.table.name} that has been through this write has such a row, though others do.`,
    }))
  })
}
