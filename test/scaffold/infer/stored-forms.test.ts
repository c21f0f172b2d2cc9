import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const NOTES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard']
const saves = NOTES.map((note, at) => ({ note, job: `job_${at + 1}` }))

async function taught(schema, save, given = saves) {
  const check = await app(schema, save)(...given.slice(0, 3))
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  return check.verdict
}

test('bytes that every save stores are a constant', async () => {
  const verdict = await taught(
    'CREATE TABLE runs (id INTEGER PRIMARY KEY, note TEXT, job TEXT, conf BLOB)',
    (sql, { note, job }) => sql("INSERT INTO runs VALUES (NULL, ?, ?, x'80057d942e')", note, job),
  )
  expect(await verdict(saves[3])).toBe('CONFIRMED')
  // As text, both would read the same.
  expect(await verdict(saves[4], "UPDATE runs SET conf = x'81057d942e' WHERE id = 5")).toBe('REFUTED')
})

test('a value is copied from a table that shares the key of the parent', async () => {
  const schema = `
    CREATE TABLE jobs (name TEXT PRIMARY KEY); ${fill('jobs', 9, "'job_' || n")}
    CREATE TABLE plans (job TEXT PRIMARY KEY REFERENCES jobs, revision TEXT);
    ${fill('plans', 9, "'job_' || n, 'rev ' || (n * 7919)")}
    CREATE TABLE runs (id INTEGER PRIMARY KEY, note TEXT, job TEXT REFERENCES jobs, revision TEXT)`
  const verdict = await taught(schema, (sql, { note, job }) =>
    sql('INSERT INTO runs SELECT NULL, ?, job, revision FROM plans WHERE job = ?', note, job),
  )
  expect(await verdict(saves[3])).toBe('CONFIRMED')
  expect(await verdict(saves[4], "UPDATE runs SET revision = 'rev 7919' WHERE id = 5")).toBe('REFUTED')
})

test('text inside a JSON list is escaped, though no recording had a quote', async () => {
  const verdict = await taught(
    'CREATE TABLE runs (id INTEGER PRIMARY KEY, note TEXT, job TEXT, details TEXT)',
    (sql, { note, job }) =>
      sql('INSERT INTO runs VALUES (NULL, ?, ?, ?)', note, job, JSON.stringify(['add', note])),
  )
  expect(await verdict({ note: 'The "Old" Mill', job: 'job_4' })).toBe('CONFIRMED')
  const unescaped = `UPDATE runs SET details = '["add","' || note || '"]' WHERE id = 5`
  expect(await verdict({ note: 'The "New" Mill', job: 'job_5' }, unescaped)).toBe('REFUTED')
})

test('the users are the table that the actors stand in, though a table of settings holds an address', async () => {
  const schema = `
    CREATE TABLE people (id INTEGER PRIMARY KEY, login TEXT); ${fill('people', 9, "n, 'login' || n")}
    CREATE TABLE channels (id INTEGER PRIMARY KEY, sender TEXT);
    ${fill('channels', 9, "n, iif(n = 1, 'alerts@example.test', '')")}
    CREATE TABLE alerts (id INTEGER PRIMARY KEY, channel_id INTEGER REFERENCES channels);
    CREATE TABLE runs (id INTEGER PRIMARY KEY, note TEXT, job TEXT, owner_id INTEGER REFERENCES people)`
  const given = saves.map((save, at) => ({ ...save, actor: ['3', '3', '4', '7', '7'][at] }))
  const verdict = await taught(
    schema,
    (sql, { note, job }, actor) => sql('INSERT INTO runs VALUES (NULL, ?, ?, ?)', note, job, actor),
    given,
  )
  expect(await verdict(given[3])).toBe('CONFIRMED')
  expect(await verdict(given[4], 'UPDATE runs SET owner_id = 3 WHERE id = 5')).toBe('REFUTED')
})

test('each deleted record has its own line in a log, though every recording deleted one', async () => {
  const schema = `
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, name TEXT); ${fill('jobs', 20, "n + 5000, 'Job ' || (n * 37)")}
    CREATE TABLE audit (id INTEGER PRIMARY KEY, resource_id INTEGER, label TEXT)`
  const remove = (sql, { ids }) => {
    for (const id of ids) {
      sql('INSERT INTO audit SELECT NULL, id, name FROM jobs WHERE id = ?', id)
      sql('DELETE FROM jobs WHERE id = ?', id)
    }
  }
  const verdict = await taught(schema, remove, [{ ids: [5001] }, { ids: [5004] }, { ids: [5009] }])
  expect(await verdict({ ids: [5002, 5003] })).toBe('CONFIRMED')
  expect(await verdict({ ids: [5005, 5006] }, 'DELETE FROM audit WHERE resource_id = 5006')).toBe('REFUTED')
  const swap =
    "UPDATE audit SET label = iif(resource_id = 5007, 'Job 296', 'Job 259') WHERE resource_id IN (5007, 5008)"
  expect(await verdict({ ids: [5007, 5008] }, swap)).toBe('REFUTED')
})

test('a link follows the foreign key, and not a like-named key that ran in step with it', async () => {
  const schema = `
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, name TEXT); ${fill('jobs', 9, "n + 5000, 'Job ' || n")}
    CREATE TABLE periods (periodid INTEGER PRIMARY KEY, hours INTEGER); ${fill('periods', 9, 'n, 8')}
    CREATE TABLE windows (job_periodid INTEGER PRIMARY KEY, job_id INTEGER REFERENCES jobs, periodid INTEGER REFERENCES periods);
    ${fill('windows', 9, 'iif(n > 6, 16 - n, n), n + 5000, n')}`
  const remove = (sql, { id }) => {
    const { periodid } = sql('DELETE FROM windows WHERE job_id = ? RETURNING periodid', id)
    sql('DELETE FROM periods WHERE periodid = ?', periodid)
    sql('DELETE FROM jobs WHERE id = ?', id)
  }
  const verdict = await taught(schema, remove, [{ id: 5001 }, { id: 5002 }, { id: 5004 }])
  expect(await verdict({ id: 5007 })).toBe('CONFIRMED')
  expect(await verdict({ id: 5005 }, 'INSERT INTO periods VALUES (5, 8)')).toBe('REFUTED')
})

test("a log's text may hold a cell's old value, or another cell that it has always equalled", async () => {
  const schema = `
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, code TEXT, title TEXT); ${fill('jobs', 9, "n, 'job_' || n, 'job_' || n")}
    CREATE TABLE audit (id INTEGER PRIMARY KEY, job_id INTEGER REFERENCES jobs, line TEXT)`
  const rename = (sql, { id, title }) => {
    sql(
      "INSERT INTO audit SELECT NULL, id, 'was ' || title || ', is ' || ? FROM jobs WHERE id = ?",
      title,
      id,
    )
    sql('UPDATE jobs SET title = ? WHERE id = ?', title, id)
  }
  const given = NOTES.map((title, at) => ({ id: at + 3, title }))
  const verdict = await taught(schema, rename, given)
  expect(await verdict(given[3])).toBe('CONFIRMED')
  expect(await verdict({ id: 3, title: 'Old Mill' })).toBe('INDETERMINATE')
  const wrongCell = "UPDATE audit SET line = 'was job_4, is Tin Shed' WHERE id = 6"
  expect(await verdict({ id: 4, title: 'Tin Shed' }, wrongCell)).toBe('INDETERMINATE')
})
