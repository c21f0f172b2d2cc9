import { describe, expect, test } from 'vitest'
import { isGenerated } from '../../src/judge/frame/traits.js'
import { contract, NOW, table } from '../support/timeline.js'
import {
  add,
  all,
  C,
  drop,
  excusing,
  backToBack,
  lone,
  NEW_NOTE,
  R,
  said,
  saveNote,
  set,
  several,
  U,
  under,
  verdictsOf,
} from './clinic.js'

const actorRow = (keys = '') =>
  `{table: patient, columns: [seen, notes], change: changed, relation: actor_row, actor_column: id${keys}}`
const VISIT =
  '{table: log, columns: [id, user_id, at], change: added, relation: actor_row, actor_column: user_id'
const excused = (excuses, step, options) =>
  lone(under(NEW_NOTE, excusing(excuses)), all(saveNote, step), { actor: '1', ...options })
const patient = (id, values) => set('patient', id, values)
const EDIT = '{kind: record_updated, name: note, table: note, match: {id: 1}, columns: {body: x}}'

test("an excuse for the actor's row covers no other row", () => {
  expect(excused(actorRow(), patient(1, { seen: 6 })).verdict).toBe(C)
  expect(excused(actorRow(), patient(2, { seen: 6 })).verdict).toBe(R)
  expect(excused(actorRow(), patient(1, { seen: 6 }), { actor: undefined }).verdict).toBe('INDETERMINATE')
})

test('an excuse covers no column that it does not name', () => {
  expect(said(excused(actorRow(), patient(1, { code: 'x' })))).toBe(`${R} | a row of patient changed (code)`)
  expect(said(excused(actorRow(), patient(1, { code: 'x', seen: 6 })))).toBe(
    `${R} | a row of patient changed (code, seen)`,
  )
})

test('an excuse for the target covers no other row', () => {
  const contract = under(EDIT, excusing('{table: note, columns: [made], change: changed, relation: target}'))
  const touching = (id) =>
    lone(contract, all(set('note', 1, { body: 'x' }), set('note', id, { made: 1 }))).verdict
  expect([1, 2].map(touching)).toEqual([C, R])
})

test("an excuse for the target covers neither a rule's row nor a neighbour's target", () => {
  const excuse = (keys = '') =>
    excusing(`{table: note, columns: [made], change: changed, relation: target${keys}}`)
  const rule =
    'related: [{name: next, table: note, change: changed, link: {state: {same_as: note.state}, id: 2}, columns: {body: y}}]'
  const both = (id) =>
    all(set('note', 1, { body: 'x' }), set('note', 2, { body: 'y' }), set('note', id, { made: 1 }))
  expect([1, 2].map((id) => lone(under(EDIT, [rule, excuse()]), both(id)).verdict)).toEqual([C, R])
  expect([1, 2].map((id) => lone(under(EDIT, [rule, excuse(', rule: next')]), both(id)).verdict)).toEqual([
    R,
    C,
  ])
  const writes = [
    { contract: under(EDIT, excuse()) },
    { contract: under(EDIT.replace('id: 1', 'id: 2').replace('x}', 'y}')) },
  ]
  expect(verdictsOf(several(writes, both(2)))).toEqual([U, U])
})

test.each([
  [
    'another table',
    actorRow().replace('seen, notes', 'made').replace('patient', 'tag'),
    set('note', 1, { made: 1 }),
  ],
  ['a removal', actorRow(), drop('patient', 1)],
  ['an edit, where it names additions', `${VISIT}}`, set('log', 5, { at: 1 })],
  [
    'a row that is handed to the actor',
    `${VISIT}}`.replace('added', 'changed'),
    set('log', 6, { user_id: 1 }),
  ],
  ['a row that the actor hands on', `${VISIT}}`.replace('added', 'changed'), set('log', 5, { user_id: 2 })],
  [
    'a row in which only one actor column holds the actor',
    `${VISIT}, actor_columns: [note_id]}`.replace('added', 'changed'),
    set('log', 5, { at: 1 }),
  ],
])('an excuse does not cover %s', (_, excuse, step) => {
  expect(
    excused(excuse, step, {
      rows: {
        log: [
          { id: 5, user_id: 1 },
          { id: 6, user_id: 2 },
        ],
      },
    }).verdict,
  ).toBe(R)
})

