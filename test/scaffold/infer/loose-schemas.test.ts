import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { app, fill } from './app.js'

describe('a library whose one link table names no owner, and holds two kinds of label', () => {
  const schema = `CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, handle TEXT, state TEXT);
    CREATE TABLE labels (id INTEGER PRIMARY KEY, word TEXT, uses INTEGER);
    CREATE TABLE filings (thing_id INTEGER, label_id INTEGER, PRIMARY KEY (thing_id, label_id));
    ${fill('books', 9, "40 + n, 'Book ' || n, 'shelf-' || char(96 + n, 106 - n), 'listed'")}
    ${fill('labels', 12, "n, 'word' || n, 20 + n")}
    ${fill('filings', 9, '40 + n, 1 + n % 4')}`

  test('each of two lists is followed to its own link rows', async () => {
    const check = await app(schema, (sql, { title, genres, moods }) => {
      const id = sql("INSERT INTO books VALUES (NULL, ?, NULL, 'listed')", title)
      for (const label of [...genres, ...moods]) {
        sql('INSERT INTO filings VALUES (?, ?)', id, label)
        sql('UPDATE labels SET uses = uses + 1 WHERE id = ?', label)
      }
    })(
      { title: 'Tides', genres: [1], moods: [5, 6] },
      { title: 'Embers', genres: [2], moods: [6, 7] },
      { title: 'Salt', genres: [1], moods: [5, 8] },
    )
    const swap = `UPDATE filings SET label_id = 7 WHERE label_id = 5 AND thing_id = (SELECT max(id) FROM books);
      UPDATE labels SET uses = uses + CASE id WHEN 7 THEN 1 ELSE -1 END WHERE id IN (5, 7)`

    expect(check.unchecked).toEqual([])
    expect(await check.stops({ title: 'Moss', genres: [3, 4], moods: [9, 10, 11] })).toEqual([])
    expect(await check.verdict({ title: 'Fog', genres: [1], moods: [5, 6] }, swap)).toBe('REFUTED')
  })

  const withdrawals = () =>
    app(
      schema,
      (sql, { book }) => {
        sql("UPDATE books SET state = 'gone', handle = handle || '.withdrawn' WHERE id = ?", book)
        sql(
          'UPDATE labels SET uses = uses - 1 WHERE id IN (SELECT label_id FROM filings WHERE thing_id = ?)',
          book,
        )
      },
      { book: 'books' },
    )({ book: '41' }, { book: '42' }, { book: '43' })

  test('a counter is reached through a link column whose name names no table', async () => {
    const check = await withdrawals()

    expect(check.misses).toEqual([])
    expect(await check.stops({ book: '44' })).toEqual([])
    expect(await check.verdict({ book: '45' }, 'UPDATE labels SET uses = uses - 1 WHERE id = 3')).toBe(
      'REFUTED',
    )
  })

  test('a value that gets a suffix is checked against its earlier value', async () => {
    const check = await withdrawals()

    expect(check.rule('books').columns.handle).toEqual({
      template: [{ same_as: 'self.handle', before: true }, '.withdrawn'],
    })
    expect(await check.verdict({ book: '45' }, "UPDATE books SET handle = 'x.withdrawn' WHERE id = 45")).toBe(
      'REFUTED',
    )
  })
})

