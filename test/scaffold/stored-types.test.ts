// Each fault stores what compares equal to the intended value, and what the app itself would read otherwise.
import { expect, test } from 'vitest'
import { bad, judged, smallApp, table } from './small-app.js'

const [C, U] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard']
const now = () => new Date().toISOString()

test.each([
  ['a time as its date', 'DATETIME', () => 1, now, () => now().slice(0, 10)],
  ['a time as its date, in text', 'TEXT', () => 1, now, () => now().slice(0, 10)],
  ['a time as a number', 'DATETIME', () => 1, now, () => Math.floor(Date.now() / 1000)],
  ['a time with another mark before its hour', 'DATETIME', () => 1, now, () => now().replace('T', ' ')],
  ['a time with no zone', 'DATETIME', () => 1, now, () => now().slice(0, -1)],
  [
    'a sent time with no seconds',
    'DATETIME',
    (at) => `2031-03-0${at + 1}T1${at}:00:00Z`,
    (value) => value.replace('T', ' ').slice(0, 19),
    (value) => value.replace('T', ' ').slice(0, 16),
  ],
  ['a flag as a word', 'BOOLEAN', (at) => at % 2 === 1, Number, String],
  ['a document as a string', 'JSON', (at) => `{"columns":${at + 2}}`, String, JSON.stringify],
  [
    "a document's flag as a word",
    'TEXT',
    (at) => at % 2 === 1,
    (value, name) => JSON.stringify({ name, value }),
    (value, name) => JSON.stringify({ name, value: String(value) }),
  ],
  [
    "a document's text as a number",
    'TEXT',
    (at) => `3.${at + 6}`,
    (value, name) => JSON.stringify({ name, value }),
    (value, name) => JSON.stringify({ name, value: Number(value) }),
  ],
])('%s is not confirmed', async (_, type, valueAt, right, wrong) => {
  const requests = NAMES.map((name, at) => ({ json: { name, value: valueAt(at) } }))
  const handle = ({ json: { name, value }, bug }, sql) => {
    sql('INSERT INTO shops VALUES (NULL, ?, ?)', name, bug ? wrong(value, name) : right(value, name))
  }
  const [correct, spoiled] = await judged(table('shops', `name TEXT, value ${type}`), handle, [
    ...requests.slice(0, 4),
    bad(requests[4]),
  ])
  expect(correct).toBe(C)
  expect(spoiled).toMatch(/^(REFUTED|UNCERTAIN pin-differs)/)
})

test('a time that is stored as it was sent may be spelled in any way', async () => {
  const times = ['2031-03-01T10:00:00Z', '2031-03-02T11:00:00Z', '2031-03-03T12:00:00Z', '2031-03-04 13:00']
  const handle = ({ json }, sql) => void sql('INSERT INTO shops VALUES (NULL, ?, ?)', json.name, json.opens)
  const requests = times.map((opens, at) => ({ json: { name: NAMES[at], opens } }))
  expect(await judged(table('shops', 'name TEXT, opens DATETIME'), handle, requests)).toEqual([C])
})

test('a hand-written clock takes a date alone in a timestamp only with unit: day', async () => {
  const app = await smallApp(table('visits', 'name TEXT, seen DATETIME, day DATE'), ({ json }, sql) => {
    sql("INSERT INTO visits VALUES (NULL, ?, date('now'), date('now'))", json.name)
  })
  const under = async (clock, name) => {
    const effect = `{kind: record_written, table: visits, match: {name: {param: name}}, columns: {seen: ${clock}, day: {is: clock}}}`
    const [{ final, reason_codes: codes }] = await app.under(`effects: [${effect}]`, {}, { json: { name } })
    return [final, ...codes].join(' ')
  }
  expect(await under('{is: clock}', 'first')).toBe(U)
  expect(await under('{is: clock, unit: day}', 'second')).toBe(C)
})

test('a mapping inside a document is not stored as a string', async () => {
  const config = "json_object('theme', 'plain', 'mail', json_object('sender', 'Old ' || n, 'port', 25))"
  const handle = ({ json: { id, sender }, bug }, sql) => {
    const mail = { sender, port: 25 }
    const stored = { theme: 'plain', mail: bug ? JSON.stringify(mail) : mail }
    sql('UPDATE shops SET config = ? WHERE id = ?', JSON.stringify(stored), id)
  }
  const requests = NAMES.map((sender, at) => ({ json: { id: 41 + at, sender } }))
  const schema = table('shops', 'config TEXT', 8, `40 + n, ${config}`)
  expect(await judged(schema, handle, [...requests.slice(0, 4), bad(requests[4])])).toEqual([C, U])
})
