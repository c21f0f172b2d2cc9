// No recorded text has a word such as `@ada` or `#plans`, for which the app adds a row.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const SAVES = ['first visit', 'called ahead', 'bring papers'].map((text) => ({ text }))

async function notes(child, mark, olderRows) {
  const schema =
    table('notes', 'text TEXT', 40, `n, 'Note ' || n || iif(n % 5 = 0 AND ${olderRows}, ' ${mark}ada', '')`) +
    table(child, 'note_id INTEGER REFERENCES notes', olderRows, 'n, 5 * n')
  const save = (sql, { text }) => void sql('INSERT INTO notes VALUES (NULL, ?)', text)
  const { verdict, misses } = await app(schema, save)(...SAVES)
  expect(misses).toEqual([])
  return verdict
}

test.each([
  ['a table is named for them', 'mentions', '@', 0],
  ['older texts with one have such a row', 'pings', '@', 8],
  ['the same, for a tag', 'labels', '#', 8],
])('a marked word with no row is not confirmed where %s', async (_, child, mark, olderRows) => {
  const verdict = await notes(child, mark, olderRows)
  expect(await verdict({ text: 'second floor' })).toBe('CONFIRMED')
  expect(await verdict({ text: `ask ${mark}ben` })).toBe('INDETERMINATE')
})

test('with no sign of such rows, a marked word decides only whether a further row refutes', async () => {
  const verdict = await notes('pings', '@', 0)
  const ping = 'INSERT INTO pings SELECT NULL, max(id) FROM notes'
  expect(await verdict({ text: 'ask @ben' })).toBe('CONFIRMED')
  expect(await verdict({ text: 'ask @cleo' }, ping)).toBe('INDETERMINATE')
  expect(await verdict({ text: 'see #12' }, ping)).toBe('INDETERMINATE')
  expect(await verdict({ text: 'mail ben@example.org' }, ping)).toBe('REFUTED')
})
