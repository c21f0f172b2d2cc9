// Keys under names that no list has are masked, and the record values that resemble them still give working checks.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { looksLikeKey } from '../../src/model/secret-keys.js'
import { jsonApp, record, scaffold, send } from './scaffolding.js'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const C = 'CONFIRMED'
const NAMES = ['Ada Vale', 'Bo Reed', 'Cy Moor']
const key = (seed) => createHash('md5').update(`key ${seed}`).digest('hex')
const notConfirmed = expect.stringMatching(/^(REFUTED|UNCERTAIN)/)
const notRefuted = expect.stringMatching(/^(CONFIRMED|UNCERTAIN)/)
const written = (check) =>
  check.text +
  check.dirs.flatMap((dir) => ['database.json', 'network.jsonl'].map((file) => readFileSync(join(dir, file))))

test('a key is masked in cells, settings, logs, headers, queries, paths and replies', async () => {
  const app = await smallApp(
    `${table('users', 'recovery_codes, mfa_seed, pin_hash, security_answer, acme_key', 1, `n, 'ab12-cd34', '${key(1)}', '${key(2)}', 'Fluffy', '${key(3)}'`)}
     ${table('password_resets', 'code TEXT', 1, "n, '483920'")}
     ${table('settings', 'name TEXT, value TEXT', 1, `n, 'acme_key', '${key(4)}'`)}
     ${table('guests', 'name TEXT')} ${table('log', 'guest_id INTEGER REFERENCES guests, line TEXT')}`,
    ({ json }, sql) => {
      if (!json) return { body: { key: key(5) } }
      const id = sql('INSERT INTO guests VALUES (NULL, ?)', json.name)
      sql('INSERT INTO log VALUES (NULL, ?, ?)', id, `https://geo.example/v1?key=${key(6)}`)
    },
  )
  const save = (name) => ({
    path: `/save?key=${key(7)}`,
    headers: { 'x-acme-key': key(8) },
    json: { name },
  })
  const visit = (name) => ({
    method: 'GET',
    path: `/reset/${key(9)}?code=${key(10)}`,
    next: () => save(name),
  })
  const check = await app.generate(...NAMES.map(visit))
  const secrets = ['ab12-cd34', 'Fluffy', '"483920"', ...Array.from({ length: 10 }, (_, at) => key(at + 1))]
  expect(secrets.filter((secret) => written(check).includes(secret))).toEqual([])
  expect(outcomes(await check.live(save('Di')))).toEqual([C])
})

test('a UUID in hex under translation_key stays readable', () => {
  expect(looksLikeKey('translation_key', '5f1c0b6e9d3a4c7e8b2f6a1d0e9c7b34')).toBe(false)
  expect(looksLikeKey('mailgun_key', '5f1c0b6e9d3a4c7e8b2f6a1d0e9c7b34')).toBe(true)
})

test.each(['idempotency_key', 'storage_key', 'acme_key', 'key'])('a sent %s is followed', async (field) => {
  const save = (name) => ({ json: { name, [field]: key(name) } })
  expect(
    await judged(
      table('items', `name TEXT, ${field} TEXT`),
      ({ json, bug }, sql) =>
        sql('INSERT INTO items VALUES (NULL, ?, ?)', json.name, bug ? key(0) : json[field]),
      [...NAMES.map(save), save('Di'), bad(save('Ed'))],
    ),
  ).toEqual([C, expect.stringMatching(/^REFUTED/)])
})

const SENDERS = {
  body: (code, name) => ({ json: { name, code } }),
  query: (code, name) => ({ path: `/save?code=${code}`, json: { name } }),
  path: (code, name) => ({ path: `/save/${code}`, json: { name } }),
  header: (code, name) => ({ headers: { 'x-acme-key': code }, json: { name } }),
}
test.each(
  ['coupons', 'clients'].flatMap((owner) =>
    Object.keys(SENDERS).flatMap((place) => [
      [owner, place, [1, 2, 3]],
      [owner, place, [1, 1, 1]],
    ]),
  ),
)('a code of %s in the %s, recorded for rows %j, still finds its row', async (owner, place, rows) => {
  const app = await smallApp(
    `${table(owner, 'code TEXT UNIQUE')} ${table('sales', `name TEXT, owner_id INTEGER REFERENCES ${owner}`)}
     INSERT INTO ${owner} VALUES ${[1, 2, 3, 4].map((n) => `(${40 + n}, '${key(n)}')`)}`,
    ({ json, query, path, headers, bug }, sql) => {
      const code = json.code ?? query.get('code') ?? headers['x-acme-key'] ?? path.split('/')[2]
      sql(`INSERT INTO sales SELECT NULL, ?, id FROM ${owner} WHERE code = ?`, json.name, bug ? key(1) : code)
    },
  )
  const save = (row, name) => SENDERS[place](key(row), name)
  const check = await app.generate(...rows.map((row, at) => save(row, NAMES[at])))
  if (owner === 'clients') expect(written(check)).not.toContain(key(1))
  const items = await check.live(save(1, 'Di'), save(4, 'Ed'), bad(save(4, 'Flo')))
  const [same, other = 'UNCERTAIN', wrong] = outcomes(items)
  expect([same, other, wrong]).toEqual([C, rows[1] === 2 ? C : notRefuted, notConfirmed])
})

