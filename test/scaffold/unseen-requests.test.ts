// A generated check knows the requests that it was proved for, and says so when it meets another.
import { randomBytes, randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { fill } from './infer/app.js'
import { bad, outcomes, smallApp } from './small-app.js'

const [C, WRONG, UNREAD, UNPINNED] = [
  'CONFIRMED',
  'REFUTED value-differs',
  'UNCERTAIN value-unaccounted',
  'UNCERTAIN pin-differs',
]
const NAMES = ['Ada Vale', 'Bo Reed', 'Cy Moor']
const GUESTS =
  "CREATE TABLE guests (id INTEGER PRIMARY KEY, name TEXT, diet TEXT); INSERT INTO guests VALUES (1, 'Old', 'soy');"
const PETS = `CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT, nickname TEXT); ${fill('pets', 9, "40 + n, 'Pet ' || n, 'Nick ' || n")}`
const idOf = (path) => path.split('/')[2]

test('a field that was blank in each recording, or in none of them at all', async () => {
  const app = await smallApp(GUESTS, ({ form, bug }, sql) =>
    sql('INSERT INTO guests VALUES (NULL, ?, ?)', form.get('name'), (!bug && form.get('diet')) || null),
  )
  const save = (name, diet = '', more) => ({ form: { name, diet, ...more } })
  const check = await app.generate(...NAMES.map((name) => save(name)))
  const items = await check.live(
    save('Di'),
    { form: { name: 'Ed' } },
    save('Flo', 'nuts'),
    bad(save('Gus', 'egg')),
    save('Hal', '', { table: 4 }),
  )
  expect(outcomes(items)).toEqual([C, C, UNPINNED, UNPINNED, UNREAD])
  expect(items[4].reasons[0]).toContain('not_stored: [table]')
})

test('a box that was ticked in each recording, and now is not', async () => {
  const app = await smallApp(GUESTS, ({ form }, sql) =>
    sql("INSERT INTO guests VALUES (NULL, ?, 'vegan')", form.get('name')),
  )
  const check = await app.generate(...NAMES.map((name) => ({ form: { name, plants: 'on' } })))
  expect(
    outcomes(await check.live({ form: { name: 'Di', plants: 'on' } }, { form: { name: 'Ed' } })),
  ).toEqual([C, UNPINNED])
})

test('a longer list, and a field that is sent twice', async () => {
  const app = await smallApp(GUESTS, ({ json, form, bug }, sql) => {
    const names = json?.input.map(({ name }) => name) ?? form.getAll('name')
    for (const name of names.slice(0, bug ? 1 : 9)) sql('INSERT INTO guests (name) VALUES (?)', name)
  })
  const batch = (...names) => ({ json: { input: names.map((name) => ({ name })) } })
  const batches = await app.generate(...NAMES.map((name) => batch(name)))
  expect(outcomes(await batches.live(batch('Di'), batch('Ed', 'Flo'), bad(batch('Gus', 'Hal'))))).toEqual([
    C,
    UNREAD,
    UNREAD,
  ])
  const form = (...names) => ({ form: names.map((name) => ['name', name]) })
  const forms = await app.generate(...NAMES.map((name) => form(`${name} II`)))
  expect(outcomes(await forms.live(form('Ida', 'Jo'), bad(form('Kit', 'Lu'))))).toEqual([UNREAD, UNREAD])
})

test('another mutation on the same URL', async () => {
  const app = await smallApp(
    `${GUESTS} CREATE TABLE boards (id INTEGER PRIMARY KEY, name TEXT)`,
    ({ json, bug }, sql) =>
      sql(
        `INSERT INTO ${json.query.includes('addGuest') || bug ? 'guests' : 'boards'} (name) VALUES (?)`,
        json.variables.name,
      ),
  )
  const call = (field, name) => ({
    json: { query: `mutation ($name: String!) { ${field}(name: $name) }`, variables: { name } },
  })
  const check = await app.generate(...NAMES.map((name) => call('addGuest', name)))
  expect(
    outcomes(
      await check.live(call('addGuest', 'Di'), call('addBoard', 'Fair'), bad(call('addBoard', 'Quiz'))),
    ),
  ).toEqual([C, 'UNCERTAIN no-route', 'UNCERTAIN no-route'])
})

test('another path of a JSON Patch', async () => {
  const app = await smallApp(PETS, ({ path, json: [op], bug }, sql) =>
    sql(
      `UPDATE pets SET ${bug || op.path === '/name' ? 'name' : 'nickname'} = ? WHERE id = ?`,
      op.value,
      idOf(path),
    ),
  )
  const patch = (id, path, value) => ({
    method: 'PATCH',
    path: `/pets/${id}`,
    json: [{ op: 'replace', path, value }],
  })
  const check = await app.generate(...NAMES.map((name, at) => patch(41 + at, '/name', name)))
  expect(
    outcomes(
      await check.live(
        patch(45, '/name', 'Di'),
        patch(46, '/nickname', 'Ed'),
        bad(patch(47, '/nickname', 'Flo')),
      ),
    ),
  ).toEqual([C, 'UNCERTAIN param-missing', 'UNCERTAIN param-missing'])
})

test('a field that a save may leave out lands if it is sent, and otherwise stays', async () => {
  const app = await smallApp(PETS, ({ path, json: { name, nickname }, bug }, sql) => {
    sql('UPDATE pets SET name = ? WHERE id = ?', name, idOf(path))
    if ((nickname === undefined) === Boolean(bug))
      sql('UPDATE pets SET nickname = ? WHERE id = ?', bug ? '' : nickname, idOf(path))
  })
  const save = (id, name, nickname) => ({ method: 'PATCH', path: `/pets/${id}`, json: { name, nickname } })
  const check = await app.generate(
    save(41, 'Biscuit', 'Bix'),
    save(42, 'Marmalade', 'Marmy'),
    save(43, 'Thistle'),
  )
  const items = await check.live(
    save(44, 'Pepper', null),
    save(45, 'Hazel'),
    bad(save(46, 'Juniper', null)),
    bad(save(47, 'Bramble')),
  )
  expect(outcomes(items)).toEqual([C, C, WRONG, WRONG])
})

test.each([
  ['varied', ['north', 'south', 'north'], WRONG],
  ['never varied', ['north', 'north', 'north'], expect.not.stringMatching(C)],
])('a header that the rows follow, which %s', async (_, wards, outcome) => {
  const app = await smallApp(
    `CREATE TABLE wards (id INTEGER PRIMARY KEY, slug TEXT UNIQUE); INSERT INTO wards VALUES (11, 'north'), (12, 'south');
     CREATE TABLE cases (id INTEGER PRIMARY KEY, place INTEGER REFERENCES wards, title TEXT)`,
    ({ headers, json, bug }, sql) =>
      sql(
        'INSERT INTO cases SELECT NULL, id, ? FROM wards WHERE slug = ?',
        json.title,
        bug ? 'north' : headers['x-unit'],
      ),
  )
  const save = (ward, title) => ({
    headers: { 'x-unit': ward, 'x-request-id': randomUUID() },
    json: { title },
  })
  const check = await app.generate(...wards.map((ward, at) => save(ward, NAMES[at])))
  expect(outcomes(await check.live(save('north', 'Di'), bad(save('south', 'Ed'))))).toEqual([C, outcome])
})

test('a sent id that fits two columns must fit both', async () => {
  const app = await smallApp(
    `CREATE TABLE product (id INTEGER PRIMARY KEY); ${fill('product', 9, '40 + n')}
     CREATE TABLE wording (id INTEGER PRIMARY KEY, base_id INTEGER REFERENCES product, name TEXT);
     ${fill('wording', 9, "40 + n, CASE n WHEN 8 THEN 49 WHEN 9 THEN 48 ELSE 40 + n END, 'Old ' || n")}`,
    ({ json, bug }, sql) =>
      sql(`UPDATE wording SET name = ? WHERE ${bug ? 'id' : 'base_id'} = ?`, json.name, json.id),
  )
  const save = (id, name) => ({ json: { id, name } })
  const check = await app.generate(...NAMES.map((name, at) => save(41 + at, name)))
  expect(outcomes(await check.live(save(45, 'Di'), save(48, 'Ed'), bad(save(49, 'Flo'))))).toEqual([
    C,
    UNPINNED,
    UNPINNED,
  ])
})

test('two fields that were always equal, of which one is stored, must stay equal', async () => {
  const app = await smallApp(GUESTS, ({ json }, sql) =>
    sql('INSERT INTO guests (name) VALUES (?)', json.payer),
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { visitor: name, payer: name } })))
  expect(
    outcomes(
      await check.live({ json: { visitor: 'Di', payer: 'Di' } }, { json: { visitor: 'Ed', payer: 'Flo' } }),
    ),
  ).toEqual([C, UNPINNED])
})

