// Each app overwrites what it should add to, which is the same while that is empty.
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const WORDS = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk']

function recorded(field, empty, full, stored) {
  const schema = `CREATE TABLE docs (id INTEGER PRIMARY KEY, data TEXT);
    ${fill('docs', 9, `n + 200, iif(n > 6, '${full}', '${empty}')`)}`
  const save = (id, at) => ({ id, [field]: WORDS[at] })
  const infer = app(schema, (sql, sent) =>
    sql('UPDATE docs SET data = ? WHERE id = ?', stored(sent[field]), sent.id),
  )
  return infer(save(201, 0), save(202, 1), save(203, 2)).then((check) => ({ ...check, save }))
}

test.each([
  ['a list', 'INDETERMINATE', 'tag', '[]', '["old"]', (word) => JSON.stringify([word])],
  ['an appended text', 'INDETERMINATE', 'append_note', '', 'old', String],
  ['a plain text', 'INDETERMINATE', 'note', '', 'old', String],
])('overwriting %s that was always empty is %s', async (_, expected, field, empty, full, stored) => {
  const { verdict, misses, save } = await recorded(field, empty, full, stored)
  expect(misses).toEqual([])
  expect(await verdict(save(204, 3))).toBe('CONFIRMED')
  expect(await verdict(save(208, 3))).toBe(expected)
})

test('an always empty list inside a document is an open question', async () => {
  const document = (...tags) => JSON.stringify({ title: 'Plan', tags })
  const { misses } = await recorded('tag', document(), document('old'), document)
  expect(misses).toEqual([expect.stringContaining('tags in docs.data was always empty')])
})
