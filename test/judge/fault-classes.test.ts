import { describe, expect, test } from 'vitest'
import { collateralFaults } from '../../src/prove/faults/collateral-faults.js'
import { judgeAnswered } from '../../src/prove/faults/observe.js'
import { recordFaults } from '../../src/prove/faults/record-faults.js'
import { runFaults } from '../../src/prove/faults/run-faults.js'
import { faultContextOf } from '../../src/prove/faults/fault-context.js'
import { toPlain } from '../../src/model/json.js'
import { table } from '../support/timeline.js'
import { add, all, drop, idle, NEW_NOTE, reading, REST, saveNote, set, tables, under } from './clinic.js'
import { classesOf, subjectOf } from './fault-runs.js'

const CREATE =
  '{kind: record_written, name: note, table: note, count_new_only: true, match: {body: {param: body}, patient_id: {lookup: patient.id, where: {code: {param: code}}}}}'
const created = add('note', { id: 3, body: 'c', patient_id: 1 })
const params = { body: 'c', code: 'ann', id: 1, state: 'done' }
const line = ({ fault, detail, result }) => `${fault}: ${detail}: ${result}`

/** The faults of one class, each as all the rows that it moves: `+added`, `-removed` or `~edited`, and their values. */
function movesIn(kind, contract, step, options) {
  const subject = subjectOf(contract, step, { params, ...options })
  const { observation } = judgeAnswered(subject.write, subject.observation, (read) =>
    subject.image.answer(read, subject.observation.periods[0].changes),
  )
  const context = faultContextOf({ ...subject, observation }, subject.image)
  const spell = ({ change: { table, before, after } }) => {
    const values = Object.values(after ?? before).map((value) => String(toPlain(value) ?? '-'))
    return `${before && after ? '~' : after ? '+' : '-'}${table}(${values})`
  }
  const faults = [...recordFaults(context), ...collateralFaults(context)].filter(
    ({ fault }) => fault === kind,
  )
  return faults.map(({ moves }) => moves.map(spell).join(' '))
}