test('a value that never varied binds to no column by its value alone', async () => {
  const app = await smallApp(GUESTS, ({ json }, sql) =>
    sql("INSERT INTO guests VALUES (NULL, ?, 'standard')", json.name),
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { name, room: 'standard' } })))
  expect(check.check).toMatchObject({
    effects: [{ columns: { diet: 'standard' } }],
    pinned: { room: 'standard' },
  })
  expect(outcomes(await check.live({ json: { name: 'Di', room: 'suite' } }))).toEqual([UNPINNED])
})

test('text that the app normalizes as NFC is not expected as NFKC', async () => {
  const app = await smallApp(GUESTS, ({ json, bug }, sql) =>
    sql('INSERT INTO guests (name) VALUES (?)', json.name.normalize(bug ? 'NFKC' : 'NFC')),
  )
  const save = (name) => ({ json: { name: name.normalize('NFD') } })
  const check = await app.generate(save('Café'), save('Zürich'), save('Plain'))
  expect(outcomes(await check.live(save('80 m²'), bad(save('10³ units'))))).toEqual([C, WRONG])
})

test('a key and a hash that the app makes are fresh', async () => {
  const OLD = 'a1'.repeat(16)
  const app = await smallApp(
    `CREATE TABLE keys (id TEXT PRIMARY KEY, name TEXT, password_hash TEXT); INSERT INTO keys VALUES ('${randomUUID()}', 'Old', '${OLD}')`,
    ({ json, bug }, sql) =>
      sql(
        'INSERT INTO keys VALUES (?, ?, ?)',
        randomUUID(),
        json.name,
        bug ?? randomBytes(16).toString('hex'),
      ),
  )
  const save = (name) => ({ json: { name, password: `pw-of-${name}` } })
  const check = await app.generate(...NAMES.map(save))
  expect(check.check.effects[0].columns).toEqual({
    id: { is: 'fresh', format: 'uuid', length: 36 },
    password_hash: { is: 'fresh', format: 'hex', length: 32 },
  })
  expect(
    outcomes(
      await check.live(save('Di'), bad(save('Ed'), OLD), bad(save('Flo'), 'pw-of-Flo'), bad(save('Gus'), '')),
    ),
  ).toEqual([C, WRONG, WRONG, WRONG])
})

