// Users send what no recording did: a field as it was, an empty one, several lines. A correct write must not be refuted for that.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']

test('a history may leave out a field that is sent unchanged, and the record may not', async () => {
  const schema =
    table('leads', 'name TEXT, city TEXT', 8, "40 + n, 'Old name ' || n, 'Old city ' || n") +
    table('versions', 'lead_id INTEGER REFERENCES leads, changes TEXT')
  const handle = ({ json: { id, ...sent }, bug }, sql) => {
    const old = { name: `Old name ${id - 40}`, city: `Old city ${id - 40}` }
    const changes = Object.entries(sent).filter(([field, value]) => old[field] !== value)
    sql('UPDATE leads SET name = ?, city = ? WHERE id = ?', sent.name, bug ? old.city : sent.city, id)
    sql('INSERT INTO versions VALUES (NULL, ?, ?)', id, JSON.stringify(Object.fromEntries(changes)))
  }
  const edits = NAMES.map((name, at) => ({
    json: { id: 41 + at, name, city: at === 4 ? 'Old city 5' : `City of ${name}` },
  }))
  expect(await judged(schema, handle, [...edits.slice(0, 5), bad(edits[5])])).toEqual([
    'CONFIRMED',
    'UNCERTAIN pin-differs',
    'REFUTED value-differs',
  ])
})

test('a field that a framework tidies is undecided, and one that is lost is refuted', async () => {
  const handle = ({ form, bug }, sql) => {
    const note = form.get('note').replaceAll('\r\n', '\n')
    sql('INSERT INTO contacts VALUES (NULL, ?, ?)', form.get('name'), (!bug && note) || null)
  }
  const notes = ['rang twice', 'by the door', 'second floor', '', 'one\r\ntwo', 'up the stairs']
  const forms = notes.map((note, at) => ({ form: { name: NAMES[at], note } }))
  expect(
    await judged(table('contacts', 'name TEXT, note TEXT'), handle, [...forms.slice(0, 5), bad(forms[5])]),
  ).toEqual(['UNCERTAIN pin-differs', 'UNCERTAIN pin-differs', 'REFUTED value-differs'])
})
