// A PostgreSQL sequence that stands just before a row's id makes the next insert collide.
import { describe, expect, test } from 'vitest'
import { CommitHistory } from '../../src/judge/attribution/history.js'
import { mergePeriods } from '../../src/model/merge-periods.js'
import { emptyPeriod } from '../../src/model/observation.js'
import { database } from '../support/databases.js'
import { available } from '../support/needs.js'
import { check, param } from './check.js'
import { SETTLE } from './clinic.js'

const [C, U] = ['CONFIRMED', 'INDETERMINATE']
const USED = "INSERT INTO t (ref) VALUES ('x'), ('y'), ('z')"
const SET_BACK = "INSERT INTO t (ref) VALUES ('a'); SELECT setval('t_id_seq', 3)"
const withId = (id) => `INSERT INTO t VALUES (${id}, 'a')`

describe.runIf(available('postgres')).each(['scan', 'auto'])('by %s', (method) => {
  test.each([
    ['a sequence that is set back to where it was', U, USED, SET_BACK],
    ['the same, with its counter ignored', C, USED, SET_BACK, {}, { ignore_counters: ['t'] }],
    [
      'a first row, and a sequence that starts over',
      U,
      '',
      `${withId('DEFAULT')}; SELECT setval('t_id_seq', 1, false)`,
    ],
    ['a chosen id that the sequence hands out next', U, USED, withId(4), { id: 4 }],
    [
      'a chosen id, with the sequence moved on',
      C,
      USED,
      `${withId(4)}; SELECT setval('t_id_seq', 4)`,
      { id: 4 },
    ],
    ['a chosen id far from the sequence', C, USED, withId(9000), { id: 9000 }],
    ['a chosen first id', C, '', withId(1), { id: 1 }],
    ['an id from an app that never uses the sequence', C, "INSERT INTO t VALUES (1, 'x')", withId(2)],
  ])('%s is %s', async (_, verdict, setup, sql, columns = {}, frame = {}) => {
    const db = await database('postgres', `CREATE TABLE t (id serial PRIMARY KEY, ref text); ${setup}`)
    const match = { ref: param('ref'), ...columns }
    const result = await check(
      {
        verifier: { kind: 'database', url: db.readerUrl, method },
        effects: [{ kind: 'record_written', table: 't', count_new_only: true, match }],
        frame: { database: { ...SETTLE, ...frame } },
      },
      { ref: 'a' },
      async () => (await db.connect()).exec(sql),
    )
    expect(result.verdict, result.reasons.join()).toBe(verdict)
    if (verdict === U) expect(result.reasons.join()).toMatch(/will collide/)
  })
})

describe('over several periods', () => {
  const takenIds = [{ table: 't', column: 'id', id: '4' }]
  const [quiet, taking] = [emptyPeriod(0, 1), { ...emptyPeriod(0, 1), takenIds }]
  const moving = (before, after) => ({
    ...quiet,
    counters: [{ table: 't', column: 'id', before, after, increment: 1 }],
  })

  test('an id stays taken until its sequence moves on', () => {
    expect(mergePeriods(taking, quiet).takenIds).toEqual(takenIds)
    expect(mergePeriods(taking, moving('3', '4')).takenIds).toBeUndefined()
  })

  test('a step forward and a step back do not cancel out', () => {
    expect(mergePeriods(moving('3', '4'), moving('4', '3')).takenIds).toEqual(takenIds)
  })

  test('a window that other writers share keeps it', () => {
    const history = new CommitHistory()
    for (const [at, period] of [quiet, taking, quiet].entries()) history.add(at, period)
    expect(history.window(0, 2).takenIds).toEqual(takenIds)
    expect(history.window(2, 2).takenIds).toBeUndefined()
  })
})
