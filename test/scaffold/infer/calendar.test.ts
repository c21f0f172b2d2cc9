// Saves are recorded on one day, and their check is used on later ones.
import { afterEach, describe, expect, test, vi } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
const DAY = 864e5
const RECORDED = '2031-03-12T13:20:00Z'
const sale = (n, more = {}) => ({ shop: 11 + (n % 4), note: `Sale of ${n * 37} lamps`, ...more })
const iso = (days = 0, from = Date.now()) => new Date(from + days * DAY).toISOString()
const turnTo = (time) => vi.useFakeTimers({ now: new Date(time), toFake: ['Date'], shouldAdvanceTime: true })
const SHOPS = table('shops', 'name TEXT', 6, "10 + n, 'Shop ' || char(64 + n)")

afterEach(() => vi.useRealTimers())

/** `valueAt(time)` is what the app puts into the column. A sale that is `stale` has that of the recordings' day. */
async function checkOf(column, valueAt, { older = [], days = [0, 0, 0] } = {}) {
  const rows = older.map((ago, n) => {
    const at = Date.parse(RECORDED) - ago * DAY
    return `INSERT INTO sales VALUES (${n + 50}, 11, 'Old ${n}', '${valueAt(at)}', '${iso(0, at)}');`
  })
  const infer = app(
    SHOPS +
      table('sales', `shop_id INTEGER REFERENCES shops, note TEXT, ${column} TEXT, created_at TEXT`) +
      rows.join(''),
    (sql, { shop, note }) => {
      const value = valueAt(note.includes('stale') ? Date.parse(RECORDED) : Date.now())
      sql('INSERT INTO sales VALUES (NULL, ?, ?, ?, ?)', shop, note, value.replace('NOTE', note), iso())
    },
  )
  const saves = days.map((later, n) => ({
    ...sale(n + 1),
    get shop() {
      turnTo(Date.parse(RECORDED) + later * DAY)
      return 11 + n
    },
  }))
  const check = await infer(...saves)
  return {
    ...check,
    both: async () => [await check.verdict(sale(7)), await check.verdict(sale(8, { note: 'A stale one' }))],
  }
}

const due = (at) => iso(14, at).slice(0, 10)
const worded = (at) =>
  new Date(at + 21 * DAY).toLocaleDateString('en-US', { dateStyle: 'long', timeZone: 'UTC' })
const VALUES = [
  ['due_on', due],
  ['valid_until', (at) => `${due(at)} 23:59:59`],
  ['due', (at) => due(at).split('-').reverse().join('.')],
  ['period', (at) => `${iso(0, at).slice(0, 7)}-01`],
  ['month', (at) => String(new Date(at).getUTCMonth() + 1)],
  ['quarter', (at) => `Q${Math.floor(new Date(at).getUTCMonth() / 3) + 1}`],
  ['bucket', (at) => `${iso(2 / 24, at).slice(0, 13)}:00:00`],
]

describe('a cell that follows the date', () => {
  test.each([
    ...VALUES,
    ['ends_on', (at) => iso(0, Date.UTC(2031, new Date(at).getUTCMonth() + 1, 0)).slice(0, 10)],
    ['reminder', (at) => `Please collect NOTE by ${worded(at)}.`],
  ])('%s is neither refuted on a later day, nor confirmed if it stays', async (column, valueAt) => {
    const check = await checkOf(column, valueAt)
    expect(await check.verdict(sale(4))).toBe(C)
    turnTo('2031-04-22T15:10:00Z')
    expect(await check.both()).toEqual([U, U])
  })

  test.each(VALUES)('%s is followed where older rows show how', async (column, valueAt) => {
    const check = await checkOf(column, valueAt, { older: [20.1, 100.2, 190, 280] })
    turnTo('2031-04-22T15:10:00Z')
    expect(await check.both()).toEqual([C, R])
  })

  test('is followed once the recordings span days', async () => {
    const check = await checkOf('due_on', (at) => iso(45, at).slice(0, 10), { days: [0, 0, 1] })
    turnTo('2031-04-22T15:10:00Z')
    expect(await check.both()).toEqual([C, R])
  })

  test('a date that older rows hold too is fixed', async () => {
    const check = await checkOf('season_end', () => '2031-06-30', { older: [20, 100] })
    turnTo('2031-04-22T15:10:00Z')
    expect(await check.verdict(sale(4))).toBe(C)
  })

  test.each([
    ['week', '10'],
    ['day_of_week', '4'],
  ])("a %s in the app's own numbering is an open question", async (column, value) => {
    const check = await checkOf(column, () => value)
    expect(check.rule('sales').columns[column]).toEqual({ open_question: `sales.${column}` })
  })

  test("the date of the app's own zone is in doubt where UTC has another", async () => {
    const check = await checkOf('sold_on', (at) => iso(-5 / 24, at).slice(0, 10))
    turnTo('2031-03-20T02:00:00Z')
    expect(await check.both()).toEqual([U, R])
  })
})