describe('a club that keeps settings as rows of names and values', () => {
  const schema = `CREATE TABLE members (id INTEGER PRIMARY KEY, login TEXT, phone TEXT);
    CREATE TABLE traits (id INTEGER PRIMARY KEY, member_id INTEGER, trait TEXT, holds TEXT);
    ${fill('members', 6, "n, 'member' || n, NULL")}
    ${['town', 'motto', 'rank', 'seal', 'mark'].map((trait) => fill('traits', 6, `NULL, n, '${trait}', 'none'`)).join('')}
    ${fill('traits', 6, "NULL, n, 'alias', 'member' || n")}`
  const club = (scrambled = []) =>
    app(schema, (sql, { member_id: id, phone, ...traits }) => {
      sql('UPDATE members SET phone = ? WHERE id = ?', phone, id)
      for (const [trait, holds] of Object.entries(traits))
        sql('UPDATE traits SET holds = ? WHERE member_id = ? AND trait = ?', holds, id, trait)
      for (const trait of scrambled)
        sql('UPDATE traits SET holds = hex(randomblob(9)) WHERE member_id = ? AND trait = ?', id, trait)
    })
  const bare = (n) => ({ member_id: n, phone: `555-010${n}` })
  const form = (n) => ({ ...bare(n), town: `Town ${n}`, motto: `Onward ${n}`, alias: `member${n}` })
  const set = (n, trait) => `UPDATE traits SET holds = 'chair' WHERE member_id = ${n} AND trait = '${trait}'`

  test('each field is followed to the row of its name, and the other rows may not move', async () => {
    const check = await club()(form(1), form(2), form(3))

    expect(check.unchecked).toEqual([])
    expect(await check.stops(form(4))).toEqual([])
    expect(await check.verdict(form(5), set(5, 'rank'))).toBe('REFUTED')
    expect(await check.verdict(form(6), set(6, 'town'))).toBe('REFUTED')
  })

  test('a field that never moved may move, and does not identify the record that it resembled', async () => {
    const check = await club()(form(1), form(2), form(3))

    expect(await check.stops({ ...form(4), alias: 'Skipper', town: 'none' })).toEqual([])
    expect(await check.verdict(form(5), set(5, 'alias'))).toBe('REFUTED')
  })

  test.for([[['seal']], [['seal', 'mark']]])(
    'values that cannot be followed leave only %j open',
    async ([names]) => {
      const check = await club(names)(bare(1), bare(2), bare(3))

      expect(await check.stops(bare(4))).toEqual([])
      expect(await check.verdict(bare(5), set(5, 'rank'))).toBe('REFUTED')
    },
  )
})

test("the recording's own address and browser are tested by their form, and not pinned", async () => {
  let client = ['127.0.0.1', 'Mozilla/5.0 (X11; Linux x86_64)']
  const check = await app(
    'CREATE TABLE greetings (id INTEGER PRIMARY KEY, words TEXT, origin TEXT, tool TEXT, format TEXT)',
    (sql, { words }) => sql("INSERT INTO greetings VALUES (NULL, ?, ?, ?, 'text/plain')", words, ...client),
  )({ words: 'Hello' }, { words: 'Good day' }, { words: 'Ahoy' })
  client = ['::1', 'curl/8.5.0']

  expect(check.rule('greetings').columns).toEqual({
    origin: { is: 'address' },
    tool: { is: 'user_agent' },
    format: 'text/plain',
  })
  expect(await check.stops({ words: 'Welcome' })).toEqual([])
})

describe('a survey whose answers are rows, one for each question', () => {
  const survey = (save) =>
    app(
      `CREATE TABLE sheets (id INTEGER PRIMARY KEY, note TEXT);
       CREATE TABLE questions (id INTEGER PRIMARY KEY);
       CREATE TABLE answers (id INTEGER PRIMARY KEY, sheet_id INTEGER, question_id INTEGER, reply TEXT);
       ${fill('sheets', 6, '20 + n, NULL')} ${fill('questions', 4, 'n')}
       ${fill('answers', 24, "n, 21 + (n - 1) / 4, 1 + (n - 1) % 4, 'none'")}`,
      (sql, params) => {
        sql('UPDATE sheets SET note = ? WHERE id = ?', params.note, params.sheet)
        const set = 'UPDATE answers SET reply = ? WHERE sheet_id = ? AND question_id = ?'
        save((question, reply) => sql(set, reply, params.sheet, question), params)
      },
      { sheet: 'sheets' },
    )
  const sheet = (n) => ({ sheet: `2${n}`, note: `Visit ${n}` })
  const spoil = (n, question) =>
    `UPDATE answers SET reply = 'forged' WHERE sheet_id = 2${n} AND question_id = ${question}`

  test("each sent answer is followed to its question's row", async () => {
    const form = (n) => ({ ...sheet(n), pet: `Rex ${n}`, car: `Van ${n}` })
    const check = await survey((answer, { pet, car }) => [answer(2, pet), answer(3, car)])(
      form(1),
      form(2),
      form(3),
    )

    expect(check.unchecked).toEqual([])
    expect(await check.stops(form(4))).toEqual([])
    expect(await check.verdict(form(5), spoil(5, 3))).toBe('REFUTED')
  })

  test('one row that may hold anything does not leave the rows beside it unchecked', async () => {
    const check = await survey((answer, { sheet: id }) => answer(1 + (id % 3), randomUUID()))(
      sheet(1),
      sheet(2),
      sheet(3),
    )

    expect(await check.stops(sheet(4))).toEqual([])
    expect(await check.verdict(sheet(5), spoil(5, 4))).toBe('REFUTED')
  })
})
