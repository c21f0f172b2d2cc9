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
