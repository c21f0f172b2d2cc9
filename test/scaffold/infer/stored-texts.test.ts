// A write may describe itself in a snapshot, a mail or a job.
import { expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works']

test('a snapshot whose member was always null covers no record that has that cell filled', async () => {
  const schema =
    table('contacts', 'name TEXT, phone TEXT', 20, "n, 'Contact ' || n, iif(n > 10, '555-01' || n, NULL)") +
    table('versions', 'contact_id INTEGER REFERENCES contacts, object TEXT')
  const infer = app(schema, (sql, { id, name }) => {
    const old = sql('SELECT * FROM contacts WHERE id = ?', id)
    sql('UPDATE contacts SET name = ? WHERE id = ?', name, id)
    sql('INSERT INTO versions VALUES (NULL, ?, ?)', id, JSON.stringify({ ...old, phone: null }))
  })
  const check = await infer(...NAMES.map((name, at) => ({ id: 4 + 2 * at, name })))
  const verdicts = [
    await check.verdict({ id: 9, name: 'Old Mill' }),
    await check.verdict({ id: 14, name: 'Dry Dock' }),
  ]
  expect(verdicts).toEqual(['CONFIRMED', 'INDETERMINATE'])
})

const job = (data) => JSON.stringify({ job: 'Ship', data })

test.each([
  [
    'a mail with each quantity',
    (id, { note, amounts }) => `Order ${id}: ${note}\n${amounts.map((one) => `${one} pieces`).join('\n')}`,
  ],
  [
    'a mail with each name',
    (id, { note, articles }) =>
      `Order ${id}: ${note}\n${articles.map((one) => `Article no${one}`).join('\n')}`,
  ],
  [
    "a job's nested lines",
    (id, { amounts }) => job({ order_id: id, lines: amounts.map((amount) => ({ amount })) }),
  ],
  [
    "a job's nested time",
    (id, { due }) => job({ order_id: id, at: new Date(Date.parse(due) - 864e5).toISOString() }),
  ],
])('%s is an open question', async (name, text) => {
  const isMail = name.includes('mail')
  const schema =
    table('articles', 'name TEXT', 30, "n, 'Article no' || n") +
    table('orders', 'note TEXT, due TEXT', 40, "n, 'Old ' || n, NULL") +
    table(
      'lines',
      'order_id INTEGER REFERENCES orders, article_id INTEGER REFERENCES articles, amount INTEGER',
    ) +
    table('outbox', isMail ? 'order_id INTEGER REFERENCES orders, body TEXT' : 'queue TEXT, body TEXT')
  const infer = app(schema, (sql, sent) => {
    const id = sql('INSERT INTO orders VALUES (NULL, ?, ?)', sent.note, sent.due)
    for (const [at, article] of sent.articles.entries())
      sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, article, sent.amounts[at])
    sql('INSERT INTO outbox VALUES (NULL, ?, ?)', isMail ? id : 'default', text(id, sent))
  })
  const orders = NAMES.map((note, at) => ({
    note,
    due: `2031-0${2 + 2 * at}-1${at}T1${at}:30:00.000Z`,
    articles: [11 + at, 21 + at, 17].slice(0, 2 + (at % 2)),
    amounts: [3 + at, 7 + at, 2].slice(0, 2 + (at % 2)),
  }))
  const { accounts, misses } = await infer(...orders)
  expect([...accounts.questions.map((one) => one.name), ...misses].join()).toContain('outbox')
})
