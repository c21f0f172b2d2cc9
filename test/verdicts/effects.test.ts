import { describe, expect, test } from 'vitest'
import { engines } from '../support/databases.js'
import {
  expectCollateral,
  expectConfirmed,
  expectIndeterminate,
  expectRefuted,
  load,
  param,
} from './check.js'
import * as sql from './clinic.js'
import { clinic, SAVE } from './clinic.js'
import { fhirApp } from './fhir-app.js'
import { match, noteWritten, params, restApp } from './rest-app.js'

const nothing = () => {}
const numbered = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}${index}`)
const written = (fields) => ({ effects: [{ ...noteWritten, match: { ...match, ...fields } }] })

test('six wanted rows arrive with 31 unwanted ones', async () => {
  const app = await restApp()
  const wanted = numbered(6, 'wanted')
  const new_records = wanted.map((note) => ({ note }))
  const effect = { kind: 'exact_new_set', match: { patient: 'p1' }, new_records, expected_count: 6 }
  const save = (notes) =>
    app.check(() => notes.forEach((note) => app.add({ patient: 'p1', note })), { effects: [effect] })
  expectConfirmed(await save(wanted))
  expectRefuted(await save([...wanted, ...numbered(31, 'unwanted')]), 'conflicting', { observedCount: 37 })
})

describe('nothing is written, but an old record fits', () => {
  test.each([
    ['effects', { effects: [noteWritten] }],
    ['record', { record: { match: ['patient', 'note'], fields: { patient: 'patient', note: 'note' } } }],
  ])('over REST, spelt as %s', async (_spelling, contract) => {
    const app = await restApp()
    expectConfirmed(await app.check(() => app.add(), contract))
    const result = await app.check(nothing, contract)
    expectRefuted(result, 'absent')
    expect(result.outcome).toBe('halted_before_effect')
  })

  test.each(engines)('on %s', async (engine) => {
    const app = await clinic(engine)
    expectConfirmed(await app.check(SAVE))
    expectRefuted(await app.check(nothing), 'absent')
  })
})

test("the selector omits the patient and fits someone else's row", async () => {
  const app = await restApp()
  const contract = { record: { match: ['note'], fields: { patient: 'patient', note: 'note' } } }
  const check = (note, write) => app.check(write, contract, { patient: 'p1', note })
  expectConfirmed(await check('calm', () => app.add()))
  expectRefuted(await check('old', nothing), 'absent')
  expectRefuted(await check('pale', () => app.add({ patient: 'p2', note: 'pale' })), 'conflicting', {
    kind: 'field_equals',
  })
})

test("someone else's row is edited until it fits a selector that is not new-only", async () => {
  const app = await clinic('sqlite')
  const { patient_id, body } = sql.match
  const upsert = { ...sql.noteWritten, count_new_only: false, match: { patient_id }, columns: { body } }
  const save = (write, patient, text) => app.check(write, { effects: [upsert] }, { patient, body: text })
  expectConfirmed(await save(SAVE, '1', 'calm'))
  expectConfirmed(await save("UPDATE notes SET body = 'pale' WHERE id = 2", '1', 'pale'))
  const result = await save("UPDATE notes SET patient_id = 3, body = 'calm' WHERE id = 1", '3', 'calm')
  expectCollateral(result, { table: 'notes', change: 'changed', columns: ['patient_id'] })
})

test("the new record repeats an old one's key in other casing", async () => {
  const app = await restApp([{ id: 1, email: 'ANN@example.org' }])
  const contract = { record: { match: ['email'], fields: { email: 'email' }, duplicate_key: ['email'] } }
  const save = (email) => app.check(() => app.add({ email }), contract, { email })
  expectConfirmed(await save('bo@example.org'))
  expectRefuted(await save('ann@example.org'), 'conflicting')
})

describe.each(['', 'None', 'null'])('NULL is stored where "%s" was expected', (note) => {
  test('over REST', async () => {
    const app = await restApp()
    const save = (stored) =>
      app.check(() => app.add({ ...params, note: stored }), undefined, { ...params, note })
    expectConfirmed(await save(note))
    expectRefuted(await save(null), 'conflicting')
  })

  test.each(engines)('on %s', async (engine) => {
    const app = await clinic(engine)
    const insert = (body) => () => app.exec('INSERT INTO notes (patient_id, body) VALUES (1, ?)', [body])
    const given = { patient: '1', body: note }
    expectConfirmed(await app.check(insert(note), {}, given))
    const result = await app.check(insert(null), {}, given)
    expect(result).toMatchObject({ verdict: 'REFUTED', effects: [{ verdict: 'REFUTED', observedCount: 0 }] })
  })
})

test('a misspelt field is absent, which is not null', async () => {
  const app = await restApp()
  const save = (fields) =>
    app.check(() => app.add({ ...params, ...fields }), written({ ends: param('ends') }), {
      ...params,
      ends: null,
    })
  expectConfirmed(await save({ ends: null }))
  const result = await save({ end: null })
  expect(result).toMatchObject({ verdict: 'REFUTED', effects: [{ verdict: 'REFUTED', observedCount: 0 }] })
})

describe('a mistyped FHIR path makes every record look null', () => {
  const paths = (reason) => ({ note: 'valueString', reason })
  const reasoned = { dataAbsentReason: { text: 'asked' } }

  test('where null is expected', async () => {
    const app = await fhirApp()
    const save = (id, path, reason) =>
      app.check(() => app.add(id, 7, id, reasoned), {
        field_paths: paths(path),
        match: { note: id, reason: param('reason') },
        params: { reason },
      })
    expectConfirmed(await save('b', 'dataAbsentReason.text', 'asked'))
    expectIndeterminate(await save('c', 'dataAbsentReasn.text', null), /reason/)
  })

  test('where no record may have the value', async () => {
    const app = await fhirApp()
    app.add('b', 7, 'old', reasoned)
    const absent = (path, reason) =>
      app.check(nothing, {
        field_paths: paths(path),
        match: { reason },
        effect: { count_new_only: false, expected_count: 0 },
      })
    expectConfirmed(await absent('dataAbsentReason.text', 'masked'))
    expectIndeterminate(await absent('dataAbsentReasn.text', 'asked'), /reason/)
  })
})

test('250 is expected and $1,250.00 is stored', async () => {
  const app = await restApp()
  const contract = written({ fee: { param: 'fee', kind: 'currency' } })
  const save = (fee) => app.check(() => app.add({ ...params, fee }), contract, { ...params, fee: '250' })
  expectConfirmed(await save('$250.00'))
  const result = await save('$1,250.00')
  expect(result).toMatchObject({ verdict: 'REFUTED', effects: [{ verdict: 'REFUTED', observedCount: 0 }] })
})

test.each(engines)('on %s: a numeric column returns 2.00 for 2', async (engine) => {
  const app = await clinic(engine)
  const save = 'INSERT INTO billing (amount) VALUES (2.00)'
  const effect = { kind: 'record_written', count_new_only: true, match: { amount: param('amount') } }
  const byQuery = { verifier: app.sql('SELECT id, amount FROM billing'), effects: [effect] }
  expectConfirmed(await app.check(save, { effects: [{ ...effect, table: 'billing' }] }, { amount: '2' }))
  expectConfirmed(await app.checkWith(save, byQuery, { amount: '2' }))
})

test('the app capitalises a value, and the contract says so', async () => {
  const app = await restApp()
  const contract = written({ city: { param: 'city', stored: 'capitalize_words' } })
  const save = (city) =>
    app.check(() => app.add({ ...params, city }), contract, { ...params, city: 'new york' })
  expectConfirmed(await save('New York'))
  expect((await save('NEW YORK')).effects).toMatchObject([{ verdict: 'REFUTED' }])
})

test.each([[[]], [undefined]])('a contract whose effects are %j is refused', async (effects) => {
  const { verifier } = await restApp()
  await expect(load({ verifier, effects })).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringMatching(/effect/),
  })
})

describe('an identical row with no id is seen as new', () => {
  test('over REST', async () => {
    const app = await restApp([params])
    expectConfirmed(await app.check(() => app.records.push(params)))
    expectRefuted(await app.check(nothing), 'absent')
  })

  test.each(engines)('on %s', async (engine) => {
    const save = "INSERT INTO jots VALUES (1, 'calm');"
    const app = await clinic(engine, `CREATE TABLE jots (patient_id INTEGER, body TEXT); ${save}`)
    const keys = { effects: [{ ...sql.noteWritten, table: 'jots' }] }
    expectConfirmed(await app.check(save, keys))
    expectRefuted(await app.check(save + save, keys), 'conflicting', { observedCount: 2 })
  })
})

describe('a written field has no expected value', () => {
  test('a value that the map lacks is undecided', async () => {
    const app = await restApp()
    const contract = written({ sex: { param: 'sex', map: { female: 'F' } } })
    const save = (sex, stored) =>
      app.check(() => app.add({ ...params, sex: stored }), contract, { ...params, sex })
    expectConfirmed(await save('female', 'F'))
    expectIndeterminate(await save('other', 'other'), /map/)
  })

  test('a missing param is refused before the write', async () => {
    const app = await restApp([])
    await expect(app.check(() => app.add(), undefined, { patient: 'p1' })).rejects.toThrow(/note/)
    expect(app.records).toEqual([])
  })

  test('a field_equals with no value is refused', async () => {
    const { verifier } = await restApp()
    await expect(
      load({ verifier, effects: [{ kind: 'field_equals', match, field: 'sex' }] }),
    ).rejects.toThrow(/value/)
  })
})

test('the bad result is the last of 303', async () => {
  const app = await restApp()
  const notes = numbered(303, 'n')
  const contract = { effects: notes.map((note) => ({ ...noteWritten, match: { note } })) }
  const save = (saved) => app.check(() => saved.forEach((note) => app.add({ note })), contract)
  expectConfirmed(await save(notes))
  const result = await save(notes.slice(0, -1))
  expectRefuted(result, 'absent')
  expect(result.effects.findIndex(({ verdict }) => verdict !== 'CONFIRMED')).toBe(302)
})

test('an outcome that the contract does not list never passes', async () => {
  const app = await clinic('sqlite')
  const keys = { effects: [{ ...sql.noteWritten, requires: { outcome: 'filed' } }] }
  expectConfirmed(await app.check(SAVE, keys, { ...sql.params, outcome: 'filed' }))
  expectIndeterminate(await app.check(SAVE, keys, { ...sql.params, outcome: 'parked' }), /outcome/)
})

test('the read shows the record, but from a decoy of the table', async () => {
  const db = await clinic('sqlite')
  const decoy = await restApp([{ id: 1, patient_id: 2, body: 'old', flag: null }])
  const contract = {
    effects: [{ ...noteWritten, match: sql.match }],
    frame: { database: db.frameDatabase({ views: { notes: '' } }) },
  }
  const show = (id) => decoy.records.push({ id, patient_id: 1, body: 'calm', flag: null })
  expectConfirmed(await decoy.check(() => db.exec(SAVE).then(() => show(2)), contract, sql.params))
  expectIndeterminate(await decoy.check(() => show(3), contract, sql.params), /notes/)
})

test('an outer join hides a value, so a null expectation would hold', async () => {
  const app = await clinic('sqlite')
  const query = `SELECT n.id, n.body, b.amount FROM notes n
    LEFT JOIN billing b ON b.note_id = n.id AND b.amount < 100`
  const effects = [{ ...noteWritten, match: { body: param('body'), amount: param('amount') } }]
  const save = (stored, amount) =>
    app.checkWith(
      `${SAVE} INSERT INTO billing (note_id, amount) SELECT max(id), ${stored} FROM notes`,
      { verifier: app.sql(query), effects },
      { body: 'calm', amount },
    )
  expectConfirmed(await save(5, '5'))
  expectIndeterminate(await save(999, null), /join/i)
})

test('the list comes back in another order', async () => {
  const app = await restApp([1, 2].map((id) => ({ id, patient: 'p2', note: `old ${id}` })))
  const save = () => {
    app.records = [app.records[1], { id: 3, ...params }, app.records[0]]
  }
  expectConfirmed(await app.check(save))
})
