// The recorded saves moved every linked row, and had only rows that the app meant to move. Each app here moves too many.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U] = ['CONFIRMED', 'INDETERMINATE']
const USERS = table('users', 'login TEXT', 6, "10 + n, 'person' || char(96 + n)")

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const check = await app(USERS + schema, save)(...saves.slice(0, 3))
  expect(check.misses).toEqual([])
  const found = []
  for (const one of saves.slice(3)) found.push(await check.verdict(one))
  return found
}

/** Parents 41 to 44 have two children each. From 45 on they have a third, for which `odd` is true. */
const families = (columns, values) =>
  table('topics', 'state TEXT, price INTEGER', 8, "40 + n, 'open', 900 + 50 * n") +
  table('items', `topic_id INTEGER REFERENCES topics, ${columns}`) +
  `WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 19),
     c(n, topic, odd) AS (SELECT n, iif(n < 16, 41 + n / 2, 29 + n), n >= 16 FROM s)
   INSERT INTO items SELECT 300 + n, topic, ${values} FROM c;`
const onTopics = (more = () => ({})) => [41, 42, 43, 44, 46].map((id, at) => ({ id, ...more(id, at) }))
const close = (sql, id) => sql("UPDATE topics SET state = 'closed' WHERE id = ?", id)

describe('every linked row', () => {
  test("was the actor's", async () => {
    const schema = families(
      'user_id INTEGER REFERENCES users, seen TEXT',
      'iif(odd, 15, 11 + topic % 2), NULL',
    )
    const save = (sql, { id }) => {
      close(sql, id)
      sql("UPDATE items SET seen = 'yes' WHERE topic_id = ?", id)
    }
    const saves = onTopics((id) => ({ actor: String(11 + (id % 2)) }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('was open', async () => {
    const save = (sql, { id }) => {
      close(sql, id)
      sql("UPDATE items SET status = 'cancelled' WHERE topic_id = ?", id)
    }
    expect(await verdicts(families('status TEXT', "iif(odd, 'done', 'open')"), save, onTopics())).toEqual([
      C,
      U,
    ])
  })

  test.each(['0', 'NULL', "''"])('was open, and the link has the constant %s', async (blank) => {
    const save = (sql, { id }) => {
      close(sql, id)
      sql(`UPDATE items SET status = 'cancelled' WHERE topic_id = ? AND archived IS ${blank}`, id)
    }
    const schema = `${families('status TEXT, archived INTEGER', `iif(odd, 'done', 'open'), ${blank}`)}
      INSERT INTO items SELECT 100 + id, id, 'open', 1 FROM topics;`
    expect(await verdicts(schema, save, onTopics())).toEqual([C, U])
  })

  test("had its parent's price", async () => {
    const save = (sql, { id, price }) => {
      sql('UPDATE topics SET price = ? WHERE id = ?', price, id)
      sql('UPDATE items SET price = ? WHERE topic_id = ?', price, id)
    }
    const schema = families('price INTEGER', 'iif(odd, 110, 900 + 50 * (topic - 40))')
    const saves = onTopics((_, at) => ({ price: 3100 + 70 * at }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('gives one reason where it is not', async () => {
    const save = (sql, { id }) => {
      close(sql, id)
      sql("UPDATE items SET status = 'cancelled' WHERE topic_id = ?", id)
    }
    const check = await app(
      families('status TEXT', "iif(odd, 'done', 'open')"),
      save,
    )(...onTopics().slice(0, 3))
    expect(await check.stops({ id: 46 })).toEqual([expect.stringContaining('items_with_other_status')])
  })

  test("of a deleted parent is marked, whoever's it is", async () => {
    const schema = families(
      'user_id INTEGER REFERENCES users, seen TEXT',
      'iif(odd, 15, 11 + topic % 2), NULL',
    )
    const save = (sql, { id }) => {
      sql("UPDATE items SET seen = 'gone' WHERE topic_id = ?", id)
      sql('DELETE FROM topics WHERE id = ?', id)
    }
    const saves = onTopics((id) => ({ actor: String(11 + (id % 2)) }))
    expect(await verdicts(`PRAGMA foreign_keys = OFF; ${schema}`, save, saves)).toEqual([C, C])
  })

  test('of a deleted parent must go, whatever it holds', async () => {
    const save = (sql, { id }) => {
      sql('DELETE FROM items WHERE topic_id = ?', id)
      sql('DELETE FROM topics WHERE id = ?', id)
    }
    expect(await verdicts(families('status TEXT', "iif(odd, 'done', 'open')"), save, onTopics())).toEqual([
      C,
      C,
    ])
  })
})

describe('a row that stays on a list', () => {
  const schema = (admins) =>
    table('teams', 'name TEXT', 8, "40 + n, 'Team ' || n") +
    table(
      'members',
      'team_id INTEGER REFERENCES teams, user_id INTEGER REFERENCES users, role TEXT',
      16,
      `300 + n, 41 + (n - 1) / 2, 13 + n % 2, iif(n % 2 = 0 AND n > ${admins}, 'admin', 'member')`,
    )
  const save = (sql, { id, name, user_ids: users }) => {
    sql('UPDATE teams SET name = ? WHERE id = ?', name, id)
    sql(`DELETE FROM members WHERE team_id = ? AND (user_id NOT IN (${users}) OR ?)`, id, Number(id === 48))
    for (const user of users)
      if (!sql('SELECT 1 FROM members WHERE team_id = ? AND user_id = ?', id, user))
        sql("INSERT INTO members (team_id, user_id, role) VALUES (?, ?, 'member')", id, user)
  }
  const lists = [
    [13, 16],
    [13, 14, 15],
    [13, 11, 12],
    [14, 15],
    [13, 15],
    [13, 16],
  ]
  const saves = [41, 42, 43, 44, 47, 48].map((id, at) => ({
    id,
    name: `The team of ${id}`,
    user_ids: lists[at],
  }))

  test('must keep what it held, and is not refuted for it', async () => {
    expect(await verdicts(schema(12), save, saves)).toEqual([C, U, U])
  })

  test.each([
    ['no recorded one stayed', [[11], [12, 15], [16]], [U, U]],
    ['recorded ones stayed', lists.slice(0, 3), [C, U]],
  ])('keeps who added it, where %s', async (_, recorded, wanted) => {
    const granted = (sql, params, actor) => {
      save(sql, params)
      sql('UPDATE members SET added_by = ? WHERE added_by IS NULL', actor)
    }
    const more =
      'ALTER TABLE members ADD added_by INTEGER REFERENCES users; UPDATE members SET added_by = 16;'
    const all = [0, 1, 2, 4, 5].map((at) => ({
      ...saves[at],
      user_ids: recorded[at] ?? lists[at],
      actor: String(11 + (at % 2)),
    }))
    expect(await verdicts(schema(99) + more, granted, all)).toEqual(wanted)
  })

  test('may hold what a new one does not, if a recorded one did', async () => {
    expect(await verdicts(schema(0), save, saves)).toEqual([C, C, U])
  })
})

describe('a subscription that is added where there is none', () => {
  const schema =
    table('topics', 'title TEXT', 12, "40 + n, 'Topic ' || n") +
    table('replies', 'topic_id INTEGER REFERENCES topics, body TEXT') +
    table(
      'subscriptions',
      'topic_id INTEGER REFERENCES topics, user_id INTEGER REFERENCES users, level TEXT',
      12,
      "300 + n, 40 + n, 12, iif(n > 9, 'muted', 'all')",
    )
  const save = (sql, { id, body }, actor) => {
    sql('INSERT INTO replies VALUES (NULL, ?, ?)', id, body)
    if (id === 51 || !sql('SELECT 1 FROM subscriptions WHERE topic_id = ? AND user_id = ?', id, actor))
      sql("INSERT INTO subscriptions VALUES (NULL, ?, ?, 'all')", id, actor)
  }

  test.each([
    ['some recorded saves found one', ['11', '12', '13', '11', '12']],
    ['none did', ['11', '13', '14', '11', '12']],
  ])('is not added beside a muted one, where %s', async (_, actors) => {
    const saves = [41, 42, 43, 44, 51].map((id, at) => ({ id, body: `A reply to ${id}`, actor: actors[at] }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })
})

describe('the rows of a list', () => {
  const schema = table('trips', 'name TEXT') + table('stops', 'trip_id INTEGER REFERENCES trips, place TEXT')
  const PLACES = ['Rope Walk', 'Iron Yard', 'Salt Works', 'Blue Kiln']
  const trips = (lists) =>
    lists.map((list, at) => ({
      name: `The trip of day ${'abcde'[at]}`,
      places: list.map((one) => PLACES[one]),
    }))
  const save = (sql, { name, places }) => {
    const id = sql('INSERT INTO trips VALUES (NULL, ?)', name)
    for (const place of name.endsWith('e') ? places.toSorted() : places)
      sql('INSERT INTO stops VALUES (NULL, ?, ?)', id, place)
  }

  test('keep its order, if they always did', async () => {
    expect(
      await verdicts(
        schema,
        save,
        trips([
          [0, 1, 2],
          [2, 0],
          [2, 3, 1],
          [0, 3, 0],
          [0, 1],
        ]),
      ),
    ).toEqual([C, U])
  })

  test('may come in any order, if every recorded list was sorted', async () => {
    expect(
      await verdicts(
        schema,
        save,
        trips([
          [3, 1, 0],
          [1, 2],
          [3, 0, 2],
          [0, 3],
          [0, 1],
        ]),
      ),
    ).toEqual([C, C])
  })
})