describe('a new row', () => {
  test('meets every class, in each table that the check names and in one other', () => {
    expect(classesOf(under(CREATE), created, { params }).map(line)).toEqual([
      'no_persist: nothing is stored: caught',
      'partial: note.body is left empty: caught',
      'duplicate: note gains a second such record: caught',
      'wrong_record: the record lands with another note.patient_id: caught',
      'stale: the save lands, and its nearest neighbour in note is lost: caught',
      ...['note', 'patient', 'log'].map(
        (name) => `collateral_unaudited: a stray row lands in ${name}: caught`,
      ),
      ...['note', 'patient', 'log'].map((name) => `changed: another row of ${name} is edited: caught`),
      ...['note', 'patient', 'log'].map((name) => `deleted: another row of ${name} is removed: caught`),
    ])
  })

  test.each([
    ['no_persist', ['']],
    ['partial', ['+note(3,1,,-,-)']],
    ['duplicate', ['+note(3,1,c,-,-) +note(7922,1,c,-,-)']],
    ['wrong_record', ['+note(3,2,c,-,-)']],
    ['stale', ['+note(3,1,c,-,-) -note(1,1,a,open,-)']],
    [
      'collateral_unaudited',
      [
        '+note(15839,7920,7xa,7xopen,7919)',
        '+patient(15839,7xann,7920,7924)',
        '+log(15838,7919,7919,7919)',
      ].map((move) => `+note(3,1,c,-,-) ${move}`),
    ],
    [
      'changed',
      ['~note(1,7920,7xa,7xopen,7919)', '~patient(1,7xann,7920,7924)', '~log(15838,15838,15838,15838)'].map(
        (move) => `+note(3,1,c,-,-) ${move}`,
      ),
    ],
  ])('%s moves %j', (kind, moves) => expect(movesIn(kind, under(CREATE), created)).toEqual(moves))

  test('loses a text in its copies too, and a number only in itself', () => {
    const contract = under(
      NEW_NOTE.replace('body: c', 'body: {param: body}, made: {param: id}, state: {param: blank}'),
      'related: [{table: tag, change: added, link: {note_id: {same_as: note.id}}, columns: {name: {same_as: note.body}, made: 1}}]',
    )
    const step = all(
      add('note', { id: 3, body: 'c', made: 1, state: '' }),
      add('tag', { note_id: 3, name: 'c', made: 1 }),
    )
    expect(movesIn('partial', contract, step, { params: { ...params, blank: '' } })).toEqual([
      '+note(3,-,,,1) +tag(3,,1)',
      '+note(3,-,c,,-) +tag(3,c,1)',
    ])
  })

  const foreign = [{ ...tables[0], foreignKeys: [{ columns: ['patient_id'] }] }]
  test.each([
    ['the actor', 'patient_id: {is: actor}, body: {param: body}', {}, ['+note(3,2,c,-,-)']],
    [
      'a foreign key',
      'patient_id: {param: id}, body: {param: body}',
      { schema: foreign },
      ['+note(3,2,c,-,-)'],
    ],
    ['no fixed foreign key', 'patient_id: 1, body: {param: body}', { schema: foreign }, ['+note(3,1,a,-,-)']],
    [
      'each identifier',
      'patient_id: {param: id}, body: {param: body}',
      {},
      ['+note(3,2,c,-,-)', '+note(3,1,a,-,-)'],
    ],
    [
      'a made-up value, where no row has another',
      'patient_id: 1, body: {param: body}',
      { rows: { note: [{ id: 1 }, { id: 2, body: 'c' }] } },
      ['+note(3,1,7xc,-,-)'],
    ],
    [
      "a made-up value, where another row's only looks different",
      'patient_id: 1, body: {param: body}',
      { rows: { note: [{ id: 1, body: ' C' }] } },
      ['+note(3,1,7xc,-,-)'],
    ],
    ['nothing, where nothing varies', 'patient_id: 1, body: c', {}, []],
  ])('lands as the wrong record by %s', (_, match, options, moves) => {
    expect(
      movesIn('wrong_record', under(NEW_NOTE.replace('body: c', match)), created, { actor: '1', ...options }),
    ).toEqual(moves)
  })

  test('lands as the wrong record by free text only if it has no identifier', () => {
    const step = add('note', { id: 3, body: 'c d', state: 'done' })
    const wrong = (match) =>
      movesIn('wrong_record', under(NEW_NOTE.replace('body: c', match)), step, {
        params: { ...params, body: 'c d' },
      })
    expect(wrong('body: {param: body}, state: {param: state}')).toEqual(['+note(3,-,c d,open,-)'])
    expect(wrong('body: {param: body}, state: done')).toEqual(['+note(3,-,a,done,-)'])
  })

  test('gets one fault for each effect, however many rows the effect has', () => {
    const contract = under([
      '{kind: record_written, table: log, count: {each: {param: users}}, match: {user_id: {item}}}',
      CREATE,
    ])
    const step = all(created, add('log', { id: 1, user_id: 1 }, { id: 2, user_id: 2 }))
    expect(movesIn('partial', contract, step, { params: { ...params, users: [1, 2] } })).toEqual([
      '+note(3,1,,-,-) +log(1,-,1,-) +log(2,-,2,-)',
      '+note(3,1,c,-,-) +log(1,-,-,-) +log(2,-,2,-)',
    ])
  })
})

