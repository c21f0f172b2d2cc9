// Part of a sent time, or of a stored text, looks fixed or free only because of when and how the saves were recorded.
import { randomUUID } from 'node:crypto'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const DAY = 864e5

afterEach(() => vi.useRealTimers())

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const check = await app(schema, save)(...saves.slice(0, 3))
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  const found = []
  for (const one of saves.slice(3)) found.push(await check.verdict(one))
  return found
}
const at = (times) => times.map((time, place) => ({ name: NAMES[place], time }))

describe('a sent time of which a rule reads the date', () => {
  const stays = table('stays', 'name TEXT, day DATE, hour TEXT')

  test('always had one hour, which is stored as if it were a constant', async () => {
    const save = (sql, { name, time }) =>
      sql("INSERT INTO stays VALUES (NULL, ?, ?, '15:00')", name, time.slice(0, 10))
    const times = ['02-10T15:00', '03-11T15:00', '04-12T15:00', '07-01T15:00', '07-02T21:30']
    expect(await verdicts(stays, save, at(times.map((one) => `2027-${one}`)))).toEqual([C, U])
  })

  test("was always by day, when every zone's date is the same", async () => {
    const save = (sql, { name, time }) =>
      sql('INSERT INTO stays VALUES (NULL, ?, ?, NULL)', name, time.slice(0, 10))
    const times = ['03-01T14:30', '07-11T18:00', '05-21T15:15', '04-15T16:00', '04-17T02:00']
    expect(await verdicts(stays, save, at(times.map((one) => `2027-${one}:00.000Z`)))).toEqual([C, U])
  })
})

describe("today's date in a number", () => {
  const schema = table('invoices', 'name TEXT, number TEXT', 3, "400 + n, 'Old ' || n, 'OLD-' || n")
  const save = (sql, { name }) => {
    const id = sql('INSERT INTO invoices VALUES (NULL, ?, NULL)', name)
    const today = new Date().toISOString().slice(0, 10).replaceAll('-', '')
    sql('UPDATE invoices SET number = ? WHERE id = ?', `INV-${today}-${id}`, id)
  }
  const later = (days) =>
    vi.useFakeTimers({ now: Date.now() + days * DAY, toFake: ['Date'], shouldAdvanceTime: true })

  test('does not refute the writes of a later day', async () => {
    const check = await app(schema, save)(...NAMES.slice(0, 3).map((name) => ({ name })))
    expect(await check.verdict({ name: NAMES[3] })).toBe(C)
    later(3)
    expect(await check.verdict({ name: NAMES[4] })).toBe(U)
  })

  test('is read as such once the recordings span days', async () => {
    const saves = NAMES.slice(0, 3).map((name, place) => ({
      get name() {
        if (place > 0) later(3)
        return name
      },
    }))
    const check = await app(schema, save)(...saves)
    later(3)
    expect(await check.verdict({ name: NAMES[3] })).toBe(C)
    const stale = "UPDATE invoices SET number = 'INV-20200101-' || id WHERE name = 'Iron Yard'"
    expect(await check.verdict({ name: NAMES[4] }, stale)).toBe(R)
  })
})

