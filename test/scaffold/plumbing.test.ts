// What apps do beside a save: queue jobs, keep totals, stamp their user, and know that user by a second id.
import { expect, test } from 'vitest'
import { app } from './infer/app.js'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const [C, REFUTED, DOUBT] = [
  'CONFIRMED',
  expect.stringMatching(/^REFUTED/),
  expect.stringMatching(/^UNCERTAIN/),
]
const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill', 'Tin Shed']
const saves = NAMES.map((name) => ({ json: { name } }))
const FIRMS = table('firms', 'name TEXT', 20, "n, 'Firm ' || n")
const addFirm = (sql, name) => sql('INSERT INTO firms (name) VALUES (?)', name)

test("a job is tied to the write by its payload, and a site's total by its step", async () => {
  const schema = `${FIRMS} ${table('jobs', 'queue TEXT, payload TEXT')} ${table('totals', 'firms INTEGER', 1, 'n, 20')}`
  const handle = ({ json: { name }, bug }, sql) => {
    const firmId = addFirm(sql, name) - Number(bug === 'wrong job')
    const payload = JSON.stringify({ task: 'reindex', context: { trace: Math.random() }, firmId })
    if (bug !== 'no job') sql("INSERT INTO jobs (queue, payload) VALUES ('search', ?)", payload)
    sql('UPDATE totals SET firms = firms + ?', bug === 'two steps' ? 2 : 1)
  }
  const faults = ['wrong job', 'no job', 'two steps'].map((bug, at) => bad(saves[4 + at], bug))
  expect(await judged(schema, handle, [...saves.slice(0, 4), ...faults])).toEqual([
    C,
    REFUTED,
    REFUTED,
    REFUTED,
  ])
})

test('rows that nothing leads to stay a question if a cell of theirs is unexplained', async () => {
  const shop = await smallApp(`${FIRMS} ${table('jobs', 'queue TEXT, due INTEGER')}`, ({ json }, sql) => {
    sql("INSERT INTO jobs (queue, due) VALUES ('search', ?)", addFirm(sql, json.name) ** 3)
  })
  expect((await shop.generate(...saves.slice(0, 3))).text).toContain(
    'rows of jobs were added in 3 of 3 recordings',
  )
})

test('a time of 14 digits is a clock', async () => {
  const handle = ({ json, bug }, sql) => {
    const now = new Date(Date.now() - (bug ? 864e5 : 0)).toISOString().replace(/\D/g, '').slice(0, 14)
    sql('INSERT INTO firms (name, touched) VALUES (?, ?)', json.name, Buffer.from(now))
  }
  const schema = table('firms', 'name TEXT, touched BLOB')
  expect(await judged(schema, handle, [...saves.slice(0, 4), bad(saves[4])])).toEqual([C, REFUTED])
})

test('positional arguments are each taken once, and the id of a call is no value', async () => {
  const call = (id) => ({
    json: {
      id,
      method: 'firm.create',
      params: [[{ name: NAMES[id], sites: [['create', [{ town: `Town ${NAMES[6 - id]}` }]]] }], {}],
    },
  })
  const handle = ({ json: { params }, bug }, sql) => {
    const [[{ name, sites }]] = params
    const firm = addFirm(sql, name)
    sql('INSERT INTO sites (firm_id, town) VALUES (?, ?)', firm, bug ? 'Elsewhere' : sites[0][1][0].town)
  }
  const schema = FIRMS + table('sites', 'firm_id INTEGER REFERENCES firms, town TEXT')
  expect(await judged(schema, handle, [0, 1, 2, 3].map(call).concat(bad(call(4))))).toEqual([C, REFUTED])
})