describe('a row that is found by the date', () => {
  async function totalsBy(periodOf, sent = () => ({})) {
    turnTo(RECORDED)
    const periods = new Set(Array.from({ length: 120 }, (_, n) => periodOf(iso(n - 70))))
    const rows = [...periods].map((one) => `INSERT INTO totals SELECT NULL, id, '${one}', 5 FROM shops;`)
    const infer = app(
      SHOPS +
        table('sales', 'shop_id INTEGER REFERENCES shops, note TEXT, at TEXT') +
        table('totals', 'shop_id INTEGER REFERENCES shops, period TEXT, sales_count INTEGER') +
        rows.join(''),
      (sql, { shop, note, at = null }) => {
        sql('INSERT INTO sales VALUES (NULL, ?, ?, ?)', shop, note, at)
        const period = periodOf(note.includes('stale') ? RECORDED : (at ?? iso()))
        sql('UPDATE totals SET sales_count = sales_count + 1 WHERE shop_id = ? AND period = ?', shop, period)
      },
    )
    return infer(...[1, 2, 3].map((n) => sale(n, sent(n))))
  }

  test.each([
    ['day', (at) => at.slice(0, 10)],
    ['month', (at) => at.slice(0, 7)],
    ["month's first day", (at) => `${at.slice(0, 7)}-01`],
  ])('is that of the present %s', async (_, periodOf) => {
    const check = await totalsBy(periodOf)
    expect(check.misses).toEqual([])
    turnTo('2031-04-22T15:10:00Z')
    expect([await check.verdict(sale(4)), await check.verdict(sale(5, { note: 'A stale one' }))]).toEqual([
      C,
      R,
    ])
  })

  test('needs no parent, and is in doubt for the first write of a day', async () => {
    turnTo(RECORDED)
    const infer = app(
      table('sales', 'note TEXT') +
        table('totals', 'day TEXT, sales_count INTEGER', 9, "n, '2031-03-1' || n, 5"),
      (sql, { note }) => {
        const day = (note.includes('stale') ? RECORDED : iso()).slice(0, 10)
        sql('INSERT INTO sales VALUES (NULL, ?)', note)
        if (!sql('UPDATE totals SET sales_count = sales_count + 1 WHERE day = ? RETURNING id', day))
          sql('INSERT INTO totals VALUES (NULL, ?, 1)', day)
      },
    )
    const check = await infer(...[1, 2, 3].map((n) => ({ note: sale(n).note })))
    turnTo('2031-03-17T15:10:00Z')
    expect([
      await check.verdict({ note: 'A new one' }),
      await check.verdict({ note: 'A stale one' }),
    ]).toEqual([C, R])
    turnTo('2031-03-25T15:10:00Z')
    expect(await check.verdict({ note: 'The first one' })).toBe(U)
  })

  test('is not found by an id that happens to be the year', async () => {
    turnTo(RECORDED)
    const infer = app(
      SHOPS +
        table('sales', 'shop_id INTEGER REFERENCES shops, note TEXT') +
        table(
          'totals',
          'shop_id INTEGER REFERENCES shops, ledger_id INTEGER, sales_count INTEGER',
          12,
          'n, 11 + n % 6, 2031 + (n > 6), 5',
        ),
      (sql, { shop, note }) => {
        sql('INSERT INTO sales VALUES (NULL, ?, ?)', shop, note)
        sql('UPDATE totals SET sales_count = sales_count + 1 WHERE shop_id = ? AND ledger_id = 2031', shop)
      },
    )
    const check = await infer(sale(1), sale(2), sale(3))
    expect(check.rule('totals').link).toHaveProperty('shop_id')
    expect(JSON.stringify(check.related)).not.toContain('today')
  })

  test('makes a draft if a sent date names that period too', async () => {
    const check = await totalsBy(
      (at) => at.slice(0, 7),
      (n) => ({ at: `2031-03-2${n}` }),
    )
    expect(check.misses).toEqual([expect.stringContaining('may follow the date')])
  })

  test('makes a draft if that is the first day of the week', async () => {
    const check = await totalsBy((at) => iso(-new Date(at).getUTCDay(), Date.parse(at)).slice(0, 10))
    expect(check.misses).toEqual([expect.stringContaining('may follow the date')])
  })
})