describe('a message that no template gives whole', () => {
  const schema =
    table('tickets', 'owner TEXT', 8, "40 + n, 'Earlier owner ' || char(64 + n)") +
    table('messages', 'ticket_id INTEGER REFERENCES tickets, body TEXT')
  const right = (old, owner, stamp) => `${stamp}: Handed over from ${old} to ${owner}`

  test.each([
    ['its wording', (old, owner, stamp) => `${stamp}: Taken back from ${old} to ${owner}`],
    ['the order of its values', (old, owner, stamp) => right(owner, old, stamp)],
    ['no word of a failed program', (old, owner) => right(old, owner, 'Invalid Date')],
  ])('keeps %s', async (_, wrong) => {
    const save = (sql, { id, owner }) => {
      const old = sql('SELECT owner FROM tickets WHERE id = ?', id).owner
      sql('UPDATE tickets SET owner = ? WHERE id = ?', owner, id)
      const body = (id === 45 ? wrong : right)(old, owner, randomUUID())
      sql('INSERT INTO messages VALUES (NULL, ?, ?)', id, body)
    }
    const saves = NAMES.slice(0, 5).map((owner, place) => ({ id: 41 + place, owner }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test.each([
    ['the order of values in quotes', (old, owner) => [owner, old, new Date()]],
    ['its time', (old, owner) => [old, owner, new Date(Date.now() - DAY)]],
  ])('keeps %s, and may escape a value', async (_, wrong) => {
    const save = (sql, { id, owner }) => {
      const old = sql('SELECT owner FROM tickets WHERE id = ?', id).owner
      sql('UPDATE tickets SET owner = ? WHERE id = ?', owner, id)
      const line = id === 45 ? wrong(old, owner) : [old, owner, new Date()]
      sql('INSERT INTO messages VALUES (NULL, ?, ?)', id, `${randomUUID()} ${JSON.stringify(line)}`)
    }
    const saves = NAMES.with(3, 'The "Rope" Walk')
      .slice(0, 5)
      .map((owner, place) => ({ id: 41 + place, owner }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })
})

test.each(['3.10', 'null', '"To be"'])('the text %s stays a string in a column of JSON', async (text) => {
  const save = (sql, { name, value }) =>
    sql('INSERT INTO settings VALUES (NULL, ?, ?)', name, name === NAMES[4] ? value : JSON.stringify(value))
  const saves = ['Dark blue', 'Light green', 'Deep red', text, text].map((value, place) => ({
    name: NAMES[place],
    value,
  }))
  expect(await verdicts(table('settings', 'name TEXT, value JSON'), save, saves)).toEqual([C, R])
})

test.each([
  ['a sign', (line) => line.replace('amount=', 'amount=-')],
  ['an id', (line) => line.replace('wallet=45', 'wallet=41')],
])('a log line with a random part keeps %s', async (_, spoil) => {
  const schema =
    table('wallets', 'name TEXT', 8, "40 + n, 'Wallet ' || char(64 + n)") +
    table('moves', 'wallet_id INTEGER REFERENCES wallets, amount INTEGER') +
    table('logs', 'move_id INTEGER REFERENCES moves, line TEXT')
  const save = (sql, { wallet_id: wallet, amount }) => {
    const line = `request=${randomUUID()} wallet=${wallet} amount=${amount}`
    const id = sql('INSERT INTO moves VALUES (NULL, ?, ?)', wallet, amount)
    sql('INSERT INTO logs VALUES (NULL, ?, ?)', id, wallet === 45 ? spoil(line) : line)
  }
  const saves = [41, 42, 43, 44, 45].map((id) => ({ wallet_id: id, amount: 313 * id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test.each([
  ['policy', 'terms/2.1', 'privacy/1.0'],
  ['app_version', '4.2.0.17', '1.0.0.0'],
])("the constant %s only looks like a client's trait", async (column, right, wrong) => {
  const save = (sql, { name }) =>
    sql('INSERT INTO consents VALUES (NULL, ?, ?)', name, name === NAMES[4] ? wrong : right)
  const saves = NAMES.slice(0, 5).map((name) => ({ name }))
  expect(await verdicts(table('consents', `name TEXT, ${column} TEXT`), save, saves)).toEqual([C, R])
})

test('a title that leaves no slug is undecided', async () => {
  const save = (sql, { title }) =>
    sql(
      'INSERT INTO posts VALUES (NULL, ?, ?)',
      title,
      title
        .toLowerCase()
        .match(/[a-z]+/g)
        ?.join('-') ?? '',
    )
  const saves = ['North Timber!', 'Salt, Works', 'Rope & Walk', 'Iron Yard', '東京タワー'].map((title) => ({
    title,
  }))
  expect(await verdicts(table('posts', 'title TEXT, slug TEXT'), save, saves)).toEqual([C, U])
})

test('a text between tags is undecided once it would need escaping', async () => {
  const save = (sql, { body }) => sql('INSERT INTO posts VALUES (NULL, ?, ?)', body, `<p>${body}</p>`)
  const saves = [...NAMES.slice(0, 4), 'a <b>bold</b> one'].map((body) => ({ body }))
  expect(await verdicts(table('posts', 'body TEXT, html TEXT'), save, saves)).toEqual([C, U])
})

test('a sentence that writes a round amount or a singular otherwise is undecided', async () => {
  const save = (sql, { name, amount, nights }) => {
    const money = (name === NAMES[5] ? amount + 1 : amount).toLocaleString('en', { minimumFractionDigits: 2 })
    const line = `Billed $${money} for ${nights} night${nights === 1 ? '' : 's'}`
    sql('INSERT INTO stays VALUES (NULL, ?, ?, ?, ?)', name, amount, nights, line)
  }
  const saves = [
    [45.99, 3],
    [120.25, 7],
    [8.71, 12],
    [1250.5, 2],
    [19.99, 1],
    [50, 4],
  ].map(([amount, nights], place) => ({
    name: NAMES[place],
    amount,
    nights,
  }))
  const schema = table('stays', 'name TEXT, amount REAL, nights INTEGER, line TEXT')
  expect(await verdicts(schema, save, saves)).toEqual([U, U, R])
})

test('a reminder has the day of the sent date, however it writes that', async () => {
  const schema =
    table('visits', 'name TEXT, day DATE') + table('texts', 'visit_id INTEGER REFERENCES visits, body TEXT')
  const save = (sql, { name, time }) => {
    const shown = new Date(Date.parse(time) + (name === NAMES[4] ? DAY : 0))
    const date = shown.toLocaleDateString('en', { dateStyle: 'full', timeZone: 'UTC' })
    sql(
      'INSERT INTO texts VALUES (NULL, ?, ?)',
      sql('INSERT INTO visits VALUES (NULL, ?, ?)', name, time),
      `${name}: ${date}`,
    )
  }
  const days = ['2027-02-13', '2027-03-17', '2027-05-28', '2027-08-04', '2027-08-22']
  expect(await verdicts(schema, save, at(days))).toEqual([C, U])
})
