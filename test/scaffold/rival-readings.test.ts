// Where the recordings fit two sources of a value, a write in which the two differ is neither confirmed nor refuted.
import { describe, expect, test } from 'vitest'
import { fill } from './infer/app.js'
import { bad, outcomes, smallApp } from './small-app.js'

const [CONFIRMED, DOUBTED] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const verdicts = (items) => items.map(({ final }) => final)
const USERS = `CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, points INTEGER); ${fill('users', 9, "n, 'u' || n || '@example.test', 10 * n")}`
// Only task 25 has an author who does not own its project, and a fee that is not its list fee.
const TASKS = `${USERS}
  CREATE TABLE projects (id INTEGER PRIMARY KEY, owner_id INTEGER REFERENCES users, currency TEXT);
  CREATE TABLE tasks (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects, author_id INTEGER REFERENCES users, fee INTEGER, list_fee INTEGER);
  ${fill('projects', 5, "10 + n, 1 + n, iif(n = 5, 'USD', 'EUR')")}
  ${fill('tasks', 5, '20 + n, 10 + n, iif(n = 5, 9, 1 + n), 1100 * n, iif(n = 5, 7, 1100 * n)')}`
const comment = (id, body = `Seen ${id * 3} times`) => ({ json: { task_id: id, body } })
const SAVES = [comment(21), comment(22), comment(23)]

/** Each comment stores `value`, an SQL expression over its task and that task's project, in one more column. */
function commentsApp(column, value, oldRows = '') {
  return smallApp(
    `${TASKS} CREATE TABLE comments (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES tasks, body TEXT, ${column}); ${oldRows}`,
    ({ json }, sql) =>
      sql(
        `INSERT INTO comments SELECT NULL, t.id, ?, ${value} FROM tasks t JOIN projects p ON p.id = project_id WHERE t.id = ?`,
        json.body,
        json.task_id,
      ),
  )
}

test.each([
  ["a task's author and its project's owner", 'recipient_id INTEGER REFERENCES users', 'author_id'],
  ['two columns of the parent, one of which has the same name', 'fee INTEGER', 'fee'],
  ["a constant and a column of the parent's parent", 'unit TEXT', "'EUR'"],
])('%s were equal in every recording', async (_, column, value) => {
  const check = await (await commentsApp(column, value)).generate(...SAVES)
  expect(outcomes(await check.live(comment(24), comment(25)))).toEqual([CONFIRMED, DOUBTED])
})

test('a source that older rows contradict is dropped', async () => {
  const app = await commentsApp('fee INTEGER', 'fee', fill('comments', 3, "n, 25, 'Old', 5500"))
  expect(outcomes(await (await app.generate(...SAVES)).live(comment(25)))).toEqual([CONFIRMED])
})

test('two references led to the changed row in every recording', async () => {
  const app = await smallApp(
    `${TASKS} CREATE TABLE comments (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES tasks, body TEXT)`,
    ({ json }, sql) => {
      sql('INSERT INTO comments VALUES (NULL, ?, ?)', json.task_id, json.body)
      sql(
        'UPDATE users SET points = points + 1 WHERE id = (SELECT author_id FROM tasks WHERE id = ?)',
        json.task_id,
      )
    },
  )
  const check = await app.generate(...SAVES)
  expect(outcomes(await check.live(comment(24), comment(25)))).toEqual([CONFIRMED, DOUBTED])
})

test('two constants each pick out the changed rows, which is an open question', async () => {
  const app = await smallApp(
    `${TASKS} CREATE TABLE comments (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES tasks, body TEXT);
    CREATE TABLE alerts (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES tasks, colour TEXT, topic TEXT, hits INTEGER);
    ${fill('alerts', 5, "100 + n, 20 + n, iif(n = 5, 'blue', 'red'), 'reply', 7 * n")}
    ${fill('alerts', 5, "200 + n, 20 + n, 'green', 'due', 9 * n")}`,
    ({ json }, sql) => {
      sql('INSERT INTO comments VALUES (NULL, ?, ?)', json.task_id, json.body)
      sql("UPDATE alerts SET hits = hits + 1 WHERE task_id = ? AND topic = 'reply'", json.task_id)
    },
  )
  const { check } = await app.generate(...SAVES)
  expect(Object.values(check.open_questions).join()).toContain('any of colour, topic')
})

