import { expect, test } from 'vitest'
import { NOW } from '../support/timeline.js'
import { comment, notify, retitling, saveComment, verdicts } from './tracker.js'

const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const consecutive = [
  comment('One', { periods: { first: 0, last: 1 } }),
  comment('Two', { periods: { first: 1, last: 1 } }),
]
const together = [comment('One'), comment('Two', { actor: '8' })]

function backToBack(spoilFirst = () => {}, spoilSecond = () => {}) {
  return verdicts(
    consecutive,
    (rows) => {
      saveComment(rows, 'One')
      spoilFirst(rows)
    },
    (rows) => {
      saveComment(rows, 'Two', { at: NOW + 1 })
      notify(rows, { at: NOW + 1 })
      return spoilSecond(rows)
    },
  )
}

function atOnce(spoil = () => {}) {
  return verdicts(together, (rows) => {
    saveComment(rows, 'One')
    saveComment(rows, 'Two', { actor: 8 })
    notify(rows)
    spoil(rows)
  })
}

test("back-to-back writes are confirmed, though the first one's late rows land in the second's window", () => {
  expect(backToBack()).toEqual([C, C])
})

test('a stray row refutes the write that was open alone', () => {
  expect(backToBack((rows) => rows.label.pop())).toEqual([R, C])
})

test('a stray row leaves every open write indeterminate', () => {
  expect(backToBack(undefined, (rows) => void rows.label.pop())).toEqual([U, U])
})

test('a late duplicate of the first write is never confirmed', () => {
  expect(backToBack(undefined, (rows) => void rows.comment.push({ ...rows.comment[0], id: 1 }))).toEqual([
    U,
    U,
  ])
})

test("a write whose counter stood still cannot borrow the next write's step", () => {
  expect(backToBack((rows) => Object.assign(rows.issue[0], { comments: 0, updated: 5 }))).toEqual([U, U])
})

test('a wrong value refutes its own write', () => {
  expect(backToBack(undefined, (rows) => void (rows.comment[1].body = 'Too'))).toEqual([U, R])
})

test('steps on one counter add up', () => {
  expect(atOnce()).toEqual([C, C])
  expect(atOnce((rows) => rows.issue[0].comments++)).toEqual([U, U])
  expect(atOnce((rows) => rows.issue[0].comments--)).toEqual([U, U])
})

test('one row cannot serve two writes with the same values', () => {
  const twice = [comment('One'), comment('One')]
  const saveOnce = (rows) => {
    saveComment(rows, 'One')
    notify(rows)
  }
  expect(verdicts(twice, saveOnce)).toEqual([U, U])
})

test('a write with no contract makes a leftover row a doubt', () => {
  const step = (rows) => {
    saveComment(rows, 'One')
    notify(rows)
    rows.label.pop()
    return { unjudgedWrites: true }
  }
  expect(verdicts([comment('One')], step)).toEqual([U])
})

const retitle = (title, periods) => ({ contract: retitling, params: { number: 1, title }, periods })
const titled = (title) => (rows) => void (rows.issue[0].title = title)

test('two edits of one cell, one after the other, are both confirmed', () => {
  const writes = [retitle('A', { first: 0, last: 1 }), retitle('B', { first: 1, last: 1 })]
  expect(verdicts(writes, titled('A'), titled('B'))).toEqual([C, C])
})

test('two edits of one cell in a shared window are indeterminate', () => {
  expect(verdicts([retitle('A'), retitle('B')], titled('B'))).toEqual([U, U])
})

test('a lost edit is not confirmed by an equal edit of the next write', () => {
  const writes = [retitle('A', { first: 0, last: 1 }), retitle('A', { first: 1, last: 1 })]
  expect(verdicts(writes, () => {}, titled('A'))).toEqual([R, C])
})

test('an edit that lands after the next window has opened is found there', () => {
  const other = { contract: retitling, params: { number: 2, title: 'B' }, periods: { first: 1, last: 1 } }
  const both = (rows) => {
    rows.issue[0].title = 'A'
    rows.issue[1].title = 'B'
  }
  expect(verdicts([retitle('A', { first: 0, last: 1 }), other], () => {}, both)).toEqual([C, C])
})
