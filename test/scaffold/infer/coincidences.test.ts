import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const tracker = `
  CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT);
  CREATE TABLE tokens (id INTEGER PRIMARY KEY, uid INTEGER, used INTEGER);
  CREATE TABLE projects (id INTEGER PRIMARY KEY, slug TEXT);
  CREATE TABLE issues (id INTEGER PRIMARY KEY, project_id INTEGER, number INTEGER, title TEXT, state TEXT, num_notes INTEGER);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, issue_id INTEGER, user_id INTEGER, kind INTEGER, text TEXT);
  CREATE TABLE labels (id INTEGER PRIMARY KEY, project_id INTEGER, closed INTEGER);
  CREATE TABLE issue_labels (issue_id INTEGER, label_id INTEGER);
  CREATE TABLE alerts (issue_id INTEGER, user_id INTEGER);
  ${fill('users', 4, "n, n || '@example.test'")}
  INSERT INTO tokens VALUES (1, 1, 0), (2, 2, 0), (3, 4, 0), (4, 3, 0);
  INSERT INTO projects VALUES (1, 'web'), (2, 'app');
  ${fill('issues', 12, "n, 1 + n / 7, 1 + (n - 1) % 6, 'Seeded issue ' || n, 'open', 0")}
  ${fill('notes', 12, "n, n, 1, 0, 'Seeded'")}
  ${fill('labels', 3, 'n, 1, 0')}
  ${fill('issue_labels', 12, 'n, 1 + n % 3')}`
const path = { project: 'projects', number: 'issues' }
const issueOf = (sql, { project, number }) =>
  sql(
    'SELECT i.id FROM issues i JOIN projects p ON p.id = project_id WHERE slug = ? AND number = ?',
    project,
    number,
  ).id
const three = (more) =>
  ['1', '2', '3'].map((number) => ({ actor: '2', project: 'web', number, ...more(number) }))

const noting = (last = 'app') =>
  app(
    tracker,
    (sql, params, actor) => {
      const id = issueOf(sql, params)
      sql('INSERT INTO notes VALUES (NULL, ?, ?, 2, ?)', id, Number(actor), params.text)
      sql('UPDATE issues SET num_notes = num_notes + 1 WHERE id = ?', id)
      sql(
        'UPDATE tokens SET used = max(used + 1, unixepoch() - 1) WHERE uid = ? AND used <= unixepoch()',
        actor,
      )
      sql('INSERT INTO alerts SELECT ?, id FROM users WHERE id < 4 AND id <> ?', id, actor)
    },
    path,
  )(...three((number) => ({ text: `Note ${'abc'[number - 1]}`, project: number === '3' ? last : 'web' })))
const note = { actor: '3', project: 'app', number: '2', text: 'Elsewhere' }

test('small numbers that match by chance are not taken for an id, a user or the actor', async () => {
  expect(await (await noting()).stops(note)).toEqual([])
})

test('a number that equalled the id in every recording is doubted when the two differ', async () => {
  const check = await noting('web')
  expect([await check.verdict({ ...note, project: 'web', number: '5' }), await check.verdict(note)]).toEqual([
    'CONFIRMED',
    'INDETERMINATE',
  ])
})

test.each([
  ['the same number in another project', 'UPDATE notes SET issue_id = 2 WHERE id = 16'],
  ["the token whose id is the actor's", 'UPDATE tokens SET used = unixepoch() WHERE id = 3'],
  ['one more recipient', 'INSERT INTO alerts VALUES (8, 4)'],
  ['the actor in place of a recipient', 'UPDATE alerts SET user_id = 3 WHERE issue_id = 8 AND user_id = 1'],
])('%s is refuted', async (_, spoil) => {
  expect(await (await noting()).verdict(note, spoil)).toBe('REFUTED')
})

