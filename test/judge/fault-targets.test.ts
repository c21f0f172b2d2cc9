import { expect, test } from 'vitest'
import { LOOSENESS } from '../../src/prove/faults/fault.js'
import { liveSnapshot } from '../../src/prove/faults/live-snapshot.js'
import { altered, doneTo, strangerValue } from '../../src/prove/faults/moves.js'
import { rowsAfter } from '../../src/model/rows-after.js'
import { fullestView, observe } from '../../src/prove/faults/observe.js'
import { recordFaults } from '../../src/prove/faults/record-faults.js'
import { runFaults } from '../../src/prove/faults/run-faults.js'
import { sweepFaults } from '../../src/prove/faults/sweep.js'
import { toRow } from '../../src/model/json.js'
import { readId } from '../../src/model/observation.js'
import { table } from '../support/timeline.js'
import { add, all, drop, excusing, NEW_NOTE, reading, REST, saveNote, set, under } from './clinic.js'
import { classesOf, contextFor, subjectOf } from './fault-runs.js'

const LINK = 'table: log, link: {note_id: {same_as: note.id}}'
const logged = all(saveNote, add('log', { id: 1, note_id: 3 }))
const details = (faults, kind) => faults.filter(({ fault }) => fault === kind).map(({ detail }) => detail)
const rest = (keys) => REST.replace('}', `, ${keys}}`)
const POST = '{kind: record_written, count_new_only: true, match: {body: {param: body}}}'
const posted = [
  add('records', { id: 3, body: 'c' }),
  { params: { body: 'c', patient: 'p' }, rows: { records: [], others: [] } },
]

test.each([
  [
    'an excuse for another column',
    `related: [{change: added, ${LINK}}], ${excusing('{table: log, columns: [user_id], change: added, relation: target}')}`,
    undefined,
  ],
  [
    'an excuse for another table',
    `related: [{change: added, ${LINK}}], ${excusing('{table: tag, columns: [at], change: added, relation: target}')}`,
    undefined,
  ],
  [
    'once_per another column',
    `related: [{change: added, ${LINK}, count: {exactly: 1, once_per: user_id}}]`,
    undefined,
  ],
  [
    'once_per, in a shared count',
    `related: [{change: added, ${LINK}, count: {exactly: 1, once_per: at}}, {change: changed, ${LINK}, count: {with: log}}]`,
    'it may take any value, once',
  ],
])('%s, and the looseness of a column', (_, frame, looseness) => {
  const faults = sweepFaults(contextFor(under(NEW_NOTE, frame), logged))
  expect(LOOSENESS[faults.find(({ detail }) => detail.startsWith('log.at')).looseness]).toBe(looseness)
})

test("a range loosens an effect's rows, and those of all rules that share it", () => {
  const contract = under(
    NEW_NOTE.replace('match', 'count: {max: 1}, match'),
    `related: [{change: changed, ${LINK}, count: {max: 1}}, {change: added, ${LINK}, count: {with: log}}]`,
  )
  const drops = sweepFaults(contextFor(contract, logged)).filter(({ fault }) => fault === 'drop')
  expect(drops.map(({ looseness }) => looseness)).toEqual(['range', 'range'])
})

test('an input is not loose if a later, strict rule uses it too', () => {
  const frame = `related: [{change: changed, ${LINK}, count: {max: 1}, columns: {at: {is: actor}}}, {change: added, ${LINK}, columns: {user_id: {is: actor}}}]`
  const faults = sweepFaults(
    contextFor(under(NEW_NOTE, frame), all(logged, set('log', 1, { user_id: 7 })), { actor: '7' }),
  )
  expect(faults.at(-1)).toMatchObject({
    fault: 'param',
    detail: 'the run names another actor',
    looseness: undefined,
  })
})

test("a related rule's row gets no record faults, and that rule's terms say what is unchecked", () => {
  const context = contextFor(
    under(NEW_NOTE, `related: [{change: added, ${LINK}, columns: {at: {is: any}}}]`),
    logged,
  )
  expect(details(recordFaults(context), 'duplicate')).toEqual(['note gains a second such record'])
  expect(Object.keys(context.moves[1].terms)).toEqual(['note_id', 'at'])
})

test('a neighbour that moves along moves beside all that the write moved', () => {
  const context = contextFor(under('{kind: record_deleted, table: note, match: {id: 1}}'), drop('note', 1))
  expect(sweepFaults(context).find(({ fault }) => fault === 'repeat').moves).toHaveLength(2)
})

test('a column varies with the actor, and with a param inside a template', () => {
  const contract = under(
    '{kind: record_updated, table: note, match: {id: 1}, columns: {made: {is: actor}, body: {template: "re {text}"}}}',
  )
  const context = contextFor(contract, set('note', 1, { made: 7, body: 're x' }), {
    actor: '7',
    params: { text: 'x' },
  })
  expect(details(recordFaults(context), 'partial')).toEqual([
    'note.made keeps its old value',
    'note.body keeps its old value',
  ])
})

test('the fault for a removal is an edit of a column outside the key, which the check can see', () => {
  const options = { schema: [table('note', { body: 'text', id: 'integer' })] }
  const faults = recordFaults(
    contextFor(under('{kind: record_deleted, table: note, match: {id: 1}}'), drop('note', 1), options),
  )
  expect(faults[1].moves).toMatchObject([{ change: { change: 'changed', columns: ['body'] } }])
  expect(faults.at(-1)).toMatchObject({ fault: 'stale', blindness: undefined })
})

