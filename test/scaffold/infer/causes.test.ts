// What a new row's write does depends on a sent value or a parent, and every recording stayed on one side of that.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'
import { C, ids, NOW, THEN, U, verdicts } from './branches.js'

const PUPIL = 'pupil_id INTEGER REFERENCES pupils'
const marks = (...sent) => sent.map((status, at) => ({ pupil_id: 21 + at, status }))
const addMark = (sql, { pupil_id, status }) => sql('INSERT INTO marks VALUES (NULL, ?, ?)', pupil_id, status)

test.each([
  [
    'older parents add up to it',
    'misses',
    'n % 3',
    "iif((n - 1) / 12 < ((n - 1) % 12 + 1) % 3, 'absent', iif(n % 2, 'here', 'late'))",
  ],
  ['it is named for that state', 'absences', '1', "iif(n > 24, 'absent', iif(n > 12, 'here', 'late'))"],
])('a state is pinned for a count that no save moved, where %s', async (_, counter, count, status) => {
  const schema =
    table('pupils', `${counter} INTEGER`, 12, `20 + n, ${count}`) +
    table('marks', `${PUPIL}, status TEXT`, 36, `n, 21 + (n - 1) % 12, ${status}`)
  expect(await verdicts(schema, addMark, marks('here', 'late', 'here', 'late', 'absent'))).toEqual([C, U])
})

test("a parent's stamp is missing only where all its rows are of one kind", async () => {
  const status = "iif(n > 30 OR n % 3 = 0, 'note', iif(n % 3 = 1, 'call', 'mail'))"
  const schema =
    table('pupils', 'reached_at TEXT', 30, `20 + n, iif(n % 3, ${THEN}, NULL)`) +
    table('marks', `${PUPIL}, status TEXT`, 60, `n, 21 + (n - 1) % 30, ${status}`)
  const save = (sql, sent) => {
    addMark(sql, sent)
    sql(`UPDATE pupils SET reached_at = ${NOW} WHERE id = ?`, sent.pupil_id)
  }
  expect(await verdicts(schema, save, marks('call', 'mail', 'call', 'mail', 'note'))).toEqual([C, U])
})

