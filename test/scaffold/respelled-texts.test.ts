// An app may escape, quote or fold characters that no recorded text had.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const [C, UNDECIDED] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const PLAIN = ['North Timber', 'The Blue Kiln', 'Salt Works']
const OLDER = ['Tea & Co', 'Rope & Walk', 'Café Rouge', 'Zoë Vale', 'Moss, Reed', 'Hale, Dunn', 'Old Mill']
const escape = (apostrophe) => (text) => text.replaceAll('&', '&amp;').replaceAll("'", apostrophe)
const html = escape('&#39;')

/** `columns` gives a row's two texts for a sent name. A bad write stores those of `wrong`. */
function outcomesOf(columns, recorded, later, wrong = columns) {
  const quoted = (text) => (text === null ? 'NULL' : `'${text.replaceAll("'", "''")}'`)
  const older = OLDER.map((name) => `INSERT INTO shops VALUES (NULL, ${columns(name).map(quoted)});`)
  const handle = ({ json, bug }, sql) =>
    sql('INSERT INTO shops VALUES (NULL, ?, ?)', ...(bug ? wrong : columns)(json.name))
  const send = (name) => ({ json: { name } })
  const schema = table('shops', 'name TEXT, made TEXT') + older.join('')
  return judged(schema, handle, [...[...recorded, 'Iron Yard', later].map(send), bad(send(`${later} Two`))])
}

test.each([
  ['escaped', (name) => [html(name), null], (name) => [name, null], 'Pots & Pans'],
  [
    'in a link',
    (name) => [name, `/find?q=${encodeURIComponent(name).replaceAll('%20', ' ')}`],
    (name) => [name, `/find?q=${name}`],
    'Pots & Pans',
  ],
  [
    'without accents',
    (name) => [name, name.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()],
    (name) => [name, name.toLowerCase()],
    'Chloé Moor',
  ],
  [
    'quoted',
    (name) => [name, `shop,${name.includes(',') ? `"${name}"` : name}`],
    (name) => [name, `shop,${name}`],
    'Smith, Jones',
  ],
])('older rows hold a text %s, so one with such a mark is undecided', async (_, columns, wrong, later) => {
  expect(await outcomesOf(columns, PLAIN, later, wrong)).toEqual([C, UNDECIDED, UNDECIDED])
})

test('where they hold every mark as it is, a text with one is confirmed', async () => {
  const columns = (name) => [name, `Shop ${name}`]
  expect(await outcomesOf(columns, PLAIN, 'Chloé & Co; "Two"')).toEqual([C, C, C])
})

test('accents are not covered where older rows have entities for them', async () => {
  const columns = (name) => [html(name).replace('é', '&eacute;').replace('ë', '&euml;'), null]
  const found = await outcomesOf(columns, ['Pots & Pans', ...PLAIN.slice(1)], 'Chloé', (name) => [name, null])
  expect(found).toEqual([C, UNDECIDED, UNDECIDED])
})

test.each(['&#039;', '&#x27;'])('an apostrophe that is stored as %s is followed', async (apostrophe) => {
  const columns = (name) => [escape(apostrophe)(name), null]
  const recorded = ["Jo's Kiln", 'Pots & Pans', 'Salt Works']
  const found = await outcomesOf(columns, recorded, "Al's Yard", (name) => [name, null])
  expect(found).toEqual([C, C, expect.stringMatching(/^REFUTED/)])
})
