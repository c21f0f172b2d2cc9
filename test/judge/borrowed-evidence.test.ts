import { describe, expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { judge } from '../../src/judge/judge.js'
import { toRow } from '../../src/model/json.js'
import { emptyPeriod } from '../../src/model/observation.js'
import { contract, judgeSteps, NOW, table } from '../support/timeline.js'
import { comment, notify, retitling, saveComment, verdicts } from './tracker.js'

const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const [FIRST, SECOND] = [0, 1].map((first) => ({ first, last: 1 }))
const idle = () => {}
const lone = (tables, seed, yaml, step) =>
  judgeSteps(tables, seed, [{ contract: contract(yaml) }], step)[0].verdict
const learned = (excuse) => `
  learned:
    excuses: [${excuse}]
    proposal_sha256: sha256:${'0'.repeat(64)}
    approved_by: reviewer
    approved_at: "2027-01-01T00:00:00Z"`

test('one new row of a keyless table cannot stand for two edited ones', () => {
  const tables = [table('stock', { item: 'text', state: 'text' })]
  const seed = { stock: ['new', 'used'].map((state) => ({ item: 'bolt', state })) }
  const selling = `effects: [{kind: record_updated, table: stock, count: 2, match: {item: bolt}, columns: {state: sold}}]`
  const leaving = (length) => (rows) =>
    void (rows.stock = Array.from({ length }, () => ({ item: 'bolt', state: 'sold' })))
  expect([2, 1].map((length) => lone(tables, seed, selling, leaving(length)))).toEqual([C, R])
})

test('a NULL links no row', () => {
  const tables = [
    table('post', { id: 'integer', thread: 'integer' }),
    table('draft', { id: 'integer', thread: 'integer' }),
  ]
  const seed = { post: [{ id: 1, thread: null }], draft: [{ id: 1, thread: null }] }
  const deleting = `
effects: [{kind: record_deleted, name: post, table: post, match: {id: 1}}]
frame:
  related: [{table: draft, change: removed, count: all, link: {thread: {same_as: post.thread}}}]`
  const emptying = (...names) =>
    lone(tables, seed, deleting, (rows) => {
      for (const name of names) rows[name] = []
    })
  expect([emptying('post'), emptying('post', 'draft')]).toEqual([C, R])
})

test('a key that refers to another row is not a generated one', () => {
  const foreignKeys = [{ columns: ['id'], table: 'user', references: ['id'] }]
  const tables = [{ ...table('profile', { id: 'integer', bio: 'text' }), foreignKeys }]
  const writing = (match) =>
    lone(
      tables,
      {},
      `effects: [{kind: record_written, table: profile, count_new_only: true, match: ${match}}]`,
      (rows) => void rows.profile.push({ id: 9, bio: 'Hi' }),
    )
  expect([writing('{id: 9, bio: Hi}'), writing('{bio: Hi}')]).toEqual([C, R])
})

test("a lost field_equals cannot borrow the next write's edit", () => {
  const effect = '{kind: field_equals, table: issue, match: {number: 1}, field: title, value: A}'
  const lost = { contract: contract(`effects: [${effect}]`), periods: FIRST }
  const next = (number) => ({ contract: retitling, params: { number, title: 'A' }, periods: SECOND })
  const titled = (count) => (rows) => {
    for (const issue of rows.issue.slice(0, count)) issue.title = 'A'
  }
  expect(verdicts([lost, next(1)], idle, titled(1))).toEqual([R, C])
  expect(verdicts([lost, next(2)], idle, titled(2))).toEqual([C, C])
})

test('a second move cannot undo once_per', () => {
  const save = (rows) => {
    saveComment(rows, 'One')
    notify(rows)
  }
  const readdress = (rows) => void (rows.notice[1].user_id = 1)
  expect(verdicts([comment('One')], save, readdress)).toEqual([R])
})

test("an excuse cannot cover the undoing of the write's own column", () => {
  const scoping = contract(`
effects: [{kind: record_updated, table: token, match: {id: 1}, columns: {scope: read}}]
frame:${learned('{table: token, columns: [scope], change: changed, relation: actor_row, actor_column: user_id}')}`)
  const scoped = (scope) => (rows) => void (rows.token[0].scope = scope)
  expect(verdicts([{ contract: scoping, actor: '7' }], scoped('read'), scoped('write'))).toEqual([R])
})

test("an indeterminate write is not refuted by its actor's bookkeeping because another write follows", () => {
  const keeping = contract(`
effects: [{kind: record_updated, table: issue, match: {number: 1}, columns: {title: Printer}}]
frame:${learned('{table: token, columns: [used], change: changed, relation: actor_row, actor_column: user_id}')}`)
  const writes = [
    { contract: keeping, actor: '7', periods: FIRST },
    { contract: retitling, actor: '7', params: { number: 2, title: 'B' }, periods: SECOND },
  ]
  const signIn = (rows) => void (rows.token[0].used = NOW)
  expect(verdicts(writes, signIn, (rows) => void (rows.issue[1].title = 'B'))).toEqual([U, C])
})

describe('writes in one window that hide each other are not refuted', () => {
  const writes = (...effects) => effects.map((effect) => ({ contract: contract(`effects: [${effect}]`) }))
  const adding = '{kind: record_written, table: label, count_new_only: true, match: {name: new}}'

  test('a row that one adds and the other deletes', () => {
    const deleting = '{kind: record_deleted, table: label, match: {name: new}}'
    expect(verdicts(writes(adding, deleting), idle)).toEqual([U, U])
  })

  test('steps that cancel out', () => {
    const stepping = (by) =>
      `{kind: record_updated, table: issue, match: {id: 11}, columns: {comments: {step: ${by}}}}`
    expect(verdicts(writes(stepping(1), stepping(-1)), idle)).toEqual([U, U])
  })

  test('but two lost additions are', () => {
    expect(verdicts(writes(adding, adding), idle)).toEqual([R, R])
  })
})

describe('back-to-back writes on one REST read', () => {
  const rest = (effect) =>
    parseContract(`verifier: {kind: rest, base_url: "http://localhost"}\neffects: [${effect}]`, {
      file: 'verify.yaml',
      env: {},
    })
  const adding = (note) => rest(`{kind: record_written, count_new_only: true, match: {note: ${note}}}`)
  const [a, b] = ['a', 'b'].map((note, id) => ({ id, note }))

  function backToBack(contracts, between, after) {
    const read = (records) => ({ rows: records.map(toRow) })
    const { judgments } = judge(
      contracts.map((one, first) => ({ contract: one, params: {}, periods: { first, last: 1 } })),
      {
        periods: [emptyPeriod(0, 1), emptyPeriod(1, 2)],
        reads: {},
        surfaces: [[], between].map((before) => ({ '': { before: read(before), after: read(after) } })),
      },
    )
    return judgments.map(({ verdict }) => verdict)
  }

  test('are confirmed when each adds its record', () => {
    expect(backToBack([adding('a'), adding('b')], [a], [a, b])).toEqual([C, C])
  })

  test('cannot share one record', () => {
    expect(backToBack([adding('a'), adding('a')], [], [a])).toEqual([U, C])
  })

  test('do not refute a record that the next write deleted', () => {
    expect(backToBack([adding('a'), rest('{kind: record_deleted, match: {note: a}}')], [a], [])).toEqual([
      U,
      C,
    ])
  })

  test('refute a lost record', () => {
    expect(backToBack([adding('a'), adding('b')], [], [b])).toEqual([R, C])
  })
})

test('two writes in one window cannot each add a row that is owed only once', () => {
  const watching = contract(`
effects: [{kind: record_written, name: comment, table: comment, count_new_only: true, match: {issue_id: 11, body: {param: body}}}]
frame:
  related:
    - {table: notice, change: added, present: true, link: {issue_id: {same_as: comment.issue_id}}, columns: {user_id: 1}}`)
  const bodies = ['One', 'Two']
  const writes = bodies.map((body) => ({ contract: watching, params: { body } }))
  const leaving = (length) => (rows) => {
    rows.comment = bodies.map((body, id) => ({ id, issue_id: 11, body }))
    rows.notice = Array.from({ length }, (_, id) => ({ id, issue_id: 11, user_id: 1 }))
  }
  expect(verdicts(writes, leaving(1))).toEqual([C, C])
  expect(verdicts(writes, leaving(2))).toEqual([U, U])
})
