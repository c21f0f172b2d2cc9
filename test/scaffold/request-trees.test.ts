// A check follows a value into whatever the request wraps it in. The first three requests of a case are recorded.
import { describe, expect, test } from 'vitest'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const C = 'CONFIRMED'
const [REFUTED, DOUBT] = [expect.stringMatching(/^REFUTED/), expect.stringMatching(/^UNCERTAIN/)]
const TITLES = ['Order paper', 'Book the hall', 'Renew the lease', 'Nuts & "bolts"', 'Water the plants']
const TEAMS = table('teams', 'name TEXT', 5, "10 + n, 'Team ' || n")
const TASKS = TEAMS + table('tasks', 'team_id INTEGER REFERENCES teams, title TEXT')
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')

describe('values inside a text', () => {
  const inline = (team, title) =>
    `mutation { addTask(input: {teamId: ${team}, title: ${JSON.stringify(title)}}) { id } }`
  /** The app reads what the test meant from the query string's twin, a cookie, so that it needs no parser. */
  const meant = (request, team, title) => ({
    ...request,
    headers: { ...request.headers, cookie: encodeURIComponent(JSON.stringify([team, title])) },
  })
  const handle = ({ headers, bug }, sql) => {
    const [team, title] = JSON.parse(decodeURIComponent(headers.cookie))
    sql('INSERT INTO tasks VALUES (NULL, ?, ?)', bug ? 11 : team, title)
  }

  test.each([
    ['GraphQL', (team, title) => ({ json: { query: inline(team, title) } })],
    ['the arguments of a call', (team, title) => ({ json: { call: 'add', params: [team, title, true] } })],
    [
      'XML-RPC',
      (team, title) => ({
        text: `<params><param><int>${team}</int></param><param><string>${escaped(title)}</string></param></params>`,
      }),
    ],
    [
      'JSON in a form',
      (team, title) => ({ form: { payload: JSON.stringify({ team: { id: team }, title }) } }),
    ],
    [
      'XML',
      (team, title) => ({
        text: `<a:add xmlns:a="urn:a" team="${team}"><title>${escaped(title)}</title></a:add>`,
      }),
    ],
    [
      'a list of names and values',
      (team, title) => ({
        json: {
          fields: [
            { name: 'team', value: team },
            { name: 'title', value: title },
          ][team % 2 ? 'slice' : 'reverse'](),
        },
      }),
    ],
  ])('%s', async (_, save) => {
    const requests = TITLES.map((title, at) => bad(meant(save(11 + at, title), 11 + at, title), at === 4))
    expect(await judged(TASKS, handle, requests)).toEqual([C, REFUTED])
  })

  test('a mutation is the same with variables or an alias, and another is not', async () => {
    const app = await smallApp(TASKS, handle)
    const call = (json, team = 14, title = `Task of ${JSON.stringify(json).length} bytes`) =>
      meant({ json }, team, title)
    const check = await app.generate(
      ...[11, 12, 13].map((team, at) => call({ query: inline(team, TITLES[at]) }, team, TITLES[at])),
    )
    const query = 'mutation Add($in: TaskInput!) { made: addTask(input: $in) { id title } }'
    const items = await check.live(
      call({ query, operationName: 'Add', variables: { in: { teamId: 14, title: 'Sweep' } } }, 14, 'Sweep'),
      call({ query, variables: { in: { teamId: 14, title: 'Dust' }, due: 'today' } }, 14, 'Dust'),
      call({ query: inline(14, 'Mop').replace('addTask', 'addBoard') }, 14, 'Mop'),
    )
    expect(outcomes(items)).toEqual([C, 'UNCERTAIN value-unaccounted', 'UNCERTAIN no-route'])
  })
})

const ORDERS =
  table('orders', 'ref TEXT') + table('lines', 'order_id INTEGER REFERENCES orders, sku TEXT, cents INTEGER')

