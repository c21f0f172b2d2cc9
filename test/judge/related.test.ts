import { describe, expect, test } from 'vitest'
import { contract, judgeSteps, NOW } from '../support/timeline.js'
import { comment, judged, notify, saveComment, seed, tables } from './tracker.js'

function commentThen(spoil, start = {}) {
  const [judgment] = judgeSteps(tables, { ...seed, ...start }, [comment('Hello')], (rows) => {
    saveComment(rows, 'Hello')
    notify(rows)
    spoil(rows)
  })
  return judgment
}

describe('a comment with its related rows', () => {
  test('is confirmed, and says how many rows each rule explained', () => {
    const { verdict, reasons, frame } = commentThen(() => {})
    expect({ verdict, reasons }).toEqual({ verdict: 'CONFIRMED', reasons: [] })
    expect(frame.related.map(({ rows }) => rows)).toEqual([1, 2, 0, 1])
  })

  test('shares one count between added and changed rows', () => {
    const notice = [{ id: 1, issue_id: 11, user_id: 2, updated: 5 }]
    expect(commentThen(() => {}, { notice }).frame.related.map(({ rows }) => rows)).toEqual([1, 1, 1, 1])
  })

  test('counts a clock that was already in this second', () => {
    const notice = [1, 2].map((user_id) => ({ id: user_id, issue_id: 11, user_id, updated: NOW }))
    expect(commentThen(() => {}, { notice }).verdict).toBe('CONFIRMED')
  })

  test("needs no move of the actor's own row", () => {
    expect(commentThen((rows) => (rows.token[0].used = 5)).verdict).toBe('CONFIRMED')
  })

  test.each([
    [
      'a counter that steps by two',
      (rows) => rows.issue[0].comments++,
      /in one, comments is not as intended/,
    ],
    ['a counter that stands still', (rows) => rows.issue[0].comments--, /comments is not as intended/],
    ['a clock set to tomorrow', (rows) => (rows.issue[0].updated += 86400), /updated is not as intended/],
    [
      'another column of the parent',
      (rows) => (rows.issue[0].title = 'x'),
      /own row of issue also changed in title/,
    ],
    ['another parent', (rows) => rows.issue[1].comments++, /a row of issue changed \(comments\)/],
    ['a missing child', (rows) => rows.notice.pop(), /needs 2 added rows in notice, and found 1/],
    [
      'a surplus child',
      (rows) => rows.notice.push({ ...rows.notice[0], id: 9 }),
      /a row was added to notice/,
    ],
    ['one recipient twice', (rows) => (rows.notice[1].user_id = 1), /found 1/],
    ['a stranger as recipient', (rows) => (rows.notice[1].user_id = 3), /user_id is not as intended/],
    ['an unnamed column of the new row', (rows) => (rows.comment[0].pinned = 1), /also sets pinned/],
    ["another user's token", (rows) => (rows.token[1].used = NOW), /a row of token changed \(used\)/],
    ["the actor's own rights", (rows) => (rows.token[0].scope = 'admin'), /token changed \(scope\)/],
    ['a token handed to the actor', (rows) => (rows.token[1].user_id = 7), /token changed \(user_id\)/],
  ])('is refuted by %s', (_, spoil, reason) => {
    const { verdict, reasons } = commentThen(spoil)
    expect(verdict).toBe('REFUTED')
    expect(reasons.join('\n')).toMatch(reason)
  })

  test('lists a collateral row by names only', () => {
    const { frame } = commentThen((rows) => Object.assign(rows.token[0], { scope: 'hello' }))
    expect(frame.moves).toEqual([
      {
        row: true,
        table: 'token',
        change: 'changed',
        columns: ['scope'],
        target: false,
        actorColumns: ['user_id'],
        shapes: {},
        sentColumns: ['scope'],
      },
    ])
  })

  test.each([
    ['no', []],
    ['2', [seed.issue[0], { ...seed.issue[1], number: 1 }]],
  ])('is indeterminate when the lookup fits %s rows', (count, issue) => {
    const [judgment] = judgeSteps(tables, { ...seed, issue }, [comment('Hello')], (rows) => {
      rows.comment.push({ id: 1, issue_id: 11, author: 7, body: 'Hello' })
    })
    expect(judgment).toMatchObject({ verdict: 'INDETERMINATE', frame: { status: 'not_checked' } })
    expect(judgment.reasons).toEqual([`comment: the lookup of issue.id fits ${count} rows, not one`])
  })

  test('a refused write that moves only the token halted before its effect', () => {
    const [judgment] = judged([comment('Hello')], (rows) => void (rows.token[0].used = NOW))
    expect(judgment).toMatchObject({ verdict: 'REFUTED', outcome: 'halted_before_effect' })
  })
})