test.each(['path', 'body'])('an invitation that is accepted by its token in the %s', async (place) => {
  const app = await smallApp(
    `${table('invitations', 'token TEXT UNIQUE, accepted_by TEXT')}
     INSERT INTO invitations VALUES ${[1, 2, 3, 4, 5, 6].map((n) => `(${40 + n}, '${key(n)}', NULL)`)}`,
    ({ json, path, bug }, sql) => {
      const token = bug ? key(6) : (json.token ?? path.split('/')[2])
      sql('UPDATE invitations SET accepted_by = ? WHERE token = ?', json.name, token)
    },
  )
  const save = (name, at) =>
    place === 'path'
      ? { path: `/save/${key(at + 1)}`, json: { name } }
      : { json: { name, token: key(at + 1) } }
  const check = await app.generate(...NAMES.map(save))
  expect(written(check)).not.toContain(key(1))
  const items = await check.live(save('Di', 3), bad(save('Ed', 4)))
  expect(outcomes(items), check.text).toEqual([C, expect.stringMatching(/^REFUTED/)])
})

test('a key in the path of a write, which no row holds, is masked and asked about', async () => {
  const app = await smallApp(table('guests', 'name TEXT'), ({ json }, sql) =>
    sql('INSERT INTO guests VALUES (NULL, ?)', json.name),
  )
  const check = await app.generate(...NAMES.map((name) => ({ path: `/hooks/${key(1)}`, json: { name } })))
  expect(written(check)).not.toContain(key(1))
  expect(check.questions).toContain('sent.hooks')
})

test.each([
  ['/notes', '[^/]+'],
  [`/hooks/${key(1)}/notes`, '(?<hook_id>[^/]+)'],
])('with no database it is masked too, and the check reads %s', async (read, segment) => {
  const notes = [{ id: 1, text: 'Older note' }]
  const url = await jsonApp(({ method, body }) =>
    method === 'GET' ? notes : void notes.push({ id: 2, ...body }),
  )
  const params = { text: 'Call back on Monday' }
  const save = async (proxy) => {
    await send(`${proxy}/hooks/${key(1)}/notes`, 'POST', params)
    await send(proxy + read)
  }
  const dir = await record(url, save, { params })
  const { text, shadow, proof } = await scaffold(dir, { completeRead: true })
  expect(text + readFileSync(join(dir, 'network.jsonl'))).not.toContain(key(1))
  expect([proof.misses, shadow.routes[0].write]).toEqual([[], `POST /hooks/${segment}/notes`])
})

test('a key that is the hash of a sent value is not taken for a random one', async () => {
  const save = (name) => ({ json: { name } })
  const md5 = (text) => createHash('md5').update(text).digest('hex')
  expect(
    await judged(
      table('items', 'name TEXT, match_key TEXT'),
      ({ json, bug }, sql) =>
        sql('INSERT INTO items VALUES (NULL, ?, ?)', json.name, md5(bug ? '' : json.name)),
      [...NAMES.map(save), save('Di'), bad(save('Ed'))],
    ),
  ).toEqual([C, 'REFUTED value-differs'])
})

test.each([
  ['serial_code', key, (text) => text.toUpperCase()],
  ['serial_code', (seed) => key(seed).toUpperCase(), (text) => text.toLowerCase()],
  ['api_key', (seed) => `${key(seed)}\n`, (text) => text.trim()],
  ['gift_code', (seed) => key(seed).replace(/.{4}(?!$)/g, '$&-'), (text) => text.replaceAll('-', '')],
])('a sent %s that the app tidies is masked and followed (%#)', async (field, make, tidy) => {
  const app = await smallApp(table('items', `name TEXT, ${field} TEXT`), ({ json, bug }, sql) =>
    sql('INSERT INTO items VALUES (NULL, ?, ?)', json.name, tidy(bug ? make(0) : json[field])),
  )
  const save = (name) => ({ json: { name, [field]: make(name) } })
  const check = await app.generate(...NAMES.map(save))
  expect(written(check).toLowerCase().replaceAll('-', '')).not.toContain(key(NAMES[0]))
  expect(outcomes(await check.live(save('Di'), bad(save('Ed'))))).toEqual([
    C,
    expect.stringMatching(/^REFUTED/),
  ])
})

test.each([
  ['api_key', 'api_key', key],
  ['serial', 'serial', key],
  ['api_key', 'acme_key', (text) => text.slice(0, 24)],
  ['api_key', 'acme_key', (text) => `live${text}`],
])('a sent %s that %s holds in another form is not fresh (%#)', async (field, column, encode) => {
  const app = await smallApp(table('items', `name TEXT, ${column} TEXT`), ({ json }, sql) =>
    sql('INSERT INTO items VALUES (NULL, ?, ?)', json.name, encode(json[field])),
  )
  const check = await app.generate(...NAMES.map((name) => ({ json: { name, [field]: key(name) } })))
  expect(check.questions).toContain(`items.${column}`)
})

test('a constant in capitals is no base32 key', async () => {
  const save = (name) => ({ json: { name } })
  expect(
    await judged(
      table('items', 'name TEXT, reason_code TEXT'),
      ({ json, bug }, sql) =>
        sql(
          'INSERT INTO items VALUES (NULL, ?, ?)',
          json.name,
          bug ? 'INSUFFICIENTFUNDS' : 'CUSTOMERREQUESTED',
        ),
      [...NAMES.map(save), save('Di'), bad(save('Ed'))],
    ),
  ).toEqual([C, expect.stringMatching(/^REFUTED/)])
})