test("a log's text contains the sent values", async () => {
  const app = await smallApp(
    `${GUESTS} CREATE TABLE log (id INTEGER PRIMARY KEY, guest_id INTEGER REFERENCES guests, line TEXT)`,
    ({ json, bug }, sql) => {
      const id = sql('INSERT INTO guests (name) VALUES (?)', json.name)
      sql(
        'INSERT INTO log VALUES (NULL, ?, ?)',
        id,
        `took ${Math.random()} s to add ${JSON.stringify(bug ? 'nobody' : json.name)}`,
      )
    },
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { name } })))
  expect(
    outcomes(await check.live({ json: { name: 'Di "Dee" Fenn' } }, bad({ json: { name: 'Ed Holt' } }))),
  ).toEqual([C, WRONG])
})

test('a key of a stored document lands, and the other keys stay', async () => {
  const app = await smallApp(
    `CREATE TABLE accounts (id INTEGER PRIMARY KEY, prefs TEXT); ${fill('accounts', 9, `40 + n, json_object('theme', 'plain', 'size', n)`)}`,
    ({ path, json, bug }, sql) =>
      sql(
        `UPDATE accounts SET prefs = json_patch(${bug ? "'{}'" : 'prefs'}, ?) WHERE id = ?`,
        JSON.stringify(json.prefs),
        idOf(path),
      ),
  )
  const save = (id, theme) => ({ method: 'PATCH', path: `/accounts/${id}`, json: { prefs: { theme } } })
  const check = await app.generate(save(41, 'midnight'), save(42, 'seafoam'), save(43, 'parchment'))
  expect(outcomes(await check.live(save(44, 'graphite'), bad(save(45, 'lavender'))))).toEqual([C, WRONG])
})

test("a record's number is the counter that a later rule steps", async () => {
  const app = await smallApp(
    `CREATE TABLE books (id INTEGER PRIMARY KEY, code TEXT, last_serial INTEGER); INSERT INTO books VALUES (7, 'north', 60), (8, 'south', 20);
     CREATE TABLE tickets (id INTEGER PRIMARY KEY, book_id INTEGER REFERENCES books, serial INTEGER, title TEXT)`,
    ({ json, bug }, sql) => {
      sql('UPDATE books SET last_serial = last_serial + 1 WHERE code = ?', json.book)
      sql(
        'INSERT INTO tickets SELECT NULL, id, last_serial - ?, ? FROM books WHERE code = ?',
        bug ? 1 : 0,
        json.title,
        json.book,
      )
    },
  )
  const save = (book, title) => ({ json: { book, title } })
  const check = await app.generate(
    save('north', 'Ada Vale'),
    save('south', 'Bo Reed'),
    save('north', 'Cy Moor'),
  )
  expect(outcomes(await check.live(save('south', 'Di'), bad(save('north', 'Ed'))))).toEqual([C, WRONG])
})