describe('a hop through unmoved rows', () => {
  const closing = contract(`
effects:
  - {kind: record_updated, name: issue, table: issue, match: {id: {param: id}}, columns: {title: Closed}}
frame:
  related:
    - {name: links, table: issue_label, change: none, count: all, link: {issue_id: {same_as: issue.id}}}
    - {table: label, change: changed, count: all, link: {id: {same_as: links.label_id}}, columns: {updated: {is: clock}}}
`)
  const close = (id, labels) =>
    judged([{ contract: closing, params: { id } }], (rows) => {
      rows.issue[id - 11].title = 'Closed'
      for (const label of labels) rows.label[label - 1].updated = NOW
    })[0].verdict

  test.each([
    [11, [1, 2], 'CONFIRMED'],
    [12, [], 'CONFIRMED'],
    [11, [1], 'REFUTED'],
    [11, [1, 2, 3], 'REFUTED'],
    [12, [1], 'REFUTED'],
  ])('issue %i with labels %j moved is %s', (id, labels, verdict) => {
    expect(close(id, labels)).toBe(verdict)
  })
})

describe('a list that becomes link rows', () => {
  const labelling = (extra) =>
    contract(`
effects:
  - kind: record_written
    table: issue_label
    count: {each: {param: labels}}
    match: {issue_id: 11, label_id: {lookup: label.id, where: {name: {item}}}}
    ${extra}
`)
  const relabel = (extra, labels, stored) =>
    judged([{ contract: labelling(extra), params: { labels } }], (rows) => {
      rows.issue_label = stored.map((label_id) => ({ issue_id: 11, label_id }))
    })[0].verdict

  test.each([
    [['bug', 'question'], [1, 3], 'CONFIRMED'],
    ['question', [3], 'CONFIRMED'],
    [[], [], 'CONFIRMED'],
    [['bug', 'question'], [1, 2, 3], 'REFUTED'],
    [['bug', 'question'], [3], 'REFUTED'],
    [['bug', 'question'], [1, 3, 3], 'REFUTED'],
    [['bug', 'typo'], [1], 'INDETERMINATE'],
  ])('replacing with %j, stored as %j, is %s', (labels, stored, verdict) => {
    expect(relabel('replaces: true', labels, stored)).toBe(verdict)
  })

  test('adding explains no removal', () => {
    expect(relabel('count_new_only: true', ['question'], [1, 2, 3])).toBe('CONFIRMED')
    expect(relabel('count_new_only: true', ['question'], [1, 3])).toBe('REFUTED')
  })
})

describe('a deletion', () => {
  const deleting = contract(`
effects:
  - {kind: record_deleted, name: issue, table: issue, match: {id: {param: id}}, requires: {state: gone}}
frame:
  related:
    - {table: issue_label, change: removed, count: all, link: {issue_id: {same_as: issue.id}}}
`)
  const remove = (state, linksLeft) =>
    judged([{ contract: deleting, params: { id: 11, state } }], (rows) => {
      rows.issue.shift()
      rows.issue_label.length = linksLeft
    })[0].verdict

  test('takes all its children', () => {
    expect([remove('gone', 0), remove('gone', 1)]).toEqual(['CONFIRMED', 'REFUTED'])
  })

  test('is never confirmed with another value of a required param', () => {
    expect(remove('archived', 0)).toBe('INDETERMINATE')
  })
})

test('a database that gave no snapshot is no evidence that the write is absent', () => {
  const [judgment] = judged([comment('Hello')], () => ({ gaps: [{ table: '*', reason: 'connection lost' }] }))
  expect(judgment).toMatchObject({ verdict: 'INDETERMINATE', effects: [{ observed: 'unknown' }] })
})