describe('rows of a form, or of XML', () => {
  const SKUS = ['KETTLE', 'TRAY', 'SIEVE', 'WHISK', 'LADLE', 'GRATER', 'TONGS', 'PEELER', 'FUNNEL', 'TIMER']
  const linesOf = (at) =>
    SKUS.slice(at, at + [2, 2, 2, 1, 3, 3][at]).map((sku) => [sku, `${sku.length + at}.50`])
  const asForm =
    (nameOf, spare = []) =>
    (ref, lines) => ({
      form: [
        ['ref', ref],
        ...[...lines, ...spare].flatMap(([sku, price], n) => [
          [nameOf(n, 'sku'), sku],
          [nameOf(n, 'price'), price],
        ]),
      ],
    })

  test.each([
    ['numbered, with a spare one left empty', asForm((n, key) => `lines-${n}-${key}`, [['', '']])],
    ['in brackets', asForm((n, key) => `order[lines_attributes][${1700 + 3 * n}][${key}]`)],
    ['with the number last', asForm((n, key) => `${key}_${n + 1}`)],
    [
      'as repeated elements',
      (ref, lines) => ({
        text: `<order><ref>${ref}</ref>${lines.map(([sku, price]) => `<line><sku>${sku}</sku><price>${price}</price></line>`).join('')}</order>`,
      }),
    ],
  ])('%s', async (_, save) => {
    const handle = ({ text, bug }, sql) => {
      const at = Number(/PO-(\d)/.exec(text)[1])
      const order = sql('INSERT INTO orders VALUES (NULL, ?)', `PO-${at}77`)
      for (const [sku, price] of linesOf(at).slice(0, bug ? 2 : 9))
        sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', order, sku, price * 100)
    }
    const requests = [0, 1, 2, 3, 4, 5].map((at) => bad(save(`PO-${at}77`, linesOf(at)), at === 5))
    expect(await judged(ORDERS, handle, requests)).toEqual([C, C, REFUTED])
  })
})

test.each([
  [['0'], ['0', '1']],
  [['false'], ['true', 'false']],
])('a checkbox with a hidden twin: %j or %j', async (off, on) => {
  const handle = ({ form, bug }, sql) =>
    sql(
      'INSERT INTO tasks VALUES (NULL, ?, ?)',
      form.get('title'),
      Number(!bug && form.getAll('task[done]').length > 1),
    )
  const requests = [on, off, on, off, on].map((values, at) =>
    bad({ form: [['title', TITLES[at]], ...values.map((value) => ['task[done]', value])] }, at === 4),
  )
  expect(await judged(table('tasks', 'title TEXT, done BOOLEAN'), handle, requests)).toEqual([C, REFUTED])
})

const CONTACTS = table('contacts', 'city TEXT, role TEXT', 19, "40 + n, 'Town ' || n, 'Role ' || n")

test("a JSON Patch is read by each operation's path", async () => {
  const handle = ({ path, json, bug }, sql) => {
    for (const [at, op] of json.entries())
      sql(
        `UPDATE contacts SET ${bug ? ['city', 'role'][at] : op.path.slice(1)} = ? WHERE id = ?`,
        op.value ?? null,
        path.slice(3),
      )
  }
  const patch = (id, fields) => ({
    method: 'PATCH',
    path: `/c/${id}`,
    json: Object.entries(fields).map(([name, value]) => ({
      op: value ? 'replace' : 'remove',
      path: `/${name}`,
      value,
    })),
  })
  const requests = [
    ...['Bergen', 'Porto', 'Ghent'].map((city, at) => patch(41 + at, { city, role: TITLES[at] })),
    patch(45, { role: 'Welder', city: 'Split' }),
    patch(46, { role: undefined, city: 'Turku' }),
    bad(patch(47, { role: 'Florist', city: 'Cork' })),
  ]
  expect(await judged(CONTACTS, handle, requests)).toEqual([C, C, REFUTED])
})

