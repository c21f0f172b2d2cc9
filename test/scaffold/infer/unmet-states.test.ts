// A write meets rows in a state, or puts a shape to a test, that no recording did. Each app here carries on regardless.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']
const TEXTS = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door', 'ring twice']
const [PAST, FUTURE] = ["'2020-03-04 10:00:00'", "'2999-03-04 10:00:00'"]
const USERS = `${table('orgs', 'name TEXT', 2, "70 + n, 'O' || n")}
  ${table('users', 'login TEXT, org_id INTEGER REFERENCES orgs', 6, "10 + n, 'u' || n, 71 + (n > 3)")}
  ${table('sessions', 'user_id INTEGER REFERENCES users')}`

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const { verdict, misses } = await app(schema, save)(...saves.slice(0, 3))
  expect(misses).toEqual([])
  const found = []
  for (const one of saves.slice(3)) found.push(await verdict(one))
  return found
}
const withTexts = (ids) => ids.map((id, at) => ({ id, text: TEXTS[at] }))
const retitle = (sql, { id, text }) => sql('UPDATE docs SET text = ? WHERE id = ?', text, id)
const docs = (column, value) => table('docs', `text TEXT, ${column}`, 14, `300 + n, 'D' || n, ${value}`)

describe('the state of a row', () => {
  const BARRIERS = [
    ['locked INTEGER', 'n > 10'],
    ['active INTEGER', 'n <= 10'],
    ['deleted_at TEXT', `iif(n > 10, ${PAST}, NULL)`],
    ['status TEXT', "iif(n > 10, 'archived', iif(n = 2, 'review', 'open'))"],
    ['expires_at TEXT', `iif(n > 10, ${PAST}, iif(n = 2, NULL, ${FUTURE}))`],
    ['closes_at INTEGER', 'iif(n > 10, 1600000000, iif(n = 2, 0, 9000000000))'],
  ]

  test.each(BARRIERS)('an edit meets another %s', async (...column) => {
    expect(await verdicts(docs(...column), retitle, withTexts([301, 303, 306, 302, 312]))).toEqual([C, U])
  })

  test.each(BARRIERS)("a new row meets its parent's other %s", async (...column) => {
    const schema = docs(...column) + table('notes', 'doc_id INTEGER REFERENCES docs, text TEXT')
    const save = (sql, { id, text }) => sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, text)
    expect(await verdicts(schema, save, withTexts([301, 303, 306, 302, 312]))).toEqual([C, U])
  })

  test.each(BARRIERS)('one recording with the other %s settles it', async (...column) => {
    expect(await verdicts(docs(...column), retitle, withTexts([301, 303, 311, 312]))).toEqual([C])
  })

  test('a reply or an edit meets a ticket that nobody is assigned to', async () => {
    const schema =
      USERS +
      docs('assignee_id INTEGER REFERENCES users', 'iif(n > 10, NULL, 11 + n % 6)') +
      table('notes', 'doc_id INTEGER REFERENCES docs, text TEXT')
    const reply = (sql, { id, text }) => sql('INSERT INTO notes VALUES (NULL, ?, ?)', id, text)
    for (const save of [reply, retitle]) {
      expect(await verdicts(schema, save, withTexts([301, 303, 306, 302, 312]))).toEqual([C, U])
      expect(await verdicts(schema, save, withTexts([301, 303, 311, 312]))).toEqual([C])
    }
  })

  test("a file's folder is that of the recorded block of ids", async () => {
    const schema = table('files', 'text TEXT, path TEXT', 95, "n, 'F' || n, 'files/0/' || n || '/F' || n")
    const save = (sql, { text }) =>
      sql(
        "INSERT INTO files SELECT max(id) + 1, ?, 'files/0/' || (max(id) + 1) || '/' || ? FROM files",
        text,
        text,
      )
    const saves = TEXTS.slice(0, 5).map((text) => ({ text }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('a rate that each older day had another of is no constant', async () => {
    const older = "n, 'P' || n, 1.08 + n * 7 % 13 / 1000.0, datetime('now', '-' || (20 - n) || ' days')"
    const schema = table('payments', 'text TEXT, rate REAL, created_at DATETIME', 12, older)
    const save = (sql, { text }) =>
      sql("INSERT INTO payments VALUES (NULL, ?, 1.0775, datetime('now'))", text)
    const { accounts } = await app(schema, save)(...TEXTS.slice(0, 3).map((text) => ({ text })))
    expect(accounts.questions.map(({ name }) => name)).toEqual(['payments.rate'])
  })

  test('only the parents that were drafts are covered', async () => {
    const schema =
      table('bills', 'status TEXT', 7, "20 + n, iif(n > 5, 'paid', 'draft')") +
      docs('bill_id INTEGER REFERENCES bills', '21 + (n - 1) % 7')
    expect(await verdicts(schema, retitle, withTexts([301, 303, 304, 302, 306]))).toEqual([C, U])
  })

  test("one of an order's lines names an article that is not active", async () => {
    const schema = `${docs('is_active INTEGER', 'n <= 10')} ${table('orders', 'text TEXT')}
      ${table('lines', 'order_id INTEGER REFERENCES orders, doc_id INTEGER REFERENCES docs')}`
    const save = (sql, { text, doc_ids }) => {
      const id = sql('INSERT INTO orders VALUES (NULL, ?)', text)
      for (const one of doc_ids) sql('INSERT INTO lines VALUES (NULL, ?, ?)', id, one)
    }
    const saves = [[301, 303], [302, 305, 306], [307], [304], [304, 312]].map((doc_ids, at) => ({
      doc_ids,
      text: TEXTS[at],
    }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test.each([
    ['due_at TEXT', `iif(n > 10, ${PAST}, ${FUTURE})`],
    ['is_starred INTEGER', 'n > 10'],
    ['is_default INTEGER', 'n > 10'],
  ])('another %s bars no edit', async (...column) => {
    const schema = docs(...column)
    expect(await verdicts(schema, retitle, withTexts([301, 303, 306, 312]))).toEqual([C])
  })

  test('the reason names the column, and a wrong write in a recorded state is still refuted', async () => {
    const check = await app(docs(...BARRIERS[2]), retitle)(...withTexts([301, 303, 306]))
    expect(await check.stops({ id: 312, text: 'Late' })).toContainEqual(
      expect.stringContaining('only writes for which docs_with_unrecorded_deleted_at finds 0'),
    )
    expect(await check.verdict({ id: 302, text: 'Late' }, "UPDATE docs SET text = 'X' WHERE id = 302")).toBe(
      R,
    )
  })

  test('a transition starts from another state', async () => {
    const schema = docs('status TEXT', "iif(n > 12, 'shipped', iif(n > 10, 'unpaid', 'paid'))")
    const save = (sql, { id }) => sql("UPDATE docs SET status = 'shipped' WHERE id = ?", id)
    const saves = [301, 303, 306, 302, 312].map((id) => ({ id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('a deletion takes the default, whether or not the app names another', async () => {
    const save = (sql, { id }) => {
      sql('DELETE FROM docs WHERE id = ?', id)
      if (id === 313) sql('UPDATE docs SET is_default = 1 WHERE id = 308')
    }
    const saves = [301, 303, 306, 302, 312, 313].map((id) => ({ id }))
    expect(await verdicts(docs('is_default INTEGER', 'n > 10'), save, saves)).toEqual([C, U, U])
  })
})

describe('two ways that always led to one place', () => {
  const by = (...pairs) => pairs.map(([id, actor], at) => ({ id, actor: String(actor), text: TEXTS[at] }))
  const OWNED = USERS + docs('user_id INTEGER REFERENCES users', '11 + (n - 1) % 6')

  test("the record was of the actor's tenant", async () => {
    const schema = USERS + docs('org_id INTEGER REFERENCES orgs', '71 + (n > 8)')
    const saves = by([301, 11], [303, 11], [306, 11], [311, 15], [312, 11])
    expect(await verdicts(schema, retitle, saves)).toEqual([C, U])
  })

  test("the record's parent was of the actor's tenant", async () => {
    const schema =
      USERS +
      table('boards', 'org_id INTEGER REFERENCES orgs', 7, '20 + n, 71 + (n > 4)') +
      docs('board_id INTEGER REFERENCES boards', '21 + (n - 1) % 7')
    const saves = by([301, 11], [303, 12], [306, 14], [305, 15], [307, 11])
    expect(await verdicts(schema, retitle, saves)).toEqual([C, U])
  })

  test("every author was a member of the record's parent", async () => {
    const columns = 'doc_id INTEGER REFERENCES docs, user_id INTEGER REFERENCES users'
    const schema = `${USERS} ${docs('size INTEGER', 'n * 7')} ${table('members', columns, 14, '80 + n, 300 + n, 11 + (n - 1) % 6')}
      ${table('chats', `${columns}, text TEXT`, 20, "500 + n, 301 + n % 10, 11 + n % 10 % 6, 'Hi ' || n")}`
    const save = (sql, { id, text }, actor) =>
      sql('INSERT INTO chats VALUES (NULL, ?, ?, ?)', id, actor, text)
    const saves = by([301, 11], [302, 12], [303, 13], [312, 16], [305, 11])
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test("the record was each actor's own", async () => {
    const saves = by([301, 11], [302, 12], [303, 13], [304, 14], [305, 11])
    expect(await verdicts(OWNED, retitle, saves)).toEqual([C, U])
  })

  test('one actor who records with their own rows shows no ownership', async () => {
    expect(await verdicts(OWNED, retitle, by([301, 11], [307, 11], [313, 11], [305, 11]))).toEqual([C])
  })

  test.each([
    ['61 + (n - 1) % 8', U],
    ['61 + n % 7', C],
  ])("older milestones (%s) are of their issue's project, or are not", async (older, wanted) => {
    const schema = `${table('projects', 'name TEXT', 4, "20 + n, 'P' || n")}
      ${table('milestones', 'project_id INTEGER REFERENCES projects', 8, '60 + n, 21 + (n - 1) % 4')}
      ${table('issues', 'project_id INTEGER REFERENCES projects, milestone_id INTEGER REFERENCES milestones, text TEXT', 16, `300 + n, 21 + (n - 1) % 4, ${older}, 'Issue ' || n`)}`
    const save = (sql, sent) => sql('INSERT INTO issues VALUES (NULL, ?, ?, ?)', ...Object.values(sent))
    const saves = [65, 62, 67, 64, 63].map((milestone_id, at) => ({
      project_id: 21 + (at % 4),
      milestone_id,
      text: TEXTS[at],
    }))
    expect(await verdicts(schema, save, saves)).toEqual([C, wanted])
  })

  test('both wallets had one currency, and no amount was below zero', async () => {
    const schema = `${table('wallets', 'currency TEXT, balance INTEGER', 10, "40 + n, iif(n > 7, 'USD', 'EUR'), 9000 + n * 311")}
      ${table('transfers', 'from_id INTEGER REFERENCES wallets, to_id INTEGER REFERENCES wallets, amount INTEGER', 12, '300 + n, iif(n > 9, 48, 41 + n % 6), iif(n > 9, 49, 42 + n % 6), n * 70')}`
    const save = (sql, { from_id, to_id, amount }) => {
      sql('INSERT INTO transfers VALUES (NULL, ?, ?, ?)', from_id, to_id, amount)
      sql('UPDATE wallets SET balance = balance - ? WHERE id = ?', amount, from_id)
      sql('UPDATE wallets SET balance = balance + ? WHERE id = ?', amount, to_id)
    }
    const saves = ['41 43 1250', '44 42 730', '48 50 2140', '45 46 300', '45 49 310', '45 47 -320']
      .map((one) => one.split(' ').map(Number))
      .map(([from_id, to_id, amount]) => ({ from_id, to_id, amount }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
  })
})

describe('a shape that older rows keep', () => {
  const LISTS = table('lists', 'status TEXT', 12, "20 + n, iif(n > 8, 'done', 'open')")
  const items = (columns, values) =>
    LISTS +
    table(
      'items',
      `list_id INTEGER REFERENCES lists, ${columns}`,
      36,
      `300 + n, 21 + (n - 1) % 12, ${values}`,
    )

  test('no two share a name, though a record may keep its own', async () => {
    const save = (sql, { id, username, text }) =>
      sql('UPDATE docs SET username = ?, text = ? WHERE id = ?', username, text, id)
    const names = ['kim', 'lou', 'maxine', 'ned', 'user5', 'user9']
    const saves = withTexts([301, 302, 303, 304, 305, 306]).map((one, at) => ({
      ...one,
      username: names[at],
    }))
    expect(await verdicts(docs('username TEXT', "'user' || n"), save, saves)).toEqual([C, C, U])
  })

  test('spans under one parent do not overlap, though they may touch', async () => {
    const day = (days) => `date('2027-02-01', '+' || ((n - 1) / 12 * 6 + ${days}) || ' days')`
    const save = (sql, sent) => sql('INSERT INTO items VALUES (NULL, ?, ?, ?)', ...Object.values(sent))
    const saves = ['05-01 05-04', '05-02 05-09', '06-03 06-05', '02-04 02-07', '02-03 02-06'].map(
      (span, at) => {
        const [starts_on, ends_on] = span.split(' ').map((one) => `2027-${one}`)
        return { list_id: 21 + at, starts_on, ends_on }
      },
    )
    const schema = items('starts_on TEXT, ends_on TEXT', `${day(0)}, ${day(3)}`)
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('no two share a name under one parent', async () => {
    const save = (sql, { id, name }) => sql('UPDATE items SET name = ? WHERE id = ?', name, id)
    const saves = ['topic', 'spike', 'trial', 'topic', 'line-2'].map((name, at) => ({ id: 301 + at, name }))
    expect(await verdicts(items('name TEXT', "'line-' || ((n - 1) / 12)"), save, saves)).toEqual([C, U])
  })

  test('no end comes before its start', async () => {
    const schema = table(
      'trips',
      'starts_on TEXT, ends_on TEXT',
      9,
      "n, '2027-01-0' || n, '2027-0' || n || '-20'",
    )
    const save = (sql, sent) => sql('INSERT INTO trips VALUES (NULL, ?, ?)', sent.starts_on, sent.ends_on)
    const saves = [14, 19, 25, 13, 11].map((day, at) => ({
      starts_on: `2027-05-1${at}`,
      ends_on: `2027-05-${day}`,
    }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('no row links a record to itself', async () => {
    const schema =
      docs('size INTEGER', 'n * 7') +
      table(
        'links',
        'from_id INTEGER REFERENCES docs, to_id INTEGER REFERENCES docs',
        12,
        'n, 301 + n % 7, 308 + n % 5',
      )
    const save = (sql, sent) => sql('INSERT INTO links VALUES (NULL, ?, ?)', sent.from_id, sent.to_id)
    const saves = [303, 301, 306, 314, 305].map((to_id, at) => ({ from_id: 301 + at, to_id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('each parent has one owner', async () => {
    const save = (sql, { id }) => sql('DELETE FROM items WHERE id = ?', id)
    const schema = items('role TEXT', "iif(n <= 12, 'owner', iif(n = 20, 'guest', 'member'))")
    const saves = [313, 315, 328, 320, 302].map((id) => ({ id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })

  test('a tree has no cycle', async () => {
    const schema = docs('parent_id INTEGER REFERENCES docs', 'iif(n > 4, 296 + n, NULL)')
    const save = (sql, { id, parent_id }) => sql('UPDATE docs SET parent_id = ? WHERE id = ?', parent_id, id)
    const saves = ['314 301', '311 304', '312 303', '306 307', '308 308', '301 313']
      .map((one) => one.split(' ').map(Number))
      .map(([id, parent_id]) => ({ id, parent_id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
  })

  test('positions have no gap, whether or not the app closes it', async () => {
    const save = (sql, { id }) => {
      sql('DELETE FROM items WHERE id = ?', id)
      if (id === 318) sql('UPDATE items SET position = 2 WHERE id = 330')
    }
    const saves = [325, 326, 327, 328, 317, 318].map((id) => ({ id }))
    expect(await verdicts(items('position INTEGER', '1 + (n - 1) / 12'), save, saves)).toEqual([C, U, U])
  })

  test('a parent is done just when its children are, whether or not the app heeds that', async () => {
    const schema = items('done INTEGER', '(n - 1) % 12 > 7 OR ((n - 1) % 12 > 5 AND n > 12)')
    const save = (sql, { id }) => {
      sql('UPDATE items SET done = 1 WHERE id = ?', id)
      if (id === 308) sql("UPDATE lists SET status = 'done' WHERE id = 28")
    }
    const saves = [301, 303, 316, 302, 307, 308].map((id) => ({ id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U, U])
  })

  test('an excerpt holds only the start of a long text', async () => {
    const text = "'Words of ' || n || iif(n > 6, ' go on and on, far past the end', '')"
    const schema = table('posts', 'body TEXT, excerpt TEXT', 10, `n, ${text}, substr(${text}, 1, 20)`)
    const save = (sql, { body }) => sql('INSERT INTO posts VALUES (NULL, ?, ?)', body, body)
    const saves = [...TEXTS.slice(0, 4), TEXTS.join(' ')].map((body) => ({ body }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })
})
