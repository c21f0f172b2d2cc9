// Three saves that happen to agree on a size: a list that is not empty, a loan's days, a place in a list, a short text.
import { expect, test } from 'vitest'
import { bad, judged, smallApp, table } from '../small-app.js'

const C = 'CONFIRMED'
const UNCERTAIN = expect.stringMatching(/^UNCERTAIN/)
const REFUTED = expect.stringMatching(/^REFUTED/)

test("an emptied list still owes its parent's stamp", async () => {
  const save = (post, tag_ids) => ({ path: `/posts/${post}/tags`, json: { tag_ids } })
  expect(
    await judged(
      `${table('posts', 'updated_at TEXT', 20, "n, '2020-01-01 00:00:00'")} ${table('tags', 'name TEXT', 9, "n, 'tag ' || n")}
       ${table('taggings', 'post_id INTEGER REFERENCES posts, tag_id INTEGER REFERENCES tags', 20, 'n, n, 3')}`,
      ({ path, json, bug }, sql) => {
        const post = path.split('/')[2]
        sql('DELETE FROM taggings WHERE post_id = ?', post)
        for (const tag of json.tag_ids) sql('INSERT INTO taggings VALUES (NULL, ?, ?)', post, tag)
        if (!bug) sql("UPDATE posts SET updated_at = datetime('now') WHERE id = ?", post)
      },
      [save(11, [1, 8]), save(13, [2, 4, 9]), save(16, [7]), save(14, []), bad(save(15, []))],
    ),
  ).toEqual([C, REFUTED])
})

test("a loan's length that older rows take from the book is not taken for a constant", async () => {
  const days = 'CASE n % 5 WHEN 0 THEN 7 ELSE 14 END'
  const loans = `n, n, date('2020-01-01', n || ' days', ${days} || ' days'), datetime('2020-01-01', n || ' days')`
  const save = (book) => ({ path: `/books/${book}/loans`, json: {} })
  expect(
    await judged(
      `${table('books', 'available INTEGER, loan_days INTEGER', 20, `n, 3 + n % 3, ${days}`)}
       ${table('loans', 'book_id INTEGER REFERENCES books, due_on DATE, created_at TEXT', 20, loans)}`,
      ({ path, bug }, sql) => {
        const [book, length] = [path.split('/')[2], bug ? '14' : 'loan_days']
        const due = `date('now', ${length} || ' days')`
        sql(`INSERT INTO loans SELECT NULL, id, ${due}, datetime('now') FROM books WHERE id = ?`, book)
        sql('UPDATE books SET available = available - 1 WHERE id = ?', book)
      },
      [save(3), save(7), save(11), save(8), save(10), bad(save(15))],
    ),
  ).toEqual([C, UNCERTAIN, UNCERTAIN])
})

test('a place that was always the next in its list is an open question', async () => {
  const app = await smallApp(
    `${table('lists', 'name TEXT', 8, "n, 'list ' || n")}
     ${table('cards', 'list_id INTEGER REFERENCES lists, position INTEGER', 32, 'n, (n - 1) % 8 + 1, (n + 7) / 8')}`,
    ({ path, json: { list_id } }, sql) => {
      const next = '(SELECT max(position) + 1 FROM cards WHERE list_id = ?)'
      sql(
        `UPDATE cards SET list_id = ?, position = ${next} WHERE id = ?`,
        list_id,
        list_id,
        path.split('/')[2],
      )
    },
  )
  const move = (card, list_id) => ({ path: `/cards/${card}/move`, json: { list_id } })
  expect((await app.generate(move(9, 4), move(18, 7), move(11, 6))).questions).toContain('cards.position')
})

test('a text that is longer than all the older previews is undecided', async () => {
  const long = (start) => `${start} needs a second look before we send it out`
  const save = (room, body) => ({ path: `/rooms/${room}/messages`, json: { body } })
  expect(
    await judged(
      `${table('rooms', 'preview TEXT', 8, `n, substr(n || '${long('')}', 1, 40)`)}
       ${table('messages', 'room_id INTEGER REFERENCES rooms, body TEXT')}`,
      ({ path, json: { body }, bug }, sql) => {
        const room = path.split('/')[2]
        sql('INSERT INTO messages VALUES (NULL, ?, ?)', room, body)
        sql('UPDATE rooms SET preview = ? WHERE id = ?', bug ? body : body.slice(0, 40), room)
      },
      [
        save(5, 'hi all'),
        save(7, 'time for lunch'),
        save(4, 'done now'),
        save(3, 'ship it'),
        save(3, long('It')),
        bad(save(6, long('This'))),
      ],
    ),
  ).toEqual([C, UNCERTAIN, UNCERTAIN])
})
