// A transform that fitted the recordings says nothing of a text that is unlike them.
import { expect, test } from 'vitest'
import { app } from './app.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const lower = (text) => text.toLowerCase()
const lowerHost = (url) => url.replace(/\/\/[^/]+/, lower)
const digits = (text) => text.replace(/\D/g, '')
const slug = (text) => lower(text).replace(/[^a-z\d]+/g, '-')
const URLS = ['https://Kiln.Example.org/start', 'https://Salt.Example.org/a', 'https://Rope.Example.org/b']
const PHONES = ['(555) 220-1234', '(555) 221-9876', '(555) 222-4455']
const TITLES = ['North Timber', 'The Blue Kiln', 'Salt Works']

/** The check of an app that stores what `convert` makes of the sent value. */
function checkOf(convert, recorded) {
  const infer = app('CREATE TABLE entries (id INTEGER PRIMARY KEY, ref TEXT, value TEXT)', (sql, sent) =>
    sql('INSERT INTO entries VALUES (NULL, ?, ?)', sent.ref, convert(sent.value)),
  )
  return infer(...recorded.map((value, at) => ({ ref: `ref-${at}`, value })))
}

test.each([
  ['a path in lower case', lower, URLS, 'https://Mill.example.ORG/go', 'https://Mill.org/d/aB3'],
  ['a path that keeps its capitals', lowerHost, URLS, 'https://MILL.org/go', 'https://mill.org/d/aB3'],
  ['a capital outside ASCII', lower, ['Ann@x.org', 'Bo@x.org', 'Cy@x.org'], 'DI.eze@Y.ORG', 'Émile@x.org'],
  ['capitals before the @', lower, ['ann@X.org', 'bo@Y.org', 'cy@Z.org'], 'di@WEB.ORG', 'Ed@x.org'],
  ['a sharp s', (text) => text.toUpperCase(), ['ab-12', 'cd-34', 'ef-56'], 'Gh/78', 'maß-1'],
  ['an extension', digits, PHONES, '555.229.1234', '(555) 229-1234 x12'],
  ['an extension after a mark', digits, PHONES, '555/229 12 34', '(555) 229-1234 #12'],
  ['a number that is spelled', digits, PHONES, '5552291234', '1-800-FLOWERS'],
  ['an apostrophe in a slug', slug, TITLES, 'Rope Walk, No 2', "Ann's Yard"],
  ['an accent in a slug', slug, TITLES, 'Iron - Yard', 'Café Nord'],
  ['an indented text', (text) => text.trim(), ['one a ', 'two b ', 'six c '], 'ten d  \n', '  ten e'],
])('%s is undecided, and an ordinary value is not', async (_, convert, recorded, ordinary, odd) => {
  const check = await checkOf(convert, recorded)
  const spoil = "UPDATE entries SET value = 'wrong' WHERE ref = 'bad'"
  expect([
    await check.verdict({ ref: 'bad', value: ordinary }, spoil),
    await check.verdict({ ref: 'good', value: ordinary }),
    await check.verdict({ ref: 'odd', value: odd }),
  ]).toEqual([R, C, I])
})

test('the reason names the feature, and one recording that has it settles it', async () => {
  const sent = { ref: 'new', value: 'https://mill.org/d/aB3' }
  expect(await (await checkOf(lower, URLS)).stops(sent)).toEqual([
    expect.stringMatching(/^value has capitals in url path, as in no recorded save.*Record such a save too/),
  ])
  expect(await (await checkOf(lower, [...URLS, 'https://yard.org/Go'])).verdict(sent)).toBe(C)
})

test('a slug beside the whole title is confirmed where it is as the check expects, and never refuted', async () => {
  const infer = app('CREATE TABLE posts (id INTEGER PRIMARY KEY, title TEXT, slug TEXT)', (sql, { title }) =>
    sql('INSERT INTO posts VALUES (NULL, ?, ?)', title, slug(title)),
  )
  const check = await infer(...TITLES.map((title) => ({ title })))
  expect([
    await check.verdict({ title: 'Rope & Iron' }),
    await check.verdict({ title: "Ann's Yard" }),
  ]).toEqual([C, I])
})

test("each of a list's items is tested", async () => {
  const infer = app(
    `CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);
     CREATE TABLE phones (id INTEGER PRIMARY KEY, person_id INTEGER REFERENCES people, number TEXT)`,
    (sql, { name, phones }) => {
      const id = sql('INSERT INTO people VALUES (NULL, ?)', name)
      for (const phone of phones) sql('INSERT INTO phones VALUES (NULL, ?, ?)', id, digits(phone))
    },
  )
  const check = await infer(...TITLES.map((name, at) => ({ name, phones: PHONES.slice(at % 2) })))
  expect(await check.verdict({ name: 'Old Mill', phones: ['555 111 2222', '555 333 4444'] })).toBe(C)
  expect(await check.verdict({ name: 'New Mill', phones: ['555 111 2222', '555 333 4444 x5'] })).toBe(I)
})

test('a cut that only ASCII met may count characters or bytes', async () => {
  const cut = (text) => Buffer.from(text).subarray(0, 20).toString()
  const check = await checkOf(
    cut,
    TITLES.map((title) => `${title} is open again on Monday`),
  )
  expect(await check.verdict({ ref: 'plain', value: 'Rope Walk is open again on Friday' })).toBe(C)
  expect(await check.verdict({ ref: 'accent', value: 'Café Nord is open again on Friday' })).toBe(I)
})
