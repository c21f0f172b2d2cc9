// A client's language, settings cookies and mode headers, where the rows follow them and where they do not.
import { expect, test } from 'vitest'
import { appHeaders } from '../../src/proxy/app-headers.js'
import { bad, outcomes, smallApp, table } from './small-app.js'

const [C, UNREAD, UNPINNED] = ['CONFIRMED', 'UNCERTAIN value-unaccounted', 'UNCERTAIN pin-differs']
const NAMES = ['Ada Vale', 'Bo Reed', 'Cy Moor']
const shop = () =>
  smallApp(
    table('items', 'name TEXT, locale TEXT, tz TEXT, currency TEXT, document_version INTEGER'),
    ({ json, headers: sent, bug }, sql) => {
      const headers = bug ? {} : sent
      const locale = /^(de|fr)/.exec(headers['accept-language'])?.[0] ?? 'en'
      const currency = /currency=(\w+)/.exec(headers.cookie)?.[1] ?? 'USD'
      sql(
        'INSERT INTO items VALUES (NULL, ?, ?, ?, ?, NULL)',
        json.name,
        locale,
        headers['time-zone'] ?? 'UTC',
        currency,
      )
    },
  )
let count = 0
const save = (headers, name = `Guest ${++count}`) => ({ headers, json: { name } })
const speaking = (language, name) => save({ 'accept-language': language }, name)

test('a language that the rows followed is pinned, however a browser spells it', async () => {
  const check = await (await shop()).generate(...NAMES.map((name) => speaking('en-US,en;q=0.9', name)))
  const german = () => speaking('de-DE,de;q=0.9')
  const items = await check.live(speaking('en-GB,en;q=0.5'), save({}), german(), bad(german()))
  expect(outcomes(items)).toEqual([C, C, UNPINNED, UNPINNED])
})

test('a language that no recording showed the rows to follow refutes nothing', async () => {
  const check = await (await shop()).generate(...NAMES.map((name) => speaking('nl', name)))
  expect(outcomes(await check.live(speaking('nl'), speaking('fr')))).toEqual([C, UNREAD])
})

test('languages that varied do not refute one that the app does not speak', async () => {
  const check = await (await shop()).generate(
    ...['en', 'de', 'fr'].map((one, at) => speaking(one, NAMES[at])),
  )
  expect(outcomes(await check.live(speaking('de-AT'), speaking('nl'), bad(speaking('de'))))).toEqual([
    C,
    expect.stringMatching(/^UNCERTAIN/),
    expect.not.stringMatching(C),
  ])
})

test.each([
  { cookie: 'sid=1; currency=EUR' },
  { 'time-zone': 'Europe/Oslo' },
  { 'x-dry-run': 'true' },
  { 'x-document-version': '7' },
])('%j is a sent value, whether the app heeds it or not', async (headers) => {
  const check = await (await shop()).generate(...NAMES.map((name) => save({}, name)))
  expect(outcomes(await check.live(save(headers), bad(save(headers))))).toEqual([UNREAD, UNREAD])
})

test('a cookie that the recorded rows followed is pinned', async () => {
  const paying = (currency, name) => save({ cookie: `currency=${currency}` }, name)
  const check = await (await shop()).generate(...NAMES.map((name) => paying('EUR', name)))
  const items = await check.live(paying('EUR'), paying('NOK'), save({}))
  expect(outcomes(items)).toEqual([C, UNPINNED, 'UNCERTAIN param-missing'])
})

test('what ordinary clients send leaves a write decided', async () => {
  const headers = {
    cookie: '_ga=GA1.2.1234.5678; theme=dark; currency=USD; store=main',
    'stripe-version': '2024-06-20',
    'x-sdk-version': '3',
    'x-dry-run': 'false',
  }
  const contract =
    'effects: [{kind: record_written, table: items, count_new_only: true, match: {name: {param: name}}, columns: {locale: {is: any}, tz: UTC, currency: USD}}]'
  const items = await (await shop()).under(contract, {}, save(headers), speaking('de-DE'), speaking('nl'))
  expect(outcomes(items)).toEqual([C, C, C])
})

test.each([
  ['tenant', 'acme1', 'globex2'],
  ['branch', 'B01', 'B02'],
  ['team', 'sales', 'support'],
  ['company', 'northwind-traders-2', 'contoso'],
])('a cookie %s=%s is followed', async (name, recorded, other) => {
  const app = await smallApp(table('items', `name TEXT, ${name} TEXT`), ({ json, headers, bug }, sql) =>
    sql('INSERT INTO items VALUES (NULL, ?, ?)', json.name, bug ? recorded : headers.cookie.split('=')[1]),
  )
  const of = (value, guest) => save({ cookie: `${name}=${value}` }, guest)
  const check = await app.generate(...NAMES.map((guest) => of(recorded, guest)))
  expect(outcomes(await check.live(of(recorded), of(other), bad(of(other))))).toEqual([
    C,
    expect.not.stringMatching(/^REFUTED/),
    expect.not.stringMatching(C),
  ])
})

test('a culture cookie gives its language, and a signed or random setting gives nothing', () => {
  const cookie =
    '.AspNetCore.Culture=c%3Dde%7Cuic%3Dde; shop=aqwXkdoTnsmeirYp; site=acme.k3J9x0Qz; org=81726354019'
  expect(appHeaders({ cookie })).toEqual({ 'cookie..aspnetcore.culture': 'de' })
})

test('a header counts by its whole name, and not where the body fills its column', async () => {
  const app = await smallApp(
    table(
      'items',
      'name TEXT, city TEXT, country TEXT, due_date TEXT, avatar_url TEXT, data TEXT, ward_id INTEGER',
    ),
    ({ json }, sql) =>
      sql('INSERT INTO items (name, city, country) VALUES (?, ?, ?)', ...Object.values(json)),
  )
  const from = (city, country, headers) => ({ headers, json: { name: `Guest ${++count}`, city, country } })
  const near = (city, country) => ({
    'x-city': city,
    'x-vercel-ip-country': country,
    'hx-current-url': `/${city}`,
  })
  const places = [
    ['Lyon', 'FR'],
    ['Pisa', 'IT'],
    ['Vigo', 'ES'],
  ]
  const check = await app.generate(...places.map((place) => from(...place, near('Bonn', 'DE'))))
  const sent = [
    near('Faro', 'NO'),
    { 'x-amz-date': '20270102T090000Z', 'save-data': 'on' },
    { 'x-ward': '3' },
  ]
  const items = await check.live(...sent.map((headers) => from('Faro', 'PT', headers)))
  expect(outcomes(items)).toEqual([C, C, UNREAD])
})

test('of the cookies, only plain settings are kept', () => {
  const cookie = 'user=alice; uid=7; session_lang=en; store=9f3c1a7e55d04b2c; tz=Europe%2FOslo'
  expect(appHeaders({ cookie })).toEqual({ 'cookie.tz': 'Europe/Oslo' })
})
