import { describe, expect, test } from 'vitest'
import { contract, judgeSteps, table } from '../support/timeline.js'

const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const tables = [table('member', { id: 'integer', team: 'integer', name: 'text', role: 'text' })]
const member = (id, name, role = 'guest', team = 1) => ({ id, team, name, role })

function judged(keys, names, before, after) {
  const check = contract(
    `effects: [{kind: record_written, table: member, match: {team: 1, name: {item}}, ${keys}}]`,
  )
  const save = (rows) => void (rows.member = after)
  return judgeSteps(tables, { member: before }, [{ contract: check, params: { names } }], save)[0]
}

test.each([
  ['aba', 'aba', C],
  ['aab', 'aab', C],
  ['abcab', 'abcab', C],
  ['aba', 'aab', U],
  ['aab', 'baa', U],
  ['abc', 'acb', U],
])('under in_order, the list %s added as %s is %s', (sent, added, verdict) => {
  const keys = 'count_new_only: true, columns: {role: guest}, count: {each: {param: names}, in_order: true}'
  const rows = [...added].map((name, at) => member(at + 1, name))
  expect(judged(keys, [...sent], [], rows).verdict).toBe(verdict)
  expect(judged(keys, [...sent], [], rows.toReversed()).verdict).toBe(verdict)
})

test.each([
  [0, '012', C],
  [1, '123', C],
  [1, '012', R],
  [1, '132', R],
  [1, '121', R],
])('numbered from %i, the places %s of a list with a repeat are %s', (first, places, verdict) => {
  const keys = `count_new_only: true, columns: {role: {item: "#"}}, count: {each: {param: names}, numbered_from: ${first}}`
  const rows = [...'aba'].map((name, at) => member(at + 1, name, places[at]))
  expect(judged(keys, [...'aba'], [], rows).verdict).toBe(verdict)
})

test('an item has no place unless the count numbers it', () => {
  const keys = 'columns: {role: {item: "#"}}, count: {each: {param: names}}'
  expect(() => judged(keys, [], [], [])).toThrow('not numbered')
})

describe('a list that replaces its rows', () => {
  const REPLACES = 'replaces: true, count: {each: {param: names}}'
  const old = [member(1, 'a', 'owner'), member(2, 'x')]
  const [kept, b, c] = [old[0], member(3, 'b'), member(4, 'c')]

  test.each([
    ['{literal: guest, optional: true}', 'guest', C],
    ['{literal: guest, optional: true}', null, R],
    ['{literal: guest, optional: true}', 'owner', R],
    ['{agree: [guest, {literal: guest, optional: true}]}', null, R],
  ])('under the role %s, a new row with %s is %s', (term, role, verdict) => {
    const before = term.includes('agree') ? [member(1, 'a')] : old
    const after = [before[0], member(3, 'b', role)]
    expect(judged(`${REPLACES}, columns: {role: ${term}}`, ['a', 'b'], before, after).verdict).toBe(verdict)
  })

  const keys = `${REPLACES}, columns: {role: {literal: guest, optional: true}}`

  test.each([
    ['lacks an item', 'abc', [kept, b], 'record-conflict'],
    ['lacks its first item', 'bca', [kept, c], 'record-conflict'],
    ['is left empty', 'abc', [], 'record-conflict'],
    ['has an item twice', 'abc', [kept, b, c, member(5, 'c')], 'record-conflict'],
    ['has an item too many', 'ab', [kept, b, c], 'record-conflict'],
    ['keeps an item that was left out', 'abc', [...old, b, c], 'record-conflict'],
    ['has a wrong value in its only item', 'b', [member(3, 'b', 'owner')], 'value-differs'],
  ])('and %s gives one reason', (_, names, after, code) => {
    const { verdict, outcome, causes } = judged(keys, [...names], old, after)
    expect([verdict, outcome, ...causes.map((one) => one.code)]).toEqual([R, 'reconciliation_required', code])
  })

  test("and lacks an item gives a second reason for another list's row", () => {
    const { causes } = judged(keys, ['a', 'b'], old, [
      kept,
      member(3, 'b', 'guest', 2),
      member(4, 'z', 'guest', 3),
    ])
    expect(causes.length).toBeGreaterThan(1)
  })

  test('and moves nothing is absent', () => {
    expect(judged(keys, ['b', 'c'], old, old).outcome).toBe('halted_before_effect')
  })
})
