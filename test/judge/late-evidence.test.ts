import { describe, expect, test } from 'vitest'
import { judge } from '../../src/judge/judge.js'
import { toRow } from '../../src/model/json.js'
import { NOW, observeSteps } from '../support/timeline.js'
import {
  add,
  all,
  C,
  drop,
  idle,
  backToBack,
  lone,
  NEW_NOTE,
  R,
  reading,
  reported,
  REST,
  said,
  saveNote,
  set,
  several,
  U,
  under,
  verdictsOf,
} from './clinic.js'

const EQUAL = { contract: under('{kind: field_equals, table: note, match: {id: 1}, field: body, value: x}') }
const editing = (keys) => ({ contract: under(`{kind: record_updated, ${keys}}`) })
const body = (id) => set('note', id, { body: 'x' })

test('a lost edit cannot borrow one of several that the next write made', () => {
  const both = editing('table: note, count: all, match: {state: open}, columns: {body: x}')
  expect(verdictsOf(several(backToBack(EQUAL, both), [idle, all(body(1), body(2))]))).toEqual([R, C])
})

test('a late edit counts beside a write to another table, and before a later edit of its row', () => {
  const elsewhere = editing('table: patient, match: {id: 1}, columns: {seen: 6}')
  expect(
    verdictsOf(several(backToBack(EQUAL, elsewhere), [idle, all(body(1), set('patient', 1, { seen: 6 }))])),
  ).toEqual([C, C])
  const last = {
    ...editing('table: note, match: {id: 1}, columns: {state: x}'),
    periods: { first: 2, last: 2 },
  }
  expect(verdictsOf(several([EQUAL, last], [idle, body(1), set('note', 1, { state: 'x' })]))).toEqual([C, C])
})

test("a write that failed does not explain its actor's later moves for the next one", () => {
  const lost = {
    actor: '1',
    contract: under(
      NEW_NOTE.replace('body: c', 'body: x'),
      'related: [{table: patient, change: changed, link: {id: {is: actor}}, columns: {seen: {is: clock}}}]',
    ),
  }
  const touch = (at) => set('patient', 1, { seen: NOW + at })
  expect(
    verdictsOf(several(backToBack(lost, { contract: under(NEW_NOTE) }), [touch(0), all(saveNote, touch(1))])),
  ).toEqual([R, U])
})

test('a definition that changes late refutes a write that is still alone', () => {
  expect(
    lone(under(NEW_NOTE), [
      saveNote,
      reported({ structure: [{ object: 'table', name: 'log', change: 'dropped' }] }),
    ]).verdict,
  ).toBe(R)
})

test('a right field does not vouch for a row of which only a hash was kept', () => {
  const change = {
    table: 'note',
    change: 'changed',
    key: toRow({ id: 1 }),
    columns: [],
    before: toRow({ id: 1 }),
    after: toRow({ id: 1, body: 'x' }),
    uncompared: true,
  }
  expect(said(lone(EQUAL.contract, all(body(1), reported({ changes: [change] }))))).toBe(
    `${R} | the write's own row of note also changed in columns not compared`,
  )
})

test('an older row that conflicts must be reconciled, though nothing moved', () => {
  const judgment = lone(
    under('{kind: record_written, table: note, match: {id: 1}, columns: {body: x}}'),
    idle,
  )
  expect(judgment).toMatchObject({
    verdict: R,
    outcome: 'reconciliation_required',
    frame: { status: 'held' },
  })
})

describe('on one read', () => {
  const rows = { records: [{ id: 1, body: 'a' }] }
  const posting = (text, verifier) => ({
    contract: reading(`{kind: record_written, count_new_only: true, match: {body: ${text}}}`, '', verifier),
  })
  const post = (id, text) => add('records', { id, body: text })

  test("a lost deletion cannot borrow the next write's", () => {
    const deleting = { contract: reading('{kind: record_deleted, match: {id: 1}}') }
    expect(verdictsOf(several(backToBack(deleting, deleting), [idle, drop('records', 1)], rows))).toEqual([
      U,
      C,
    ])
  })

  test("an earlier write's record does not explain a later stray one", () => {
    expect(
      verdictsOf(
        several(
          backToBack(posting('c'), posting('d')),
          [post(3, 'c'), all(post(4, 'd'), post(5, 'e'))],
          rows,
        ),
      ),
    ).toEqual([U, U])
  })

  test("an earlier write's record does not explain a later edit of it", () => {
    const dropping = REST.replace('}', ', records_drop_fields: [etag]}')
    const steps = [post(3, 'z'), all(post(4, 'd'), set('records', 3, { body: 'c' }))]
    expect(several(backToBack(posting('c', dropping), posting('d', dropping)), steps, rows)[1].verdict).toBe(
      U,
    )
  })

  test("a neighbour's failed read leaves its record unexplained", () => {
    const { writes, observation } = observeSteps(
      [],
      rows,
      backToBack(posting('c'), posting('d')),
      post(3, 'c'),
      post(4, 'd'),
    )
    expect(
      verdictsOf(judge(writes, { ...observation, surfaces: observation.surfaces.slice(0, 1) }).judgments),
    ).toEqual([U, U])
  })

  test('a view bounds only the table that it shows', () => {
    const viewing = reading(
      '{kind: record_written, match: {body: a}}',
      'database: {read: {url: "sqlite:app.db"}, views: {note: ""}}',
    )
    expect(
      lone(viewing, reported({ overflow: [{ table: 'log', added: 1, changed: 0, removed: 0 }] }), { rows })
        .verdict,
    ).toBe(R)
  })
})
