import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { deflateSync } from 'node:zlib'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { tellActor } from '../../src/gateways/shadow/tell-actor.js'
import { actorOf } from '../../src/kinds/load-kinds.js'
import { ActorFinder } from '../../src/project/actors/actor-finder.js'
import { initProject } from '../../src/project/init.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { project as folder } from '../support/cli.js'
import { startShop, TOKENS, threeNotes, verdicts } from './shop.js'

const hashed =
  (algorithm, encoding = 'hex') =>
  (token) =>
    createHash(algorithm).update(token).digest(encoding)
const asItIs = (token) => token
const base64 = (data) => Buffer.from(data).toString('base64url')
const bearer = (token) => ({ authorization: `Bearer ${token}` })
const cookie = (token) => ({ cookie: `lang=en; app_session=${token}` })
const owned = 'sessions (token TEXT, user_id INTEGER)'

// The table, what it stores of a token and of its user's id, and the headers of that user's request.
test.for([
  ['a token as it is', owned, asItIs, asItIs, bearer],
  ['a cookie under SHA-256', owned, hashed('sha256'), asItIs, cookie],
  [
    'a key under SHA-1',
    'api_keys (digest TEXT, owner_id INTEGER)',
    hashed('sha1'),
    asItIs,
    (token) => ({ 'x-api-key': token }),
  ],
  ['a digest in base 64', owned, hashed('sha256', 'base64'), asItIs, bearer],
  ['a part of a token', owned, hashed('sha256'), asItIs, (token, id) => bearer(`${id}00|${token}`)],
  [
    'the end of a salted token',
    'access_token (token_last_eight TEXT, uid INTEGER)',
    (token) => token.slice(-8),
    asItIs,
    bearer,
  ],
  [
    'a signed cookie, and JSON in its session',
    'session (sid TEXT, sess TEXT)',
    asItIs,
    (id) => `{"passport":{"user":${id}}}`,
    (token) => ({ cookie: `connect.sid=s%3A${token}.c2lnbmF0dXJl` }),
  ],
  [
    'compressed and signed session data',
    'web_session (session_key TEXT, session_data TEXT)',
    asItIs,
    (id) => `.${base64(deflateSync(`{"_auth_user_id":"${id}"}`))}:1abc:c2ln`,
    cookie,
  ],
  [
    'basic authentication',
    owned,
    () => 'salted',
    asItIs,
    (token, _, name) => ({ authorization: `Basic ${btoa(`${name}:${token}`)}` }),
  ],
  [
    'a cookie that starts with a name',
    owned,
    () => 'salted',
    asItIs,
    (token, _, name) => ({ cookie: `site_logged_in=${name}%7C1800000000%7C${token}` }),
  ],
  [
    'a JWT',
    owned,
    () => 'none',
    asItIs,
    (token, id) => bearer(`${base64('{"alg":"HS256"}')}.${base64(`{"sub":"${id}"}`)}.${token}`),
  ],
  ['a header that names the user', owned, () => 'none', asItIs, (_, __, name) => ({ 'x-user': name })],
])(
  "the rule that is found from one user's request tells another's: %s",
  async ([, table, stored, owner, headersOf]) => {
    const url = `sqlite:${join(folder(), 'app.db')}`
    const db = new Sqlite(url.slice('sqlite:'.length))
    db.exec(`CREATE TABLE users (id INTEGER PRIMARY KEY, login TEXT); CREATE TABLE ${table};
    INSERT INTO users VALUES (71, 'alice'), (72, 'bob')`)
    const insert = db.prepare(`INSERT INTO ${table.split(' ')[0]} VALUES (?, ?)`)
    insert.run(stored(TOKENS.alice), owner(71))
    insert.run(stored(TOKENS.bob), owner(72))
    db.close()
    const { project } = await initProject(folder(), 'http://127.0.0.1:9', url)
    const database = await openDatabase({ url })
    const watch = await database.watch()
    onTestFinished(() => watch.close().then(() => database.close()))

    const sender = await new ActorFinder(project, undefined, () => {}).tell(
      headersOf(TOKENS.alice, 71, 'alice'),
      watch,
    )
    expect(sender).toEqual({ actor: '71', credentials: [] })
    const reader = { tables: watch.tables, read: (read) => watch.read(read) }
    expect(await tellActor(await actorOf(project), headersOf(TOKENS.bob, 72, 'bob'), reader)).toEqual({
      actor: '72',
    })
    expect(await tellActor(await actorOf(project), {}, reader)).toHaveProperty('problem')
  },
)

test('sessions that no table holds are told from what they stored, and an unknown one confirms nothing', async () => {
  const shop = await startShop()
  shop.db.exec('DROP TABLE sessions')
  await shop.teach(threeNotes)
  await shop.approve()
  const items = await shop.shadow(async (send) => {
    await send('bob', 'POST /notes', { body: 'By a known session' })
    shop.after = (id) => shop.run('UPDATE notes SET author_id = 71 WHERE id = ?', id)
    await send('bob', 'POST /notes', { body: 'Under the wrong name' })
  })
  expect(verdicts(items)).toEqual(['CONFIRMED', 'REFUTED'])
  const stranger = { cookie: 'sid=0123456789abcdef01234567' }
  expect(await tellActor(await actorOf(shop.project), stranger, { tables: [] })).toHaveProperty('problem')
})