describe('where two readings fit the recordings, a write in which they differ is INDETERMINATE', () => {
  const SHOP = `CREATE TABLE articles (id INTEGER PRIMARY KEY, price INTEGER, currency TEXT, paid INTEGER, title TEXT, slug TEXT, note TEXT);
    ${fill('articles', 9, "40 + n, 1000 + 37 * n, iif(n = 9, 'NOK', 'EUR'), 0, 'Old Title ' || n, 'old-title-' || n, ''")}
    CREATE TABLE lines (id INTEGER PRIMARY KEY, article_id INTEGER REFERENCES articles, a, b, c, currency TEXT)`
  const line = (columns, values) =>
    `INSERT INTO lines (article_id, ${columns}) SELECT id, ${values} FROM articles WHERE id = ?`

  // Each has the bad app, whose writes are right for the recorded requests, and a request for which they are not.
  test.each([
    [
      'a quantity of 1',
      ({ id, a }, sql) => sql(line('a, b', '?, price'), a, id),
      (id) => ({ id, a: 1 }),
      { id: 45, a: 4 },
    ],
    [
      'a first payment',
      ({ id, paid }, sql) => sql('UPDATE articles SET paid = ? WHERE id = ?', paid, id),
      (id) => ({ id, paid: 31 * id }),
      { id: 41, paid: 77 },
    ],
    [
      "a constant that is also the parent's",
      ({ id, a }, sql) => sql(line('a, currency', "?, 'EUR'"), a, id),
      (id) => ({ id, a: `ref-${id}` }),
      { id: 49, a: 'ref' },
    ],
    [
      'two equal fields',
      ({ id, a, b }, sql) => sql(line('a, b, c', '?, ?, ?'), a, b, a, id),
      (id) => ({ id, a: `Elm ${id}`, b: `Elm ${id}` }),
      { id: 45, a: 'Oak', b: 'Ash' },
    ],
    [
      'a slug beside a title that was never edited',
      ({ id, title, note }, sql) =>
        sql('UPDATE articles SET title = ?, note = ? WHERE id = ?', title, note, id),
      (id) => ({ id, title: `Old Title ${id - 40}`, note: `Seen ${id} times` }),
      { id: 45, title: 'New Title', note: 'Renamed' },
    ],
  ])('%s', async (_, handle, save, parting) => {
    const app = await smallApp(SHOP, ({ json }, sql) => handle(json, sql))
    const check = await app.generate(...[41, 42, 43].map((id) => ({ json: save(id) })))
    expect(outcomes(await check.live({ json: save(44) }, { json: parting }))).toEqual([C, UNPINNED])
  })
})

test("a row of the actor's that every save moved is required", async () => {
  const app = await smallApp(
    `${GUESTS} CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); INSERT INTO users VALUES (1, 'a@example.test'), (2, 'b@example.test');
     CREATE TABLE wallets (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, credits INTEGER); INSERT INTO wallets VALUES (8, 1, 50), (9, 2, 50)`,
    ({ json, bug }, sql) => {
      sql('INSERT INTO guests (name) VALUES (?)', json.name)
      if (!bug) sql('UPDATE wallets SET credits = credits - 1 WHERE user_id = 1')
    },
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { name } })))
  expect(outcomes(await check.live({ json: { name: 'Di' } }, bad({ json: { name: 'Ed' } })))).toEqual([
    C,
    'REFUTED related-missing',
  ])
})

test('a field that is named as a credential is data where the record has such a column', async () => {
  const app = await smallApp(
    'CREATE TABLE devices (id INTEGER PRIMARY KEY, name TEXT, push_token TEXT)',
    ({ json, bug }, sql) =>
      sql('INSERT INTO devices VALUES (NULL, ?, ?)', json.name, (!bug && json.push_token) || null),
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { name } })))
  const save = { json: { name: 'Di', push_token: 'f3a9c1' } }
  expect(
    outcomes(
      await check.live(
        { json: { name: 'Ed', csrf_token: 'f3a9c1' } },
        save,
        bad({ json: { ...save.json, name: 'Flo' } }),
      ),
    ),
  ).toEqual([C, UNREAD, UNREAD])
})

