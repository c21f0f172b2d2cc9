// A list that is all of its parent's rows, because the parent is new or the list replaces them.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, U, verdicts } from './branches.js'

describe('the options that a list replaces', () => {
  // Each poll has three options, and those of the first five polls have votes.
  const schema = `${table('polls', 'question TEXT', 15, "40 + n, 'Q' || n")}
    ${table('options', 'poll_id INTEGER REFERENCES polls, label TEXT', 45, "100 + n, 41 + (n - 1) / 3, 'Old ' || n")}
    ${table('votes', 'option_id INTEGER REFERENCES options', 5, '700 + n, 98 + 3 * n')}`
  const saving =
    (leaving, hasVotesRemoved) =>
    (sql, { id, question, labels }) => {
      const gone = `FROM options WHERE poll_id = ${id} AND ${leaving(labels)}`
      sql('UPDATE polls SET question = ? WHERE id = ?', question, id)
      if (hasVotesRemoved) sql(`DELETE FROM votes WHERE option_id IN (SELECT id ${gone})`)
      sql(`DELETE ${gone}`)
      for (const label of labels)
        if (!sql('SELECT 1 FROM options WHERE poll_id = ? AND label = ?', id, label))
          sql('INSERT INTO options VALUES (NULL, ?, ?)', id, label)
    }
  const poll = (id, ...labels) => ({ id, question: `What about ${labels.join(' or ')}?`, labels })
  const unchecked = `PRAGMA foreign_keys = OFF; ${schema}`

  test.each([true, false])('have no votes, if no recorded one had (votes removed: %s)', async (isRemoved) => {
    const saves = [poll(48, 'Thai', 'Pizza'), poll(50, 'Red', 'Teal', 'Grey'), poll(52, 'Flat')]
    const later = [poll(53, 'Up', 'Down'), poll(42, 'Left', 'Right')]
    const save = saving(() => 'true', isRemoved)
    expect(await verdicts(unchecked, save, [...saves, ...later])).toEqual([C, U])
  })

  test('may have votes where they stay', async () => {
    const saves = [poll(48, 'Old 22', 'Pizza'), poll(50, 'Red', 'Old 29', 'Grey'), poll(52, 'Flat')]
    const later = [poll(42, 'Old 4', 'Right'), poll(43, 'Old 8', 'Left')]
    const save = saving((labels) => `label NOT IN ('${labels.join("', '")}')`, false)
    expect(await verdicts(unchecked, save, [...saves, ...later])).toEqual([C, U])
  })
})