test('no parent in one state has a child', async () => {
  const schema =
    table('clients', 'stage TEXT', 30, "20 + n, iif(n > 20, 'lead', iif(n % 4, 'buyer', 'regular'))") +
    table('orders', 'client_id INTEGER REFERENCES clients, total INTEGER', 40, 'n, 21 + n % 20, 310 * n')
  const save = (sql, { client_id, total }) => sql('INSERT INTO orders VALUES (NULL, ?, ?)', client_id, total)
  const saves = [21, 22, 23, 24, 45].map((client_id, at) => ({ client_id, total: 1201 + 37 * at }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test.each([
  [
    'day',
    "(1960 + 2 * n) || '-03-04'",
    'n > 24',
    ['1980-04-12', '1995-11-03', '1962-07-22', '1988-02-14', '2019-05-06'],
  ],
  ['number with few values', '4 + n % 4 * 2', 'n % 4 = 3', [8, 6, 4, 7, 10]],
])('a flag turns at some sent %s', async (_, value, flag, sent) => {
  const schema = table('people', 'given NUMERIC, marked INTEGER', 32, `n, ${value}, ${flag}`)
  const save = (sql, { given }) => sql('INSERT INTO people VALUES (NULL, ?, 0)', given)
  expect(
    await verdicts(
      schema,
      save,
      sent.map((given) => ({ given })),
    ),
  ).toEqual([C, U])
})

test.each([
  [
    'the extension',
    "'f' || n || iif(n % 3, '.pdf', '.png')",
    'n % 3 = 0',
    ['offer.pdf', 'terms.pdf', 'scan.pdf'],
  ],
  [
    'the weekday',
    "date('2020-01-05', n || ' days')",
    'n % 7 IN (0, 6)',
    ['2031-02-03', '2031-02-11', '2031-02-19'],
  ],
  ['a multiple of 15', '5 * n', 'n % 3 > 0', [30, 90, 45]],
])('a constant that goes with %s of a sent value is a question', async (words, value, flag, sent) => {
  const schema = table('entries', 'given NUMERIC, fee INTEGER', 42, `n, ${value}, iif(${flag}, 700, 500)`)
  const save = (sql, { given }) => sql('INSERT INTO entries VALUES (NULL, ?, 500)', given)
  const { misses } = await app(schema, save)(...sent.map((given) => ({ given })))
  expect(misses).toEqual([expect.stringContaining(words)])
})

test('a priority that was always sent back unchanged sets the time to a due date', async () => {
  const start = `datetime(${THEN}, n || ' days')`
  const older = `100 + n, 'T' || n, iif(n % 2, 'low', 'high'), ${start}, datetime(${start}, iif(n % 2, '3 days', '8 hours'))`
  const schema = table('tickets', 'subject TEXT, priority TEXT, opened_at TEXT, due_at TEXT', 20, older)
  const save = (sql, { id, subject, priority }) =>
    sql('UPDATE tickets SET subject = ?, priority = ? WHERE id = ?', subject, priority, id)
  const saves = ['low', 'high', 'low', 'high', 'high'].map((priority, at) => ({
    id: 101 + at,
    subject: `Fault ${'ABCDE'[at]}x`,
    priority,
  }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('a finished task may be one that blocks another', async () => {
  const schema =
    table('tasks', 'status TEXT', 10, "100 + n, 'doing'") +
    table(
      'dependencies',
      'task_id INTEGER REFERENCES tasks, blocker_id INTEGER REFERENCES tasks',
      1,
      'n, 110, 109',
    )
  const finish = (sql, { id }) => sql("UPDATE tasks SET status = 'done' WHERE id = ?", id)
  expect(await verdicts(schema, finish, ids(101, 102, 103, 104, 109))).toEqual([C, U])
})

test('an app that stops at zero is not refuted', async () => {
  const schema =
    table('tasks', 'minutes_left INTEGER', 10, '20 + n, 100 + n') +
    table('logs', 'task_id INTEGER REFERENCES tasks, minutes INTEGER')
  const save = (sql, { task_id, minutes }) => {
    sql('INSERT INTO logs VALUES (NULL, ?, ?)', task_id, minutes)
    sql('UPDATE tasks SET minutes_left = max(0, minutes_left - ?) WHERE id = ?', minutes, task_id)
  }
  const saves = [20, 45, 80, 30, 190].map((minutes, at) => ({ task_id: 21 + at, minutes }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('an assignee who follows the ticket already gets no second row, and is not refuted', async () => {
  const USER = 'INTEGER REFERENCES users'
  const schema =
    table('users', 'login TEXT', 9, "10 + n, 'u' || n") +
    table('tickets', `assignee_id ${USER}`, 10, '100 + n, 19') +
    table('watchers', `ticket_id INTEGER REFERENCES tickets, user_id ${USER}`, 10, 'n, 100 + n, 18')
  const save = (sql, { id, assignee_id }) => {
    sql('UPDATE tickets SET assignee_id = ? WHERE id = ?', assignee_id, id)
    if (assignee_id !== 18) sql('INSERT INTO watchers VALUES (NULL, ?, ?)', id, assignee_id)
  }
  const saves = [14, 11, 16, 12, 18].map((assignee_id, at) => ({ id: 101 + at, assignee_id }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('the negative of a stored amount is no text that holds it', async () => {
  const schema =
    table('payments', 'cents INTEGER, status TEXT', 10, "100 + n, 2000 + 133 * n, 'made'") +
    table('ledger', 'payment_id INTEGER REFERENCES payments, cents INTEGER')
  const save = (sql, { id }) => {
    sql("UPDATE payments SET status = 'undone' WHERE id = ?", id)
    sql('INSERT INTO ledger SELECT NULL, id, -cents FROM payments WHERE id = ?', id)
  }
  const { accounts } = await app(schema, save)(...ids(101, 104, 106))
  expect(accounts.questions.map(({ name }) => name)).toEqual(['ledger.cents'])
})

test('prices that were edited together do not set the age of their rows', async () => {
  const made = `datetime(${THEN}, n || ' seconds')`
  const older = `100 + n, iif(n > 10, 900, 700), ${made}, datetime(${made}, iif(n > 10, '3 days', '0 days'))`
  const schema = table('prices', 'cents INTEGER, created_at TEXT, updated_at TEXT', 20, older)
  const save = (sql, { id, cents }) =>
    sql(`UPDATE prices SET cents = ?, updated_at = ${NOW} WHERE id = ?`, cents, id)
  const saves = [1250, 1375, 1490, 1610].map((cents, at) => ({ id: 101 + at, cents }))
  expect(await verdicts(schema, save, saves)).toEqual([C])
})