describe('under a check of edits', () => {
  const NOTES = `CREATE TABLE notes (id INTEGER PRIMARY KEY, title TEXT, body TEXT, at TEXT);
    ${fill('notes', 9, "40 + n, 'Old ' || n, iif(n = 3, NULL, 'Text ' || n), NULL")}
    CREATE TABLE stats (id INTEGER PRIMARY KEY, note_id INTEGER REFERENCES notes, edits INTEGER); INSERT INTO stats VALUES (1, 42, 6), (2, 45, 9)`
  const edit = (id, more) => ({ json: { id, title: `New title ${id * 7}`, ...more } })
  const editing = (also) =>
    smallApp(NOTES, (request, sql) => {
      sql('UPDATE notes SET title = ? WHERE id = ?', request.json.title, request.json.id)
      also(request, sql)
    })

  test('a field that was left out only where its column was blank is not taken to blank it', async () => {
    const app = await editing(({ json }, sql) =>
      sql('UPDATE notes SET body = ? WHERE id = ?', json.body ?? null, json.id),
    )
    const check = await app.generate(edit(41, { body: 'First' }), edit(42, { body: 'Second' }), edit(43))
    expect(outcomes(await check.live(edit(44, { body: 'Third' }), edit(45)))).toEqual([C, UNPINNED])
  })

  test("a column that always took today's date must take it", async () => {
    const app = await editing(
      ({ json, bug }, sql) => bug || sql("UPDATE notes SET at = date('now') WHERE id = ?", json.id),
    )
    const check = await app.generate(edit(41), edit(42), edit(43))
    expect(outcomes(await check.live(edit(44), bad(edit(45))))).toEqual([C, WRONG])
  })

  test("a sent time that was always the present must stay so, since the server's clock would look the same", async () => {
    const app = await editing(({ json }, sql) =>
      sql("UPDATE notes SET at = datetime('now') WHERE id = ?", json.id),
    )
    const timed = (id, ago = 0) => ({
      get json() {
        return { ...edit(id).json, timestamp: Date.now() - ago }
      },
    })
    const check = await app.generate(timed(41), timed(42), timed(43))
    expect(outcomes(await check.live(timed(44), timed(45, 864e5)))).toEqual([C, UNPINNED])
  })

  test('a word that varied and moved nothing is an open question', async () => {
    const check = await (await editing(() => {})).generate(
      ...['open', 'shut', 'open'].map((door, at) => edit(41 + at, { door })),
    )
    expect(check.questions).toEqual(['sent.door'])
  })

  test('an upsert does not add a row beside the one that it should change', async () => {
    const app = await editing(({ json: { id }, bug }, sql) =>
      sql(
        [42, 45].includes(id) && !bug
          ? 'UPDATE stats SET edits = edits + 1 WHERE note_id = ?'
          : 'INSERT INTO stats VALUES (NULL, ?, 1)',
        id,
      ),
    )
    const check = await app.generate(edit(41), edit(42), edit(43))
    expect(outcomes(await check.live(edit(44), edit(45), bad(edit(45, { title: 'Again' }))))).toEqual([
      C,
      C,
      expect.not.stringMatching(C),
    ])
  })
})

test('a choice that made no difference is pinned to those that were seen', async () => {
  const app = await smallApp(GUESTS, ({ json }, sql) =>
    sql('INSERT INTO guests (name) VALUES (?)', json.name),
  )
  const check = await app.generate(
    ...['door', 'web', 'door'].map((via, at) => ({ json: { name: NAMES[at], via } })),
  )
  expect(
    outcomes(await check.live({ json: { name: 'Di', via: 'web' } }, { json: { name: 'Ed', via: 'secret' } })),
  ).toEqual([C, UNPINNED])
})

