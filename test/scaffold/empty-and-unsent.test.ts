// What no recording can show: a cell that was always empty, a box that was never ticked, a record that needed no write.
import { describe, expect, test } from 'vitest'
import { app } from './infer/app.js'
import { bad, judged, smallApp, table } from './small-app.js'

const [C, DOUBT, IDLE] = ['CONFIRMED', 'UNCERTAIN pin-differs', 'UNCERTAIN nothing-happened']
const TEXTS = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door', 'ring twice']
const idOf = (path) => path.split('/')[2]

describe('a cell that was empty before every save', () => {
  const DOCS = table(
    'docs',
    'notes TEXT, data TEXT, hours INTEGER',
    8,
    `10 + n, iif(n > 6, 'Old', NULL), json_object('size', n, 'memo', iif(n > 6, 'Old', '')), iif(n > 6, 5, NULL)`,
  )

  test.each([
    ['a text', 'notes = ?', (at) => TEXTS[at]],
    ["a document's key", "data = json_set(data, '$.memo', ?)", (at) => TEXTS[at]],
    ['a number', 'hours = ?', (at) => 7 + 3 * at],
  ])('%s that holds a value may have to keep it', async (_, set, valueAt) => {
    const infer = app(DOCS, (sql, { id, sent }) => sql(`UPDATE docs SET ${set} WHERE id = ?`, sent, id))
    const save = (id, at) => ({ id, sent: valueAt(at) })
    const { verdict, stops } = await infer(save(11, 0), save(12, 1), save(13, 2))
    expect(await verdict(save(14, 3))).toBe(C)
    expect(await stops(save(18, 4))).toEqual([expect.stringContaining('held a value before')])
  })

  test('the only key of a document may have to keep its text', async () => {
    const schema = table('docs', 'data TEXT', 4, "10 + n, json_object('memo', iif(n = 4, 'Old', ''))")
    const infer = app(schema, (sql, { id, sent }) =>
      sql("UPDATE docs SET data = json_object('memo', ?) WHERE id = ?", sent, id),
    )
    const { verdict } = await infer(...[11, 12, 13].map((id, at) => ({ id, sent: TEXTS[at] })))
    expect(await verdict({ id: 14, sent: TEXTS[3] })).toBe('INDETERMINATE')
  })

  test('a recording that replaces a text settles it', async () => {
    const infer = app(DOCS, (sql, { id, sent }) => sql('UPDATE docs SET notes = ? WHERE id = ?', sent, id))
    const { verdict } = await infer(...[11, 12, 17].map((id, at) => ({ id, sent: TEXTS[at] })))
    expect(await verdict({ id: 18, sent: TEXTS[4] })).toBe(C)
  })

  test.each([
    ['title', 'PUT', false, C],
    ['description', 'PATCH', false, C],
    ['title', 'POST', false, DOUBT],
    ['findings', 'PUT', false, DOUBT],
    ['findings', 'PATCH', false, DOUBT],
    ['findings', 'PUT', true, C],
  ])(
    'a field with the name of the column %s, in a %s, with a history: %s',
    async (name, method, logs, wanted) => {
      const schema = DOCS.replace('notes', name) + table('log', 'doc_id INTEGER REFERENCES docs, entry TEXT')
      const handle = ({ path, json }, sql) => {
        sql(`UPDATE docs SET ${name} = ? WHERE id = ?`, json[name], idOf(path))
        if (logs) sql('INSERT INTO log VALUES (NULL, ?, ?)', idOf(path), json[name])
      }
      const requests = [11, 12, 13, 18].map((id, at) => ({
        method,
        path: `/docs/${id}`,
        json: { [name]: TEXTS[at] },
      }))
      expect(await judged(schema, handle, requests)).toEqual([wanted])
    },
  )
})