test("an actor's excuse that names no actor column covers nothing", () => {
  const contract = under(NEW_NOTE, excusing(actorRow()))
  const allowances = [{ ...contract.allowances[0], actorColumns: [] }]
  expect(lone({ ...contract, allowances }, all(saveNote, patient(1, { seen: 6 }))).verdict).toBe(R)
})

test('a boolean column that is true does not count as holding the actor 1', () => {
  const verdictWith = (type) => {
    const schema = [
      table('note', { id: 'integer', body: 'text' }),
      table('log', { id: 'integer', user_id: type }),
    ]
    return excused(`${VISIT}}`, add('log', { id: 5, user_id: 1 }), { schema }).verdict
  }
  expect(['integer', 'boolean'].map(verdictWith)).toEqual([C, R])
})

test.each([
  [{ seen: NOW }, C],
  [{ seen: NOW - 60 }, R],
  [{ seen: 6 }, R],
  [{ notes: 2 }, C],
  [{ notes: 3 }, C],
  [{ notes: 4 }, R],
  [{ notes: 2.5 }, R],
  [{ notes: 0 }, R],
  [{ notes: null }, R],
  [{ notes: NOW }, R],
])('with the shapes of a clock and of a step from 1, %j is %s', (values, verdict) => {
  expect(excused(actorRow(', shapes: {seen: clock, notes: step}'), patient(1, values)).verdict).toBe(verdict)
})

test('max_rows counts equal rows one by one, and a row that moves twice once', () => {
  const tag =
    '{table: tag, columns: [note_id], change: added, relation: actor_row, actor_column: note_id, max_rows: 2}'
  const tags = (length) => add('tag', ...Array.from({ length }, () => ({ note_id: 1 })))
  expect([2, 3].map((length) => excused(tag, tags(length)).verdict)).toEqual([C, R])
  const contract = under(NEW_NOTE, excusing(actorRow(', max_rows: 1')))
  expect(
    lone(contract, [all(saveNote, patient(1, { seen: 6 })), patient(1, { seen: 7 })], { actor: '1' }).verdict,
  ).toBe(C)
})

test('the excuses that were needed are named in their order', () => {
  const { frame } = excused(
    [`${VISIT}}`, `${VISIT}}`, actorRow()],
    all(patient(1, { seen: 6 }), add('log', { id: 1, user_id: 1 })),
  )
  expect(frame.excusesUsed).toEqual([0, 2])
})

test('an excused row may leave NULL where its table has a default, and a declared one may not', () => {
  const schema = [
    table('note', { id: 'integer', body: 'text' }),
    table(
      'log',
      { id: 'integer', user_id: 'integer', kind: 'text' },
      { kind: { kind: 'value', value: 'x' } },
    ),
  ]
  const step = all(saveNote, add('log', { id: 1, user_id: 1 }))
  const frames = [
    excusing(`${VISIT}}`),
    'related: [{table: log, change: added, link: {user_id: {is: actor}}}]',
  ]
  expect(frames.map((frame) => lone(under(NEW_NOTE, frame), step, { schema, actor: '1' }).verdict)).toEqual([
    C,
    R,
  ])
})

test('an excuse does not cover a column that a linked rule found wrong', () => {
  const frame = [
    'related: [{table: patient, change: changed, link: {id: {is: actor}}, columns: {seen: {is: clock}}}]',
    excusing(actorRow()),
  ]
  expect(lone(under(NEW_NOTE, frame), all(saveNote, patient(1, { seen: 6 })), { actor: '1' }).verdict).toBe(R)
})

