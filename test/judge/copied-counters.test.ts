import { expect, test } from 'vitest'
import { judgeSteps, table } from '../support/timeline.js'
import { C, U, under, verdictsOf } from './clinic.js'

const integers = (name, ...columns) =>
  table(name, Object.fromEntries(['id', ...columns].map((column) => [column, 'integer'])))
const tables = [
  integers('ticket', 'desk', 'shelf', 'total'),
  integers('desk', 'open', 'total', 'last'),
  integers('slip', 'open', 'total', 'number', 'place'),
]
const seed = { desk: [1, 2].map((id) => ({ id, open: 1, total: 0, last: 40 })) }

const stepping = (name, columns = 'last: {step: 1}', link = `{same_as: ticket.${name}}`) =>
  `{name: ${name}, table: desk, change: changed, link: {id: ${link}}, columns: {${columns}}}`
const slip = (columns = 'number: {same_as: desk.last}') =>
  `{table: slip, change: added, link: {id: {same_as: ticket.id}}, columns: {${columns}}}`
const PLAIN = [stepping('desk'), slip()]

/** Writes in one window by user 2, each as its rules, its slip and its ticket. `desks` is what the two desks become. */
function together(desks, ...writes) {
  const tickets = writes.map(([, , ticket], id) => ({ id, desk: 2, shelf: 1, total: 9, ...ticket }))
  const contracts = writes.map(([rules], id) =>
    under(
      `{kind: record_written, table: ticket, count_new_only: true, match: ${JSON.stringify(tickets[id])}}`,
      `related: [${rules}]`,
    ),
  )
  const step = (rows) => {
    rows.ticket = tickets
    rows.slip = writes.map(([, copied], id) => ({ id, ...copied }))
    for (const desk of rows.desk) Object.assign(desk, desks[desk.id])
  }
  const judgments = judgeSteps(
    tables,
    seed,
    contracts.map((contract) => ({ contract, actor: '2' })),
    step,
  )
  return [...new Set(verdictsOf(judgments))].join()
}

test('writes may have stepped the counter in any order', () => {
  expect(together({ 2: { last: 43 } }, ...[43, 42, 41].map((number) => [PLAIN, { number }]))).toBe(C)
})

test.each([
  ['beside another counter', PLAIN, {}, {}],
  [
    'among other columns',
    [
      stepping('desk', 'open: 1, total: {step: 1}, last: {step: 1}'),
      slip('open: {same_as: desk.open}, total: {same_as: ticket.total}, number: {same_as: desk.last}'),
    ],
    { total: 2 },
    { open: 1, total: 9 },
  ],
  [
    'on a row that another rule names too',
    [
      stepping('first', 'open: 2', '{same_as: ticket.desk}'),
      stepping('desk', undefined, '{is: actor}'),
      slip(),
    ],
    { open: 2 },
    {},
  ],
  [
    'with its earlier value',
    [stepping('desk'), slip('number: {same_as: desk.last}, place: {same_as: desk.total, before: true}')],
    {},
    { place: 0 },
  ],
])('two writes each copy the value that their own step gave %s', (_, rules, desk, more) => {
  const copying = (...numbers) =>
    together(
      { 1: { last: 41 }, 2: { last: 42, ...desk } },
      [PLAIN, { number: 41 }, { desk: 1 }],
      ...numbers.map((number) => [rules, { number, ...more }]),
    )
  expect([copying(41, 42), copying(42, 42)]).toEqual([C, U])
})

test('the value that a write saw is worked out from the size of its own step', () => {
  const three = [stepping('desk', 'last: {step: 3}'), slip()]
  expect(
    [44, 42].map((number) => together({ 2: { last: 44 } }, [PLAIN, { number: 41 }], [three, { number }])),
  ).toEqual([C, U])
})

test('a write that skipped an optional step takes no position on the counter', () => {
  const rules = [stepping('desk', 'open: 2, last: {step: 1, optional: true}'), slip()]
  expect(together({ 2: { open: 2 } }, [rules, { number: 40 }], [rules, { number: 40 }])).toBe(C)
})

test('each value of two counters goes to one write only', () => {
  const both = [
    stepping('desk'),
    stepping('shelf'),
    slip('number: {same_as: desk.last}, place: {same_as: shelf.last}'),
  ]
  const placing = (place) =>
    together(
      { 1: { last: 42 }, 2: { last: 43 } },
      [both, { number: 43, place: 42 }],
      [both, { number: 42, place }],
      [PLAIN, { number: 41 }],
    )
  expect([41, 42].map(placing)).toEqual([C, U])
})

test('a counter may have moved by as many as 100 steps', () => {
  const many = [stepping('desk', 'last: {step: 99}'), slip()]
  expect(together({ 2: { last: 140 } }, [PLAIN, { number: 41 }], [many, { number: 140 }])).toBe(C)
})
