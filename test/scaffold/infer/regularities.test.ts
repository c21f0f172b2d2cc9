// Older rows keep a rule that no recording put to the test. Each app here breaks it, unless a test says otherwise.
import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { bandsOf, decides } from '../../../src/infer/rules/regularities.js'
import { app } from './app.js'
import { judged, smallApp, table } from '../small-app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
const TEXTS = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door', 'ring twice']

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const { verdict } = await app(schema, save)(...saves.slice(0, 3))
  const found = []
  for (const one of saves.slice(3)) found.push(await verdict(one))
  return found
}
const withTexts = (ids) => ids.map((id, at) => ({ id, text: TEXTS[at] }))

test('a pattern in a few rows is taken for chance', () => {
  const halves = (size) => [...'a'.repeat(size), ...'b'.repeat(size)]
  expect(decides(halves(3), halves(3))).toBe(false)
  expect(decides(halves(8), halves(8))).toBe(true)
  expect(decides(halves(8), [...halves(8).slice(0, -1), 'a'])).toBe(false)
  expect(decides([...halves(8).keys()].map(String), halves(8))).toBe(false)
  expect(bandsOf([...halves(8).keys()], halves(8))).toEqual([
    { outcome: 'a', most: 7 },
    { outcome: 'b', least: 8 },
  ])
  expect(bandsOf([9, ...halves(8).keys()], ['a', ...halves(8)])).toEqual([])
})

