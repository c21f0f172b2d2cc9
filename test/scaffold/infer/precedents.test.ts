// Older rows show a branch of the app that no recording took. Each app here lacks that branch.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, ids, NOW, R, THEN, U, verdicts } from './branches.js'

const day = (days) => new Date(Date.now() + days * 864e5).toISOString().slice(0, 10)

describe('a constant that an edit sets', () => {
  test('goes with a sent number', async () => {
    const score = '30 + n * 37 % 70'
    const graded = `100 + n, iif(n > 30, NULL, ${score}), iif(n > 30, NULL, ${score} >= 60), iif(n > 30, NULL, ${THEN})`
    const schema = table('essays', 'score INTEGER, passed INTEGER, graded_at TEXT', 40, graded)
    const save = (sql, { id, score }) =>
      sql(`UPDATE essays SET score = ?, passed = 1, graded_at = ${NOW} WHERE id = ?`, score, id)
    const saves = [88, 72, 95, 80, 41].map((score, at) => ({ id: 131 + at, score }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test.each([
    ['a state', 'country TEXT', "iif(n % 4 = 0, 'CA', 'US')"],
    ['a number', 'grams INTEGER', 'iif(n % 4 = 0, 3000, 300) + n * 37 % 90 * (n <= 40) + (n > 40)'],
  ])('goes with %s of the row', async (_, column, value) => {
    const carrier = "iif(n > 40, NULL, iif(n % 4 = 0, 'ship', 'post'))"
    const schema = table('parcels', `${column}, carrier TEXT`, 50, `100 + n, ${value}, ${carrier}`)
    const save = (sql, { id }) => sql("UPDATE parcels SET carrier = 'post' WHERE id = ?", id)
    expect(await verdicts(schema, save, ids(141, 142, 143, 145, 144))).toEqual([C, U])
  })
})

test('a product holds only under some parents', async () => {
  const [job, hours] = ['(n % 16 + 1)', '(n % 7 + 1)']
  const schema =
    table('jobs', 'rate INTEGER, billable INTEGER', 16, '20 + n, 600 + 70 * n, n % 4 > 0') +
    table(
      'shifts',
      'job_id INTEGER REFERENCES jobs, hours INTEGER, amount INTEGER',
      48,
      `n, 20 + ${job}, ${hours}, (${job} % 4 > 0) * ${hours} * (600 + 70 * ${job})`,
    )
  const save = (sql, { job_id, hours: sent }) =>
    sql('INSERT INTO shifts SELECT NULL, id, ?, ? * rate FROM jobs WHERE id = ?', sent, sent, job_id)
  const saves = [25, 30, 35, 27, 28].map((job_id, at) => ({ job_id, hours: [3, 7, 2, 4, 5][at] }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('a stamp is set only where the sent day has come', async () => {
  const older = `n, iif(n > 20, '2020-06-', '2020-01-') || printf('%02d', n), iif(n > 20, NULL, ${THEN}), ${THEN}`
  const schema = table('raises', 'starts_on TEXT, applied_at TEXT, created_at TEXT', 24, older)
  const save = (sql, { starts_on }) => sql(`INSERT INTO raises VALUES (NULL, ?, ${NOW}, ${NOW})`, starts_on)
  const saves = [-2, -12, -40, -5, 30].map((days) => ({ starts_on: day(days) }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

describe('a row that no recorded save added', () => {
  test('goes with a sent choice', async () => {
    const priority = "CASE n % 4 WHEN 0 THEN 'urgent' WHEN 1 THEN 'low' WHEN 2 THEN 'normal' ELSE 'high' END"
    const schema =
      table('tickets', 'priority TEXT', 40, `n, ${priority}`) +
      table('pages', 'ticket_id INTEGER REFERENCES tickets', 10, 'n, 4 * n')
    const save = (sql, { priority: sent }) => sql('INSERT INTO tickets VALUES (NULL, ?)', sent)
    const saves = ['low', 'high', 'low', 'normal', 'urgent'].map((one) => ({ priority: one }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  const orders = table(
    'orders',
    'is_paid INTEGER, status TEXT',
    40,
    "100 + n, n % 3 = 0, iif(n > 30, 'off', 'placed')",
  )
  const cancel = (sql, { id }) => sql("UPDATE orders SET status = 'off' WHERE id = ?", id)
  const refunds = (rows, id) => table('refunds', 'order_id INTEGER REFERENCES orders', rows, `n, ${id}`)

  test('goes with a cell of the edited row', async () => {
    expect(await verdicts(orders + refunds(3, '130 + 3 * n'), cancel, ids(101, 102, 104, 105, 106))).toEqual([
      C,
      U,
    ])
  })

  test("is not the edit's doing, if rows have it that are yet to be edited", async () => {
    expect(await verdicts(orders + refunds(13, '100 + 3 * n'), cancel, ids(101, 102, 104, 106))).toEqual([C])
  })
})

describe('children that no recorded record had', () => {
  const bookings = table('bookings', 'status TEXT', 40, "100 + n, iif(n > 28, 'off', 'held')")
  const cancel = (sql, { id }) => sql("UPDATE bookings SET status = 'off' WHERE id = ?", id)
  const BOOKING = 'booking_id INTEGER REFERENCES bookings'

  test.each([
    ['no precedent has them', table('alarms', BOOKING, 14, 'n, 100 + 2 * n'), U],
    ['precedents have them too', table('alarms', BOOKING, 20, 'n, 100 + 2 * n'), C],
    [
      'no precedent has one in their state',
      table('steps', `${BOOKING}, status TEXT`, 40, "n, 100 + n, iif(n % 2 = 0 AND n <= 28, 'open', 'done')"),
      U,
    ],
    ['they wait for a place', table('waitlist', BOOKING, 1, 'n, 102'), U],
  ])('%s', async (_, children, verdict) => {
    expect(await verdicts(bookings + children, cancel, ids(101, 103, 105, 107, 102))).toEqual([C, verdict])
  })
})

test("a stock goes back up by the cancelled order's quantity", async () => {
  const schema =
    table('items', 'stock INTEGER', 10, '20 + n, 50 + n') +
    table(
      'orders',
      'item_id INTEGER REFERENCES items, quantity INTEGER, status TEXT',
      10,
      "100 + n, 31 - n, 2 + n % 5, 'placed'",
    )
  const cancel = (sql, { id }) => {
    sql("UPDATE orders SET status = 'off' WHERE id = ?", id)
    sql(
      'UPDATE items SET stock = stock + quantity FROM orders WHERE orders.id = ? AND item_id = items.id',
      id,
    )
  }
  const short = { id: 106, spoil: 'UPDATE items SET stock = stock - 1 WHERE id = 25' }
  expect(await verdicts(schema, cancel, [...ids(101, 102, 103, 104), short])).toEqual([C, R])
})

test('a pick is in doubt at the mark for a new order', async () => {
  const schema =
    table('items', 'stock INTEGER, reorder_level INTEGER', 10, '20 + n, 50 + n, 10 + n % 3') +
    table('moves', 'item_id INTEGER REFERENCES items, delta INTEGER')
  const pick = (sql, { id, quantity }) => {
    sql('UPDATE items SET stock = stock - ? WHERE id = ?', quantity, id)
    sql('INSERT INTO moves VALUES (NULL, ?, ?)', id, quantity)
  }
  const saves = [3, 12, 7, 4, 45].map((quantity, at) => ({ id: 21 + at, quantity }))
  expect(await verdicts(schema, pick, saves)).toEqual([C, U])
})

test('a task that repeats is in doubt', async () => {
  const schema = table(
    'tasks',
    'recurrence TEXT, done_at TEXT',
    10,
    "100 + n, iif(n > 8, 'weekly', NULL), NULL",
  )
  const finish = (sql, { id }) => sql(`UPDATE tasks SET done_at = ${NOW} WHERE id = ?`, id)
  expect(await verdicts(schema, finish, ids(101, 102, 103, 104, 109))).toEqual([C, U])
})

test('a count of one state, which is never above 1, pins the sent state', async () => {
  const schema =
    table('pupils', 'absences_count INTEGER', 12, '20 + n, n % 2') +
    table(
      'marks',
      'pupil_id INTEGER REFERENCES pupils, status TEXT',
      36,
      "100 + n, 21 + (n - 1) % 12, iif(n > 24, 'blank', iif(n > 12, 'late', iif(n % 2, 'absent', 'here')))",
    )
  const mark = (sql, { id, status }) => sql('UPDATE marks SET status = ? WHERE id = ?', status, id)
  const saves = ['here', 'late', 'here', 'late', 'absent'].map((status, at) => ({ id: 125 + at, status }))
  expect(await verdicts(schema, mark, saves)).toEqual([C, U])
})

test('a fine that no recorded return set goes with a day that had passed', async () => {
  const due = "iif(n > 40, iif(n = 45, '2021-01-01', '2999-01-01'), iif(n % 4, '2020-06-01', '2020-01-01'))"
  const loans = `100 + n, ${due}, iif(n > 40, NULL, ${THEN}), iif(n <= 40 AND n % 4 = 0, n, 0)`
  const save = (sql, { id }) => sql(`UPDATE loans SET returned_at = ${NOW} WHERE id = ?`, id)
  const schema = table('loans', 'due_on TEXT, returned_at TEXT, fine INTEGER', 50, loans)
  expect(await verdicts(schema, save, ids(141, 142, 143, 144, 145))).toEqual([C, U])
})

test('a sent day lies within its term', async () => {
  const schema =
    table('terms', 'starts_on TEXT, ends_on TEXT', 2, "n, (2997 + n) || '-01-01', (2997 + n) || '-06-30'") +
    table(
      'absences',
      'term_id INTEGER REFERENCES terms, day TEXT',
      12,
      "n, 1 + n % 2, (2998 + n % 2) || '-02-' || (10 + n)",
    )
  const save = (sql, { day: sent }) => sql('INSERT INTO absences VALUES (NULL, 2, ?)', sent)
  const saves = ['2999-01-05', '2999-03-12', '2999-04-20', '2999-06-30', '2998-03-01'].map((one) => ({
    day: one,
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test("a line's price follows its article, and each recorded swap kept it", async () => {
  const schema =
    table('articles', 'price INTEGER', 12, '20 + n, 400 * ((n + 2) / 3)') +
    table(
      'lines',
      'article_id INTEGER REFERENCES articles, price INTEGER',
      12,
      '100 + n, 20 + n, 400 * ((n + 2) / 3)',
    )
  const save = (sql, { id, article_id }) =>
    sql('UPDATE lines SET article_id = ? WHERE id = ?', article_id, id)
  const saves = [
    [101, 22],
    [105, 26],
    [109, 27],
    [110, 31],
    [104, 32],
  ].map(([id, article_id]) => ({ id, article_id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('a reminder lies a day before its visit, and no recorded visit had one', async () => {
  const at = (days) => `datetime(${THEN}, (n - ${days}) || ' days')`
  const schema =
    table('visits', 'starts_at TEXT', 12, `100 + n, ${at(0)}`) +
    table('alarms', 'visit_id INTEGER REFERENCES visits, rings_at TEXT', 4, `n, 100 + n, ${at(1)}`)
  const save = (sql, { id, starts_at }) => sql('UPDATE visits SET starts_at = ? WHERE id = ?', starts_at, id)
  const saves = [105, 106, 107, 108, 102].map((id, n) => ({ id, starts_at: `2031-03-1${n} 1${n}:00:00` }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('rows that were last touched in one second are in no state of their own', async () => {
  const stamps = '1700000000 + n / 10, 1700000100 + n / 6'
  const schema = table(
    'notes',
    'title TEXT, created INTEGER, updated INTEGER',
    40,
    `100 + n, 'Old ' || n, ${stamps}`,
  )
  const save = (sql, { id, title }) =>
    sql('UPDATE notes SET title = ?, updated = unixepoch() WHERE id = ?', title, id)
  const titles = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk']
  const saves = [101, 102, 103, 125].map((id, at) => ({ id, title: titles[at] }))
  expect(await verdicts(schema, save, saves)).toEqual([C])
})
