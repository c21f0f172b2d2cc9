// A list that is all of its parent's rows, because the parent is new or the list replaces them.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'
import { C, R, U, verdicts } from './branches.js'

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

/** A save that replaces the parent's rows with one for each item of the lists. */
const replacing =
  (name, parent, ...lists) =>
  (sql, sent) => {
    sql(`DELETE FROM ${name} WHERE ${parent} = ?`, sent[parent])
    for (const at of sent[lists[0]].keys())
      sql(
        `INSERT INTO ${name} VALUES (NULL, ?, ${lists.map(() => '?')})`,
        sent[parent],
        ...lists.map((list) => sent[list][at]),
      )
  }

describe("a bill's shares", () => {
  const schema = `${table('people', 'name TEXT', 12, "10 + n, 'P' || n")}
    ${table('bills', 'amount INTEGER', 20, '40 + n, 600 * n')}
    ${table('shares', 'bill_id INTEGER REFERENCES bills, person_id INTEGER REFERENCES people, amount INTEGER', 40, '100 + n, 40 + (n + 1) / 2, 11 + n * 5 % 12, (n + 1) / 2 * iif(n % 2, 200, 400)')}`
  const split = (bill_id, person_id, amount) => ({ bill_id, person_id, amount })
  const recorded = [
    split(59, [13, 17], [5000, 6400]),
    split(45, [11, 18, 14], [900, 1300, 800]),
    split(49, [21], [5400]),
  ]

  test.each([
    ['add up to its amount', split(50, [12, 15], [5000, 1000]), C],
    ['add up to less', split(50, [12, 15], [5000, 900]), U],
    ['name a person twice', split(50, [12, 12], [5000, 1000]), U],
  ])('%s', async (_, sent, verdict) => {
    const save = replacing('shares', 'bill_id', 'person_id', 'amount')
    expect(await verdicts(schema, save, [...recorded, sent])).toEqual([verdict])
  })
})

test("a shop's hours close after they open, and name no day twice", async () => {
  const schema = `${table('shops', 'name TEXT', 12, "40 + n, 'S' || n")}
    ${table('hours', 'shop_id INTEGER REFERENCES shops, weekday INTEGER, opens TEXT, closes TEXT', 36, "100 + n, 41 + (n - 1) / 3, n % 3 * 2 + 1, '0' || (8 + n / 2 % 2) || ':00', (17 + n / 2 % 3) || ':00'")}`
  const saves = [
    [51, [1, 2], ['07:30', '08:30'], ['16:00', '19:00']],
    [43, [4, 5, 6], ['11:00', '09:15', '10:30'], ['21:00', '14:00', '13:00']],
    [47, [3], ['06:00'], ['12:00']],
    [44, [0, 2], ['10:00', '10:00'], ['15:00', '15:00']],
    [45, [1, 2], ['18:00', '08:00'], ['09:00', '19:00']],
    [46, [2, 2], ['07:00', '08:00'], ['15:00', '19:00']],
  ].map(([shop_id, weekday, opens, closes]) => ({ shop_id, weekday, opens, closes }))
  expect(await verdicts(schema, replacing('hours', 'shop_id', 'weekday', 'opens', 'closes'), saves)).toEqual([
    C,
    U,
    U,
  ])
})

test("a room's slots that replace the older ones are within its most, and overlap only those", async () => {
  const at = (hour) => `datetime('2031-03-01', (n % 3 * 3 + ${hour}) || ' hours')`
  const schema = `${table('rooms', 'most INTEGER', 12, '40 + n, 3 + n % 2')}
    ${table('slots', 'room_id INTEGER REFERENCES rooms, starts_at DATETIME, ends_at DATETIME', 36, `100 + n, 41 + (n - 1) / 3, ${at(1)}, ${at(3)}`)}`
  const times = (hours) => hours.map((hour) => `2031-03-01 ${String(hour).padStart(2, '0')}:00:00`)
  const saves = [
    [51, [10, 14], [12, 15]],
    [43, [11, 13, 17], [12, 16, 20]],
    [47, [9], [13]],
    [44, [2, 5, 8], [5, 6, 9]],
    [45, [10, 11], [12, 13]],
    [46, [10, 12, 14, 16], [11, 13, 15, 17]],
  ].map(([room_id, starts, ends]) => ({ room_id, starts_at: times(starts), ends_at: times(ends) }))
  expect(await verdicts(schema, replacing('slots', 'room_id', 'starts_at', 'ends_at'), saves)).toEqual([
    C,
    U,
    U,
  ])
})