test.each([
  ['confirmed if it is stored as sent', 'body', CONFIRMED],
  ['doubted if it is stored trimmed', 'trim(body)', DOUBTED],
  ['refuted if it lost more than that', "replace(body, 'park ', '')", 'REFUTED'],
])('text with a space at its end, which no recording had, is %s', async (_, stored, outcome) => {
  const app = await smallApp('CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)', ({ json }, sql) =>
    sql(`INSERT INTO notes SELECT NULL, ${stored} FROM (SELECT ? AS body)`, json.body),
  )
  const note = (body) => ({ json: { body } })
  const check = await app.generate(...['Sunny loft', 'Quiet studio', 'Big garden'].map(note))
  expect(outcomes(await check.live(note('Near park ')))).toEqual([expect.stringContaining(outcome)])
})

describe('requests that are signed in', () => {
  const [ADA, ADA_AGAIN, BO] = ['a81f3c9d77e04b12aa90', 'c63d5e7b55a26f34cc72', 'b72e4d8c66f15a23bb81']
  const NOTES = `${USERS} CREATE TABLE notes (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, title TEXT);`
  const note = (sid, title) => ({ headers: { cookie: `theme=dark; sid=${sid}` }, json: { title } })
  const saves = ['Sunny loft', 'Quiet studio', 'Big garden'].map((title) => note(ADA, title))
  const addNote = ({ headers, json, bug }, sql) =>
    sql('INSERT INTO notes VALUES (NULL, ?, ?)', headers.cookie.endsWith(BO) && !bug ? 2 : 1, json.title)

  test('the actor is looked up in the table of sessions', async () => {
    const app = await smallApp(
      `${NOTES} CREATE TABLE sessions (sid TEXT PRIMARY KEY, user_id INTEGER REFERENCES users);
      INSERT INTO sessions VALUES ('${ADA}', 1), ('${ADA_AGAIN}', 1), ('${BO}', 2)`,
      addNote,
    )
    const check = await app.generate(...saves)
    const items = await check.live(note(ADA_AGAIN, 'Attic'), note(BO, 'Barn'), bad(note(BO, 'Cellar')))
    expect(verdicts(items)).toEqual([CONFIRMED, CONFIRMED, 'REFUTED'])
  })

  test.each([
    ['no table of sessions', ''],
    [
      'sessions that are not stored as they are sent',
      `CREATE TABLE sessions (sid TEXT PRIMARY KEY, user_id INTEGER REFERENCES users); INSERT INTO sessions VALUES ('${ADA_AGAIN}', 1)`,
    ],
  ])('with %s, the actor is the recorded user', async (_, sessions) => {
    const check = await (await smallApp(NOTES + sessions, addNote)).generate(...saves)
    expect(verdicts(await check.live(note(ADA, 'Attic'), note(BO, 'Barn')))).toEqual([CONFIRMED, 'REFUTED'])
  })
})

test('a copied time has no rival in a row that was made in the same second', async () => {
  const app = await smallApp(
    `CREATE TABLE projects (id INTEGER PRIMARY KEY, created INTEGER); INSERT INTO projects VALUES (11, 1700000000);
     CREATE TABLE tasks (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects, created INTEGER);
     ${fill('tasks', 5, '20 + n, 11, 1700000000 + n / 4')}
     CREATE TABLE comments (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES tasks, body TEXT, since INTEGER);`,
    ({ json }, sql) =>
      sql(
        'INSERT INTO comments SELECT NULL, id, ?, created FROM tasks WHERE id = ?',
        json.body,
        json.task_id,
      ),
  )
  expect(outcomes(await (await app.generate(...SAVES)).live(comment(25)))).toEqual([CONFIRMED])
})
