import { expect, test } from 'vitest'
import {
  add,
  all,
  become,
  C,
  drop,
  FIRST,
  lone,
  NEW_NOTE,
  R,
  saveNote,
  set,
  several,
  U,
  under,
  verdictsOf,
} from './clinic.js'

const LINK = 'table: log, link: {note_id: {same_as: note.id}}'
const ruled = (...rules) => under(NEW_NOTE, `related: [${rules}]`)
const logs = (...ids) => add('log', ...ids.map((id) => ({ id, note_id: 3 })))
const at = (value) => set('log', 1, { at: value })
const old = { rows: { log: [{ id: 1, note_id: 3, at: 0 }] } }
const deleting = (id, ...rules) =>
  under(`{kind: record_deleted, name: note, table: note, match: {id: ${id}}}`, `related: [${rules}]`)

test('a count of three takes three added rows', () => {
  const three = ruled(`{change: added, ${LINK}, count: 3}`)
  expect([logs(1, 2, 3), logs(1, 2, 3, 4)].map((step) => lone(three, all(saveNote, step)).verdict)).toEqual([
    C,
    R,
  ])
})

test('unmoved rows are named as they were before the write', () => {
  const contract = deleting(
    1,
    `{name: old, change: none, count: all, ${LINK}}`,
    `{change: removed, count: all, ${LINK}}`,
    '{table: tag, change: added, count: {each: old}, link: {note_id: {item}}}',
  )
  const leaving = (...tags) =>
    lone(contract, all(drop('note', 1), become('log'), add('tag', ...tags)), {
      rows: { log: [{ id: 5, note_id: 1 }] },
    }).verdict
  expect([leaving({ note_id: 5 }), leaving()]).toEqual([C, R])
})

test('a column that may take any value does not explain the later loss of its row', () => {
  expect(
    lone(
      ruled(`{change: changed, ${LINK}, columns: {at: {is: any}}}`),
      [all(saveNote, at(1)), drop('log', 1)],
      old,
    ).verdict,
  ).toBe(R)
})

test('a row that was there already may step once in place of being added', () => {
  const contract = ruled(
    `{change: added, present: true, ${LINK}}`,
    `{change: changed, ${LINK}, count: {with: log}, columns: {at: {step: 1}}}`,
  )
  expect([1, 2].map((value) => lone(contract, [all(saveNote, at(1)), at(value)], old).verdict)).toEqual([
    C,
    R,
  ])
})

test("a later rule copies a row's first move, not its second", () => {
  const contract = ruled(
    `{change: changed, ${LINK}, columns: {at: {is: any}}}`,
    '{table: tag, change: added, link: {made: {same_as: log.at}}}',
  )
  expect(
    [1, 2].map((made) => lone(contract, [all(saveNote, at(1), add('tag', { made })), at(2)], old).verdict),
  ).toEqual([C, R])
})

test("a neighbour's claim on a row does not let it move again under a rule of the same name", () => {
  const editing = (name, id, columns) =>
    `{kind: record_updated, name: ${name}, table: patient, match: {id: ${id}}, columns: {${columns}}}`
  const ours = {
    contract: under([editing('one', 1, 'code: x'), editing('two', 2, 'seen: {is: any}')]),
    periods: FIRST,
  }
  const theirs = { contract: under(editing('two', 1, 'seen: 6')), periods: { first: 0, last: 0 } }
  const steps = [
    all(set('patient', 1, { code: 'x', seen: 6 }), set('patient', 2, { seen: 6 })),
    set('patient', 1, { seen: 7 }),
  ]
  expect(verdictsOf(several([ours, theirs], steps))).toEqual([R, C])
})

test("a write that failed does not explain its actor's row for a write beside it", () => {
  const lost = under(
    NEW_NOTE.replace('body: c', 'body: x'),
    'related: [{table: log, change: added, link: {user_id: {is: actor}}}]',
  )
  expect(
    verdictsOf(
      several(
        [{ contract: lost }, { contract: under(NEW_NOTE) }],
        all(saveNote, add('log', { id: 1, user_id: 7 })),
      ),
    ),
  ).toEqual([R, U])
})

test("a neighbour's new row is present only if it holds the rule's columns", () => {
  const theirs = under(
    '{kind: record_written, table: log, count_new_only: true, match: {note_id: 3, at: {is: any}}}',
  )
  const ours = ruled(`{change: added, present: true, ${LINK}, columns: {at: 1}}`)
  const adding = (value) =>
    several([{ contract: ours }, { contract: theirs }], all(saveNote, logs(1), at(value)))[0].verdict
  expect([1, 2].map(adding)).toEqual([C, U])
})

test('one removal does not serve two writes, even with present', () => {
  const writes = [1, 2].map((id) => ({
    contract: deleting(
      id,
      '{table: tag, change: removed, present: true, link: {name: {same_as: note.state}}}',
    ),
  }))
  expect(
    verdictsOf(several(writes, all(become('note'), become('tag')), { tag: [{ name: 'open' }] })),
  ).toEqual([U, U])
})

test.each([
  ['late steps in opposite directions', [1, -2], 0, 0, U],
  ['a step of nothing, beside a late one', [1, 0], 1, 2, C],
])('%s: the second write is indeterminate', (_, sizes, secondStarts, notes, first) => {
  const writes = sizes.map((size, id) => ({
    contract: under(
      `{kind: record_written, table: log, count_new_only: true, match: {id: ${id}, user_id: 1}}`,
      `related: [{table: patient, change: changed, link: {id: {same_as: log.user_id}}, columns: {notes: {step: ${size}}}}]`,
    ),
    periods: { first: id * secondStarts, last: 1 },
  }))
  const saves = add('log', { id: 0, user_id: 1 }, { id: 1, user_id: 1 })
  expect(verdictsOf(several(writes, [() => {}, all(saves, set('patient', 1, { notes }))]))).toEqual([
    first,
    U,
  ])
})