test('a mapping is read by its keys, and is undecided where replacing and editing it would differ', async () => {
  const save = (id) => ({ json: { id, room: `Café ${NAMES[id]}`, seats: 100 + 7 * id } })
  const schema = table('courses', 'settings TEXT', 9, `n, iif(n = 6, '{"wing": "east"}', '{}')`)
  const shop = await smallApp(schema, ({ json: { id, room, seats }, bug }, sql) => {
    const text = `{"room": "${room.replace('é', '\\u00e9')}", "seats": ${bug ? 1 : seats}}`
    sql('UPDATE courses SET settings = ? WHERE id = ?', text, id)
  })
  const check = await shop.generate(save(1), save(2), save(3))
  expect(check.questions).toEqual([])
  expect(outcomes(await check.live(save(4), bad(save(5)), save(6)))).toEqual([C, REFUTED, DOUBT])
})

const USERS = table(
  'users',
  'email TEXT, last_seen TEXT, banned_at TEXT',
  9,
  "n, n || '@example.test', datetime(), datetime()",
)
const byUser = (actor) => (name) => ({ actor, name })

test("the actor's id in another table is looked up, for a user whom no recording showed", async () => {
  const schema = `${USERS} ${table('staff', 'user_id INTEGER REFERENCES users', 9, 'n, 10 - n')}
    ${table('notes', 'name TEXT, staff_id INTEGER REFERENCES staff')}`
  const infer = app(schema, (sql, { name }, actor) =>
    sql('INSERT INTO notes (name, staff_id) SELECT ?, id FROM staff WHERE user_id = ?', name, actor),
  )
  const { verdict } = await infer(...NAMES.slice(0, 3).map(byUser('4')))
  expect(await verdict(byUser('7')(NAMES[3]))).toBe('CONFIRMED')
  expect(
    await verdict(byUser('7')(NAMES[4]), `UPDATE notes SET staff_id = 6 WHERE name = '${NAMES[4]}'`),
  ).toBe('REFUTED')
})

test("a stamp of the actor's recent activity may move, though no recording showed it, and no other time may", async () => {
  const earlier =
    "UPDATE users SET last_seen = datetime('now', '-1 minute'), banned_at = datetime('now', '-1 minute');"
  const schema = `${USERS} ${earlier} ${table('notes', 'name TEXT, user_id INTEGER REFERENCES users')}`
  const infer = app(schema, (sql, { name }, actor) =>
    sql('INSERT INTO notes (name, user_id) VALUES (?, ?)', name, actor),
  )
  const { verdict } = await infer(...NAMES.slice(0, 3).map(byUser('4')))
  const stamping = (at, column, id) =>
    verdict(byUser('4')(NAMES[at]), `UPDATE users SET ${column} = datetime() WHERE id = ${id}`)
  expect(await stamping(3, 'last_seen', 4)).toBe('CONFIRMED')
  expect(await stamping(4, 'last_seen', 5)).toBe('REFUTED')
  expect(await stamping(5, 'banned_at', 4)).toBe('REFUTED')
})

test("a group whose id is once the actor's is not taken for the users' table", async () => {
  const schema = `${table('people', 'last_seen TEXT', 9, "n, datetime('now', '-1 minute')")} ${table('teams', 'name TEXT', 9, "n, 'Team ' || n")}
    ${table('keys', 'person_id INTEGER REFERENCES people')} ${table('pins', 'person_id INTEGER REFERENCES people')}
    ${table('notes', 'name TEXT, team_id INTEGER REFERENCES teams')}`
  const infer = app(schema, (sql, { name, team }) =>
    sql('INSERT INTO notes (name, team_id) VALUES (?, ?)', name, team),
  )
  const note = (team) => ({ actor: '2', name: NAMES[team], team })
  const { verdict } = await infer(note(1), note(2), note(3))
  expect(await verdict(note(4), 'UPDATE people SET last_seen = datetime() WHERE id = 2')).toBe('CONFIRMED')
})

