import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { loadReviewed } from '../../src/infer/scaffold/reads/reviewed-lists.js'
import { project } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import {
  ALL_CAUGHT,
  approved,
  hasSamples,
  jsonApp,
  record,
  resultsOf,
  samples,
  scaffold,
  send,
  written,
} from './scaffolding.js'

const SERIAL = {
  sqlite: 'INTEGER PRIMARY KEY AUTOINCREMENT',
  postgres: 'SERIAL PRIMARY KEY',
  mysql: 'INT PRIMARY KEY AUTO_INCREMENT',
}
const tracker = (engine) => `
  CREATE TABLE boards (id ${SERIAL[engine]}, code VARCHAR(20), task_count INT);
  CREATE TABLE tasks (id ${SERIAL[engine]}, board_id INT, title VARCHAR(200), FOREIGN KEY (board_id) REFERENCES boards (id));
  CREATE TABLE audit (id ${SERIAL[engine]}, what VARCHAR(200));
  INSERT INTO boards (code, task_count) VALUES ('home', 4), ('work', 4);
  INSERT INTO audit (what) VALUES ('installed');
  INSERT INTO tasks (board_id, title) VALUES ${[1, 2, 1, 2, 1, 2, 1, 2].map((board, at) => `(${board}, 'Seeded ${at}')`)};`

async function trackerApp(engine, also = async () => {}) {
  const db = await database(engine, tracker(engine))
  const url = await jsonApp(async ({ method, url: { pathname }, body }) => {
    const id = Number(/\d+/.exec(pathname))
    if (method === 'POST') await db.exec('INSERT INTO tasks (board_id, title) VALUES (1, ?)', [body.title])
    if (method === 'PUT') await db.exec('UPDATE tasks SET title = ? WHERE id = ?', [body.task.title, id])
    if (method === 'DELETE') {
      await db.exec(
        'UPDATE boards SET task_count = task_count - 1 WHERE id = (SELECT board_id FROM tasks WHERE id = ?)',
        [id],
      )
      await db.exec('DELETE FROM tasks WHERE id = ?', [id])
    }
    await also(db)
  })
  for (const variable of ['PGPASSWORD', 'MYSQL_PWD']) vi.stubEnv(variable, 'throwaway')
  onTestFinished(() => void vi.unstubAllEnvs())
  return { db, url }
}

const cases = engines.flatMap((engine) => ['PUT', 'DELETE'].map((method) => [engine, method]))

test.each(cases)(
  '%s: the check of a %s holds for another record, and refutes real faults',
  async (engine, method) => {
    const { db, url } = await trackerApp(engine)
    const write = (base, id) =>
      send(
        `${base}/tasks/${id}.json`,
        method,
        method === 'PUT' ? { task: { title: `Renamed to ${id * 7}` } } : undefined,
      )
    const dirs = []
    for (const id of [3, 4]) dirs.push(await record(url, (proxy) => write(proxy, id), { db: db.readerUrl }))
    const output = await scaffold(dirs)

    expect(output.proof.misses).toEqual([])
    expect(resultsOf(output.proof)).toEqual(ALL_CAUGHT)
    expect(output.check.effects[0].kind).toBe(method === 'PUT' ? 'record_updated' : 'record_deleted')
    expect(output.text).not.toContain('throwaway')
    const [name] = Object.entries(output.shadow.routes[0].params).find(([, source]) => source.path)
    expect(output.shadow.routes[0].write).toBe(`${method} /tasks/(?<${name}>[^/]+)\\.json`)

    const judge = await approved(output)
    const params = (id) => ({ [name]: `${id}`, ...(method === 'PUT' && { title: `Renamed to ${id * 7}` }) })
    expect(await judge(params(5), () => write(url, 5))).toBe('CONFIRMED')
    expect(await judge(params(6), () => write(url, 7))).toBe('REFUTED')
    expect(
      await judge(params(8), () => write(url, 8).then(() => db.exec("UPDATE audit SET what = 'x'"))),
    ).toBe('REFUTED')
  },
)

const create = (base, title = 'Buy more stamps') => send(`${base}/tasks`, 'POST', { title })