describe('a form that sends nothing for a box', () => {
  const PEOPLE = `${table('people', 'name TEXT, newsletter INTEGER, starred INTEGER', 8, "10 + n, 'N' || n, n = 5, n = 6")}
    ${table('teams', 'name TEXT', 2, "50 + n, 'T' || n")}
    ${table('people_teams', 'person_id INTEGER REFERENCES people, team_id INTEGER REFERENCES teams', 1, '1, 17, 51')}`
  const rename = ({ path, form }, sql) =>
    sql('UPDATE people SET name = ? WHERE id = ?', form.get('name'), idOf(path))
  const edit = (id, at, more) => ({ path: `/people/${id}`, form: { name: TEXTS[at], ...more } })

  test('that no recorded record had ticked, or for a list that none had choices in', async () => {
    const requests = [11, 12, 13, 14, 15, 17].map((id, at) => edit(id, at))
    expect(await judged(PEOPLE, rename, requests)).toEqual([C, DOUBT, DOUBT])
  })

  test('that every recording ticked', async () => {
    const handle = (request, sql) => {
      rename(request, sql)
      sql('UPDATE people SET newsletter = 1 WHERE id = ?', idOf(request.path))
    }
    const requests = [11, 12, 13, 14].map((id, at) => edit(id, at, { newsletter: 'on' }))
    const [good, wrong] = await judged(PEOPLE, handle, [...requests, edit(18, 4)])
    expect([good, wrong]).toEqual([C, expect.not.stringContaining(C)])
  })

  test('the recorded page tells a box from any other flag', async () => {
    const page = '<form><input name="name"><input type="checkbox" name="person[newsletter]"></form>'
    const people = await smallApp(PEOPLE, (request, sql) =>
      request.form.size > 0 ? rename(request, sql) : { page },
    )
    const opened = (id, at) => ({ method: 'GET', path: `/people/${id}`, next: () => edit(id, at) })
    const { live } = await people.generate(...[11, 12, 13].map(opened))
    const items = await live(edit(15, 3), edit(16, 4), edit(17, 5))
    expect(items.map(({ final }) => final)).toEqual(['UNCERTAIN', C, C])
  })
})