describe('the lines of a new record', () => {
  const schema = (
    article,
    amount,
    limit = '99',
  ) => `${table('articles', 'max_per_order INTEGER', 20, `10 + n, ${limit}`)}
    ${table('orders', 'note TEXT', 30, "40 + n, 'N' || n")}
    ${table('lines', 'order_id INTEGER REFERENCES orders, article_id INTEGER REFERENCES articles, amount INTEGER', 60, `100 + n, 40 + (n + 1) / 2, 11 + ${article}, ${amount}`)}`
  const adds = (sql, { note, article_id, amount }) => {
    const id = sql('INSERT INTO orders VALUES (NULL, ?)', note)
    for (const [at, article] of article_id.entries())
      sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, article, amount[at])
  }
  const merges = (sql, sent) => {
    const [first, second] = sent.article_id
    adds(
      sql,
      first === second ? { ...sent, article_id: [first], amount: [sent.amount[0] + sent.amount[1]] } : sent,
    )
  }
  const order = (article_id, amount) => ({ note: `Note ${article_id.join(' and ')}`, article_id, amount })
  const recorded = [order([13, 18], [2, 4]), order([21], [3]), order([24, 15, 12], [4, 1, 2])]
  const [apart, some] = ['n * 7 % 20', '1 + n / 3 % 4']

  test.each([
    ['keeps both', adds],
    ['merges them', merges],
  ])('name no article twice, if none ever did, where the app %s', async (_, save) => {
    const later = [order([19, 20], [2, 2]), order([19, 19], [2, 3])]
    expect(await verdicts(schema(apart, some), save, [...recorded, ...later])).toEqual([C, U])
  })

  test.each([
    ['an older record', schema(`iif(n < 3, 0, ${apart})`, some), recorded],
    ['a recorded one', schema(apart, some), [order([13, 13], [2, 4]), ...recorded.slice(1)]],
  ])('may name an article twice, as %s did', async (_, tables, saves) => {
    expect(await verdicts(tables, adds, [...saves, order([19, 19], [2, 3])])).toEqual([C])
  })

  test('add up to 0, as all others do', async () => {
    const saves = [
      order([13, 18], [1200, -1200]),
      order([21, 14, 12], [700, 250, -950]),
      order([24, 16], [-430, 430]),
      order([19, 15, 20], [200, 300, -500]),
      order([19, 20], [200, -20]),
    ]
    expect(await verdicts(schema(apart, '(n + 1) / 2 * iif(n % 2, 130, -130)'), adds, saves)).toEqual([C, U])
  })

  test("stay within their article's limit, whatever that is named for", async () => {
    const limit = (n) => `4 + (${n}) % 3`
    const tables = schema(apart, `min(${limit(`1 + ${apart}`)}, 1 + n / 2 % 7)`, limit('n'))
    const later = [order([18, 19], [6, 4]), order([18, 19], [6, 5])]
    expect(await verdicts(tables, adds, [...recorded, ...later])).toEqual([C, U])
  })
})

test('a seat is free in its screening, whichever reservation holds it', async () => {
  const schema = `${table('screenings', 'film TEXT', 8, "10 + n, 'F' || n")}
    ${table('reservations', 'screening_id INTEGER REFERENCES screenings, contact TEXT', 40, "40 + n, 11 + n % 8, 'C' || n")}
    ${table('tickets', 'reservation_id INTEGER REFERENCES reservations, seat TEXT', 80, '100 + n, 40 + (n + 1) / 2, char(65 + (n - 1) / 16) || (1 + n % 2)')}`
  const save = (sql, { screening_id, contact, seats }) => {
    const id = sql('INSERT INTO reservations VALUES (NULL, ?, ?)', screening_id, contact)
    for (const seat of seats) sql('INSERT INTO tickets VALUES (NULL, ?, ?)', id, seat)
  }
  const saves = [
    [13, 'F1 F2'],
    [16, 'G4'],
    [17, 'H1 H2 H3'],
    [12, 'F1 G4'],
    [14, 'J1 A2'],
    [15, 'J1 J1'],
  ].map(([screening_id, seats]) => ({
    screening_id,
    contact: `Guest ${screening_id * 7}`,
    seats: seats.split(' '),
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
})

describe("a track's position", () => {
  const schema = `${table('tracks', 'title TEXT', 30, "10 + n, 'T' || n")}
    ${table('playlists', 'name TEXT', 15, "50 + n, 'L' || n")}
    ${table('entries', 'playlist_id INTEGER REFERENCES playlists, track_id INTEGER REFERENCES tracks, position INTEGER', 45, '100 + n, 51 + (n - 1) / 3, 11 + n * 7 % 30, (n - 1) % 3')}`
  const saving =
    (first) =>
    (sql, { id, name, track_ids }) => {
      const playlist = id ?? sql('INSERT INTO playlists VALUES (NULL, ?)', name)
      sql('UPDATE playlists SET name = ? WHERE id = ?', name, playlist)
      sql('DELETE FROM entries WHERE playlist_id = ?', playlist)
      for (const [at, track] of track_ids.entries())
        sql('INSERT INTO entries VALUES (NULL, ?, ?, ?)', playlist, track, first + at)
    }
  const lists = [
    [19, 13],
    [21, 35, 17, 27],
    [32, 16, 23],
    [20, 31, 16, 36, 13],
    [14, 12],
  ]
  const sent = (isNew, all = lists) =>
    all.map((track_ids, at) => ({
      ...(!isNew && { id: 53 + 2 * at }),
      name: `Mix of ${track_ids.join(' and ')}`,
      track_ids,
    }))

  test.each([
    ['replaces the older ones', false, 0],
    ['is new', true, 1],
  ])('is its place in a list that %s', async (_, isNew, first) => {
    const saves = sent(isNew)
    saves[4].spoil = `UPDATE entries SET position = ${2 * first + 1} - position WHERE id > (SELECT max(id) - 2 FROM entries)`
    expect(await verdicts(schema, saving(first), saves)).toEqual([C, R])
  })

  test('is an open question if every list was sorted anyway', async () => {
    const sorted = lists.slice(0, 3).map((ids) => ids.toSorted((a, b) => a - b))
    const { accounts } = await app(schema, saving(0))(...sent(false, sorted))
    expect(accounts.questions.map(({ name }) => name)).toEqual(['entries.position'])
  })
})