describe('what held before every recorded save is a condition of the check', () => {
  const FILMS = `CREATE TABLE films (id INTEGER PRIMARY KEY, title TEXT, state INTEGER, seats INTEGER, list_price INTEGER, sale_price INTEGER);
    ${fill('films', 9, "40 + n, 'Film ' || n, iif(n = 9, 2, 1), 20 + n, 1000 + n, iif(n = 9, 500, 1000 + n)")}
    CREATE TABLE rows (id INTEGER PRIMARY KEY, film_id INTEGER REFERENCES films, word TEXT, amount INTEGER);
    INSERT INTO rows VALUES (1, 49, 'old', 5), (2, 49, 'older', 6); PRAGMA foreign_keys = OFF;`
  const retitle = (sql, id) => sql("UPDATE films SET title = 'Seen' WHERE id = ?", id)

  // Each has the bad app, whose writes are right for the films 41 to 44, and not for the film 49.
  test.each([
    [
      'a deleted record had no children',
      ({ id }, sql) => sql('DELETE FROM films WHERE id = ?', id),
      (id) => ({ json: { id } }),
    ],
    [
      'a PUT found no row',
      ({ film_id, word }, sql) => sql('INSERT INTO rows VALUES (NULL, ?, ?, NULL)', film_id, word),
      (id) => ({ method: 'PUT', json: { film_id: id, word: `Word ${id * 3}` } }),
    ],
    [
      'a list was empty',
      ({ id, title, words }, sql) => {
        sql('UPDATE films SET title = ? WHERE id = ?', title, id)
        for (const word of words) sql('INSERT INTO rows VALUES (NULL, ?, ?, NULL)', id, word)
      },
      (id) => ({ json: { id, title: `Cut ${id * 7}`, words: [`a${id}`, `b${id}`] } }),
    ],
    [
      'a state was the same, so that to set it and to step it look alike',
      ({ id }, sql) => sql('UPDATE films SET state = state + 2 WHERE id = ?', id),
      (id) => ({ json: { id } }),
    ],
    [
      'two columns of a parent were equal',
      ({ film_id, word }, sql) =>
        sql('INSERT INTO rows SELECT NULL, id, ?, list_price FROM films WHERE id = ?', word, film_id),
      (id) => ({ json: { film_id: id, word: `Word ${id * 3}` } }),
    ],
    [
      'a number was only sent back',
      ({ id, title, seats }, sql) =>
        sql('UPDATE films SET title = ?, seats = ? WHERE id = ?', title, seats, id),
      (id) => ({ json: { id, title: `Cut ${id * 7}`, seats: id === 49 ? 99 : id - 20 } }),
    ],
  ])('%s', async (_, handle, save) => {
    const check = await (await smallApp(FILMS, ({ json }, sql) => handle(json, sql))).generate(
      save(41),
      save(42),
      save(43),
    )
    expect(outcomes(await check.live(save(44), save(49)))).toEqual([C, UNPINNED])
  })

  // Here the correct write differs too, and must not be refuted.
  test.each([
    ['a stamp was empty', 'UPDATE tickets SET note = :note, first_reply_at = unixepoch() WHERE id = :id'],
    ['a flag was off', 'UPDATE tickets SET note = :note, done = 1 - done WHERE id = :id'],
    [
      'an amount equalled the step',
      'UPDATE tickets SET note = :note, refunded = refunded + 1 WHERE id = :id',
    ],
    ['the last editor was the actor already', 'UPDATE tickets SET note = :note WHERE id = :id'],
    ["the parent was the actor's own", 'INSERT INTO refunds VALUES (NULL, :id, 1, :note)'],
  ])('%s', async (name, statement) => {
    const differs = (text, usual, other) => (name.includes(text) ? `iif(n = 9, ${other}, ${usual})` : usual)
    const app = await smallApp(
      `CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); INSERT INTO users VALUES (1, 'a@example.test'), (2, 'b@example.test');
       CREATE TABLE tickets (id INTEGER PRIMARY KEY, note TEXT, first_reply_at INTEGER, done INTEGER, seats INTEGER, refunded INTEGER, updated_by INTEGER REFERENCES users);
       CREATE TABLE refunds (id INTEGER PRIMARY KEY, ticket_id INTEGER REFERENCES tickets, user_id INTEGER REFERENCES users, note TEXT);
       ${fill('tickets', 9, `40 + n, '', ${differs('stamp', 'NULL', 5)}, ${differs('flag', 0, 1)}, ${differs('amount', 1, 4)}, 10 * n, ${differs('actor', 1, 2)}`)}`,
      ({ json }, sql) => sql(statement.replace(':id', json.ticket_id).replace(':note', '?'), json.note),
    )
    const save = (id) => ({ json: { ticket_id: id, note: `Seen ${id * 3} times` } })
    const check = await app.generate(save(41), save(42), save(43))
    expect(outcomes(await check.live(save(44), save(49)))).toEqual([C, UNPINNED])
  })

  test('no older row had the address, or the key in the path', async () => {
    const app = await smallApp(GUESTS, ({ json, path }, sql) =>
      sql('INSERT INTO guests VALUES (NULL, ?, ?)', json.name ?? idOf(path), json.diet),
    )
    for (const save of [
      (name) => ({ json: { name: `${name}@example.test`, diet: `No ${name}s` } }),
      (name) => ({ method: 'PUT', path: `/guests/${name}`, json: { diet: `No ${name}s at all` } }),
    ]) {
      const check = await app.generate(save('ada'), save('bo'), save('cy'))
      expect(outcomes(await check.live(save('di'), save('ada')))).toEqual([C, UNPINNED])
    }
  })

  test('a link selected one row', async () => {
    const app = await smallApp(
      `${FILMS} ${fill('rows', 4, "10 + n, 40 + n, 'only', 1")}`,
      ({ json: { id }, bug }, sql) => {
        retitle(sql, id)
        sql(`UPDATE rows SET word = 'seen' WHERE film_id = ? ${bug ? '' : "AND word <> 'older'"}`, id)
      },
    )
    const save = (id) => ({ path: `/films/${id}`, json: { id } })
    const check = await app.generate(save(41), save(42), save(43))
    expect(outcomes(await check.live(save(44), bad(save(49))))).toEqual([C, UNPINNED])
  })

  test('each item of a list had a quantity of 1', async () => {
    const app = await smallApp(
      `${FILMS} CREATE TABLE orders (id INTEGER PRIMARY KEY, ref TEXT); CREATE TABLE lines (order_id INTEGER REFERENCES orders, film_id INTEGER REFERENCES films, qty INTEGER);
        INSERT INTO orders VALUES (1, 'REF-1999'); INSERT INTO lines VALUES (1, 47, 1), (1, 47, 1)`,
      ({ json }, sql) => {
        const id = sql('INSERT INTO orders VALUES (NULL, ?)', json.ref)
        for (const { film_id, qty } of json.lines) sql('INSERT INTO lines VALUES (?, ?, ?)', id, film_id, qty)
        for (const film of new Set(json.lines.map(({ film_id }) => film_id)))
          sql('UPDATE films SET seats = seats - 1 WHERE id = ?', film)
      },
    )
    const order = (n, qty = 1, films = [40 + n, 41 + n]) => ({
      json: { ref: `REF-200${n}`, lines: films.map((film_id) => ({ film_id, qty })) },
    })
    const check = await app.generate(order(1), order(2), order(3))
    expect(outcomes(await check.live(order(4), order(5, 4), order(6, 1, [47, 47])))).toEqual([
      C,
      UNPINNED,
      'UNCERTAIN cannot-evaluate',
    ])
  })
})