describe('a correct write that does less, or more, than the recorded ones', () => {
  const TASKS = `${table('tasks', 'title TEXT, done INTEGER, score INTEGER, updated_by INTEGER, updated_at INTEGER', 9, "10 + n, 'Task ' || n, n = 9, 3 * n, 4, 5")}
    ${table('log', 'task_id INTEGER REFERENCES tasks, what TEXT')}`
  const edits = [11, 12, 13, 14].map((id, at) => ({ path: `/tasks/${id}`, json: { title: TEXTS[at] } }))
  const same = { path: '/tasks/15', json: { title: 'Task 5' } }

  test('an edit that changes nothing leaves no trace', async () => {
    const handle = ({ path, json: { title }, bug }, sql) =>
      bug ||
      sql('UPDATE tasks SET title = ?, updated_by = 1 WHERE id = ? AND title <> ?', title, idOf(path), title)
    const schema =
      table('users', 'name TEXT', 4, "n, 'U' || n") +
      TASKS.replace('updated_by INTEGER', 'updated_by INTEGER REFERENCES users')
    const lost = bad({ ...edits[0], path: '/tasks/16' })
    expect(await judged(schema, handle, [...edits, same, lost])).toEqual([C, IDLE, 'REFUTED record-missing'])
  })

  test('an edit that changes nothing is stamped, and has no history', async () => {
    const handle = ({ path, json: { title }, bug }, sql) => {
      if (!bug)
        sql(
          'INSERT INTO log SELECT NULL, id, ? FROM tasks WHERE id = ? AND title <> ?',
          title,
          idOf(path),
          title,
        )
      sql('UPDATE tasks SET title = ?, updated_at = unixepoch() WHERE id = ?', title, idOf(path))
    }
    const unlogged = bad({ ...edits[0], path: '/tasks/16' })
    expect(await judged(TASKS, handle, [...edits, same, unlogged])).toEqual([
      C,
      IDLE,
      'REFUTED related-missing',
    ])
  })

  test('a bulk close skips a row that is closed', async () => {
    const infer = app(TASKS, (sql, { ids }) => {
      for (const id of ids.filter((one) => !sql('SELECT done FROM tasks WHERE id = ?', one).done)) {
        sql('UPDATE tasks SET done = 1 WHERE id = ?', id)
        sql("INSERT INTO log VALUES (NULL, ?, 'closed')", id)
      }
    })
    const { verdict } = await infer({ ids: [11, 12] }, { ids: [13] }, { ids: [14, 15] })
    expect([await verdict({ ids: [16] }), await verdict({ ids: [17, 19] })]).toEqual([C, 'INDETERMINATE'])
  })

  test('a second vote counts for nothing', async () => {
    const schema =
      TASKS +
      table('users', 'name TEXT', 4, "n, 'U' || n") +
      table(
        'votes',
        'task_id INTEGER REFERENCES tasks, user_id INTEGER REFERENCES users',
        6,
        'n, 17 + n % 2, 1 + (n - 1) / 2',
      )
    const infer = app(
      schema,
      (sql, { task_id: id }) => {
        if (sql('SELECT 1 FROM votes WHERE task_id = ? AND user_id = 1', id)) return
        sql('INSERT INTO votes VALUES (NULL, ?, 1)', id)
        sql('UPDATE tasks SET score = score + 1 WHERE id = ?', id)
      },
      { task_id: 'tasks' },
    )
    const vote = (id) => ({ task_id: id, actor: '1' })
    const { verdict } = await infer(vote(11), vote(12), vote(14))
    expect([await verdict(vote(15)), await verdict(vote(17))]).toEqual([C, 'INDETERMINATE'])
  })

  test('a deletion finds its row gone', async () => {
    const infer = app(TASKS, (sql, { id }) => sql('DELETE FROM tasks WHERE id = ?', id))
    const { verdict } = await infer({ id: 11 }, { id: 12 }, { id: 13 })
    expect(await verdict({ id: 11 })).toBe('INDETERMINATE')
    expect(await verdict({ id: 11 }, 'DELETE FROM tasks WHERE id = 14')).toBe('REFUTED')
  })

  test('an upsert that was recorded only as updates adds its row', async () => {
    const schema = table('settings', 'name TEXT UNIQUE, value TEXT', 5, "n, 'key_' || char(96 + n), 'Old'")
    const infer = app(schema, (sql, { name, value }) =>
      sql(
        'INSERT INTO settings VALUES (NULL, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value',
        name,
        value,
      ),
    )
    const put = (letter, at) => ({ name: `key_${letter}`, value: TEXTS[at] })
    const { verdict } = await infer(...['a', 'b', 'c'].map(put))
    expect(await verdict(put('z', 4))).toBe('INDETERMINATE')
    expect(await verdict(put('y', 5), "UPDATE settings SET name = 'key_x' WHERE name = 'key_y'")).toBe(
      'REFUTED',
    )
  })

  test.each([
    ['priced_at', DOUBT],
    ['updated_at', expect.stringMatching(/^REFUTED/)],
  ])('an order that is stamped in %s gets a new total', async (stamp, wanted) => {
    const schema = table(
      'orders',
      `note TEXT, total INTEGER, ${stamp} INTEGER`,
      6,
      "10 + n, 'Old', 990 * n, 5",
    )
    const handle = ({ path, json }, sql) =>
      sql(
        `UPDATE orders SET note = ?, total = total + 70 * (id = 15), ${stamp} = unixepoch() WHERE id = ?`,
        json.note,
        idOf(path),
      )
    const requests = [11, 12, 13, 14, 15].map((id, at) => ({
      path: `/orders/${id}`,
      json: { note: TEXTS[at] },
    }))
    expect(await judged(schema, handle, requests)).toEqual([C, wanted])
  })
})