describe('among several writes', () => {
  const writing = (excuse, ...actors) =>
    actors.map((actor, at) => ({
      actor,
      contract: under(NEW_NOTE.replace('body: c', `body: t${at}`), excusing(excuse)),
    }))
  const notes = add('note', { id: 3, body: 't0' }, { id: 4, body: 't1' })

  test.each([
    ['a value of no shape, for one actor', actorRow(), '1', patient(1, { seen: 6 }), C],
    ['a value of no shape, among two', actorRow(), '2', patient(1, { seen: 6 }), U],
    ['a clock, among two', actorRow(', shapes: {seen: clock}'), '2', patient(1, { seen: NOW }), C],
    ['two steps for each write', actorRow(', shapes: {notes: step}'), '1', patient(1, { notes: 5 }), C],
    ['more steps', actorRow(', shapes: {notes: step}'), '1', patient(1, { notes: 6 }), U],
    ['the key and the actor of a new row, among two', `${VISIT}}`, '2', add('log', { id: 5, user_id: 1 }), C],
    ['more of a new row, among two', `${VISIT}}`, '2', add('log', { id: 5, user_id: 1, at: 1 }), U],
  ])('%s', (_, excuse, second, step, verdict) => {
    expect(verdictsOf(several(writing(excuse, '1', second), all(notes, step)))).toEqual([verdict, verdict])
  })

  test('a write that failed excuses nothing for its neighbour', () => {
    const writes = writing(actorRow(', shapes: {seen: clock}'), '1', '2')
    expect(
      verdictsOf(several(writes, all(add('note', { id: 4, body: 't1' }), patient(1, { seen: NOW })))),
    ).toEqual([R, U])
  })

  test('a write excuses nothing from before it was sent', () => {
    const [first, second] = writing(actorRow(), '2', '1')
    expect(
      verdictsOf(
        several(backToBack(first, second), [
          all(add('note', { id: 3, body: 't0' }), patient(1, { seen: 6 })),
          add('note', { id: 4, body: 't1' }),
        ]),
      ),
    ).toEqual([R, C])
  })

  test('steps that do not add up are covered by no excuse, and by no ignored column', () => {
    const stepping = (frame) => ({
      actor: '1',
      contract: under(
        '{kind: record_updated, table: patient, match: {id: 1}, columns: {notes: {step: 1}}}',
        frame,
      ),
    })
    for (const frame of [excusing(actorRow()), 'database: {ignore_columns: {patient: [notes]}}']) {
      const judgments = several([stepping(frame), stepping(frame)], patient(1, { notes: 4 }))
      expect(judgments).toMatchObject([0, 1].map(() => ({ verdict: U, frame: { excusesUsed: [] } })))
    }
  })
})