test('a state that lands in no column is pinned, and a label is reached through its link row', async () => {
  const check = await app(
    tracker,
    (sql, params) => {
      const id = issueOf(sql, params)
      sql("UPDATE issues SET state = 'done' WHERE id = ?", id)
      sql(
        'UPDATE labels SET closed = closed + 1 WHERE id IN (SELECT label_id FROM issue_labels WHERE issue_id = ?)',
        id,
      )
    },
    path,
  )(...three(() => ({ action: 'close' })))
  const close = { project: 'web', number: '4', action: 'close' }
  expect(await check.stops(close)).toEqual([])
  expect(await check.verdict({ ...close, number: '5', action: 'reopen' })).toBe('INDETERMINATE')
  const otherLabel = 'UPDATE labels SET closed = closed + id - 2 WHERE id <> 2'
  expect(await check.verdict({ ...close, number: '6' }, otherLabel)).toBe('REFUTED')
})

test('the deleted record is the one that the path names, though its child has the same id', async () => {
  const check = await app(
    tracker,
    (sql, { id }) => {
      for (const table of ['notes', 'issue_labels']) sql(`DELETE FROM ${table} WHERE issue_id = ?`, id)
      sql('DELETE FROM issues WHERE id = ?', id)
    },
    { id: 'issues' },
  )({ id: '1' }, { id: '2' }, { id: '8' })
  expect(check.effects[0].keys).toMatchObject({ kind: 'record_deleted', table: 'issues' })
  expect(await check.stops({ id: '9' })).toEqual([])
  expect(await check.verdict({ id: '10' }, 'DELETE FROM notes WHERE id = 11')).toBe('REFUTED')
})

test('an edit that posts a whole list replaces its link rows', async () => {
  const check = await app(
    tracker,
    (sql, { id, title, labels }) => {
      sql('UPDATE issues SET title = ? WHERE id = ?', title, id)
      sql('DELETE FROM issue_labels WHERE issue_id = ?', id)
      for (const label of labels) sql('INSERT INTO issue_labels VALUES (?, ?)', id, label)
    },
    { id: 'issues' },
  )(
    { id: '1', title: 'One', labels: [1, 2] },
    { id: '2', title: 'Two', labels: [1] },
    { id: '3', title: 'Three', labels: [2, 3] },
  )
  expect(await check.stops({ id: '4', title: 'Four', labels: [] })).toEqual([])
  expect(
    await check.verdict({ id: '5', title: 'Five', labels: [1] }, 'INSERT INTO issue_labels VALUES (5, 2)'),
  ).toBe('REFUTED')
})

test('a sent value that lands nowhere is named as not stored', async () => {
  const save = (sql, { slug }) => sql('INSERT INTO projects VALUES (NULL, ?)', slug)
  const check = await app(tracker, save)({ slug: 'ops', colour: 'teal' }, { slug: 'lab', colour: 'plum' })
  expect(check.accounts).toMatchObject({ notStored: ['colour'], questions: [] })
})

test("a blob in the actor's row is left for learning, though a template happens to fit it", async () => {
  const schema = `${tracker} CREATE TABLE settings (id INTEGER PRIMARY KEY, user_id INTEGER, blob TEXT);
    INSERT INTO settings VALUES (5, 2, 'theme: dark')`
  const check = await app(schema, (sql, { slug }) => {
    const id = sql('INSERT INTO projects VALUES (NULL, ?)', slug)
    sql('UPDATE settings SET blob = ?', `theme: dark, recent: ${id}`)
  })(...['ops', 'lab', 'art'].map((slug) => ({ slug, actor: '2' })))
  expect(check.rule('settings')).toBeUndefined()
  expect(check.misses).toEqual([expect.stringMatching(/settings were changed \(blob\).*readback learn/)])
})

test('a recipient with no row yet gets one, though older rows point at notes that are gone', async () => {
  const schema = `${tracker}
    CREATE TABLE inbox (id INTEGER PRIMARY KEY, issue_id INTEGER, user_id INTEGER, note_id INTEGER, updated INTEGER);
    ${fill('inbox', 10, 'n, (n + 1) / 2, 1 + 2 * (n % 2), n, 1700000000')}
    DELETE FROM notes WHERE id <= 5`
  const check = await app(
    schema,
    (sql, params, actor) => {
      const issue = issueOf(sql, params)
      const id = sql('INSERT INTO notes VALUES (NULL, ?, ?, 0, ?)', issue, Number(actor), params.text)
      for (const user of [1, 3]) {
        if (
          !sql(
            'UPDATE inbox SET updated = unixepoch() WHERE issue_id = ? AND user_id = ? RETURNING id',
            issue,
            user,
          )
        )
          sql('INSERT INTO inbox VALUES (NULL, ?, ?, ?, unixepoch())', issue, user, id)
      }
    },
    path,
  )(...three((number) => ({ text: `Note ${'abc'[number - 1]}` })))
  const unseen = { ...note, actor: '2', project: 'web', number: '6' }
  expect(await check.stops(unseen)).toEqual([])
  expect(await check.verdict(unseen, 'DELETE FROM inbox WHERE id = 12')).toBe('REFUTED')
})