describe('an older row', () => {
  const UPDATE = under(
    '{kind: record_updated, table: note, match: {id: {param: id}}, columns: {state: {param: state}, body: {param: old, default: a}}}',
  )
  const DELETE = under('{kind: record_deleted, table: note, match: {id: {param: id}}}')
  const [edit, removal] = [set('note', 1, { state: 'done' }), drop('note', 1)]
  const alone = { rows: { note: [{ id: 1, patient_id: 1, body: 'a', state: 'open' }] } }
  const near = {
    rows: {
      note: [
        ...alone.rows.note,
        { id: 2 },
        { id: 3, patient_id: 1, state: 'done' },
        { id: 4, patient_id: 1 },
      ],
    },
  }

  test.each([
    [
      'edited',
      UPDATE,
      edit,
      [
        'note.state keeps its old value',
        'note gains a second such record',
        'another record of note is edited instead',
      ],
    ],
    [
      'removed',
      DELETE,
      removal,
      [
        'the record of note is edited, and not removed',
        'a second record of note is removed',
        'another record of note is removed instead',
      ],
    ],
  ])('that is %s meets every class, with a neighbour or a made-up one', (_, contract, step, details) => {
    for (const options of [{}, alone]) {
      const faults = classesOf(contract, step, { params, ...options })
      expect(faults.slice(1, 4).map(line)).toEqual(
        ['partial', 'duplicate', 'wrong_record'].map((fault, at) => `${fault}: ${details[at]}: caught`),
      )
      expect(faults.filter(({ result }) => result !== 'caught')).toEqual([])
    }
  })

  test.each([
    ['partial', UPDATE, edit, {}, ['']],
    ['wrong_record', UPDATE, edit, {}, ['~note(2,2,b,done,-)']],
    ['wrong_record', UPDATE, edit, near, ['~note(3,1,-,done,-)']],
    ['wrong_record', UPDATE, edit, alone, ['~note(15839,1,7xa,done,-)']],
    ['partial', DELETE, removal, {}, ['~note(1,1,a,open,7919)']],
    ['duplicate', DELETE, removal, {}, ['-note(1,1,a,open,-) -note(2,2,b,open,-)']],
    ['stale', DELETE, removal, near, ['-note(1,1,a,open,-) -note(3,1,-,done,-)']],
  ])('%s, case %#', (kind, contract, step, options, moves) =>
    expect(movesIn(kind, contract, step, options)).toEqual(moves),
  )
})

describe('harm to other rows', () => {
  const harmed = (frame, options) =>
    classesOf(under(NEW_NOTE, frame), saveNote, options)
      .filter(({ fault }) => fault === 'changed')
      .map(line)
  const edits = (...names) => names.map((name) => `changed: another row of ${name} is edited: caught`)

  test('goes to a table that has rows, and to none that is left out', () => {
    expect(harmed('', { schema: [tables[0], tables[2], tables[1]] })).toEqual(edits('note', 'patient'))
    expect(harmed('database: {allow_tables: [patient]}')).toEqual(edits('note', 'log'))
    expect(harmed('', { schema: [tables[0]] })).toEqual(edits('note'))
  })

  test('spares ignored and computed columns, and takes the key if nothing else is left', () => {
    const schema = [
      tables[0],
      table('patient', { id: 'integer', code: 'text', seen: 'integer' }, { code: { kind: 'computed' } }),
    ]
    const editOf = (frame) => movesIn('changed', under(NEW_NOTE, frame), saveNote, { schema })[1]
    expect(editOf('')).toBe('+note(3,-,c,-,-) ~patient(1,ann,7924)')
    expect(editOf('database: {ignore_columns: {"*": [seen]}}')).toBe(
      '+note(3,-,c,-,-) -patient(1,ann,5) +patient(7920,ann,5)',
    )
  })
})