test.each(engines)(
  '%s: --db after the save finds a created record, and writes no password',
  async (engine) => {
    const { db, url } = await trackerApp(engine)
    const output = await scaffold(await record(url, create), { db: db.readerUrl })
    expect(output.proof.misses).toEqual([])
    expect(output.check.effects[0]).toMatchObject({ table: 'tasks', match: { title: { param: 'title' } } })
    expect(output.text).not.toContain('throwaway')
    expect(await (await approved(output))({ title: 'Post it' }, () => create(url, 'Post it'))).toBe(
      'CONFIRMED',
    )
  },
)

test('--db after the save cannot serve an edit, a value that no row holds, or one that two do', async () => {
  const { db, url } = await trackerApp('sqlite')
  const missOf = async (request) => (await scaffold(written([request]), { db: db.url })).proof.misses
  await create(url)
  expect(await missOf(['PUT', '/tasks/9', { title: 'Buy more stamps' }])).toEqual([
    expect.stringContaining('record it with --db'),
  ])
  expect(await missOf(['POST', '/tasks', { title: 'Never saved' }])).toEqual([
    'no row of the database holds the recorded values',
  ])
  await create(url)
  expect(await missOf(['POST', '/tasks', { title: 'Buy more stamps' }])).toEqual([
    expect.stringContaining('several rows of tasks'),
  ])
})

if (engines.includes('postgres')) {
  test.each(['recorded', 'derived'])(
    'a table that cannot be read keeps it a draft (%s)',
    async (baseline) => {
      const { db, url } = await trackerApp('postgres')
      await db.exec(`REVOKE SELECT ON audit FROM ${db.reader}`)
      const given = { db: db.readerUrl }
      const dir = await record(url, create, baseline === 'recorded' ? given : {})
      const { proof } = await scaffold(dir, { ...given, completeRead: true })
      expect(proof).toMatchObject({
        status: 'draft',
        closed_world: null,
        read_problems: [expect.stringContaining('the table audit')],
      })
    },
  )
}

