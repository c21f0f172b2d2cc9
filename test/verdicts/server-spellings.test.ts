// PostgreSQL reads these types in many spellings, and prints them in one of its own.
import { describe, expect, test } from 'vitest'
import { driftOf } from '../../src/contract/drift.js'
import { isIntended, isUndecidable } from '../../src/judge/values/compare.js'
import { database } from '../support/databases.js'
import { available } from '../support/needs.js'
import { table } from '../support/timeline.js'
import { check, param } from './check.js'
import { SETTLE } from './clinic.js'

const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']

const SPELLINGS = {
  money: ['0', '2.1', '1200.10', '$1,200.10', '-3', '-$4.50', '$-5', '(6.25)', '+7', '.5', ' 8 ', '19.500'],
  interval: [
    '1 days',
    '30 days',
    '2 Weeks',
    '13 months',
    '1 year 2 mons',
    '90 min',
    '36h',
    '1h30m',
    '45',
    '1.5 hours',
    '1.5 days',
    '1.5 weeks',
    '1.75 months',
    '1.5 years',
    '250 ms',
    '2 decades',
    '0',
    '-1 day',
    '-1 day +2 hours',
    '1 day -02:00',
    '@ 3 days 2 hours ago',
    '1:30',
    '100:00:01.25',
    '3 4:05:06',
    '1-2',
    '1-2 3 4:05:06',
    '2 days, 3:00:00',
    '2 years 15 months 100 weeks 99 hours',
    'P1M',
    'PT1M',
    'P2W',
    'P1Y2M3DT4H5M6.5S',
    'P-1Y-2M',
    'PT0S',
    'P0.5D',
    'P0001-02-03T04:05:06',
  ],
  timetz: ['18:00+02:00', '9:05-8', '24:00', '04:05 PM', '12:10 am', '040506+0730', '01:02:03.450Z'],
  time: ['9:05', '24:00', '12:00 PM', '23:59:59.999999'],
}

describe.runIf(available('postgres'))('postgres', () => {
  test.each(Object.entries(SPELLINGS))(
    'a %s is what the server made of it, and no other',
    async (type, all) => {
      const { query, exec } = await (await database('postgres', 'SELECT 1')).connect()
      await exec("SET timezone = 'UTC'; SET lc_monetary = 'C'")
      const printed = []
      for (const sent of all) printed.push((await query(`SELECT ?::${type}::text AS text`, [sent]))[0].text)
      const as = type === 'timetz' ? 'time' : type
      for (const [at, sent] of all.entries()) {
        const accepted = printed.filter((stored) => isIntended(stored, sent, as))
        expect(accepted, sent).toEqual(printed.filter((stored) => stored === printed[at]))
      }
    },
  )

  test.each([
    ['interval', '1 days', '1 days', C],
    ['interval', 'P1M', 'P1M', C],
    ['interval', '20 days', '20 hours', R],
    ['interval', 'P1M', 'PT1M', R],
    ['interval', 'P1M', '30 days', U],
    ['interval', '1 millennium 1.01 years', '1 millennium 1.01 years', U],
    ['money', '1200.10', '1200.10', C],
    ['money', '3.10', '3', R],
    ['money', '3.105', '3.105', U],
    ['timetz', '24:00', '24:00+00', C],
    ['timetz', '18:00+02:00', '18:00+02:00', C],
    ['timetz', '18:00+02:00', '18:00+03:00', R],
    ['timetz', '18:00', '18:00+02:00', U],
    ['timetz', '18:00 PST', '18:00 PST', U],
  ])('a %s that is sent as %s and saved as %s is %s', async (type, sent, saved, verdict) => {
    const db = await database('postgres', `CREATE TABLE plan (id serial PRIMARY KEY, value ${type})`)
    const effect = { kind: 'record_written', table: 'plan', count_new_only: true }
    const result = await check(
      {
        verifier: { kind: 'database', url: db.readerUrl },
        effects: [{ ...effect, match: { value: param('value') } }],
        frame: { database: SETTLE },
      },
      { value: sent },
      async () => (await db.connect()).exec('INSERT INTO plan (value) VALUES (?)', [saved]),
    )
    expect(result.verdict, result.reasons.join()).toBe(verdict)
  })
})

test.each([
  ['money', '$1,950.00', '19,50'],
  ['money', '$1,200.00', '1.200'],
  ['interval', '-1 days +02:03:04', '-1 2:03:04'],
  ['interval', '3 days', '3'],
  ['interval', '1 day 12:00:00', '36 hours'],
  ['interval', '00:01:30.5', '1:30.5'],
  ['time', '18:00:00', '18:00+02:00'],
  ['time', '12:30:00', '1230'],
])('whether the %s %s is a sent %s depends on a setting', (type, stored, sent) => {
  expect([isIntended(stored, sent, type), isUndecidable(stored, sent, type)]).toEqual([false, true])
})

test('a check that was taught when these types were `other` is not stale', () => {
  const tables = [table('plan', { period: 'interval', price: 'money' })]
  expect(driftOf({ plan: { period: 'other', price: 'other' } }, tables)).toEqual([])
  expect(driftOf({ plan: { period: 'money', price: 'money' } }, tables)).toHaveLength(1)
})
