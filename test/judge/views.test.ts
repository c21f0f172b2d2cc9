import { describe, expect, test } from 'vitest'
import { table } from '../support/timeline.js'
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
  seed,
  set,
  several,
  tables,
  U,
  under,
  verdictsOf,
} from './clinic.js'

const DATABASE = 'database: {read: {url: "sqlite:app.db"}, views: {note: ""}}'
const viewing = (effects, more = '') => reading(effects, [DATABASE, more].filter(Boolean))
const NEW = '{kind: record_written, name: note, count_new_only: true, match: {body: c}}'
const rows = { records: seed.note.map(({ id, body }) => ({ id, body })) }
const show = add('records', { id: 3, body: 'c' })
const NO_ROW = `${U} | note: the read shows a record added, but no such row was added in note`

describe('a read that shows the rows of a table', () => {
  test.each([
    ['and its row', all(show, saveNote), C],
    ['and no row', show, NO_ROW],
    ['and a row under another key', all(show, add('note', { id: 4, body: 'c' })), NO_ROW],
    [
      'and an old row edited to look like it',
      all(add('records', { id: 2, body: 'c' }), set('note', 2, { body: 'c' })),
      expect.stringContaining(NO_ROW),
    ],
    [
      'and two rows',
      all(show, saveNote, add('note', { id: 4, body: 'c' })),
      `${R} | a row was added to note`,
    ],
    [
      'and a row that sets more',
      all(show, add('note', { id: 3, body: 'c', state: 'x' })),
      `${R} | the new row of note also sets state`,
    ],
    ['with no key, and its row', all(add('records', { body: 'c' }), saveNote), C],
    [
      'with no key, and another row',
      all(add('records', { body: 'c' }), add('note', { id: 3, body: 'x' })),
      NO_ROW,
    ],
    [
      'and no row, beside a stray one elsewhere',
      all(show, add('log', { id: 1 })),
      expect.stringMatching(/^REFUTED \| a row was added to log/),
    ],
  ])('has a new record %s', (_, step, verdict) =>
    expect(said(lone(viewing(NEW), step, { rows }))).toEqual(verdict),
  )

  test.each([
    [70, '70.00', C],
    [1, true, C],
    ['2027-03-04 12:30:00.123456', '2027-03-04T14:30:00.123+02:00', C],
    [1804163400, '2027-03-04T12:30:00Z', C],
    [-70, '70.00', U],
    [0, true, U],
    [null, 'c', U],
    ['007', 7, U],
    [2, 'paid', U],
    ['2027-03-04 12:30:00', '2027-03-04', U],
  ])('with %j in the row and %j in the record', (stored, shown, verdict) => {
    const contract = viewing(NEW.replace('body: c', `body: ${JSON.stringify(shown)}`))
    const step = all(add('records', { id: 3, body: shown }), add('note', { id: 3, body: stored }))
    expect(said(lone(contract, step, { rows })).split(' | ')[0]).toBe(verdict)
  })

  test('needs a row for each record', () => {
    const two = viewing(NEW.replace('match', 'count: 2, match'))
    const shown = add('records', { body: 'c' }, { body: 'c' })
    expect(said(lone(two, all(shown, saveNote), { rows }))).toBe(NO_ROW)
    expect(said(lone(two, all(shown, saveNote, add('note', { id: 4, body: 'c' })), { rows }))).toBe(C)
  })

  test('needs something in common with the row', () => {
    const renamed = viewing(NEW.replace('body', 'text'))
    expect(said(lone(renamed, all(add('records', { text: 'c' }), add('note', { id: 3 })), { rows }))).toBe(
      NO_ROW,
    )
    const partly = viewing(NEW.replace('body: c', 'body: c, text: c'))
    expect(said(lone(partly, all(add('records', { body: 'c', text: 'c' }), saveNote), { rows }))).toBe(C)
  })

  test.each([
    [[], { body: 'c' }, { body: 'x' }, U],
    [['a', 'b'], { a: 1, b: 2, body: 'c' }, { a: 1, b: 3, body: 'c' }, U],
    [['a', 'b'], { a: 1, body: 'c' }, { a: 1, b: 3, body: 'c' }, C],
  ])('pairs a table keyed by %j: the record %j and the row %j', (key, record, row, verdict) => {
    const schema = [{ ...table('note', { a: 'integer', b: 'integer', body: 'text' }), key }]
    const judgment = lone(viewing(NEW), all(add('records', record), add('note', row)), {
      schema,
      rows: { ...rows, note: [] },
    })
    expect(judgment.effects[0].verdict).toBe(verdict)
  })

  test('explains no table that it does not show', () => {
    const verifier = `{kind: surfaces, surfaces: {notes: ${REST}, logs: {kind: rest, base_url: "http://localhost", records_key: logs}}}`
    const contract = reading(
      NEW.replace('match', 'surface: notes, match'),
      DATABASE.replace('note: ""', 'note: notes, patient: notes, log: logs'),
      verifier,
    )
    const options = { rows: { ...rows, logs: [] } }
    expect(said(lone(contract, all(show, saveNote, add('log', { id: 3 })), options))).toBe(
      `${R} | a row was added to log`,
    )
    expect(said(lone(contract, show, options))).toMatch(/no such row was added in note, patient$/)
  })

  test("lets a rule link through columns that only the table's row has", () => {
    const rule = (keys) =>
      `related: [{table: patient, change: changed, link: {id: {same_as: note.patient_id${keys}}}, columns: {notes: {step: 1}}}]`
    const counted = (id) => set('patient', id, { notes: 2 })
    const cases = [
      [
        viewing('{kind: record_deleted, name: note, match: {id: 2}}', rule('')),
        all(drop('records', 2), drop('note', 2)),
      ],
      ...['', ', before: true'].map((keys) => [
        viewing('{kind: field_equals, name: note, match: {id: 2}, field: body, value: x}', rule(keys)),
        all(set('records', 2, { body: 'x' }), set('note', 2, { body: 'x' })),
      ]),
    ]
    for (const [contract, step] of cases) {
      expect([2, 1].map((id) => lone(contract, all(step, counted(id)), { rows }).verdict)).toEqual([C, R])
    }
  })

  test('gives each of several records the columns of its own row', () => {
    const contract = viewing(
      '{kind: record_deleted, name: note, count: 2, match: {id: {one_of: [1, 2]}}}',
      'related: [{table: patient, change: removed, count: {each: note}, link: {id: {item: patient_id}}}]',
    )
    const step = all(...['records', 'note', 'patient'].flatMap((name) => [drop(name, 1), drop(name, 2)]))
    expect(said(lone(contract, step, { rows }))).toBe(C)
  })

  test('counts for the bounds of its table, and for the ids that it chooses', () => {
    const overflow = (added) => reported({ overflow: [{ table: 'note', added, changed: 0, removed: 0 }] })
    expect([1, 2].map((added) => lone(viewing(NEW), all(show, overflow(added)), { rows }).verdict)).toEqual([
      U,
      R,
    ])
    const jump = (table) =>
      reported({ counters: [{ table, column: 'id', before: '0', after: '3', increment: 1 }] })
    const choosing = viewing(
      NEW.replace('body: c', 'body: c, id: 3'),
      'related: [{table: log, change: added, link: {note_id: {same_as: note.id}}}]',
    )
    const step = all(show, saveNote, add('log', { id: 3, note_id: 3 }))
    expect(['note', 'log'].map((table) => lone(choosing, all(step, jump(table)), { rows }).verdict)).toEqual([
      C,
      R,
    ])
  })
})

