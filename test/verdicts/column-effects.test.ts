// A column may round, shift or respell what it is given. Each case lets the real server do so.
import { describe, expect, test } from 'vitest'
import { database } from '../support/databases.js'
import { available } from '../support/needs.js'
import { check, param } from './check.js'
import { SETTLE } from './clinic.js'

const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const ANY_CASE = 'COLLATE utf8mb4_general_ci'
const AT = '2027-03-04 14:30'

/** The type, what is sent, the verdict when that is saved, and a wrong value that must be refuted. */
const SHARED = [
  ['decimal(10,6)', '59.9138688', U, '59.913868'],
  ['decimal(10,2)', '19.999', U, '19.99'],
  ['decimal(10,2)', '.5', C, '5'],
  ['int', '01234', U, '1235'],
  ['timestamp(0)', `${AT}:00.123`, U, `${AT}:01`],
  ['timestamp(2)', `${AT}:59.999`, U, `${AT}:59.98`],
  ['time(0)', '14:30:00.7', U, '14:30:02'],
  ['date', `${AT}:00`, U, '2027-03-05'],
  ['date', '2027/03/04', U, '2027-03-05'],
]

const CASES = {
  postgres: [
    ...SHARED,
    ['cents', '19.999', U, '19.99'],
    ['timestamp', `${AT}+02:00`, U, '2027-03-04 15:30'],
    ['boolean', 'on', C, 'off'],
    ['uuid', '{A0EEBC999C0B4EF8BB6D6BB9BD380A11}', C, 'a0eebc999c0b4ef8bb6d6bb9bd380a12'],
    ['macaddr', '08-00-2B-01-02-03', C, '08:00:2b:01:02:04'],
    ['macaddr8', '0800.2b01.0203', C, '08:00:2b:01:02:04'],
    ['inet', '2001:0DB8::0001/128', C, '2001:db8::1/64'],
    ['cidr', '10.1', U],
    ['point', '(1.50, 2)', C, '(2,1.5)'],
    ['box', '(0,0),(1,2)', U, '(0,0),(1,3)'],
    ['daterange', '[2027-03-01,2027-03-05]', C, '[2027-03-01,2027-03-05)'],
    ['int4range', '(1,]', C, '[1,)'],
    ['int4range', '[3,3)', U, '[3,4)'],
    ['tsrange', `[${AT},)`, C, `(${AT},)`],
    ['text[]', '{a, "b", null}', C, '{a,b,"null"}'],
    ['numeric(4,1)[]', '{1.25, 2}', U, '{1.3,3}'],
    ['bytea', '\\x68', U, '\\x69'],
    ['interval(0)', '1.4 seconds', U],
    ['tsvector', 'fat cat', U],
  ],
  mysql: [
    ...SHARED,
    ['datetime', `${AT}:00.623`, U, '2027-03-04 15:30'],
    ['int', '19.5', U, '21'],
    ['float(6,2)', '1.239', U, '1.23'],
    [`enum('Open','Done') ${ANY_CASE}`, 'open', C, 'Done'],
    [`enum('Open','Done') ${ANY_CASE}`, '2', U, 'Open'],
    [`enum('Café','it''s') ${ANY_CASE}`, 'cafe', U, "it's"],
    ["enum('a','A') COLLATE utf8mb4_bin", 'a', C, 'A'],
    [`set('a','b','c') ${ANY_CASE}`, 'B,a', C, 'a,c'],
    ['binary(4)', 'ab', U, 'ac'],
  ],
}

const DOMAIN = { postgres: 'CREATE DOMAIN cents AS numeric(10,2);', mysql: '' }

async function plans(engine, type) {
  const db = await database(
    engine,
    `${DOMAIN[engine]} CREATE TABLE plan (id serial PRIMARY KEY, ref char(1) DEFAULT 'a', v ${type})`,
  )
  const { exec } = await db.connect()
  const judge = (keys, params, write, frame = {}) =>
    check(
      {
        verifier: { kind: 'database', url: db.readerUrl },
        effects: [{ kind: 'record_written', table: 'plan', timeout_s: 0.2, ...keys }],
        frame: { database: { ...SETTLE, ...frame } },
      },
      params,
      write,
    )
  const saving = (value) => () => exec('INSERT INTO plan (v) VALUES (?)', [value])
  return { exec, judge, saving }
}

const v = { v: param('v') }
const BY_MATCH = { match: v }
const BY_COLUMNS = { count_new_only: true, match: { ref: 'a' }, columns: v }

const expectVerdict = (result, verdict) => expect(result.verdict, result.reasons.join()).toBe(verdict)

describe.each(['postgres', 'mysql'].filter(available))('%s', (engine) => {
  test.each(CASES[engine])('a %s that is given %s is %s', async (type, sent, verdict, wrong) => {
    const { exec, judge, saving } = await plans(engine, type)
    for (const keys of [BY_MATCH, BY_COLUMNS]) {
      const result = await judge(keys, { v: sent }, saving(sent))
      expectVerdict(result, verdict)
      if (verdict === U) expect(result.reasons.join()).toMatch(/plan\.v /)
      await exec('DELETE FROM plan')
    }
    if (wrong) expectVerdict(await judge(BY_MATCH, { v: sent }, saving(wrong)), R)
  })

  test("a time with no zone may be read in the session's", async () => {
    const { exec, judge, saving } = await plans(engine, engine === 'mysql' ? 'timestamp NULL' : 'timestamptz')
    await exec(engine === 'mysql' ? "SET time_zone = '+01:00'" : "SET timezone = 'Europe/Oslo'")
    expectVerdict(await judge(BY_MATCH, { v: AT }, saving(AT)), U)
    expectVerdict(await judge(BY_COLUMNS, { v: AT }, saving('2027-03-04 14:45')), R)
    expectVerdict(await judge(BY_COLUMNS, { v: AT }, saving('2027-03-05 14:30')), R)
  })

  test('rows that are whole hours apart do not put a time in UTC in doubt', async () => {
    const { exec, judge } = await plans(engine, engine === 'mysql' ? 'timestamp NULL' : 'timestamptz')
    await exec(engine === 'mysql' ? "SET time_zone = '+00:00'" : "SET timezone = 'UTC'")
    await exec("INSERT INTO plan (v) VALUES ('2027-03-04 12:30')")
    const times = [AT, '2027-03-04 15:30']
    const keys = { match: { v: { item: true } }, count: { each: param('times') } }
    expectVerdict(await judge(keys, { times }, () => exec('INSERT INTO plan (v) VALUES (?), (?)', times)), C)
  })

  test('a step that the column rounds is undecided', async () => {
    const { exec, judge } = await plans(engine, 'decimal(10,2)')
    await exec('INSERT INTO plan (v) VALUES (100)')
    const columns = { v: { step: 1, times: param('by') } }
    const keys = { kind: 'record_updated', match: { id: 1 }, columns }
    expectVerdict(await judge(keys, { by: '19.999' }, () => exec('UPDATE plan SET v = v + 19.999')), U)
    expectVerdict(await judge(keys, { by: '19.999' }, () => exec('UPDATE plan SET v = v + 19')), R)
  })
})
