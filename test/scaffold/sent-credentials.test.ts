// A recording never keeps a credential. A check must still hold the app to one that it was asked to store.
import { createHash, randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const hex = (bytes) => randomBytes(bytes).toString('hex')
const sha256 = (text) => createHash('sha256').update(text).digest('hex')
const textsIn = (dirs) =>
  dirs.flatMap((dir) => readdirSync(dir).map((name) => readFileSync(join(dir, name), 'utf8'))).join('\n')

test.each([
  ['as it is', 'secret', 'secret', () => hex(16), (sent) => sent],
  ['as its hash', 'access_token', 'token_digest', () => hex(20), sha256],
  ['as its hash, under a harmless name', 'access_token', 'lookup', () => hex(20), sha256],
  ['from a field with a harmless name', 'value', 'api_key', () => hex(20), (sent) => sent],
  ['though it is short', 'passcode', 'passcode', () => `x${hex(2)}`, (sent) => sent],
  ['in a document', 'password', 'config', () => hex(8), (password) => JSON.stringify({ port: 25, password })],
  ['in an address', 'feed', 'feed', () => `https://bot:${hex(8)}@feeds.example/all`, (sent) => sent],
])('a credential that is stored %s must be the sent one', async (_, field, column, make, store) => {
  const app = await smallApp(table('hooks', `name TEXT, ${column} TEXT`), ({ json, bug }, sql) => {
    sql('INSERT INTO hooks VALUES (NULL, ?, ?)', json.name, store(bug ? make() : json[field]))
  })
  const requests = NAMES.map((name) => ({ json: { name, [field]: make() } }))
  const check = await app.generate(...requests.slice(0, 3))
  expect(check.questions).toEqual([])
  const items = await check.live(requests[3], bad(requests[4]))
  expect(items.map(({ final }) => final)).toEqual(['CONFIRMED', 'REFUTED'])
  const kept = textsIn(check.dirs) + check.text + JSON.stringify(items)
  const secrets = requests.map(({ json }) => /(?<=bot:)\w+/.exec(json[field])?.[0] ?? json[field])
  for (const secret of secrets) expect(kept).not.toContain(secret)
  expect(textsIn([check.dirs[0]])).not.toContain(sha256(secrets[0]))
})

test('a password that is stored with a salt stays no param', async () => {
  const app = await smallApp(table('people', 'name TEXT, password_hash TEXT'), ({ json }, sql) => {
    sql('INSERT INTO people VALUES (NULL, ?, ?)', json.name, sha256(hex(8) + json.password))
  })
  const requests = NAMES.map((name) => ({ json: { name, password: hex(8) } }))
  const check = await app.generate(...requests.slice(0, 3))
  expect(check.check.credentials).toEqual(['password'])
  expect(await check.live(requests[3])).toMatchObject([{ final: 'CONFIRMED' }])
})

test('a short token that the app makes is not held to the length of its mask', async () => {
  const app = await smallApp(table('invites', 'name TEXT, token TEXT'), ({ json, bug }, sql) => {
    sql('INSERT INTO invites VALUES (NULL, ?, ?)', json.name, bug ? null : hex(8))
  })
  const requests = NAMES.map((name) => ({ json: { name } }))
  const check = await app.generate(...requests.slice(0, 3))
  const items = await check.live(requests[3], bad(requests[4]))
  expect(items.map(({ final }) => final)).toEqual(['CONFIRMED', 'REFUTED'])
})

describe('an edit of a row with a credential', () => {
  const keyOf = (id) => sha256(`key ${id}`).slice(0, 32)
  const schema = `${table('gateways', 'name TEXT, credential TEXT')}
    INSERT INTO gateways VALUES ${[41, 42, 43, 44, 45].map((id) => `(${id}, 'Old ${id}', '${keyOf(id)}')`)}`
  const edits = (keyAt) =>
    NAMES.slice(0, 5).map((name, at) => ({ json: { id: 41 + at, name, api_key: keyAt(at) } }))

  test('must not drop a new one, where the recorded forms sent the old one back', async () => {
    const app = await smallApp(schema, ({ json }, sql) =>
      sql('UPDATE gateways SET name = ? WHERE id = ?', json.name, json.id),
    )
    const requests = edits((at) => keyOf(at < 4 ? 41 + at : 'new'))
    const check = await app.generate(...requests.slice(0, 3))
    expect(outcomes(await check.live(...requests.slice(3)))).toEqual(['CONFIRMED', 'UNCERTAIN pin-differs'])
    expect(textsIn(check.dirs)).not.toContain(keyOf(45))
  })

  test('is undecided if it is sent blank', async () => {
    const handle = ({ json }, sql) =>
      sql('UPDATE gateways SET name = ?, credential = ? WHERE id = ?', json.name, json.api_key, json.id)
    const requests = edits((at) => (at < 4 ? hex(16) : ''))
    expect(await judged(schema, handle, requests)).toEqual(['CONFIRMED', 'UNCERTAIN pin-differs'])
  })
})

test('a password that is stored in base64 is masked, and is no new key', async () => {
  const app = await smallApp(table('feeds', 'name TEXT, header TEXT'), ({ json }, sql) => {
    sql('INSERT INTO feeds VALUES (NULL, ?, ?)', json.name, btoa(`bot:${json.password}`))
  })
  const requests = NAMES.slice(0, 3).map((name) => ({ json: { name, password: hex(8) } }))
  const check = await app.generate(...requests)
  expect(check.questions).toContain('feeds.header')
  expect(textsIn([check.dirs[0]])).not.toContain(btoa(`bot:${requests[0].json.password}`))
})
