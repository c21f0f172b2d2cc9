// A text that no template gives is tested against its pattern, and is explained only if all that varies in it is accounted for.
import { createHash, randomUUID } from 'node:crypto'
import { expect, onTestFinished, test, vi } from 'vitest'
import { app, fill } from './app.js'

const [C, I] = ['CONFIRMED', 'INDETERMINATE']
const OPEN = { open_question: 'notes.body' }
const token = (seed) => createHash('sha256').update(seed).digest('base64url')
const compact = (time) => `${time.replace(/[-:]/g, '').replace(' ', 'T')}Z`
const MEETINGS = [
  { title: 'North Timber', starts: '2031-02-13 10:15:00', ends: '2031-02-13 11:45:00' },
  { title: 'The "Blue" Kiln', starts: '2031-04-14 12:20:00', ends: '2031-04-14 14:40:00' },
  { title: 'Salt Works', starts: '2031-06-15 14:25:00', ends: '2031-06-15 17:35:00' },
]
const NEXT = { title: 'Rope Walk', starts: '2031-03-22 14:30:00', ends: '2031-03-22 15:45:00' }

/** The check of an app that writes a note beside each meeting. */
function checkOf(note) {
  const infer = app(
    `CREATE TABLE meetings (id INTEGER PRIMARY KEY, title TEXT, starts TEXT, ends TEXT);
     CREATE TABLE notes (id INTEGER PRIMARY KEY, meeting_id INTEGER REFERENCES meetings, body TEXT);
     ${fill('meetings', 40, "n, 'old ' || n, NULL, NULL")}`,
    (sql, sent) => {
      const id = sql('INSERT INTO meetings VALUES (NULL, ?, ?, ?)', sent.title, sent.starts, sent.ends)
      sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, note(sent, id))
    },
  )
  return infer(...MEETINGS)
}

const spoil = (from, to) =>
  `UPDATE notes SET body = replace(body, '${from}', '${to}') WHERE id = (SELECT max(id) FROM notes)`

test.each([
  ['as JSON', (changes) => JSON.stringify(changes)],
  [
    'in words',
    (changes) => changes.map((one) => `${one.field} from "${one.from}" to "${one.to}"`).join('; '),
  ],
])('a history of only the changed fields, %s, is an open question', async (_, write) => {
  const infer = app(
    `CREATE TABLE contacts (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
     CREATE TABLE notes (id INTEGER PRIMARY KEY, contact_id INTEGER REFERENCES contacts, body TEXT);
     ${fill('contacts', 9, "n, 'Name ' || n, 'City ' || n")}`,
    (sql, { id, ...sent }) => {
      const old = sql('SELECT * FROM contacts WHERE id = ?', id)
      const fields = Object.keys(sent).filter((field) => sent[field] !== old[field])
      const changes = fields.map((field) => ({ field, from: old[field], to: sent[field] }))
      sql('UPDATE contacts SET name = ?, city = ? WHERE id = ?', sent.name, sent.city, id)
      sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, write(changes))
    },
    { id: 'contacts' },
  )
  const check = await infer(
    { id: 4, name: 'Ann Berg', city: 'Oslo' },
    { id: 6, name: 'Bo Chen', city: 'City 6' },
    { id: 7, name: 'Cy Diaz', city: 'Lima' },
  )
  expect(check.rule('notes').columns.body).toEqual(OPEN)
})

test.each([
  ['a time in another zone', ({ starts }) => compact(starts.replace(' 1', ' 0'))],
  ['a month in French', ({ starts }) => new Date(starts).toLocaleDateString('fr', { month: 'long' })],
  ['a figure', ({ starts }) => starts.slice(8, 10) * 37],
])('%s that nothing gives makes the text an open question', async (_, part) => {
  const check = await checkOf((sent) => `${randomUUID()} ${sent.title}: ${part(sent)}`)
  expect(check.rule('notes').columns.body).toEqual(OPEN)
})

test.each([
  ['a token', ({ title }) => `${title}: https://example.org/join/${token(title)}`],
  ['the present time', ({ title }) => `[${new Date().toISOString()}] ${title}`],
  ['the present time as a number', ({ title }) => `${Date.now()} ${title}`],
  [
    'a UUID that starts with the time',
    ({ title }) => `${title === NEXT.title ? '0195' : '0194'}f1a2${randomUUID().slice(8)} ${title}`,
  ],
  [
    'the day of recording',
    ({ title }) => `${randomUUID()} ${title === NEXT.title ? 'Sat 2 Feb' : 'Fri 31 Jan'}: ${title}`,
  ],
  ['an escaped value', ({ title }) => JSON.stringify([randomUUID(), title])],
  ['the size of a serialised text', ({ title }) => `a:1:{i:0;s:${title.length}:"${title}";}`],
])('%s leaves the text explained', async (_, note) => {
  expect(await (await checkOf(note)).verdict(NEXT)).toBe(C)
})

const mail = ({ title }) => `Open ${title} within 30 minutes (ref ${token(title)})`
const serialised = ({ title, starts }) => `a:2:{i:0;s:${title.length}:"${title}";i:1;s:19:"${starts}";}`

