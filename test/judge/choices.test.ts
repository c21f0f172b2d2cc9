import { expect, test } from 'vitest'
import { add, all, C, lone, set, several, U, under, verdictsOf } from './clinic.js'

test('of two late rows that fit, a rule takes the one that moved in no other column', () => {
  const contract = under(
    '{kind: record_updated, table: patient, match: {id: 1}, columns: {seen: 6}}',
    'related: [{table: note, change: changed, link: {patient_id: {same_as: patient.id}}, columns: {body: {is: any}, state: {is: any}}}]',
  )
  const steps = [
    set('patient', 1, { seen: 6 }),
    all(set('note', 2, { made: 1 }), set('note', 1, { body: 'x', state: 'x' })),
  ]
  for (const ids of [
    [1, 2],
    [2, 1],
  ]) {
    const rows = { note: ids.map((id) => ({ id, patient_id: 1 })) }
    expect(lone(contract, steps, { rows }).frame.moves).toMatchObject([{ target: false, columns: ['made'] }])
  }
})

test.each([
  [2, U],
  [3, C],
])(
  'a write whose copy of a counter is lost is taken to have stepped first, so that a copy of %i is %s',
  (made, verdict) => {
    const writes = [0, 1].map((id) => ({
      contract: under(
        `{kind: record_written, table: log, count_new_only: true, match: {id: ${id}, user_id: 1}}`,
        `related: [{table: patient, change: changed, link: {id: {same_as: log.user_id}}, columns: {notes: {step: 1}}},
        {table: tag, change: added, link: {note_id: {same_as: log.id}}, columns: {made: {same_as: patient.notes}}}]`,
      ),
    }))
    const step = all(
      add('log', { id: 0, user_id: 1 }, { id: 1, user_id: 1 }),
      set('patient', 1, { notes: 3 }),
      add('tag', { note_id: 1, made }),
    )
    expect(verdictsOf(several(writes, step))).toEqual([U, verdict])
  },
)