test('a lost text leaves a removed row, and an equal flag, as they are', () => {
  const contract = under([
    NEW_NOTE.replace('body: c', 'body: {param: body}, state: {param: on}'),
    '{kind: record_deleted, table: patient, match: {id: 1}}',
    '{kind: record_written, table: tag, match: {name: true}}',
  ])
  const step = all(
    add('note', { id: 3, body: 'c', state: true }),
    drop('patient', 1),
    add('tag', { name: true }),
  )
  const context = contextFor(contract, step, { params: { body: 'c', on: true } })
  const others = recordFaults(context)
    .slice(1, 3)
    .map(({ moves }) => moves.slice(1))
  expect(others).toEqual([context.moves.slice(1), context.moves.slice(1)])
})

test("a term that adds a value of the run to the read's scope sets the record apart, and so does the actor", () => {
  const scoped = rest('records_path: "/{p}", path_params: {p: {param: patient}}')
  const blindness = (term, body, verifier) =>
    recordFaults(
      contextFor(
        reading(POST.replace('{param: body}', term), '', verifier),
        add('records', { id: 3, body }),
        {
          ...posted[1],
          actor: '7',
        },
      ),
    ).at(-1).blindness
  expect([
    blindness('{template: "{patient}{body}"}', 'pc', scoped),
    blindness('{is: actor}', '7', REST),
  ]).toEqual([undefined, undefined])
})

test("a named reference of a read's record is its parent", () => {
  const contract = reading(POST.replace('match: {', 'match: {patient: {param: patient}, '))
  const context = contextFor(contract, add('records', { id: 3, body: 'c', patient: 'p' }), posted[1])
  expect(details(sweepFaults(context), 'reparent')).toEqual([
    'the added record of the read gets another patient',
  ])
})

test('each read has the identity that one of its own effects names, and an empty one can be harmed', () => {
  const verifier = `{kind: surfaces, surfaces: {a: ${REST}, b: ${rest('records_key: others')}}}`
  const contract = reading(
    [
      POST.replace('match', 'surface: a, match'),
      POST.replace('match', 'surface: a, identity_field: body, match'),
    ],
    '',
    verifier,
  )
  expect(contextFor(contract, ...posted).places.map(({ key }) => key)).toEqual([['body'], ['id']])
  expect(
    classesOf(contract, ...posted)
      .filter(({ fault }) => fault === 'changed')
      .map(({ reasons }) => reasons.at(-1)),
  ).toEqual(['a record of the read a changed (id)', 'a record of the read b changed (value)'])
})

test('a view shows a fault without the fields that it drops, as the fullest view that it is part of does', () => {
  const views = { none: 'id, body', text: 'id, etag', keys: 'body' }
  const verifier = `{kind: surfaces, surfaces: {${Object.entries(views).map(([name, fields]) => `${name}: ${rest(`records_drop_fields: [${fields}]`)}`)}}}`
  const contract = reading('{kind: record_written, surface: keys, match: {id: 3}}', '', verifier)
  expect(Object.keys(views).map((name) => fullestView(contract, name))).toEqual(['keys', 'text', 'keys'])
  const context = contextFor(contract, ...posted)
  expect(observe(context, context).surfaces[0].none).toEqual({ before: { rows: [] }, after: { rows: [{}] } })
})

test('a fault that cannot be tried is untestable in the sweep too', () => {
  const contract = under(
    '{kind: record_written, table: note, count_new_only: true, match: {patient_id: {lookup: patient.id, where: {code: {param: code}}}}}',
  )
  const {
    image: snapshot,
    observation,
    write,
  } = subjectOf(contract, add('note', { id: 3, patient_id: 1 }), {
    params: { code: 'ann' },
  })
  const read = { table: 'patient', where: { code: ['ann'] } }
  const { sweep } = runFaults({
    write,
    observation: { ...observation, reads: { [readId(read)]: snapshot.answer(read, []) } },
  })
  expect(sweep.at(-1)).toMatchObject({ result: 'untestable', reasons: ['the run did not make this read'] })
})

test('a live read pairs rows by their key', () => {
  const [old, edited] = [
    { id: 1, v: 'a' },
    { id: 1, v: 'b' },
  ].map(toRow)
  const period = {
    tables: [
      { name: 'u', key: ['v'] },
      { name: 't', key: ['id'] },
    ],
    changes: [],
  }
  const snapshot = liveSnapshot({
    periods: [period],
    reads: { [readId({ table: 't', where: {} })]: { rows: [old] } },
  })
  expect(snapshot.answer({ table: 't', where: {} }, [{ table: 't', before: edited }])).toEqual({ rows: [] })
})

test('of equal rows with no key, one leaves at a time', () => {
  const row = toRow({ name: 'x' })
  expect(rowsAfter({ key: [] }, [row, row], [{ before: row }])).toEqual([row])
})

test("another value has its column's type, a stranger's is never NULL, and a neighbour's edit starts from its own value", () => {
  const schema = table('note', { body: 'text', done: 'boolean' })
  const place = { name: 'note', table: schema, key: ['id'], rows: () => [{ body: null }, { body: 'b' }] }
  expect(altered(place, { body: null, done: null }, ['body', 'done'])).toEqual({ body: 'other', done: true })
  expect(strangerValue({ moves: [] }, place, { body: 'c' }, 'body')).toBe('b')
  const [{ change }] = doneTo(
    { place, change: { after: { id: '1', body: 'x' }, columns: ['body'] } },
    { id: '2', body: 'b' },
  )
  expect([change.before.body, change.after.body]).toEqual(['b', 'x'])
})
