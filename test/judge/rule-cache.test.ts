// A proof does not apply a rule again if a fault leaves alone all that the rule reads. That must change no judgment.
import { expect, test } from 'vitest'
import { RuleCache } from '../../src/judge/related/rule-cache.js'
import { collateralFaults } from '../../src/prove/faults/collateral-faults.js'
import { judgeAnswered, observe } from '../../src/prove/faults/observe.js'
import { recordFaults } from '../../src/prove/faults/record-faults.js'
import { sweepFaults } from '../../src/prove/faults/sweep.js'
import { table } from '../support/timeline.js'
import { add, all, set, under } from './clinic.js'
import { contextFor } from './fault-runs.js'

const schema = [
  table('note', { id: 'integer', body: 'text', folder_id: 'integer' }),
  table('folder', { id: 'integer', notes: 'integer', owner: 'text' }),
  table('lock', { id: 'integer', folder_id: 'integer' }),
  table('log', { id: 'integer', note_id: 'integer', verb: 'text' }),
  table('mail', { id: 'integer', log_id: 'integer', owner: 'text' }),
  table('seen', { id: 'integer', folder_id: 'integer', last_id: 'integer' }),
]
const rows = {
  note: [],
  folder: [1, 2].map((id) => ({ id, notes: 0, owner: `owner ${id}` })),
  lock: [{ id: 1, folder_id: 2 }],
  log: [],
  mail: [],
  seen: [{ id: 1, folder_id: 1, last_id: 0 }],
}
const seen =
  'table: seen, link: {folder_id: {same_as: note.folder_id}}, columns: {last_id: {same_as: note.id}}'
const contract = under(
  '{kind: record_written, name: note, table: note, count_new_only: true, match: {body: {param: body}}, columns: {folder_id: {is: any}}}',
  `related: [
    {name: first_seen, change: added, ${seen}},
    {name: made, table: log, change: added, link: {note_id: {same_as: note.id}}, columns: {verb: made}},
    {name: seen_again, change: changed, count: {with: first_seen}, ${seen}},
    {name: filed, table: log, change: added, link: {note_id: {same_as: note.id}}, columns: {verb: {one_of: [made, filed]}}},
    {name: folder, table: folder, change: changed, link: {id: {same_as: note.folder_id}}, count: all, exists: true, columns: {notes: {step: 1}}},
    {name: unlocked, table: lock, change: none, count: 0, link: {folder_id: {same_as: note.folder_id}}},
    {name: mail, table: mail, change: added, link: {log_id: {same_as: filed.id}},
      columns: {owner: {lookup: folder.owner, where: {id: {same_as: note.folder_id}}}}}]`,
)
const save = all(
  add('note', { id: 3, body: 'c', folder_id: 1 }),
  add('log', { id: 1, note_id: 3, verb: 'made' }),
  add('log', { id: 2, note_id: 3, verb: 'filed' }),
  add('mail', { id: 1, log_id: 2, owner: 'owner 1' }),
  set('folder', 1, { notes: 1 }),
  set('seen', 1, { last_id: 3 }),
)

test('each fault gets the same judgment with the cache as without, and most rules are spared', () => {
  const context = contextFor(contract, save, { schema, rows, params: { body: 'c' } })
  const runs = { asked: 0, applied: 0 }
  const cache = new (class extends RuleCache {
    applyOnce(write, rules, apply) {
      runs.asked++
      super.applyOnce(write, rules, () => (runs.applied++, apply()))
    }
  })()
  const judged = (fault, options) => {
    const observation = observe(context, fault)
    const answer = (read) => context.snapshot.answer(read, observation.periods[0].changes)
    return judgeAnswered(context.write, observation, answer, [], options).judgment
  }
  const faults = [recordFaults, collateralFaults, sweepFaults].flatMap((make) => make(context))
  expect(judged(context, { cache }).verdict).toBe('CONFIRMED')
  expect(faults.length).toBeGreaterThan(40)
  for (const fault of faults) expect(judged(fault, { cache }), fault.detail).toEqual(judged(fault))
  expect(runs.applied).toBeLessThan(runs.asked * 0.75)
})
