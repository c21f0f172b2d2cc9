// Older rows show a case that no recording had. Each app treats it as it did the recorded ones, which is a fault.
import { describe, expect, test } from 'vitest'
import { judged, smallApp, table } from './small-app.js'

const [C, DOUBT] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const TEXTS = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door', 'ring twice']
const idOf = (path) => path.split('/')[2]

describe('a counter that leaves a state out', () => {
  const EVENTS = `${table('events', 'heads INTEGER', 5, '20 + n, 0')}
    ${table('replies', 'event_id INTEGER REFERENCES events, guest TEXT, answer TEXT', 21, "200 + n, 21 + n % 5, 'G' || n, iif(n > 17, 'no', iif(n % 2, 'yes', 'maybe'))")}
    UPDATE events SET heads = (SELECT count(*) FROM replies WHERE event_id = events.id AND answer <> 'no');`

  test('on a deletion', async () => {
    const handle = ({ path }, sql) => {
      sql(
        'UPDATE events SET heads = heads - 1 WHERE id = (SELECT event_id FROM replies WHERE id = ?)',
        idOf(path),
      )
      sql('DELETE FROM replies WHERE id = ?', idOf(path))
    }
    const requests = [201, 203, 209, 202, 218].map((id) => ({ method: 'DELETE', path: `/replies/${id}` }))
    expect(await judged(EVENTS, handle, requests)).toEqual([C, DOUBT])
  })

  test('on an edit into that state or out of it', async () => {
    const handle = ({ path, json }, sql) =>
      sql('UPDATE replies SET answer = ? WHERE id = ?', json.answer, idOf(path))
    const requests = Object.entries({
      201: 'maybe',
      202: 'yes',
      203: 'maybe',
      204: 'yes',
      205: 'no',
      219: 'yes',
    }).map(([id, answer]) => ({ path: `/replies/${id}`, json: { answer } }))
    expect(await judged(EVENTS, handle, requests)).toEqual([C, DOUBT, DOUBT])
  })
})