test.each([
  ['goes on after its end', mail, (text) => `${text} {{footer}}`],
  ['has another fixed number', mail, (text) => text.replace(' 30 ', ' 3 ')],
  ['has a token that is cut short', mail, (text) => `${text.slice(0, -9)})`],
  ['lacks its last mark', serialised, (text) => text.slice(0, -1)],
  ['has a wrong size', serialised, (text) => text.replace('s:9', 's:3')],
  [
    'has two values in each other’s place',
    serialised,
    (text) => text.replace(/(s:9.*?;)(i:1;)(.*;)/, '$3$2$1'),
  ],
])('a text is in doubt if it %s', async (_, note, wrong) => {
  const check = await checkOf((sent) => (sent.title === 'Iron Yard' ? wrong(note(sent)) : note(sent)))
  expect([await check.verdict(NEXT), await check.verdict({ ...NEXT, title: 'Iron Yard' })]).toEqual([C, I])
})

test('an id that stands between no words is tested too', async () => {
  const check = await checkOf(({ title }, id) => JSON.stringify([`r-${token(title)}`, title, `${id}`]))
  expect([
    await check.verdict(NEXT),
    await check.verdict({ ...NEXT, title: 'Iron Yard' }, spoil('"45"', '"7"')),
  ]).toEqual([C, I])
})

test('sent times are followed into their compact form', async () => {
  const check = await checkOf(
    ({ title, starts, ends }) =>
      `UID:${randomUUID()}\nDTSTART:${compact(starts)}\nDTEND:${compact(ends)}\nSUMMARY:${title}`,
  )
  expect([
    await check.verdict(NEXT),
    await check.verdict({ ...NEXT, title: 'Iron Yard' }, spoil('T1430', 'T1630')),
  ]).toEqual([C, I])
})

test("a sent date is followed into its month's name", async () => {
  const words = (time) =>
    new Date(`${time}Z`).toLocaleDateString('en', { dateStyle: 'long', timeZone: 'UTC' })
  const check = await checkOf(({ title, starts }) => `${title} is on ${words(starts)}`)
  expect([
    await check.verdict(NEXT),
    await check.verdict({ ...NEXT, title: 'Iron Yard' }, spoil('March', 'April')),
  ]).toEqual([C, I])
})

test.each([
  ['in UTC', { timeStyle: 'short', hour12: false, timeZone: 'UTC' }],
  ['with seconds, in another zone', { timeStyle: 'medium', hourCycle: 'h23', timeZone: 'Asia/Kolkata' }],
  ['on a clock of 12 hours', { timeStyle: 'short', timeZone: 'UTC' }],
])('a time of day, %s, must be the present one', async (_, style) => {
  onTestFinished(() => vi.useRealTimers())
  const turnTo = (now) => vi.useFakeTimers({ now: new Date(now), toFake: ['Date'], shouldAdvanceTime: true })
  let ago = 0
  const time = () => new Date(Date.now() - ago).toLocaleTimeString('en-US', style).replace(/\s/, ' ')
  turnTo('2031-01-12T13:20:00Z')
  const check = await checkOf(({ title }) => `${randomUUID()} ${title} at ${time()} by the desk`)
  turnTo('2031-01-13T09:10:00Z')
  expect(await check.verdict(NEXT)).toBe(C)
  ago = 36e5
  expect(await check.verdict({ ...NEXT, title: 'Iron Yard' })).toBe(I)
})

test('two texts of a save that always differ by one word must have one each', async () => {
  let words = ['search', 'feed']
  const infer = app(
    `CREATE TABLE meetings (id INTEGER PRIMARY KEY, title TEXT);
     CREATE TABLE notes (id INTEGER PRIMARY KEY, meeting_id INTEGER REFERENCES meetings, body TEXT);
     ${fill('meetings', 40, "n, 'old ' || n")}`,
    (sql, { title }) => {
      const id = sql('INSERT INTO meetings VALUES (NULL, ?)', title)
      for (const word of words)
        sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, `${randomUUID()} refresh ${word}: ${title}`)
    },
  )
  const check = await infer(...MEETINGS.map(({ title }) => ({ title })))
  expect(await check.verdict({ title: 'Rope Walk' })).toBe(C)
  for (words of [
    ['search', 'search'],
    ['search', 'mail'],
  ])
    expect(await check.verdict({ title: `Yard ${words[1].length}` })).toBe(I)
})

test('a digit of the text is not taken for a flag that every save sent', async () => {
  const infer = app(
    'CREATE TABLE meetings (id INTEGER PRIMARY KEY, title TEXT); CREATE TABLE notes (meeting_id INTEGER REFERENCES meetings, body TEXT)',
    (sql, { title }) =>
      sql(
        'INSERT INTO notes VALUES (?, ?)',
        sql('INSERT INTO meetings VALUES (NULL, ?)', title),
        `${randomUUID()} ${title} deep:1;`,
      ),
  )
  const check = await infer(...MEETINGS.map(({ title }) => ({ title, createonly: '1' })))
  expect(JSON.stringify(check.rule('notes').columns.body)).toContain('deep:1;')
})
