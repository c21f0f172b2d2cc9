// Numbers that give a row's place in a list or a tree, where the recordings met only the easy places.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, ids, R, U, verdicts } from './branches.js'

const TITLES = ['Leek soup', 'Roast duck', 'Apple pie', 'Green salad', 'Beef stew', 'Plum tart', 'Rye bread']

/** Menus 21 to 32 have dishes 301 to 312, and then 313 to 324. Those up to 28 have a third, from 325 on. */
const menus = (columns, values) => `${table('menus', 'name TEXT', 16, "20 + n, 'M' || n")}
  ${table('dishes', `menu_id INTEGER REFERENCES menus, title TEXT, ${columns}`, 32, `300 + n, 21 + (n - 1) % 12, 'D' || n, ${values}`)}`
const PLACE = '((n - 1) / 12)'

describe('a new row that always got one number', () => {
  const adding =
    (next) =>
    (sql, { menu_id, title }) =>
      sql(
        `INSERT INTO dishes SELECT NULL, ?, ?, ${next} FROM dishes WHERE menu_id = ?`,
        menu_id,
        title,
        menu_id,
      )
  const into = (...all) => all.map((menu_id, at) => ({ menu_id, title: TITLES[at] }))
  const setTo = (column, value) =>
    `UPDATE dishes SET ${column} = ${value} WHERE id = (SELECT max(id) FROM dishes)`

  test.each([
    ['in tens', 'position', `10 + 10 * ${PLACE}`, 'coalesce(max(position), 0) + 10', 30],
    ['under any name', 'slot', `1 + ${PLACE}`, 'coalesce(max(slot), 0) + 1', 3],
    ['downwards', 'position', `-${PLACE}`, 'coalesce(min(position), 1) - 1', -2],
  ])('may follow the others %s', async (_, column, older, next, constant) => {
    const saves = into(29, 30, 31, 32, 21, 22, 33)
    for (const at of [5, 6]) saves[at].spoil = setTo(column, constant)
    expect(await verdicts(menus(`${column} INTEGER`, older), adding(next), saves)).toEqual([C, U, U, U])
  })

  test.each(['type', 'status'])(
    'is no place if it is a %s, though no older list repeats one',
    async (column) => {
      const schema = menus(`${column} INTEGER`, `7 + 2 * ${PLACE}`)
      expect(await verdicts(schema, adding('0 * count(*)'), into(29, 30, 31, 32, 21, 21))).toEqual([C, C, C])
    },
  )

  test('may be the second of a list that starts at 0', async () => {
    const schema = `${menus('position INTEGER', PLACE)} DELETE FROM dishes WHERE menu_id > 28 AND position > 0;`
    const saves = into(29, 30, 31, 32, 21, 22)
    saves[5].spoil = setTo('position', 1)
    expect(await verdicts(schema, adding('max(position) + 1'), saves)).toEqual([C, U, U])
  })

  test('may be the first, though that is the default', async () => {
    const saves = into(33, 34, 35, 36, 21, 22)
    saves[5].spoil = setTo('position', 0)
    const schema = menus('position INTEGER DEFAULT 0', PLACE)
    expect(await verdicts(schema, adding('count(*)'), saves)).toEqual([C, U, U])
  })

  test('has a constant if older rows repeat theirs', async () => {
    const saves = into(29, 30, 31, 21, 22)
    saves[4].spoil = setTo('spice', 4)
    expect(await verdicts(menus('spice INTEGER', 'n % 3'), adding('3 + 0 * count(*)'), saves)).toEqual([C, R])
  })
})

describe('an edit in a list with no gaps', () => {
  const schema = menus('position INTEGER', `1 + ${PLACE}`)

  test('moves a last row to the end of another', async () => {
    const save = (sql, { id, menu_id, position }) =>
      sql('UPDATE dishes SET menu_id = ?, position = ? WHERE id = ?', menu_id, position, id)
    const moves = [
      '325 29 3',
      '326 27 4',
      '327 33 1',
      '328 34 1',
      '329 30 3',
      '306 31 3',
      '330 32 1',
      '332 35 3',
    ]
    const saves = moves
      .map((one) => one.split(' ').map(Number))
      .map(([id, menu_id, position]) => ({ id, menu_id, position }))
    expect(await verdicts(schema, save, saves)).toEqual([C, C, U, U, U])
  })

  test('takes the last row out', async () => {
    const older = `${schema} INSERT INTO dishes SELECT id + 400, id, 'Old ' || id, NULL FROM menus;`
    const save = (sql, { id }) => sql('UPDATE dishes SET position = NULL WHERE id = ?', id)
    expect(await verdicts(older, save, ids(325, 326, 327, 328, 317))).toEqual([C, U])
  })

  test('sends the place back as it was', async () => {
    const save = (sql, { id, title, position }) =>
      sql('UPDATE dishes SET title = ?, position = ? WHERE id = ?', title, position, id)
    const saves = [
      [301, 1],
      [314, 2],
      [327, 3],
      [304, 1],
      [329, 1],
    ].map(([id, position], at) => ({ id, position, title: TITLES[at] }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('takes the last row of its state out', async () => {
    const older = `${menus('course TEXT, position INTEGER', `'main', 1 + ${PLACE}`)}
      INSERT INTO dishes SELECT id + 400, id, 'Side ' || id, 'side', 1 FROM menus;`
    const save = (sql, { id }) => sql('DELETE FROM dishes WHERE id = ?', id)
    expect(await verdicts(older, save, ids(325, 326, 327, 328, 317))).toEqual([C, U])
  })
})

describe("a depth that is its parent's and one", () => {
  const schema = table(
    'topics',
    'parent_id INTEGER REFERENCES topics, title TEXT, depth INTEGER',
    30,
    "300 + n, iif(n <= 5, NULL, iif(n <= 15, 301, 306) + n % 5), 'T' || n, (n > 5) + (n > 15)",
  )

  test('stays only in a move to a parent of the same level', async () => {
    const save = (sql, { id, parent_id }) =>
      sql('UPDATE topics SET parent_id = ? WHERE id = ?', parent_id, id)
    const saves = ['311 304', '318 307', '313 301', '314 302', '322 303']
      .map((one) => one.split(' ').map(Number))
      .map(([id, parent_id]) => ({ id, parent_id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })
})
