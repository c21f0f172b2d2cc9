// A value that looks random may still be wrong: another row's, one of two where one is meant, or a wrong digest.
import { createHash, randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { bad, judged, smallApp, table } from './small-app.js'

const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const md5 = (text) => createHash('md5').update(text).digest('hex')
const verdictsOf = (found) => found.map((one) => one.split(' ')[0])
const named = NAMES.map((name, at) => ({ json: { name, amount: 9100 + 77 * at } }))

test("a key in a document is not an older row's", async () => {
  const made = []
  const handle = ({ json, bug }, sql) => {
    made.push(bug ? made[0] : randomUUID())
    const sharing = JSON.stringify({ id: made.at(-1), amount: json.amount })
    sql('INSERT INTO forms VALUES (NULL, ?, ?)', json.name, sharing)
  }
  const found = await judged(table('forms', 'name TEXT, sharing TEXT'), handle, [
    ...named.slice(0, 4),
    bad(named[4]),
  ])
  expect(verdictsOf(found)).toEqual(['CONFIRMED', 'REFUTED'])
})

test("a new row's document may have a mapping inside it", async () => {
  const handle = ({ json: { name, amount }, bug }, sql) => {
    const payload = { uuid: randomUUID(), data: { job: bug ? 'Refund' : 'Receipt', amount } }
    sql('INSERT INTO jobs VALUES (NULL, ?, ?)', name, JSON.stringify(payload))
  }
  const found = await judged(table('jobs', 'name TEXT, payload TEXT'), handle, [
    ...named.slice(0, 4),
    bad(named[4]),
  ])
  expect(verdictsOf(found)).toEqual(['CONFIRMED', 'REFUTED'])
})

test('the rows of a batch share one key, and a key for each is one reason', async () => {
  const app = await smallApp(table('payouts', 'batch TEXT, payee TEXT'), ({ json, bug }, sql) => {
    const keys = json.payees.map(() => randomUUID())
    for (const [at, payee] of json.payees.entries())
      sql('INSERT INTO payouts VALUES (NULL, ?, ?)', keys[at - (at % (bug ?? 99))], payee)
  })
  const batches = [2, 3, 4, 4, 4, 4].map((size, at) => ({
    json: { payees: NAMES.slice(0, size).map((name) => `${name} of ${NAMES[at]}`) },
  }))
  const check = await app.generate(...batches.slice(0, 3))
  const items = await check.live(batches[3], bad(batches[4], 2), bad(batches[5], 1))
  expect(items.map(({ final, reasons }) => [final, reasons.length])).toEqual([
    ['CONFIRMED', 0],
    ['UNCERTAIN', 1],
    ['REFUTED', 1],
  ])
})

test('two keys of a row that always differed must not be the same', async () => {
  const handle = ({ json, bug }, sql) => {
    const key = randomUUID()
    sql('INSERT INTO members VALUES (NULL, ?, ?, ?)', json.name, key, bug ? key : randomUUID())
  }
  const requests = NAMES.map((name) => ({ json: { name } }))
  const schema = table('members', 'name TEXT, confirm TEXT, unsubscribe TEXT')
  const found = await judged(schema, handle, [...requests.slice(0, 4), bad(requests[4])])
  expect(found).toEqual(['CONFIRMED', 'UNCERTAIN pin-differs'])
})

test.each([
  ['its folder', (key) => key.replace('private', 'uploads')],
  ['its ending', (key) => key.replace('.pdf', '.csv')],
  ['its random part', (key) => key.replace(/./g, '0')],
])("a file's key keeps %s", async (_, spoil) => {
  const handle = ({ json, bug }, sql) => {
    const key = `private/${md5(randomUUID())}.pdf`
    sql('INSERT INTO exports VALUES (NULL, ?, ?)', json.name, bug ? spoil(key) : key)
  }
  const requests = NAMES.map((name) => ({ json: { name } }))
  const schema = table('exports', 'name TEXT, place TEXT')
  const [correct, spoiled] = await judged(schema, handle, [...requests.slice(0, 4), bad(requests[4])])
  expect([correct, spoiled === 'CONFIRMED']).toEqual(['CONFIRMED', false])
})

const entries = table('entries', 'name TEXT, amount INTEGER, fingerprint TEXT')

test('a fingerprint of several cells is worked out', async () => {
  const handle = ({ json: { name, amount }, bug }, sql) => {
    sql('INSERT INTO entries VALUES (NULL, ?, ?, ?)', name, amount, md5(`${bug ? '' : amount}|${name}`))
  }
  const found = await judged(entries, handle, [...named.slice(0, 4), bad(named[4])])
  expect(verdictsOf(found)).toEqual(['CONFIRMED', 'REFUTED'])
})

test('a fingerprint that cannot be worked out is an open question', async () => {
  const app = await smallApp(entries, ({ json: { name, amount } }, sql) => {
    sql('INSERT INTO entries VALUES (NULL, ?, ?, ?)', name, amount, md5(`v2/${name}/${amount}`))
  })
  expect((await app.generate(...named.slice(0, 3))).questions).toContain('entries.fingerprint')
})