describe('a column that looked constant', () => {
  test('turns at a sent number, whether or not the app heeds that', async () => {
    const schema = table('orders', 'net INTEGER, fee INTEGER', 20, '300 + n, 450 * n, iif(n > 11, 0, 495)')
    const saves = [1250, 3730, 2140, 99, 8200].map((net) => ({ net }))
    for (const beyond of [495, 0]) {
      const save = (sql, { net }) =>
        sql('INSERT INTO orders VALUES (NULL, ?, ?)', net, net > 5000 ? beyond : 495)
      expect(await verdicts(schema, save, saves)).toEqual([C, U])
    }
  })

  test('goes with a sent choice', async () => {
    const schema = table(
      'parcels',
      'text TEXT, way TEXT, days INTEGER',
      21,
      "n, 'P' || n, iif(n % 3, iif(n % 2, 'road', 'rail'), 'air'), iif(n % 3, 15, 12)",
    )
    const save = (sql, { text, way }) => sql('INSERT INTO parcels VALUES (NULL, ?, ?, 15)', text, way)
    const saves = ['road', 'rail', 'road', 'rail', 'air'].map((way, at) => ({ way, text: TEXTS[at] }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test.each([
    ['a constant', 'iif((n - 1) % 10 > 6, 0, 20)', () => 20],
    ['a copy of a sent number', 'iif((n - 1) % 10 > 6, 155, 310) * n', (net) => net],
  ])("as %s goes with the parent's state, whether or not the app heeds that", async (_, older, usual) => {
    const schema = `${table('buyers', 'abroad INTEGER', 10, '40 + n, n > 7')}
      ${table('sales', 'buyer_id INTEGER REFERENCES buyers, net INTEGER, duty INTEGER', 20, `300 + n, 41 + (n - 1) % 10, 310 * n, ${older}`)}`
    const save = (sql, { buyer_id, net }) =>
      sql('INSERT INTO sales VALUES (NULL, ?, ?, ?)', buyer_id, net, buyer_id === 50 ? 0 : usual(net))
    const saves = [41, 43, 46, 42, 49, 50].map((buyer_id, at) => ({ buyer_id, net: 1250 + 731 * at }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
  })
})

describe('a column that no edit moved', () => {
  const CASES = table(
    'cases',
    'text TEXT, rank TEXT, hours INTEGER',
    18,
    "40 + n, 'C' || n, iif(n % 3, iif(n % 2, 'low', 'usual'), 'urgent'), iif(n % 3, 48, 4)",
  )
  const rank = (sql, { id, text, rank }) =>
    sql('UPDATE cases SET text = ?, rank = ? WHERE id = ?', text, rank, id)
  const ranked = (...pairs) => pairs.map(([id, rank], at) => ({ id, rank, text: TEXTS[at] }))

  test('follows a sent choice', async () => {
    const saves = ranked([41, 'usual'], [42, 'low'], [44, 'low'], [45, 'usual'], [47, 'urgent'])
    expect(await verdicts(CASES, rank, saves)).toEqual([C, U])
  })

  test('follows a choice that was always sent back unchanged', async () => {
    const saves = ranked([41, 'low'], [42, 'usual'], [46, 'urgent'], [44, 'usual'], [47, 'urgent'])
    expect(await verdicts(CASES, rank, saves)).toEqual([C, U])
  })

  test('follows a sent number, up and down', async () => {
    const schema = table(
      'results',
      'score INTEGER, grade TEXT',
      20,
      "300 + n, 20 + 4 * n, iif(n > 9, 'pass', 'fail')",
    )
    const save = (sql, { id, score }) => sql('UPDATE results SET score = ? WHERE id = ?', score, id)
    const saves = [
      [312, 71],
      [315, 93],
      [303, 41],
      [314, 120],
      [304, 7],
      [305, 77],
      [316, 30],
    ]
    expect(
      await verdicts(
        schema,
        save,
        saves.map(([id, score]) => ({ id, score })),
      ),
    ).toEqual([C, C, U, U])
  })

  test("is set by a parent's first child", async () => {
    const schema = `${table('tickets', 'answered TEXT', 14, "40 + n, iif(n > 9, NULL, '2020-03-0' || n)")}
      ${table('replies', 'ticket_id INTEGER REFERENCES tickets, text TEXT', 18, "300 + n, 41 + n % 9, 'R' || n")}`
    const save = (sql, { id, text }) => sql('INSERT INTO replies VALUES (NULL, ?, ?)', id, text)
    expect(await verdicts(schema, save, withTexts([41, 43, 47, 42, 52]))).toEqual([C, U])
  })

  test("stands in the record's children", async () => {
    const schema = `${table('staff', 'working INTEGER', 14, '40 + n, n < 12')}
      ${table('badges', 'staff_id INTEGER REFERENCES staff, void INTEGER', 14, '300 + n, 48 + n % 7, n % 7 > 3')}`
    const save = (sql, { id }) => sql('UPDATE staff SET working = 0 WHERE id = ?', id)
    expect(
      await verdicts(
        schema,
        save,
        [41, 43, 46, 42, 49].map((id) => ({ id })),
      ),
    ).toEqual([C, U])
  })
})

describe('a limit', () => {
  test('that a stepped number may reach, and not pass', async () => {
    const schema = table(
      'items',
      'stock INTEGER, held INTEGER',
      14,
      '40 + n, 30 + 7 * n, iif(n > 11, 28 + 7 * n, n)',
    )
    const save = (sql, { id, quantity }) => sql('UPDATE items SET held = held + ? WHERE id = ?', quantity, id)
    const saves = [
      [42, 3],
      [45, 7],
      [47, 12],
      [52, 2],
      [53, 3],
    ].map(([id, quantity]) => ({ id, quantity }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test("on a parent's children in one state, whether or not the app heeds it", async () => {
    const schema = `${table('classes', 'room INTEGER', 8, '40 + n, iif(n > 6, 2, iif(n = 2, 4, 10 + n))')}
      ${table('guests', 'class_id INTEGER REFERENCES classes, text TEXT, state TEXT', 24, "300 + n, 41 + (n - 1) % 8, 'G' || n, iif(n > 22, 'waiting', 'seated')")}`
    const save = (sql, { id, text }) =>
      sql('INSERT INTO guests VALUES (NULL, ?, ?, ?)', id, text, id === 48 ? 'waiting' : 'seated')
    expect(await verdicts(schema, save, withTexts([41, 43, 44, 42, 42, 48]))).toEqual([C, U, U])
  })

  test.each([
    ['some are paid in part', 'iif(n > 4, 20.1, 50.15 * n)'],
    ['all are paid in full', '50.15 * n'],
  ])("on the sum of a parent's children, where %s", async (_, half) => {
    const paid = (first) => `SELECT ${first} + n, 40 + n, round(${half}, 2), 'P' || n FROM s`
    const schema = `${table('invoices', 'total REAL', 14, '40 + n, round(100.3 * n, 2)')}
      ${table('payments', 'invoice_id INTEGER REFERENCES invoices, amount REAL, text TEXT')}
      WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 8)
        INSERT INTO payments ${paid(300)} UNION ALL ${paid(400)};`
    const save = (sql, { id, amount, text }) =>
      sql('INSERT INTO payments VALUES (NULL, ?, ?, ?)', id, amount, text)
    // Invoice 52 is for 1,203.60.
    const saves = [
      [49, 310.25],
      [50, 77.5],
      [51, 912.4],
      [52, 1000.1],
      [52, 203.5],
      [52, 0.01],
      [53, 5000],
    ].map(([id, amount], at) => ({ id, amount, text: TEXTS[at % 6] }))
    expect(await verdicts(schema, save, saves)).toEqual([C, C, U, U])
  })

  test('may be written by hand, where NULL is none', async () => {
    const schema = table('bids', 'amount INTEGER, cap INTEGER', 2, 'n, 1, iif(n = 1, 50, NULL)')
    const shop = await smallApp(schema, ({ json }, sql) =>
      sql('UPDATE bids SET amount = ? WHERE id = ?', json.stored, json.id),
    )
    const contract = `effects:
  - {kind: record_updated, table: bids, match: {id: {param: id}}, columns: {amount: {at_most: {same_as: self.cap}}}}
not_stored: [stored]`
    const requests = [
      [1, 50],
      [1, 51],
      [2, 900],
    ].map(([id, stored]) => ({ json: { id, stored } }))
    const items = await shop.under(contract, {}, ...requests)
    expect(items.map(({ final }) => final)).toEqual([C, R, C])
  })
})

describe('a second row', () => {
  test('with the same slug', async () => {
    const schema = table('posts', 'title TEXT, slug TEXT', 4, "n, 'Story ' || n, 'story-' || n")
    const save = (sql, { title }) =>
      sql('INSERT INTO posts VALUES (NULL, ?, ?)', title, title.toLowerCase().replace(' ', '-'))
    const saves = ['First Light', 'Long Road', 'Home Again', 'New Year', 'STORY 3'].map((title) => ({
      title,
    }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('with the same address in capitals', async () => {
    const schema = table('readers', 'email TEXT', 4, "n, 'p' || n || '@example.test'")
    const save = (sql, { email }) => sql('INSERT INTO readers VALUES (NULL, ?)', email)
    const saves = ['ann', 'bo', 'cy', 'Dee', 'P3'].map((name) => ({ email: `${name}@example.test` }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  const PARENTS = `${table('teams', 'name TEXT', 12, "40 + n, 'T' || n")} ${table('files', 'name TEXT', 9, "700 + n, 'F' || n")}`
  const pair = 'team_id INTEGER REFERENCES teams, file_id INTEGER REFERENCES files'

  test('that holds nothing but the same two references', async () => {
    const save = (sql, { team_id, file_id }) =>
      sql('INSERT INTO shares VALUES (NULL, ?, ?)', team_id, file_id)
    const saves = [
      [43, 705],
      [45, 709],
      [48, 704],
      [41, 702],
      [41, 701],
    ].map(([team_id, file_id]) => ({ team_id, file_id }))
    expect(await verdicts(PARENTS + table('shares', pair, 2, 'n, 40 + n, 700 + n'), save, saves)).toEqual([
      C,
      U,
    ])
  })

  test('under a parent, where none has two', async () => {
    const save = (sql, { id, text }) =>
      sql('INSERT INTO logos VALUES (NULL, ?, ?)', id, sql('INSERT INTO files VALUES (NULL, ?)', text))
    const schema = PARENTS + table('logos', pair, 5, '900 + n, 47 + n, 700 + n')
    expect(await verdicts(schema, save, withTexts([41, 43, 44, 45, 50]))).toEqual([C, U])
  })
})

test('a key inside a nested mapping may not be lost', async () => {
  const schema = table(
    'sites',
    'config TEXT',
    9,
    `40 + n, json_object('lang', iif(n = 2, 'de', 'en'), 'theme', json(iif(n > 7, '{"color":"red","font":"serif"}', '{"color":"red"}')))`,
  )
  const save = (sql, { id, text }) =>
    sql(
      "UPDATE sites SET config = json_set(config, '$.theme', json_object('color', ?)) WHERE id = ?",
      text,
      id,
    )
  expect(await verdicts(schema, save, withTexts([41, 43, 45, 42, 49]))).toEqual([C, U])
})

describe('a correct write is not refuted', () => {
  test('that takes only what is left', async () => {
    const schema = `${table('cards', 'balance INTEGER', 9, '60 + n, iif(n > 8, 300, 9000 + 113 * n)')}
      ${table('uses', 'card_id INTEGER REFERENCES cards, amount INTEGER')}`
    const save = (sql, { card_id, amount }) => {
      const taken = card_id > 67 ? 300 : amount
      sql('INSERT INTO uses VALUES (NULL, ?, ?)', card_id, taken)
      sql('UPDATE cards SET balance = balance - ? WHERE id = ?', taken, card_id)
    }
    const saves = [61, 63, 64, 62, 69, 68].map((card_id, at) => ({ card_id, amount: 730 + 211 * at }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, R])
  })

  test('that gives back the rest of an amount', async () => {
    const schema = `${table('payments', 'amount INTEGER, returned INTEGER', 9, '200 + n, 5000 + 317 * n, iif(n > 8, 4800, 0)')}
      ${table('refunds', 'payment_id INTEGER REFERENCES payments, amount INTEGER, text TEXT')}`
    const save = (sql, { id, text }) => {
      sql('INSERT INTO refunds SELECT NULL, id, amount - returned, ? FROM payments WHERE id = ?', text, id)
      sql('UPDATE payments SET returned = amount WHERE id = ?', id)
    }
    expect(await verdicts(schema, save, withTexts([202, 204, 208, 206, 209]))).toEqual([C, U])
  })

  test('whose kind names another column to step', async () => {
    const schema = `${table('staff', 'holiday_left INTEGER, sick_left INTEGER', 8, '40 + n, 20 + 3 * n, 11 + n')}
      ${table('leaves', 'staff_id INTEGER REFERENCES staff, kind TEXT, text TEXT', 8, "200 + n, 49 - n, iif(n > 6, 'sick', 'holiday'), 'L' || n")}`
    const save = (sql, { id, text }) => {
      const column = id > 206 ? 'sick_left' : 'holiday_left'
      sql('UPDATE leaves SET text = ? WHERE id = ?', text, id)
      sql(
        `UPDATE staff SET ${column} = ${column} - 1 FROM leaves WHERE leaves.id = ? AND staff.id = staff_id`,
        id,
      )
    }
    expect(await verdicts(schema, save, withTexts([201, 203, 206, 205, 208]))).toEqual([C, U])
  })
})

test.each(['PUT', 'PATCH'])(
  'a %s may have to add to a text, where older ones hold several entries',
  async (method) => {
    const schema = table(
      'docs',
      'visits TEXT',
      8,
      "10 + n, iif(n > 6, 'came late' || char(10) || 'paid', NULL)",
    )
    const handle = ({ path, json }, sql) =>
      sql('UPDATE docs SET visits = ? WHERE id = ?', json.visits, path.split('/')[2])
    const requests = [11, 12, 13, 14, 18].map((id, at) => ({
      method,
      path: `/docs/${id}`,
      json: { visits: TEXTS[at] },
    }))
    expect(await judged(schema, handle, requests)).toEqual([C, 'UNCERTAIN pin-differs'])
  },
)

test.each([
  ['bytes', () => Buffer.from([0xff, ...randomBytes(90).map((byte, at) => (at % 4 ? byte : 0xfe))])],
  ['text', () => randomBytes(90).toString('base64url')],
])('a cache entry that is encrypted as %s is an open question', async (_, encrypt) => {
  const schema = `${table('pages', 'body TEXT', 8, "10 + n, 'P' || n")}
    CREATE TABLE store (name TEXT PRIMARY KEY, content BLOB, until INTEGER);
    INSERT INTO store SELECT 'view:' || id, randomblob(30), 4102444800 FROM pages`
  const shop = await smallApp(schema, ({ json: { id, text } }, sql) => {
    sql('UPDATE pages SET body = ? WHERE id = ?', text, id)
    sql('UPDATE store SET content = ? WHERE name = ?', encrypt(), `view:${id}`)
  })
  const { check } = await shop.generate(...withTexts([11, 13, 16]).map((json) => ({ json })))
  expect(Object.values(check.open_questions)).toEqual([
    expect.stringContaining('cache entry that cannot be read'),
  ])
})
