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

test.each([
  [3, 3, 3],
  [3, 5, 5],
])(
  'the tags of posts %i, %i and %i are replaced, and SQLite reuses their ids',
  async (first, second, third) => {
    const schema =
      table('posts', 'title TEXT', 12, "n, 'Title ' || n") +
      table('tags', 'post_id INTEGER REFERENCES posts, tag TEXT', 24, "n, (n + 1) / 2, 'old' || n")
    const handle = ({ json: { title, tags }, path, bug }, sql) => {
      const id = Number(path.split('/')[2])
      sql('UPDATE posts SET title = ? WHERE id = ?', title, id)
      if (bug !== 'keeps') sql('DELETE FROM tags WHERE post_id = ?', id)
      for (const tag of tags.slice(bug === 'drops' ? 1 : 0))
        sql('INSERT INTO tags VALUES (NULL, ?, ?)', id, tag)
    }
    const put = (id, at, ...tags) => ({
      method: 'PUT',
      path: `/posts/${id}`,
      json: { title: NAMES[at], tags },
    })
    const found = await judged(schema, handle, [
      put(first, 0, 'red', 'green'),
      put(second, 1, 'blue', 'cyan', 'teal'),
      put(third, 2, 'pink', 'grey'),
      put(7, 3, 'plum', 'sage'),
      put(7, 4, 'lime', 'sage', 'rose'),
      bad(put(7, 5, 'gold'), 'keeps'),
      bad(put(7, 0, 'navy', 'jade'), 'drops'),
    ])
    expect(found.map((one) => one.split(' ')[0])).toEqual(['CONFIRMED', 'CONFIRMED', 'REFUTED', 'REFUTED'])
  },
)