describe('one row cannot serve a write that reads it through a view and one that reads', () => {
  const [viewed, direct] = [{ contract: viewing(NEW) }, { contract: under(NEW_NOTE) }]
  const once = all(show, saveNote)

  test('its table, in the same window', () =>
    expect(verdictsOf(several([viewed, direct], once, rows))).toEqual([U, U]))

  test('its table, in the next window', () => {
    expect(verdictsOf(several(backToBack(viewed, direct), [idle, once], rows))).toEqual([U, C])
  })

  test('the same list under another name', () => {
    const named = reading(
      NEW.replace('match', 'surface: notes, match'),
      '',
      `{kind: surfaces, surfaces: {notes: ${REST}}}`,
    )
    expect(verdictsOf(several([{ contract: reading(NEW) }, { contract: named }], show, rows))).toEqual([U, U])
  })

  test('though each may edit its own column of one row', () => {
    const body = viewing('{kind: record_updated, match: {id: 1}, columns: {body: x, made: {is: any}}}')
    const state = under(
      '{kind: record_updated, table: note, match: {id: 1}, columns: {state: x, made: {is: any}}}',
    )
    const step = all(set('records', 1, { body: 'x' }), set('note', 1, { body: 'x', state: 'x', made: 1 }))
    expect(verdictsOf(several([{ contract: body }, { contract: state }], step, rows))).toEqual([C, C])
  })

  test('though its row may land late', () => {
    const other = { contract: under(NEW_NOTE.replace('body: c', 'body: d')) }
    expect(
      verdictsOf(
        several(backToBack(viewed, other), [idle, all(once, add('note', { id: 4, body: 'd' }))], rows),
      ),
    ).toEqual([C, C])
  })
})

