import { expect, test } from 'vitest'
import { contract, judgeSteps, NOW } from '../support/timeline.js'
import { seed, tables } from './tracker.js'

const noticing = contract(`
effects:
  - {kind: record_written, name: comment, table: comment, count_new_only: true, match: {body: hi, issue_id: 11, author: 7}}
frame:
  related:
    - name: first
      table: notice
      change: added
      link: {issue_id: {same_as: comment.issue_id}}
      columns: {user_id: {same_as: comment.author}, updated: {is: clock}}
    - table: notice
      change: changed
      link: {issue_id: {same_as: comment.issue_id}}
      count: {with: first}
      columns: {updated: {is: clock}}
`)

function verdictAfter(notify) {
  const before = { ...seed, notice: [{ id: 200, issue_id: 11, user_id: 1, updated: 5 }] }
  const [{ verdict }] = judgeSteps(tables, before, [{ contract: noticing, params: {} }], (rows) => {
    rows.comment.push({ id: 100, issue_id: 11, author: 7, body: 'hi' })
    notify(rows.notice)
  })
  return verdict
}

test('a row that fills a shared count answers only to the columns of its own rule', () => {
  expect(verdictAfter(([notice]) => Object.assign(notice, { updated: NOW }))).toBe('CONFIRMED')
  expect(verdictAfter((notices) => notices.push({ id: 201, issue_id: 11, user_id: 2, updated: NOW }))).toBe(
    'REFUTED',
  )
})
