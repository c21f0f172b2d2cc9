// A write may move only some of the rows that are linked to its record.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
const notes = (...ids) => ids.map((id) => ({ parent_id: id, note: `Note number ${7 * id}` }))
const PARENTS =
  table('depots', 'name TEXT', 3, "n, 'Depot ' || n") +
  table('parents', 'depot_id INTEGER REFERENCES depots', 20, 'n, 1 + n % 3') +
  table('notes', 'parent_id INTEGER REFERENCES parents, note TEXT')

/** Each parent has three rows in `dues`, of which `update` changes some. */
function checkOf(state, update) {
  const dues = table(
    'dues',
    'parent_id INTEGER REFERENCES parents, state TEXT',
    60,
    `100 + n, 1 + (n - 1) / 3, ${state}`,
  )
  return app(PARENTS + dues, (sql, { parent_id, note }) => {
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', parent_id, note)
    sql(
      `UPDATE dues SET state = 'paid' WHERE id IN (SELECT id FROM dues WHERE parent_id = ? AND ${update})`,
      parent_id,
    )
  })(...notes(4, 8, 12))
}

test('a rule that takes one of several like rows is a draft', async () => {
  const check = await checkOf("iif(n % 3 = 1, 'void', 'open')", "state = 'open' ORDER BY id LIMIT 1")
  expect(check.misses).toEqual([expect.stringContaining('only some of the linked rows of dues were changed')])
})

test('a rule that takes the rows with one earlier value takes no other, and leaves none', async () => {
  const check = await checkOf("iif(n % 3 = 1 AND n < 55, 'void', 'open')", "state = 'open' LIMIT 2")
  const [good, wrong, more] = notes(5, 6, 20)
  const swap = "UPDATE dues SET state = iif(id = 116, 'paid', 'open') WHERE id IN (116, 117)"
  expect(check.misses).toEqual([])
  expect([await check.verdict(good), await check.verdict(wrong, swap), await check.verdict(more)]).toEqual([
    C,
    I,
    I,
  ])
})

test("a row is found by a second reference, which the record's parent has too", async () => {
  const schema =
    PARENTS +
    table('articles', 'name TEXT', 20, "40 + n, 'Article ' || n") +
    table(
      'stock',
      'article_id INTEGER REFERENCES articles, depot_id INTEGER REFERENCES depots, amount INTEGER',
      60,
      '200 + n, 41 + (n - 1) / 3, 1 + n % 3, 500 + 3 * n',
    ) +
    table(
      'picks',
      'parent_id INTEGER REFERENCES parents, article_id INTEGER REFERENCES articles, amount INTEGER',
    )
  const pick = (id) => ({ parent_id: id, article_id: 60 - id, amount: 20 + id })
  let depot = null
  const infer = app(schema, (sql, { parent_id, article_id, amount }) => {
    sql('INSERT INTO picks VALUES (NULL, ?, ?, ?)', parent_id, article_id, amount)
    sql(
      'UPDATE stock SET amount = amount - ? WHERE article_id = ? AND depot_id = ?',
      amount,
      article_id,
      depot ?? 1 + (parent_id % 3),
    )
  })
  const check = await infer(pick(4), pick(8), pick(12))
  expect(await check.verdict(pick(5))).toBe(C)
  depot = 1
  expect(await check.verdict(pick(7))).toBe(R)
})