test('the stock of the item in another depot', async () => {
  const references = 'item_id INTEGER REFERENCES items, depot_id INTEGER REFERENCES depots'
  const schema = `${table('depots', 'name TEXT', 2, "10 + n, 'D' || n")} ${table('items', 'name TEXT', 8, "100 + n, 'I' || n")}
    ${table('levels', `${references}, on_hand INTEGER`, 8, '400 + n, 100 + n, 11 + n % 2, 40 + 3 * n')}
    ${table('receipts', `${references}, qty INTEGER`)}`
  const handle = ({ json: { item_id, depot_id, qty } }, sql) => {
    sql('INSERT INTO receipts VALUES (NULL, ?, ?, ?)', item_id, depot_id, qty)
    sql('UPDATE levels SET on_hand = on_hand + ? WHERE item_id = ?', qty, item_id)
  }
  const requests = [12, 11, 12, 11, 11].map((depot_id, at) => ({
    json: { item_id: 101 + at, depot_id, qty: 6 + 7 * at },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('the path of a folder with a parent or with children', async () => {
  const schema = table(
    'folders',
    'name TEXT, parent_id INTEGER REFERENCES folders, path TEXT',
    12,
    "40 + n, 'dir' || n, iif(n > 9, 37 + n, NULL), iif(n > 9, '/dir' || (n - 3), '') || '/dir' || n",
  )
  const handle = ({ path, json }, sql) =>
    sql('UPDATE folders SET name = ?, path = ? WHERE id = ?', json.name, `/${json.name}`, idOf(path))
  const requests = [41, 43, 45, 42, 48, 52].map((id, at) => ({
    path: `/folders/${id}`,
    json: { name: TEXTS[at] },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})

test('a special price in a table of its own', async () => {
  const product = 'product_id INTEGER REFERENCES products'
  const schema = `${table('products', 'price INTEGER', 9, '100 + n, 900 + 137 * n')}
    ${table('offers', `${product}, price INTEGER`, 3, '60 + n, 106 + n, 500 + 11 * n')}
    ${table('sales', `${product}, note TEXT, price INTEGER`)}`
  const handle = ({ json }, sql) =>
    sql('INSERT INTO sales SELECT NULL, id, ?, price FROM products WHERE id = ?', json.note, json.product_id)
  const requests = [101, 104, 102, 103, 108].map((product_id, at) => ({
    json: { product_id, note: TEXTS[at] },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('a stamp that is reset though its address is sent unchanged', async () => {
  const schema = table(
    'accounts',
    'email TEXT, email_verified_at TEXT',
    8,
    "40 + n, 'a' || n || '@example.test', '2020-03-04 10:00:00'",
  )
  const handle = ({ path, json }, sql) =>
    sql('UPDATE accounts SET email = ?, email_verified_at = NULL WHERE id = ?', json.email, idOf(path))
  const requests = ['kim', 'lou', 'max', 'ned', 'a5'].map((name, at) => ({
    path: `/accounts/${41 + at}`,
    json: { email: `${name}@example.test` },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

describe('a cell that only ever rose', () => {
  test.each([
    [
      'a day',
      'TEXT',
      "'2019-01-' || (10 + n)",
      ['2020-11-03', '2020-12-14', '2020-10-22', '2020-12-01', '2018-02-01'],
    ],
    ['a number', 'INTEGER', '20000 + 731 * n', [40123, 41877, 45310, 39001, 25007]],
  ])('%s of the newest child', async (_, type, value, sent) => {
    const schema = `${table('cars', `mark ${type}`, 8, '40 + n, NULL')}
      ${table('trips', `car_id INTEGER REFERENCES cars, reading ${type}, purpose TEXT`, 16, `200 + n, 41 + (n - 1) % 8, ${value}, 'T' || n`)}
      UPDATE cars SET mark = (SELECT max(reading) FROM trips WHERE car_id = cars.id);`
    const handle = ({ path, json }, sql) => {
      sql('INSERT INTO trips VALUES (NULL, ?, ?, ?)', idOf(path), json.reading, json.purpose)
      sql('UPDATE cars SET mark = ? WHERE id = ?', json.reading, idOf(path))
    }
    const requests = sent.map((reading, at) => ({
      path: `/cars/${41 + at}/trips`,
      json: { reading, purpose: TEXTS[at] },
    }))
    expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
  })

  test.each([
    ['was over in every recording', [81, 82, 83, 84, 88], [C, DOUBT]],
    ['was still to come in one', [81, 82, 87, 84, 88], [C, C]],
  ])('an expiry that %s', async (_, ids, wanted) => {
    const schema = table(
      'members',
      'expires_at TEXT, renewals INTEGER',
      8,
      "80 + n, datetime('now', iif(n > 6, '+5 days', '-90 days')), 1 + n % 3",
    )
    const handle = ({ path }, sql) =>
      sql(
        "UPDATE members SET renewals = renewals + 1, expires_at = datetime('now', '+14 days') WHERE id = ?",
        idOf(path),
      )
    expect(
      await judged(
        schema,
        handle,
        ids.map((id) => ({ path: `/members/${id}/renew`, json: {} })),
      ),
    ).toEqual(wanted)
  })
})

test('an end that always lay an hour after the sent start is a question', async () => {
  const schema = table(
    'bookings',
    'starts_at TEXT, ends_at TEXT',
    8,
    "70 + n, '2027-02-1' || n || ' 09:00:00', '2027-02-1' || n || iif(n > 6, ' 12:00:00', ' 10:00:00')",
  )
  const app = await smallApp(schema, ({ path, json: { start } }, sql) =>
    sql(
      "UPDATE bookings SET starts_at = ?, ends_at = datetime(?, '+1 hour') WHERE id = ?",
      start,
      start,
      idOf(path),
    ),
  )
  const starts = ['2027-03-04 13:00:00', '2027-03-09 08:30:00', '2027-04-19 15:15:00']
  const { check } = await app.generate(
    ...starts.map((start, at) => ({ path: `/bookings/${71 + at}`, json: { start } })),
  )
  expect(Object.values(check.open_questions)).toEqual([expect.stringContaining('60 minutes after starts_at')])
})

test('a number that is not the primary one, which its client repeats', async () => {
  const schema = `${table('clients', 'phone TEXT', 6, "20 + n, '555-10' || (10 + n)")}
    ${table('phones', 'client_id INTEGER REFERENCES clients, number TEXT, is_primary INTEGER', 14, "200 + n, 21 + (n - 1) % 6, '555-10' || (10 + n), n < 7")}`
  const handle = ({ path, json: { number } }, sql) => {
    sql('UPDATE phones SET number = ? WHERE id = ?', number, idOf(path))
    sql(
      'UPDATE clients SET phone = ? WHERE id = (SELECT client_id FROM phones WHERE id = ?)',
      number,
      idOf(path),
    )
  }
  const requests = [201, 203, 204, 205, 208].map((id) => ({
    path: `/phones/${id}`,
    json: { number: `555-${id * 17}` },
  }))
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
})

test('a flag that older rows have below some quantity is a question', async () => {
  const schema = table(
    'bins',
    'qty INTEGER, is_low INTEGER',
    14,
    '40 + n, iif(n > 10, n - 9, 50 + n), n > 10',
  )
  const app = await smallApp(schema, ({ path, json }, sql) =>
    sql('UPDATE bins SET qty = ? WHERE id = ?', json.qty, idOf(path)),
  )
  const { check } = await app.generate(
    ...[33, 71, 28].map((qty, at) => ({ path: `/bins/${41 + at}`, json: { qty } })),
  )
  expect(Object.values(check.open_questions)).toEqual([expect.stringContaining('is_low turns at some qty')])
})
