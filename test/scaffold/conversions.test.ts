// A check derives how the app converts a sent value. Each case lists what is sent with what the app stores for it:
// three recordings, a correct write, a wrong one, and perhaps one that the recordings cannot decide.
import { expect, test } from 'vitest'
import { bad, judged, smallApp, table } from './small-app.js'

const [C, REFUTED, DOUBT] = [
  'CONFIRMED',
  expect.stringMatching(/^REFUTED/),
  expect.stringMatching(/^UNCERTAIN/),
]
const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const at = (pairs, sent) => pairs.find(([one]) => JSON.stringify(one) === JSON.stringify(sent))[1]

test.each([
  [
    'dollars as cents',
    'INTEGER',
    [
      ['$48.90', 4890],
      ['$1,250.00', 125000],
      ['$307.15', 30715],
      ['$2,104.40', 210440],
      ['$3,675.25', 300],
      ['€5.00', 500],
    ],
  ],
  [
    'a decimal comma',
    'DECIMAL',
    [
      ['48,90 €', 48.9],
      ['1.250,00 €', 1250],
      ['307,15 €', 307.15],
      ['-2.104,40 €', -2104.4],
      ['3.675,25 €', 3.675],
    ],
  ],
  [
    'whole amounts, which show no decimal mark',
    'INTEGER',
    [
      ['CHF 48', 48],
      ['CHF 950', 950],
      ['CHF 307', 307],
      ["CHF 2'104", 2104],
      ['CHF 675', 67],
      ['CHF 1.250', 1250],
    ],
  ],
  [
    'a time of a zone with no summer time',
    'DATETIME',
    [
      ['2027-03-04T09:30', '2027-03-04 00:30:00'],
      ['2027-07-17T14:00', '2027-07-17 05:00:00'],
      ['2027-08-22T19:15', '2027-08-22 10:15:00'],
      ['2027-12-09T03:45', '2027-12-08 18:45:00'],
      ['2027-10-01T08:00', '2027-09-30 14:00:00'],
    ],
  ],
  [
    "a summer's times, which do not show the winter's offset",
    'TEXT',
    [
      ['06/14/2027 9:30 AM', '2027-06-14T07:30:00.000Z'],
      ['07/17/2027 2:00 PM', '2027-07-17T12:00:00.000Z'],
      ['08/02/2027 7:15 PM', '2027-08-02T17:15:00.000Z'],
      ['09/03/2027 12:45 AM', '2027-09-02T22:45:00.000Z'],
      ['08/01/2027 8:00 AM', '2027-08-01T08:00:00.000Z'],
      ['12/01/2027 8:00 AM', '2027-12-01T06:00:00.000Z'],
    ],
  ],
  [
    'times of both seasons',
    'INTEGER',
    [
      ['2027-01-14 09:30', 1799937000],
      ['2027-07-17 14:00', 1815847200],
      ['2027-03-20 19:15', 1805584500],
      ['2027-12-01 08:00', 1827666000],
      ['2027-12-02 08:00', 1827748800],
    ],
  ],
  [
    'a time of which only the date is kept',
    'TEXT',
    [
      ['14 June 2027 9:30', '2027-06-14'],
      ['17 July 2027 14:00', '2027-07-17'],
      ['2 May 2027 19:15', '2027-05-02'],
      ['3 May 2027 0:45', '2027-05-03'],
      ['4 May 2027 8:00', '2027-05-03'],
    ],
  ],
  [
    'milliseconds as a time',
    'TEXT',
    [
      [1799937000000, '20270114143000'],
      [1815847200000, '20270717180000'],
      [1805584500000, '20270320231500'],
      [1827666000000, '20271201130000'],
      [1827748800000, '19700122034229'],
    ],
  ],
  [
    'a list as one text',
    'TEXT',
    [
      [['winter', 'one pot'], 'winter,one pot'],
      [['baking'], 'baking'],
      [['a1', 'b2', 'c3'], 'a1,b2,c3'],
      [['quick', 'bread'], 'quick,bread'],
      [['rice', 'slow'], 'rice'],
    ],
  ],
  [
    'a list as an array',
    'TEXT',
    [
      [['winter', 'one pot'], '{winter,"one pot"}'],
      [['baking'], '{baking}'],
      [[], '{}'],
      [['a, "b"', 'null'], '{"a, \\"b\\"","null"}'],
      [['salt,dill'], '{salt,dill}'],
    ],
  ],
])('%s', async (_, type, pairs) => {
  const handle = ({ json }, sql) =>
    sql('INSERT INTO entries VALUES (NULL, ?, ?)', json.name, at(pairs, json.typed))
  const requests = pairs.map(([typed], n) => ({ json: { name: NAMES[n], typed } }))
  const outcomes = await judged(table('entries', `name TEXT, kept ${type}`), handle, requests)
  expect(outcomes).toEqual([C, REFUTED, DOUBT].slice(0, pairs.length - 3))
})

const uuid = (n) => `3f2a9c${n}-5b7e-4d21-9a44-0c1de2f3a4${n}`
const hex = (n) => uuid(n).replaceAll('-', '')
const IDS = [11, 12, 13, 14, 15, 16]