test('a new password that no recording sent is a sent value, and the language of the request is one where a row takes it', async () => {
  const app = await smallApp(
    'CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT, locale TEXT, password_hash TEXT)',
    ({ json }, sql) => sql("INSERT INTO members VALUES (NULL, ?, 'en', NULL)", json.name),
  )
  const save = (name, more, language = 'en') => ({
    headers: { 'accept-language': language },
    json: { name, ...more },
  })
  const check = await app.generate(...NAMES.map((name) => save(name)))
  expect(
    outcomes(await check.live(save('Di'), save('Ed', { newPassword: 'x1' }), save('Flo', {}, 'de'))),
  ).toEqual([C, UNREAD, UNPINNED])
})

test('a credential that no recording sent may be data', async () => {
  const app = await smallApp(GUESTS, ({ json }, sql) =>
    sql('INSERT INTO guests (name) VALUES (?)', json.name),
  )
  const save = (name, more) => ({ json: { name, api_key: 'k-123', ...more } })
  const check = await app.generate(...NAMES.map((name) => save(name)))
  expect(outcomes(await check.live(save('Di'), save('Ed', { secret: 's-456' })))).toEqual([C, UNREAD])
})

describe('what the recorded rows had in common', () => {
  const BOARDS = `CREATE TABLE boards (id INTEGER PRIMARY KEY, name TEXT, is_private INTEGER); ${fill('boards', 5, "10 + n, 'Board ' || n, n = 5")}`
  const post = (board, name) => ({ path: `/boards/${board}/cards`, json: { name } })
  const saves = NAMES.map((name, at) => post(11 + at, name))
  const cards = (more) =>
    `${BOARDS} CREATE TABLE cards (id INTEGER PRIMARY KEY, board_id INTEGER REFERENCES boards(id), name TEXT${more});`
  const addCard = (sql, { path, json }, ...more) =>
    sql(`INSERT INTO cards VALUES (NULL, ?, ?${', ?'.repeat(more.length)})`, idOf(path), json.name, ...more)

  test('the seat that was taken was a free one', async () => {
    const app = await smallApp(
      `${cards('')} INSERT INTO cards SELECT id + 50, id, 'Old' FROM boards;
      CREATE TABLE seats (id INTEGER PRIMARY KEY, board_id INTEGER REFERENCES boards(id), card_id INTEGER REFERENCES cards(id));
      INSERT INTO seats SELECT id * 10, id, id + 50 FROM boards; INSERT INTO seats SELECT id * 10 + 1, id, NULL FROM boards;`,
      (request, sql) => {
        addCard(sql, request)
        const seat = idOf(request.path) * 10 + (request.bug ? 0 : 1)
        sql('UPDATE seats SET card_id = (SELECT max(id) FROM cards) WHERE id = ?', seat)
      },
    )
    const check = await app.generate(...saves)
    const items = await check.live(post(14, 'Di'), bad(post(15, 'Ed')))
    expect(items.map(({ verdict }) => verdict)).toEqual([C, 'UNCERTAIN'])
  })

  test('a constant reference pointed at a row of the one board that was recorded', async () => {
    const app = await smallApp(
      `${cards(', lane_id INTEGER REFERENCES lanes(id)')}
      CREATE TABLE lanes (id INTEGER PRIMARY KEY, board_id INTEGER REFERENCES boards(id)); INSERT INTO lanes SELECT id + 20, id FROM boards;
      INSERT INTO lanes SELECT id + 40, id FROM boards;`,
      (request, sql) => addCard(sql, request, 31),
    )
    const check = await app.generate(...NAMES.map((name) => post(11, name)))
    const items = await check.live(post(11, 'Di'), post(12, 'Ed'))
    expect(items.map(({ verdict }) => verdict)).toEqual([C, 'UNCERTAIN'])
  })

  test('a flag that was off is one that older rows took from their parent', async () => {
    const app = await smallApp(
      `${cards(', is_private INTEGER')} INSERT INTO cards VALUES (1, 15, 'Old', 1);`,
      (request, sql) => addCard(sql, request, 0),
    )
    const check = await app.generate(...saves)
    expect(outcomes(await check.live(post(14, 'Di'), post(15, 'Ed')))).toEqual([C, UNPINNED])
  })

  test('the parents were made in one second, and a new row copies that time', async () => {
    const app = await smallApp(
      `${cards(', since INTEGER')} ALTER TABLE boards ADD made INTEGER; UPDATE boards SET made = 1700000000 + (id > 13) * id;`,
      (request, sql) => {
        addCard(sql, request, 1700000000)
        if (!request.bug)
          sql(
            'UPDATE cards SET since = (SELECT made FROM boards WHERE id = board_id) WHERE name = ?',
            request.json.name,
          )
      },
    )
    const check = await app.generate(...saves)
    expect(outcomes(await check.live(post(14, 'Di'), bad(post(15, 'Ed'))))).toEqual([C, WRONG])
  })

  test('a slug was made of single words', async () => {
    const app = await smallApp(cards(', slug TEXT'), (request, sql) =>
      addCard(sql, request, request.json.name.toLowerCase()),
    )
    const check = await app.generate(
      ...['Garden', 'Kitchen', 'Cellar'].map((name, at) => post(11 + at, name)),
    )
    expect(outcomes(await check.live(post(14, 'Attic'), post(14, 'Hill top')))).toEqual([C, UNPINNED])
  })

  test('a fresh key began with the same word', async () => {
    const app = await smallApp(cards(', ref TEXT'), (request, sql) =>
      addCard(sql, request, `${request.bug ? 'test' : 'live'}_${randomBytes(16).toString('hex')}`),
    )
    const check = await app.generate(...saves)
    expect(outcomes(await check.live(post(14, 'Di'), bad(post(14, 'Ed'))))).toEqual([C, UNPINNED])
  })

  test('a key that begins with a sent id is not just fresh', async () => {
    const app = await smallApp(cards(', ref TEXT'), (request, sql) =>
      addCard(sql, request, `b${idOf(request.path)}_${randomBytes(16).toString('hex')}`),
    )
    const check = await app.generate(...saves)
    await expect(check.live(post(14, 'Di'))).rejects.toThrow('open_questions.cards.ref')
  })

  test("each save stamped the actor's profile, and the last did so a moment ago", async () => {
    const app = await smallApp(
      `${cards('')} CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO users VALUES (1, 'Al'), (2, 'Bo');
      CREATE TABLE profiles (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users(id), posted_at TEXT);
      INSERT INTO profiles VALUES (31, 1, '2020-01-01T00:00:00Z'), (32, 2, NULL);`,
      (request, sql) => {
        addCard(sql, request)
        const now = new Date().toISOString().replace('Z', '1Z')
        if (!request.bug) sql('UPDATE profiles SET posted_at = ? WHERE user_id = 1', now)
      },
    )
    const check = await app.generate(...saves)
    const items = await check.live(post(14, 'Di'), bad(post(14, 'Ed')))
    expect(items.map(({ verdict }) => verdict)).toEqual([C, 'REFUTED'])
  })
})
