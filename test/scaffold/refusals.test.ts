// Some apps refuse a write with a status of success. That is no lost write.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const TITLES = ['Order paper', 'Book the hall', 'Renew the lease', 'Call the plumber', 'Water the plants']
const asJson = (title) => ({ json: { title } })
const mutation = (title) => ({
  json: { query: 'mutation ($title: String) { add(title: $title) { id userErrors } }', variables: { title } },
})
const added = { body: { data: { add: { id: 1, userErrors: [] } } } }

test.each([
  ['a form that is shown again', (title) => ({ form: { title } }), { status: 303 }, { status: 200 }],
  ['a flag', asJson, { body: { success: true } }, { body: { success: false } }],
  ["an RPC's error", asJson, { body: { id: 1, result: 7 } }, { body: { id: 1, error: { code: 3 } } }],
  ["GraphQL's errors", mutation, added, { body: { errors: [{ message: 'No' }] } }],
  ['errors as data', mutation, added, { body: { data: { other: { userErrors: ['No'] } } } }],
])('%s', async (_, save, accepted, refused) => {
  const handle = ({ json, form, bug }, sql) => {
    if (!bug) sql('INSERT INTO tasks VALUES (NULL, ?)', (json?.variables ?? json)?.title ?? form.get('title'))
    return bug === 'refused' ? refused : accepted
  }
  const requests = TITLES.map((title, at) => bad(save(title), { 3: 'refused', 4: 'lost' }[at] ?? false))
  expect(await judged(table('tasks', 'title TEXT'), handle, requests)).toEqual([
    'UNCERTAIN app-refused',
    expect.stringMatching(/^REFUTED/),
  ])
})