describe('a list of records', () => {
  const LISTS = [[41, 42], [43, 44, 45], [46, 47], [48], [49, 50, 51, 52], [53, 54]]
  test.each([
    ['edited by a form', (ids, role) => ({ form: [...ids.map((id) => ['ids[]', id]), ['role', role]] })],
    ['edited by a filter', (ids, role) => ({ method: 'PATCH', path: `/c?id=in.(${ids})`, json: { role } })],
    ['edited one by one', (ids, role) => ({ json: ids.map((id) => ({ id, role: `${role} ${id * 3}` })) })],
    ['removed', (ids) => ({ method: 'DELETE', path: `/c?ids=${ids}` })],
  ])('%s', async (_, save) => {
    const handle = ({ json, form, query, bug }, sql) => {
      const ids = String(query.get('id') ?? query.get('ids') ?? form.getAll('ids[]')).match(/\d+/g)
      const edits = Array.isArray(json)
        ? json
        : ids.map((id) => ({ id, role: json?.role ?? form.get('role') }))
      for (const { id, role } of edits.slice(0, bug ? 1 : 9))
        if (role) sql('UPDATE contacts SET role = ? WHERE id = ?', role, id)
        else sql('DELETE FROM contacts WHERE id = ?', id)
    }
    const requests = LISTS.map((ids, at) => bad(save(ids, TITLES[at % 5]), at === 5))
    expect(await judged(CONTACTS, handle, requests)).toEqual([C, C, REFUTED])
  })
})

describe('a sent document', () => {
  const ACCOUNTS = table(
    'accounts',
    'name TEXT, prefs TEXT',
    9,
    `40 + n, 'Desk ' || n, json_object('theme', 'plain', 'size', n)`,
  )
  const PREFS = [
    { theme: 'night' },
    { size: 40 },
    { lang: 'de', theme: 'sea' },
    { 'a.b': [1, 2] },
    { lang: 'fr' },
  ]

  test('is stored whole, whatever its keys', async () => {
    const handle = ({ json, bug }, sql) =>
      sql('INSERT INTO accounts VALUES (NULL, ?, ?)', json.name, JSON.stringify(bug ? {} : json.prefs))
    const requests = PREFS.map((prefs, at) => bad({ json: { name: TITLES[at], prefs } }, at === 4))
    expect(await judged(ACCOUNTS, handle, requests)).toEqual([C, REFUTED])
  })

  test('is merged in, and no recording says what null does', async () => {
    const handle = ({ path, json, bug }, sql) =>
      sql(
        `UPDATE accounts SET prefs = json_patch(${bug ? "'{}'" : 'prefs'}, ?) WHERE id = ?`,
        JSON.stringify(json.prefs),
        path.slice(3),
      )
    const requests = [...PREFS, { size: null }].map((prefs, at) =>
      bad({ path: `/a/${41 + at}`, json: { prefs } }, at === 4),
    )
    expect(await judged(ACCOUNTS, handle, requests)).toEqual([C, REFUTED, DOUBT])
  })
})

describe('words that a form sends', () => {
  const WORDS = ['red', 'blue', 'green', 'amber', 'teal', 'plum', 'sand']
  const lists = [2, 3, 2, 1, 3].map((length, at) => WORDS.slice(at, at + length))

  test('in one field are looked up one by one', async () => {
    const schema =
      table('tasks', 'title TEXT') +
      table('tags', 'name TEXT') +
      `INSERT INTO tags VALUES ${WORDS.map((word, at) => `(${70 + at}, '${word}')`).join()};` +
      table('taggings', 'task_id INTEGER REFERENCES tasks, tag_id INTEGER REFERENCES tags')
    const handle = ({ form, bug }, sql) => {
      const task = sql('INSERT INTO tasks VALUES (NULL, ?)', form.get('title'))
      for (const word of form.get('tags').split(', ').slice(Number(bug)))
        sql('INSERT INTO taggings VALUES (NULL, ?, ?)', task, 70 + WORDS.indexOf(word))
    }
    const requests = lists.map((words, at) =>
      bad({ form: { title: TITLES[at], tags: words.join(', ') } }, at === 4),
    )
    expect(await judged(schema, handle, requests)).toEqual([C, REFUTED])
  })

  test('in a field each are a list, even if there is one', async () => {
    const handle = ({ form, bug }, sql) =>
      sql(
        'INSERT INTO tasks VALUES (NULL, ?, ?)',
        form.get('title'),
        JSON.stringify(form.getAll('tags').slice(Number(bug))),
      )
    const requests = lists.map((words, at) =>
      bad({ form: [['title', TITLES[at]], ...words.map((word) => ['tags', word])] }, at === 4),
    )
    expect(await judged(table('tasks', 'title TEXT, tags TEXT'), handle, requests)).toEqual([C, REFUTED])
  })
})