describe('the report', () => {
  test('opens with the clean write, and says why each fault was caught', () => {
    const { clean, faults, sweep } = runFaults(subjectOf(under(NEW_NOTE), [idle, saveNote]), { sweep: false })
    expect([clean.verdict, sweep]).toEqual(['CONFIRMED', []])
    expect(faults.slice(0, 3)).toEqual([
      {
        fault: 'ok',
        detail: 'the save as it was made',
        correctSave: true,
        checkPassed: true,
        reasons: [],
        result: 'clean pass',
      },
      {
        fault: 'no_persist',
        detail: 'nothing is stored',
        correctSave: false,
        checkPassed: false,
        reasons: ['note: note has 0 new matching rows, not 1'],
        result: 'caught',
      },
      {
        fault: 'partial',
        detail: 'this write offers nothing to apply it to',
        correctSave: false,
        checkPassed: false,
        reasons: [],
        result: 'untestable',
      },
    ])
  })

  test('tests nothing if the clean write is stopped', () => {
    const { faults, sweep } = runFaults(subjectOf(under(NEW_NOTE), idle))
    expect(faults[0]).toMatchObject({ checkPassed: false, result: 'false stop' })
    expect(faults.slice(1).map(line)).toEqual(
      [
        'no_persist',
        'partial',
        'duplicate',
        'wrong_record',
        'stale',
        'collateral_unaudited',
        'changed',
        'deleted',
      ].map((fault) => `${fault}: the correct save does not pass: untestable`),
    )
    expect(sweep).toEqual([])
  })

  test('does not count a doubt as a catch', () => {
    const contract = under('{kind: record_updated, table: note, match: {id: 1}, columns: {made: {is: any}}}')
    expect(classesOf(contract, set('note', 1, { made: 1 }))[0]).toMatchObject({
      result: 'untestable',
      checkPassed: false,
    })
  })

  test('does not count a fault whose rows the recording lacks', () => {
    const subject = subjectOf(under(CREATE), created, { params })
    const answer = (read, changes) =>
      changes.some(({ table }) => table === 'patient')
        ? { gap: 'not recorded' }
        : subject.image.answer(read, changes)
    const { faults } = runFaults({ ...subject, image: { ...subject.image, answer } }, { sweep: false })
    expect(
      faults
        .filter(({ result }) => result === 'untestable')
        .map(({ detail, reasons }) => [/patient/.test(detail), ...reasons]),
    ).toEqual(Array(3).fill([true, 'not recorded']))
  })

  test('does not count a made-up row that stops the clean write too', () => {
    const only = under(
      '{kind: record_written, table: note, match: {state: done}, columns: {body: {param: body}}}',
    )
    const stale = classesOf(only, add('note', { id: 3, body: 'c', state: 'done' }), {
      params,
      rows: { note: [] },
    }).find(({ fault }) => fault === 'stale')
    expect(stale).toMatchObject({
      result: 'untestable',
      reasons: ['there is no other row, and none can be made up'],
    })
  })

  test('misses a stale save where nothing sets the record apart', () => {
    const stale = (contract, step) =>
      classesOf(contract, step, { params }).filter(({ fault }) => fault === 'stale')
    expect(stale(under(NEW_NOTE), saveNote)).toMatchObject([
      {
        result: 'MISSED',
        reasons: ['the selector holds no value of the run that tells this record from its neighbours'],
      },
    ])
    const child = under([
      CREATE,
      '{kind: record_written, table: log, count_new_only: true, match: {note_id: {same_as: note.id}, at: 1}}',
    ])
    expect(
      stale(child, all(created, add('log', { id: 1, note_id: 3, at: 1 }))).map(({ result }) => result),
    ).toEqual(['caught', 'caught'])
  })
})