describe('side records', () => {
  const side = (keys = 'of_field: id') =>
    `side_records: [{surface: log, link_field: note_id, of_surface: note, count: 2, ${keys}}]`
  const logs = (...notes) => add('log', ...notes.map((note_id, id) => ({ id, note_id })))
  const OWED = `${R} | the new record is owed 2 rows in log, and has 1`

  test.each([
    ['as owed', logs(3, 3), C],
    ['too few', logs(3), OWED],
    ['too many', logs(3, 3, 3), `${R} | a row was added to log`],
    ['for another record', logs(3, 1), `${OWED} | a row was added to log`],
    [
      'made of an old row',
      all(logs(3), set('log', 9, { note_id: 3 })),
      `${OWED} | a row of log changed (note_id)`,
    ],
    ['that set more', all(logs(3, 3), set('log', 0, { at: 1 })), `${R} | the new row of log also sets at`],
    ['beside a stray record', all(logs(3, 3), add('note', { id: 4 })), `${R} | a row was added to note`],
  ])('%s', (_, step, verdict) => {
    expect(said(lone(under(NEW_NOTE, side()), all(saveNote, step), { rows: { log: [{ id: 9 }] } }))).toBe(
      verdict,
    )
  })

  test('are missing as a finding, and present as the rows of a rule', () => {
    expect(
      lone(under(NEW_NOTE, side()), all(saveNote, add('log', { id: 1, note_id: 3, at: 1 }))).frame.moves,
    ).toMatchObject([
      { row: false, table: 'log', change: 'missing' },
      { target: true, rule: 'log' },
    ])
  })

  test.each(['state', 'nothing'])('cannot be checked by the field %s, which the record lacks', (field) => {
    expect(said(lone(under(NEW_NOTE, side(`of_field: ${field}`)), all(saveNote, logs(3, 3))))).toBe(
      `${U} | the side records in log could not be checked: the new record has no ${field}`,
    )
  })

  test('are not owed to an edit, nor to a write that failed', () => {
    expect(
      lone(
        under('{kind: field_equals, table: note, match: {id: 1}, field: body, value: x}', side()),
        set('note', 1, { body: 'x' }),
      ).verdict,
    ).toBe(C)
    const failing = under([NEW_NOTE, '{kind: record_deleted, table: patient, match: {id: 1}}'], side())
    expect(lone(failing, saveNote).reasons).toEqual(['patient: the matching row of patient is still there'])
  })

  test('are not met by a row that a rule explains', () => {
    const both = under(NEW_NOTE, [
      side(),
      'related: [{table: log, change: added, link: {note_id: {same_as: note.id}}}]',
    ])
    expect(said(lone(both, all(saveNote, logs(3, 3))))).toBe(OWED)
  })

  test("are owed to each write's own record", () => {
    const writes = ['c', 'd'].map((body) => ({
      contract: under(NEW_NOTE.replace('body: c', `body: ${body}`), side()),
    }))
    const step = all(saveNote, add('note', { id: 4, body: 'd' }), logs(3, 3, 4))
    expect(verdictsOf(several(writes, step))).toEqual([C, U])
  })

  test('may be those of a read, with rows behind them', () => {
    const verifier = `{kind: surfaces, surfaces: {notes: ${REST}, logs: {kind: rest, base_url: "http://localhost", records_key: logs}}}`
    const frame = [
      DATABASE.replace('note: ""', 'note: notes, log: logs'),
      'side_records: [{surface: logs, link_field: note_id, of_surface: notes, of_field: id}]',
    ]
    const owing = (effect) => reading(effect.replace('match', 'surface: notes, match'), frame, verifier)
    const [options, shown] = [
      { schema: tables, rows: { ...rows, logs: [] } },
      add('logs', { id: 0, note_id: 3 }),
    ]
    expect(said(lone(owing(NEW), all(show, saveNote, shown, logs(3)), options))).toBe(C)
    expect(said(lone(owing(NEW), all(show, saveNote), options))).toBe(
      `${R} | the new record is owed 1 record in the read logs, and has 0`,
    )
    expect(lone(owing(NEW), all(show, saveNote, shown), options).verdict).toBe(U)
    expect(lone(owing(NEW), all(show, shown, logs(3)), options).verdict).toBe(U)
  })
})