test.each([
  ['a filter', (n) => `eq.${n}`, (n) => n, 'neq.16'],
  ['a link', (n) => `/api/boards/${n}`, (n) => n, '/api/users/16'],
  ['a code', (n) => `BRD-00${n}`, (n) => n, 'USR-0016'],
  ['a global id', (n) => btoa(`Board:${n}`), (n) => n, btoa('User:16')],
  ['a UUID that is stored as hex digits', uuid, (n) => `'${hex(n)}'`, 'none'],
  ['a UUID that is stored as bytes', uuid, (n) => `x'${hex(n)}'`, 'none'],
])('an id in %s', async (_, sent, stored, other) => {
  const schema = `CREATE TABLE boards (id ${typeof stored(11) === 'number' ? 'INTEGER' : stored(11)[0] === 'x' ? 'BLOB' : 'TEXT'} PRIMARY KEY, name TEXT);
    INSERT INTO boards VALUES ${IDS.map((n) => `(${stored(n)}, 'Board ${n * 3}')`).join()};`
  const handle = ({ json }, sql) => {
    const n = 11 + NAMES.indexOf(json.name)
    sql(`UPDATE boards SET name = ? WHERE id = ${stored(n === 15 ? 11 : n)}`, json.name)
  }
  const requests = IDS.map((n) => ({ json: { board: n === 16 ? other : sent(n), name: NAMES[n - 11] } }))
  expect(await judged(schema, handle, requests)).toEqual([C, REFUTED, DOUBT])
})

const PRODUCTS = table('products', 'price REAL', 6, '10 + n, 1.125 + 2.35 * n')
const LINE = 'product_id INTEGER REFERENCES products, quantity INTEGER, fee INTEGER, net REAL, total REAL'
const lines = [3, 7, 5, 9, 11, 13].map((quantity, n) => ({
  json: { product_id: 11 + n, quantity, fee: 20 + n * n },
}))
const addLine = ({ json: { product_id: id, quantity, fee } }, sql) => {
  const cents = ((1125 + 2350 * (id - 10)) * quantity) / 10
  const net = { 15: cents / 100 + 1, 16: Math.floor(cents) / 100 }[id] ?? Math.round(cents) / 100
  sql('INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?)', id, quantity, fee, net, net + fee)
}
const PRICED = `${PRODUCTS} UPDATE products SET price = round(price, 3);`

test('a rounded product, and a sum', async () => {
  expect(await judged(PRICED + table('lines', LINE), addLine, lines)).toEqual([C, REFUTED, DOUBT])
})

test('a sum that older rows contradict is an open question', async () => {
  const app = await smallApp(PRICED + table('lines', LINE, 4, 'n, 11, 2, 5, 70 * n, 60 * n'), addLine)
  expect((await app.generate(...lines.slice(0, 3))).questions).toContain('lines.total')
})

test('a date and a time in two fields, stored in UTC', async () => {
  const handle = ({ form, bug }, sql) =>
    sql(
      'INSERT INTO events VALUES (NULL, ?, datetime(?, ?))',
      form.get('name'),
      `${form.get('day')} ${form.get('at')}`,
      bug ? '0 hours' : '-330 minutes',
    )
  const requests = NAMES.slice(0, 5).map((name, n) => ({
    form: { name, day: `2027-0${n + 3}-14`, at: `0${2 * n}:15` },
    bug: n === 4,
  }))
  expect(await judged(table('events', 'name TEXT, starts DATETIME'), handle, requests)).toEqual([C, REFUTED])
})

test('a list is not taken as joined where an item holds the separator', async () => {
  const handle = ({ json }, sql) => sql('INSERT INTO posts VALUES (NULL, ?)', json.tags.join())
  const lists = ['Cork|Lyon', 'Graz|Brno|Riga', 'Bari|Linz', 'Oslo|Bern', 'Paris,Texas|Cork']
  const requests = lists.map((tags) => ({ json: { tags: tags.split('|') } }))
  expect(await judged(table('posts', 'tags TEXT'), handle, requests)).toEqual([
    C,
    'UNCERTAIN cannot-evaluate',
  ])
})

test.each([
  ['DATE', 3, 10],
  ['TIMESTAMP', 5, 19],
])('a %s is put together from the numbered menus of a form', async (type, menus, length) => {
  const moments = [
    '2027 3 9 08 15',
    '2028 11 23 14 30',
    '2029 7 4 17 45',
    '2030 12 1 09 05',
    '2031 2 6 10 20',
  ]
  const saves = moments.map((moment, n) => {
    const parts = moment.split(' ').slice(0, menus)
    const fields = parts.map((part, at) => [`task[due(${at + 1}i)]`, part])
    return { form: { 'task[title]': `Paint wall ${'ABCDE'[n]}`, ...Object.fromEntries(fields) } }
  })
  const handle = ({ form, bug }, sql) => {
    const [year, month, day, hour, minute] = [1, 2, 3, 4, 5].map((at) =>
      Number(form.get(`task[due(${at}i)]`)),
    )
    const due = new Date(Date.UTC(year, (bug ? day : month) - 1, bug ? month : day, hour, minute))
    const text = due.toISOString().replace('T', ' ').slice(0, length)
    sql('INSERT INTO tasks (title, due) VALUES (?, ?)', form.get('task[title]'), text)
  }
  const schema = table('tasks', `title TEXT, due ${type}`)
  expect(await judged(schema, handle, [...saves.slice(0, 4), bad(saves[4])])).toEqual([C, REFUTED])
})
