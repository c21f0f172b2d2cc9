import { expect, test } from 'vitest'
import { contract, judgeSteps, NOW, table } from '../support/timeline.js'

const [C, U] = ['CONFIRMED', 'INDETERMINATE']
const tables = [
  table('ticket', { id: 'integer', desk_id: 'integer', title: 'text' }),
  table('desk', { id: 'integer', last_number: 'integer' }),
  table('slip', { id: 'integer', ticket_id: 'integer', number: 'integer' }),
  table('notice', { id: 'integer', desk_id: 'integer', updated: 'integer' }),
]
const seed = {
  desk: [{ id: 1, last_number: 40 }],
  notice: [1, 2, 3, 4, 5].map((id) => ({ id, desk_id: 1, updated: 5 })),
}

function together(rules, titles, spoil) {
  const ticketing = contract(`
effects:
  - {kind: record_written, name: ticket, table: ticket, count_new_only: true, match: {title: {param: title}, desk_id: 1}}
frame:
  related:${rules}`)
  const writes = titles.map((title) => ({ contract: ticketing, params: { title } }))
  const step = (rows) => {
    rows.ticket.push(...titles.map((title, id) => ({ id, desk_id: 1, title })))
    spoil(rows)
  }
  return judgeSteps(tables, seed, writes, step).map(({ verdict }) => verdict)
}

test.each([
  [[41, 42, 43], C],
  [[43, 41, 42], C],
  [[43, 43, 43], U],
  [[41, 41, 43], U],
  [[40, 41, 42], U],
  [[42, 43, 44], U],
])('three writes that step one counter from 40 and copy it as %j are %s', (numbers, verdict) => {
  const rules = `
    - {name: desk, table: desk, change: changed, link: {id: {same_as: ticket.desk_id}}, columns: {last_number: {step: 1}}}
    - {table: slip, change: added, link: {ticket_id: {same_as: ticket.id}}, columns: {number: {same_as: desk.last_number}}}`
  const verdicts = together(rules, ['A', 'B', 'C'], (rows) => {
    rows.desk[0].last_number = 43
    rows.slip.push(...numbers.map((number, id) => ({ id, ticket_id: id, number })))
  })
  expect(verdicts).toEqual([verdict, verdict, verdict])
})

test.each([
  [2, C],
  [3, C],
  [4, C],
  [5, U],
])('two writes that each touch two notices, and %i in all, are %s', (touched, verdict) => {
  const rules = `
    - {table: notice, change: changed, link: {desk_id: {same_as: ticket.desk_id}}, count: 2, columns: {updated: {is: clock}}}`
  const verdicts = together(rules, ['A', 'B'], (rows) => {
    for (const notice of rows.notice.slice(0, touched)) notice.updated = NOW
  })
  expect(verdicts).toEqual([verdict, verdict])
})