test('a row with no tie to the write keeps it a draft, and the opt-in works once it is uncommented', async () => {
  let jobs = 0
  const { db, url } = await trackerApp('sqlite', (db) =>
    db.exec('INSERT INTO audit (what) VALUES (?)', [`job-${++jobs * 977}`]),
  )
  const dirs = []
  for (const title of ['First of them', 'Second of them'])
    dirs.push(await record(url, (proxy) => create(proxy, title), { db: db.url }))
  const output = await scaffold(dirs)
  const run = async (text) =>
    (await approved({ ...output, text }))({ title: 'Third' }, () => create(url, 'Third'))

  const questions = output.check.open_questions
  const accepted = output.text.replace('accepted: []', `accepted: [${Object.keys(questions)}]`)
  expect(questions.miss_1).toContain('audit')
  await expect(run(output.text)).rejects.toMatchObject({ code: 'open-question' })
  expect(await run(accepted)).toBe('REFUTED')
  expect(await run(accepted.replace(/^( {4})# (?=\w+: )/gm, '$1'))).toBe('CONFIRMED')
})

test('a literal of any spelling reaches the check unchanged', async () => {
  const odd = ['${HOME} $${X}', 'null', '007', 'a: b # c', '"\\\n\u0085\u2028\u007f', '{param: x}']
  const db = await database(
    'sqlite',
    `CREATE TABLE "odd table" (id INTEGER PRIMARY KEY, title TEXT, ${odd.map((_, at) => `"c: ${at}" TEXT`)})`,
  )
  const url = await jsonApp(({ body }) =>
    db.exec(`INSERT INTO "odd table" VALUES (NULL, ?, ${odd.map(() => '?')})`, [body.title, ...odd]),
  )
  const dirs = []
  for (const title of ['First of them', 'Second of them'])
    dirs.push(await record(url, (proxy) => create(proxy, title), { db: db.url }))
  const output = await scaffold(dirs)
  expect(output.proof.misses).toEqual([])
  expect(output.check.effects[0].columns).toEqual(
    Object.fromEntries(odd.map((text, at) => [`c: ${at}`, text.replaceAll('${', () => '$${')])),
  )
  expect(await (await approved(output))({ title: 'Third' }, () => create(url, 'Third'))).toBe('CONFIRMED')
})

test('a write that moved no row is refused', async () => {
  const { db, url } = await trackerApp('sqlite')
  const dir = await record(url, (proxy) => send(`${proxy}/search`, 'PATCH', { q: 'stamps' }), { db: db.url })
  await expect(scaffold(dir)).rejects.toMatchObject({ code: 'no-write' })
})

const section = (db, query) =>
  join(project({ 'v.yaml': `verifier: {kind: sql, url: "${db.url}", sql_query: "${query}"}` }), 'v.yaml')

test('a reviewed query is really run, and one that fails keeps it a draft', async () => {
  const { db, url } = await trackerApp('sqlite')
  const dir = await record(url, create)
  const { proof } = await scaffold(dir, {
    verifier: section(db, 'SELECT id, titel FROM tasks'),
    completeRead: true,
  })
  expect(proof).toMatchObject({
    status: 'draft',
    read_problems: [expect.stringContaining('the read records failed')],
  })

  const output = await scaffold(dir, {
    verifier: section(db, 'SELECT id, title FROM tasks'),
    completeRead: true,
  })
  expect(output.proof.misses).toEqual([])
  expect(await (await approved(output))({ title: 'Post it' }, () => create(url, 'Post it'))).toBe('CONFIRMED')
})

test('a reviewed read and a database are both kept', async () => {
  const { db, url } = await trackerApp('sqlite')
  const verifier = join(project(), 'v.yaml')
  writeFileSync(
    verifier,
    `kind: surfaces\nsurfaces: {tasks: {kind: sql, url: "${db.url}", sql_query: "SELECT id, title FROM tasks"}}`,
  )
  const output = await scaffold(await record(url, create, { db: db.url }), { verifier })
  expect(output.proof).toMatchObject({ misses: [], closed_world: 'database' })
  expect(output.check.effects.slice(0, 2)).toMatchObject([{ table: 'tasks' }, { surface: 'tasks_2' }])
  expect(await (await approved(output))({ title: 'Post it' }, () => create(url, 'Post it'))).toBe('CONFIRMED')
})

test('a database that does not hold the save is left out of a reviewed check, with a note', async () => {
  const { db, url } = await trackerApp('sqlite')
  const other = await database('sqlite', tracker('sqlite'))
  const verifier = section(db, 'SELECT id, title FROM tasks')
  const { proof } = await scaffold(await record(url, create), { verifier, db: other.url })
  expect(proof.notes).toContain(
    'the check leaves the database out: no row of the database holds the recorded values',
  )
})

test('a reviewed section keeps its long numbers, and finds a database that lies beside it', async () => {
  const folder = project({
    'app.db': '',
    'v.yaml': `{kind: sql, url: app.db, sql_query: "SELECT :a, :b", sql_query_params: {a: 9007199254740993, b: 1.10}}`,
  })
  expect((await loadReviewed(join(folder, 'v.yaml'))).keys).toMatchObject({
    url: join(folder, 'app.db'),
    sql_query_params: { a: '9007199254740993', b: '1.10' },
  })
})

test('a reviewed section that holds a password is refused', async () => {
  const verifier = section({ url: 'postgres://app:hunter2@127.0.0.1:9/app' }, 'SELECT 1')
  await expect(scaffold(written([['POST', '/tasks', { title: 'x' }]]), { verifier })).rejects.toMatchObject({
    code: 'verifier-secret',
  })
})

if (hasSamples) {
  test("OpenAdapt's Trac section is filled in, and keeps its variable", async () => {
    const ticket = { summary: 'Printer is jammed', description: 'It eats every third page' }
    const db = await database(
      'sqlite',
      `CREATE TABLE ticket (id INTEGER PRIMARY KEY, type TEXT, status TEXT, summary TEXT, description TEXT);
       INSERT INTO ticket VALUES (1, 'task', 'new', 'Older', 'Older text'), (2, 'defect', 'new', '${ticket.summary}', '${ticket.description}')`,
    )
    vi.stubEnv('TRAC_DB', db.url.slice('sqlite:'.length))
    onTestFinished(() => void vi.unstubAllEnvs())
    const form = [
      ...Object.entries(ticket).map(([name, value]) => [`field_${name}`, value]),
      ['field_type', 'defect'],
      ['__FORM_TOKEN', '<secret>'],
    ]
    const dir = written([['POST', '/newticket', undefined, { form, status: 303 }]], { params: ticket })
    const { check, proof, file } = await scaffold(dir, {
      verifier: join(samples, 'verify/trac.verify.yaml'),
      completeRead: true,
    })
    expect(proof.misses).toEqual([])
    expect(check.effects[0].match).toEqual({
      summary: { param: 'summary' },
      description: { param: 'description' },
      type: 'defect',
    })
    expect(readFileSync(file, 'utf8')).toContain('${TRAC_DB}')
  })
}