/** Orders that name a row of `parents`, and step its total. The bug steps that of row 1, and the actor's id is 1. */
async function totalsOf(parents, more = '') {
  const parent = `parent_id INTEGER REFERENCES ${parents}`
  const schema = `${table('users', 'name TEXT', 3, "n, 'User ' || n")} ${more}
    ${table('orders', `${parent}, name TEXT`)} ${table('totals', `${parent}, orders INTEGER`, 3, 'n, n, 20')}`
  const handle = ({ json: { parent_id, name }, bug }, sql) => {
    sql('INSERT INTO orders VALUES (NULL, ?, ?)', parent_id, name)
    sql('UPDATE totals SET orders = orders + 1 WHERE parent_id = ?', bug ? 1 : parent_id)
  }
  const orders = NAMES.slice(0, 6).map((name, at) => ({ json: { parent_id: at < 4 ? 1 : 2, name } }))
  return judged(schema, handle, orders.with(5, bad(orders[5])))
}

test("a row that was both the actor's and a sent user's may be either", async () => {
  expect(await totalsOf('users')).toEqual([C, DOUBT, DOUBT])
})

test('the first tenant is not taken for the first user', async () => {
  const more =
    table('shops', 'name TEXT', 3, "n, 'Shop ' || n") + table('visits', 'user_id INTEGER REFERENCES users')
  expect(await totalsOf('shops', more)).toEqual([C, C, REFUTED])
})

test("a job's payload must name the record at any depth, and hold a text to its end", async () => {
  const handle = ({ json: { name }, bug }, sql) => {
    const data = { trace: Math.random(), firmId: addFirm(sql, name) - Number(bug === 'wrong id') }
    const payload = JSON.stringify({ to: bug === 'longer' ? `${name} (copy)` : name, data })
    sql("INSERT INTO jobs (queue, payload) VALUES ('mail', ?)", payload)
  }
  const requests = [...saves.slice(0, 4), bad(saves[4], 'wrong id'), bad(saves[5], 'longer')]
  const schema = FIRMS + table('jobs', 'queue TEXT, payload TEXT')
  expect(await judged(schema, handle, requests)).toEqual([C, REFUTED, REFUTED])
})

test("a job's payload is in doubt if a steady member differs at any depth, or if it has one more", async () => {
  const handle = ({ json: { name }, bug }, sql) => {
    const template = bug === 'template' ? 'farewell' : 'welcome'
    const data = { template, trace: Math.random(), firmId: addFirm(sql, name) }
    const payload = JSON.stringify({ data, ...(bug === 'dry run' && { dryRun: true }) })
    sql("INSERT INTO jobs (queue, payload) VALUES ('mail', ?)", payload)
  }
  const requests = [...saves.slice(0, 4), bad(saves[4], 'template'), bad(saves[5], 'dry run')]
  const schema = FIRMS + table('jobs', 'queue TEXT, payload TEXT')
  expect(await judged(schema, handle, requests)).toEqual([C, DOUBT, DOUBT])
})

test("a log row is not the record because the digit of a sent name is the actor's id", async () => {
  const schema = `${table('users', 'username TEXT, email TEXT', 130, "n, 'old' || n, n || '@example.test'")}
    ${table('log', 'object_id TEXT, object_repr TEXT, user_id INTEGER REFERENCES users')}`
  const infer = app(schema, (sql, { username }, actor) => {
    const id = sql('INSERT INTO users (username) VALUES (?)', username)
    sql('INSERT INTO log VALUES (NULL, ?, ?, ?)', String(id), username, actor)
  })
  const check = await infer(...['2', '2', '3'].map((actor, at) => ({ actor, username: `hire${at + 1}` })))
  expect([check.effects[0].keys.table, ...check.accounts.questions]).toEqual(['users'])
})

test("the inner tables of a full-text index are no miss of the check's", async () => {
  const schema = `${FIRMS} CREATE VIRTUAL TABLE search USING fts5(name);`
  const handle = ({ json: { name }, bug }, sql) =>
    sql('INSERT INTO search (rowid, name) VALUES (?, ?)', addFirm(sql, name), bug ? 'Other' : name)
  expect(await judged(schema, handle, [...saves.slice(0, 4), bad(saves[4])])).toEqual([C, REFUTED])
})