test('a counter that steps by one or by two is not left open', async () => {
  const save = (sql, { id, title }) =>
    sql(
      "UPDATE issues SET num_notes = num_notes + iif(title LIKE 'Seeded%', 2, 1), title = ? WHERE id = ?",
      title,
      id,
    )
  const check = await app(tracker, save, { id: 'issues' })(
    { id: '1', title: 'One' },
    { id: '2', title: 'Two' },
    { id: '1', title: 'Again' },
  )
  expect([
    await check.stops({ id: '3', title: 'Three' }),
    await check.stops({ id: '3', title: 'Anew' }),
  ]).toEqual([[], []])
  expect(
    await check.verdict({ id: '4', title: 'Four' }, 'UPDATE issues SET num_notes = 3 WHERE id = 4'),
  ).toBe('REFUTED')
})

test('where users deleted only their own notes, and of locked issues, neither ties a row or a flag', async () => {
  const check = await app(
    `${tracker};
    ALTER TABLE issues ADD COLUMN locked INTEGER DEFAULT 0;
    ALTER TABLE notes RENAME COLUMN user_id TO poster_id;
    CREATE TABLE feed (id INTEGER PRIMARY KEY, note_id INTEGER, issue_id INTEGER REFERENCES issues, is_hidden INTEGER);
    ${fill('feed', 12, '20 + n, n, n, 0')}
    UPDATE issues SET locked = 1 WHERE id IN (5, 6, 7);
    UPDATE notes SET poster_id = 2 WHERE id = 6`,
    (sql, { id }, actor) => {
      sql('DELETE FROM notes WHERE id = ?', id)
      sql('UPDATE feed SET is_hidden = 1 WHERE note_id = ?', id)
      sql('UPDATE tokens SET used = used + 1 WHERE uid = ?', actor)
    },
  )({ actor: '1', id: '5' }, { actor: '2', id: '6' }, { actor: '1', id: '7' })
  expect.soft(check.rule('tokens').link).toEqual({ uid: { is: 'actor' } })
  expect.soft(check.rule('feed').columns).toEqual({ is_hidden: '1' })
  const ofPoster = 'UPDATE tokens SET used = used + 1 WHERE id = 1'
  expect(await check.verdict({ actor: '2', id: '9' }, ofPoster)).toBe('REFUTED')
})

test('the stamps of saves that were recorded within two seconds are no kinds of row', async () => {
  const schema = `${tracker}; ALTER TABLE issues ADD made INTEGER DEFAULT 1700000000;
    CREATE TABLE versions (id INTEGER PRIMARY KEY, issue_id INTEGER, at INTEGER, title TEXT, is_first INTEGER)`
  // The second save reads the clock a second early, and the third gets the first one's stamp unless the test is slow.
  const stamps = []
  const check = await app(
    schema,
    (sql, params) => {
      const [id, now] = [issueOf(sql, params), Math.floor(Date.now() / 1000)]
      const at = [now, stamps[0] - 1, stamps[0]][stamps.length]
      stamps.push(at >= now - 1 ? at : now)
      sql('INSERT INTO versions SELECT NULL, id, made, title, 1 FROM issues WHERE id = ?', id)
      sql('INSERT INTO versions VALUES (NULL, ?, ?, ?, 0)', id, stamps.at(-1), params.title)
      sql('UPDATE issues SET title = ? WHERE id = ?', params.title, id)
    },
    path,
  )(...three((number) => ({ title: `Retitled ${'abc'[number - 1]}` })))
  const links = check.related.filter(({ keys }) => keys.change === 'added').map(({ keys }) => keys.link)
  expect(links.map(({ is_first }) => is_first)).toEqual(['1', '0'])
})