test('a record whose only sent value stands beside a date is still found', async () => {
  turnTo(RECORDED)
  const infer = app(table('memos', 'body TEXT', 4, "n, 'Old ' || n"), (sql, { note }) =>
    sql('INSERT INTO memos VALUES (NULL, ?)', `${note}, due ${due(Date.now())}`),
  )
  const memo = (n) => ({ note: sale(n).note })
  const check = await infer(memo(1), memo(2), memo(3))
  expect(await check.verdict(memo(4))).toBe(C)
  turnTo('2031-04-22T15:10:00Z')
  expect(await check.verdict(memo(5))).toBe(U)
})

test.each([
  ['midnight as a number', (at) => String(Math.floor(at / DAY) * 86_400)],
  ['the minute in a name', (at) => `scan_${iso(0, at).replace(/\D/g, '').slice(0, 12)}.pdf`],
  ['the minute beside a sent text', (at) => `NOTE_${iso(0, at).replace(/\D/g, '').slice(0, 12)}.pdf`],
  ['the next month', () => '2031-04'],
  ["the next month's name", () => 'NOTE: rent for April'],
])('%s is no constant', async (_, valueAt) => {
  const check = await checkOf('label', valueAt)
  expect(check.rule('sales').columns.label).toEqual({ open_question: 'sales.label' })
})

test('the latest of the values that older rows took in turn is no constant', async () => {
  const termAt = (at) => `Term ${Math.floor(at / 90 / DAY) - 240}`
  const check = await checkOf('term', termAt, { older: [5, 40, 80, 120, 160, 200, 240, 280] })
  expect(check.rule('sales').columns.term).toEqual({ open_question: 'sales.term' })
})

test('instalments are told apart by their numbers, and not by their dates', async () => {
  turnTo(RECORDED)
  const infer = app(
    table('plans', 'note TEXT') +
      table('parts', 'plan_id INTEGER REFERENCES plans, due_on TEXT, number INTEGER'),
    (sql, { note }) => {
      const id = sql('INSERT INTO plans VALUES (NULL, ?)', note)
      const from = note.includes('stale') ? Date.parse(RECORDED) : Date.now()
      for (const number of [1, 2])
        sql('INSERT INTO parts VALUES (NULL, ?, ?, ?)', id, iso(30 * number, from).slice(0, 10), number)
    },
  )
  const check = await infer(...[1, 2, 3].map((n) => ({ note: sale(n).note })))
  expect(await check.verdict({ note: 'A new one' })).toBe(C)
  turnTo('2031-04-22T15:10:00Z')
  expect([
    await check.verdict({ note: 'A later one' }),
    await check.verdict({ note: 'A stale one' }),
  ]).toEqual([U, U])
})

test('a streak that is stepped after a break is in doubt', async () => {
  turnTo(RECORDED)
  const infer = app(
    table('habits', 'streak INTEGER, last_on TEXT', 9, "40 + n, n, iif(n = 9, '2031-03-02', '2031-03-11')"),
    (sql, { id }) =>
      sql('UPDATE habits SET streak = streak + 1, last_on = ? WHERE id = ?', iso().slice(0, 10), id),
    { id: 'habits' },
  )
  const check = await infer({ id: 42 }, { id: 45 }, { id: 43 })
  expect([await check.verdict({ id: 46 }), await check.verdict({ id: 49 })]).toEqual([C, U])
})