describe('a read', () => {
  const records = [
    { id: 1, patientId: 'p2', body: 'a' },
    { id: 2, patientId: 'p3', body: 'b' },
  ]
  const POST = '{kind: record_written, count_new_only: true, match: {body: {param: body}}}'
  const post = add('records', { id: 3, patientId: 'p1', body: 'c' })
  const options = { params: { ...params, patient: 'p1' }, rows: { records } }
  const SCOPED = [
    '{kind: rest, base_url: "http://localhost", records_path: "/{p}", path_params: {p: {param: patient}}}',
    '{kind: fhir, base_url: "http://localhost", search_params: {p: {param: patient}}}',
    '{kind: sql, url: app.db, sql_query: "SELECT :p", sql_query_params: {p: {param: patient}}}',
  ]
  const missed = (contract, more) =>
    classesOf(contract, post, { ...options, completeRead: true, ...more }).filter(
      ({ result }) => result !== 'caught',
    )

  test('misses what it does not name, and what it does not cover', () => {
    expect(classesOf(reading(POST), post, options).map(line)).toEqual([
      'no_persist: nothing is stored: caught',
      'partial: body of the read is left empty: caught',
      'duplicate: the read gains a second such record: caught',
      'wrong_record: the record lands with another patientId of the read: MISSED',
      'stale: the save lands, and its nearest neighbour in the read is lost: caught',
      'collateral_unaudited: a stray record lands in the read: caught',
      'collateral_unaudited: a stray row lands in a table that no read covers: MISSED',
      'changed: another record of the read is edited: caught',
      'deleted: another record of the read is removed: caught',
    ])
  })

  test('misses nothing if it names the parent, is declared complete, and even if it is empty', () => {
    const named = reading(
      POST.replace('match: {', 'match: {patientId: {param: patient}, '),
      'ignore_fields: [seen]',
    )
    expect([missed(named), missed(named, { rows: { records: [] } })]).toEqual([[], []])
    expect(
      movesIn('changed', named, post, { ...options, rows: { records: [{ id: 1, body: 'a', seen: 1 }] } }),
    ).toEqual(['+(3,p1,c) ~(1,7xa,1)'])
  })

  test.each(SCOPED)('scoped as %s needs no parent, but more than its scope', (verifier) => {
    expect(missed(reading(POST, '', verifier))).toEqual([])
    const scopeOnly = reading(
      '{kind: record_written, count_new_only: true, match: {patientId: {param: patient}}}',
      '',
      verifier,
    )
    expect(missed(scopeOnly).at(-1)).toMatchObject({ fault: 'stale', result: 'MISSED' })
  })

  test('from a demonstration must tell its record from the older ones', () => {
    const named = reading(POST.replace('match: {', 'match: {patientId: {param: patient}, '))
    const beside = (older, demonstration) =>
      missed(named, { demonstration, rows: { records: [records[0], { id: 2, ...older }] } }).flatMap(
        ({ reasons }) => reasons,
      )
    expect(beside({ patientId: 'p1', body: 'c' }, true)).toEqual([
      'the selector cannot tell the record from an older one',
    ])
    expect(beside({ patientId: 'p1', body: 'c' }, false)).toEqual([])
    expect(beside({ patientId: 'p1', body: 'x' }, true)).toEqual([])
  })

  test.each([
    [
      {
        note_id: 1,
        owner: 1,
        'subject.reference': 'x',
        subject: 'x',
        empty_id: '',
        note_idea: 1,
        subjects: 1,
        outpatient: 1,
      },
      ['note_id', 'subject.reference', 'subject'],
    ],
    [{ owner: 1 }, ['body']],
  ])('with the fields %j goes to the wrong record by %j', (fields, wrong) => {
    const faults = classesOf(
      reading(POST, 'identity_field: row_id'),
      add('records', { row_id: 1, body: 'c', ...fields }),
      { params, rows: { records: [] } },
    )
    expect(
      faults.filter(({ fault }) => fault === 'wrong_record').map(({ detail }) => detail.split(' ')[5]),
    ).toEqual(wrong)
  })

  test.each([
    [
      'its identity field',
      POST.replace('match', 'identity_field: body, match'),
      records,
      '+(3,p1,c) +(3,p1,7xc)',
    ],
    ['no key, if a record lacks one', POST, [{ body: 'a' }], '+(3,p1,c) +(3,p1,c)'],
  ])('gives a duplicate %s', (_, effect, before, moves) => {
    expect(movesIn('duplicate', reading(effect), post, { rows: { records: before } })).toEqual([moves])
  })

  test('and its twin take each fault together, apart from another read', () => {
    const other = '{kind: rest, base_url: "http://localhost", records_key: others}'
    const dropping = (fields) =>
      `{kind: rest, base_url: "http://localhost", records_drop_fields: [${fields}]}`
    const verifier = `{kind: surfaces, surfaces: {bare: ${dropping('id')}, full: ${REST}, other: ${other}}}`
    const contract = reading(
      POST.replace('match: {', 'surface: full, match: {patientId: {param: patient}, '),
      '',
      verifier,
    )
    const faults = classesOf(contract, post, {
      ...options,
      completeRead: true,
      rows: { records, others: [] },
    })
    expect(faults.filter(({ fault }) => fault === 'deleted').map(({ reasons }) => reasons)).toEqual([
      ['a record was removed from the read bare', 'a record was removed from the read full'],
      ['a record was removed from the read other'],
    ])
  })
})