describe('a collateral row, for learning,', () => {
  const moveOf = (step, options) =>
    lone(contract(`effects: [${NEW_NOTE}]\nnot_stored: [a, b]`), all(saveNote, step), {
      actor: '1',
      ...options,
    }).frame.moves[0]

  test('names the shapes of its moves, and the columns that hold the actor', () => {
    expect(moveOf(patient(1, { seen: NOW, notes: 2, code: 'x' }))).toStrictEqual({
      row: true,
      table: 'patient',
      change: 'changed',
      columns: ['code', 'notes', 'seen'],
      target: false,
      actorColumns: ['id'],
      shapes: { notes: 'step', seen: 'clock' },
      sentColumns: [],
    })
  })

  test("says whether it is the write's own, and by which rule", () => {
    const own = moveOf(set('note', 3, { state: 'x' }))
    expect([own.target, 'rule' in own]).toEqual([true, false])
    const ruled = under(
      NEW_NOTE,
      'related: [{name: entry, table: log, change: added, link: {note_id: {same_as: note.id}}}]',
    )
    expect(lone(ruled, all(saveNote, add('log', { id: 1, note_id: 3, at: 1 }))).frame.moves).toMatchObject([
      { target: true, rule: 'entry' },
    ])
  })

  test("is not the write's own because a neighbour declares it", () => {
    const [first, second] = backToBack({ contract: under(NEW_NOTE) }, { contract: under(EDIT) })
    const [{ reasons }] = several([first, second], [saveNote, set('note', 1, { body: 'x', made: 1 })])
    expect(reasons).toEqual(['a row of note changed (made), while other writes were open too'])
  })

  test.each([
    [{ params: { a: ' Big  X' } }, 'big x', true],
    [{ params: { a: ['y', 'x'] } }, 'x', true],
    [{ sent: ['y', 'x'] }, 'x', true],
    [{ params: { a: 'y', b: '2026-01-02T10:00:00Z' } }, '2026-01-02 10:00:00', true],
    [{ params: { a: 'true' } }, 1, true],
    [{ params: { a: '2.50' } }, 2.5, true],
    [{ params: { a: 'y' } }, 'x', false],
    [{ params: { a: ' ' } }, '', false],
    [{ params: { a: '', b: null } }, ' ', false],
    [{ params: { a: 'null' } }, null, false],
  ])('under %j, took %j from the request: %s', (write, code, sent) => {
    expect(moveOf(patient(1, { code }), write).sentColumns).toEqual(sent ? ['code'] : [])
  })

  test('did not take its generated id from the request', () => {
    expect(moveOf(add('log', { id: 5, at: 5 }), { params: { a: 5 } }).sentColumns).toEqual(['at'])
    const referring = {
      ...table('log', { id: 'integer' }),
      foreignKeys: [{ columns: ['at'] }, { columns: ['id'] }],
    }
    expect([referring, undefined].map((one) => isGenerated(one, 'id'))).toEqual([false, false])
    expect(isGenerated(referring, 'nothing')).toBe(false)
  })
})

describe('bookkeeping that is no clock and no counter', () => {
  const [OLD, OTHERS, NEW] = ['9944b09199c62bcf', '18ad846dd0e4bb71', '7c3e5a90d1f24b68']
  const rows = { patient: [OLD, OTHERS].map((code, at) => ({ id: at + 1, code })) }
  const excuse = (shape) => actorRow(`, shapes: {code: "${shape}"}`).replace('seen, notes', 'code')

  test.each([
    ['fresh:hex:16', NEW, [OTHERS, '0'.repeat(16), `${NEW}0`, 'eve1@example.org', null]],
    ['address', '2001:db8::1', ['admin', '', null]],
    ['user_agent', 'curl/8.1.0', ['admin', null]],
  ])('%s is seen in %s, and lets nothing else pass', (shape, good, bad) => {
    expect(excused(`${VISIT}}`, patient(1, { code: good }), { rows }).frame.moves[0].shapes).toEqual({
      code: shape,
    })
    const verdicts = [good, ...bad].map(
      (code) => excused(excuse(shape), patient(1, { code }), { rows }).verdict,
    )
    expect(verdicts).toEqual([C, ...bad.map(() => R)])
  })
})

test('an id that a sent name stands for counts as sent, and has no shape', () => {
  const moved = (sent) =>
    lone(under(EDIT), set('note', 1, { body: 'x', patient_id: 2 }), { sent }).frame.moves[0]
  expect(moved(['Bob'])).toMatchObject({ sentColumns: ['patient_id'] })
  expect([moved(['ann']).sentColumns, moved(['ann']).shapes]).toEqual([[], {}])
})

test("with no actor, a row that an actor's excuse would cover is indeterminate", () => {
  const judged = (step) =>
    lone(under(NEW_NOTE, excusing(actorRow())), all(saveNote, step), { actor: undefined })
  expect(judged(patient(1, { seen: 6 }))).toMatchObject({
    verdict: 'INDETERMINATE',
    causes: [{ code: 'actor-unknown' }],
  })
  expect(judged(patient(1, { code: 'x' })).verdict).toBe(R)
})
