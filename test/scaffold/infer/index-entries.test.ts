import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const WORDS = ['North Timber', 'Blue Kiln', 'Salt Works and Sons', 'Rope Walk', 'Iron Yard']
const SCHEMA = `CREATE TABLE posts (id INTEGER PRIMARY KEY, title TEXT); ${fill('posts', 30, "n + 200, 'Post ' || n")}
  CREATE VIRTUAL TABLE search USING fts5(title, content='posts', content_rowid='id');
  INSERT INTO search (search) VALUES ('rebuild')`

const add = (sql, title, isIndexed) => {
  const id = sql('INSERT INTO posts (title) VALUES (?)', title)
  if (isIndexed) sql('INSERT INTO search (rowid, title) VALUES (?, ?)', id, title)
}
const remove = (sql, id, isIndexed) => {
  if (isIndexed)
    sql("INSERT INTO search (search, rowid, title) SELECT 'delete', id, title FROM posts WHERE id = ?", id)
  sql('DELETE FROM posts WHERE id = ?', id)
}

test.each([
  ['a new row', add, (at) => ({ title: WORDS[at] })],
  ['new rows', add, (at) => ({ titles: WORDS.slice(0, 2 + (at % 2)).map((word) => `${word} ${WORDS[at]}`) })],
  ['a removed row', remove, (at) => ({ id: 201 + at })],
  ['removed rows', remove, (at) => ({ ids: [201, 210, 220].slice(0, 2 + (at % 2)).map((id) => id + at) })],
])('the index of an external table must follow %s', async (_, write, save) => {
  let isIndexed = true
  const infer = app(SCHEMA, (sql, sent) => {
    for (const one of Object.values(sent).flat()) write(sql, one, isIndexed)
  })
  const { stops, verdict, misses } = await infer(save(0), save(1), save(2))
  expect(misses).toEqual([])
  expect(await stops(save(3))).toEqual([])
  isIndexed = false
  expect(await verdict(save(4))).toBe('REFUTED')
})

test.each([
  ["fts5(title, content='posts', content_rowid='id')", 20],
  ["fts5(title, content='posts', content_rowid='id', tokenize=porter, prefix=2)", 1],
  ["fts5(title, content='posts', content_rowid='id', tokenize=trigram)", 1],
  ['fts4(title, content="posts")', 18],
])('%s must take in the words of an edit', async (module, correctEdits) => {
  let bug
  const infer = app(SCHEMA.replace(/fts5\(.*\)/, module), (sql, { id, title }) => {
    const old = sql('SELECT title FROM posts WHERE id = ?', id).title
    if (bug !== 'untouched' && bug !== 'old words stay') sql('DELETE FROM search WHERE rowid = ?', id)
    sql('UPDATE posts SET title = ? WHERE id = ?', title, id)
    if (bug !== 'untouched')
      sql('INSERT INTO search (rowid, title) VALUES (?, ?)', id, bug === 'old text' ? old : title)
  })
  const { stops } = await infer(...[0, 1, 2].map((at) => ({ id: 201 + at, title: WORDS[at] })))
  // That many edits make the index merge its segments.
  for (let at = 0; at < correctEdits; at++)
    expect(await stops({ id: 210 + at, title: `Trying happy cafés, ${WORDS[at % 5]}` })).toEqual([])
  for (const [at, one] of ['untouched', 'old text', 'old words stay'].entries()) {
    bug = one
    const stopped = await stops({ id: 201 + at, title: 'Quay View' })
    expect(stopped).toEqual([expect.stringContaining('may be stale')])
  }
})
