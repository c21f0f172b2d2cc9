// A write may put a value in a second place: a token in a mail, a figure in a log, the start of a text in an excerpt.
import { createHash, randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bad, judged, outcomes, smallApp, table } from './small-app.js'

const [C, R, UNDECIDED] = ['CONFIRMED', expect.stringMatching(/^REFUTED/), 'UNCERTAIN pin-differs']
const NAMES = ['North Timber', 'The Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill']
const named = NAMES.map((name) => ({ json: { name } }))
const hex = (bytes) => randomBytes(bytes).toString('hex')
const sha256 = (text) => createHash('sha256').update(text).digest('hex')
const recorded = ({ dirs }) => dirs.map((dir) => readFileSync(join(dir, 'database.json'), 'utf8'))

test.each([
  ['at the end of a mail', (name, token) => `${name}\nJoin at https://a.example/i/${token}`],
  ['inside a mail', (name, token) => `Open https://a.example/join?token=${token}&via=mail for ${name}.`],
  ['in a job', (name, token) => JSON.stringify({ name, token })],
])('a token %s is the one whose digest is stored', async (_, body) => {
  const schema =
    table('invites', 'name TEXT, token_digest TEXT') +
    table('mails', 'invite_id INTEGER REFERENCES invites, body TEXT')
  const made = []
  const app = await smallApp(schema, ({ json: { name }, bug }, sql) => {
    made.push(bug === 'old' ? made[0] : hex(16))
    const id = sql('INSERT INTO invites VALUES (NULL, ?, ?)', name, sha256(made.at(-1)))
    sql('INSERT INTO mails VALUES (NULL, ?, ?)', id, body(name, bug === 'other' ? hex(16) : made.at(-1)))
  })
  const check = await app.generate(...named.slice(0, 3))
  expect(check.questions).toEqual([])
  for (const [at, token] of made.entries())
    expect(recorded(check)[at]).not.toMatch(new RegExp(`${token}|${sha256(token)}`))
  const items = await check.live(named[3], bad(named[4], 'other'), bad(named[5], 'old'))
  expect(outcomes(items)).toEqual([C, UNDECIDED, expect.not.stringContaining(C)])
})

test("a masked key keeps its prefix, and a passphrase's words stay hidden", async () => {
  const made = []
  const schema =
    table('clients', 'name TEXT, api_key TEXT') +
    table('logins', 'password TEXT', 1, "NULL, 'correct-horse-battery-staple-in-1999'")
  const app = await smallApp(schema, ({ json, bug }, sql) => {
    made.push(hex(16))
    sql('INSERT INTO clients VALUES (NULL, ?, ?)', json.name, `pk_${bug ? 'test' : 'live'}_${made.at(-1)}`)
  })
  const check = await app.generate(...named.slice(0, 3))
  expect(recorded(check).join()).not.toMatch(new RegExp([...made, 'correct-'].join('|')))
  expect(outcomes(await check.live(named[3], bad(named[4])))).toEqual([C, UNDECIDED])
})

test("a log's line gives the new balance", async () => {
  const schema =
    table('wallets', 'balance INTEGER', 9, 'n, 9000 + 711 * n') +
    table('moves', 'wallet_id INTEGER REFERENCES wallets, amount INTEGER, memo TEXT') +
    table('logs', 'move_id INTEGER REFERENCES moves, line TEXT')
  const handle = ({ json: { wallet_id, amount, memo }, bug }, sql) => {
    sql('UPDATE wallets SET balance = balance + ? WHERE id = ?', amount, wallet_id)
    const id = sql('INSERT INTO moves VALUES (NULL, ?, ?, ?)', wallet_id, amount, memo)
    const balance = 9000 + 711 * wallet_id + (bug ? 0 : amount)
    sql('INSERT INTO logs VALUES (NULL, ?, ?)', id, `req=${hex(8)} amount=${amount} balance=${balance}`)
  }
  const moves = NAMES.map((memo, at) => ({ json: { wallet_id: 4 + at, amount: 2210 + 313 * at, memo } }))
  expect(await judged(schema, handle, [...moves.slice(0, 4), bad(moves[4])])).toEqual([
    C,
    expect.stringMatching(/^UNCERTAIN/),
  ])
})

test.each([1, -1])("a log's line gives how far a price moved, with the sign %i", async (sign) => {
  const schema =
    table('products', 'price INTEGER', 9, 'n, 1200 + 137 * n') +
    table('logs', 'product_id INTEGER REFERENCES products, line TEXT')
  const handle = ({ json: { id, price }, bug }, sql) => {
    sql('UPDATE products SET price = ? WHERE id = ?', price, id)
    const by = (price - 1200 - 137 * id) * (bug ? -sign : sign)
    sql(
      'INSERT INTO logs VALUES (NULL, ?, ?)',
      id,
      `req=${hex(8)} now ${price} (${by}) took ${id ** 3 % 7}ms`,
    )
  }
  const edits = [4550, 5883, 7216, 7220, 1000, 7531, 900].map((price, at) => ({
    json: { id: 2 + at, price },
  }))
  const found = await judged(schema, handle, [...edits.slice(0, 5), bad(edits[5]), bad(edits[6])])
  expect(found).toEqual([C, C, UNDECIDED, UNDECIDED])
})

const LONG = 'The kiln is open again on Monday, and the rope walk stays shut until the roof has been mended'
const post = (body) => ({ json: { body } })
const posts = NAMES.slice(0, 3).map((name) => post(`${name} is open again`))

test.each([
  ['at a length', (body) => body.slice(0, 60)],
  ['after a word', (body) => (body.length > 60 ? `${body.slice(0, 60).replace(/ \S*$/, '')}…` : body)],
])('an excerpt that is cut %s is not refuted, where no recorded text was that long', async (_, cut) => {
  const handle = ({ json: { body }, bug }, sql) => {
    const row = { excerpt: cut(body), body, ...(bug && { [bug.column]: bug.text }) }
    sql('INSERT INTO posts VALUES (NULL, ?, ?)', row.excerpt, row.body)
  }
  const found = await judged(table('posts', 'excerpt TEXT, body TEXT'), handle, [
    ...posts,
    post('The old mill is open again on Monday morning'),
    post(LONG),
    bad(post(`1 ${LONG}`), { column: 'excerpt', text: 'Another post' }),
    bad(post('The yard is open again'), { column: 'excerpt', text: 'The yard is open' }),
    bad(post('The new mill is open again on Monday morning'), {
      column: 'body',
      text: 'The new mill is open again on Mon',
    }),
  ])
  expect(found).toEqual([C, UNDECIDED, R, R, R])
})

test('so is the start of a text in a notice', async () => {
  const schema = table('posts', 'body TEXT') + table('notices', 'post_id INTEGER REFERENCES posts, line TEXT')
  const handle = ({ json: { body } }, sql) => {
    const id = sql('INSERT INTO posts VALUES (NULL, ?)', body)
    sql('INSERT INTO notices VALUES (NULL, ?, ?)', id, `New post: ${body.slice(0, 60)}`)
  }
  expect(await judged(schema, handle, [...posts, post(LONG)])).toEqual([UNDECIDED])
})

test("a sent number that ran in step with the new ids may be either in a notice's text", async () => {
  const schema =
    table('tasks', 'title TEXT, floor INTEGER', 14, "n, 'Old task ' || n, 3 * n") +
    table('notices', 'task_id INTEGER REFERENCES tasks, link TEXT')
  const handle = ({ json: { title, floor }, bug }, sql) => {
    const id = sql('INSERT INTO tasks VALUES (NULL, ?, ?)', title, floor)
    sql('INSERT INTO notices VALUES (NULL, ?, ?)', id, `/tasks/${bug ? floor : id}/view`)
  }
  const tasks = [15, 16, 17, 4, 5].map((floor, at) => ({ json: { title: NAMES[at], floor } }))
  expect(await judged(schema, handle, [...tasks.slice(0, 4), bad(tasks[4])])).toEqual([UNDECIDED, UNDECIDED])
})

test("the links in older mails lose their tokens, and the save's own link is still followed", async () => {
  const [old, shared] = [`7${hex(15)}`, `7${hex(15)}`]
  const mails = [`Join at https://a.example/i/${old}.`, `{"url":"https:\\/\\/a.example\\/reset\\/${old}"}`]
  const schema =
    table('mails', 'body TEXT') +
    table('links', 'name TEXT, url TEXT', 1, `n, 'Old', 'https://a.example/d/${shared}'`) +
    mails.map((body) => `INSERT INTO mails VALUES (NULL, '${body}');`).join('')
  const app = await smallApp(schema, ({ json: { name } }, sql) => {
    sql('INSERT INTO links SELECT NULL, ?, url FROM links WHERE id = 1', name)
  })
  const check = await app.generate(...named.slice(0, 3))
  expect(recorded(check).join()).toContain('Join at https://a.example/i/<secret>')
  expect(recorded(check).join()).not.toContain(old)
  expect(outcomes(await check.live(named[3]))).toEqual([C])
})

/** A ticket's field is edited, and a note says from what to what. A `bug` is `swap` or `same`. */
function noted(column, word, oldValue, values) {
  const schema =
    table('agents', 'name TEXT', 9, "n, 'Agent ' || char(74 + n) || 'son'") +
    table(
      'tickets',
      'subject TEXT, state TEXT, agent_id INTEGER REFERENCES agents',
      20,
      "n, 'Subject ' || (100 + 7 * n), iif(n % 2, 'pending', 'in_review'), 1 + n % 3",
    ) +
    table('notes', 'ticket_id INTEGER REFERENCES tickets, text TEXT')
  const handle = ({ path, json, bug }, sql) => {
    const id = Number(path.split('/')[2])
    const [old, now] = [oldValue(id), json[column]].map(word)
    const [from, to] = { swap: [now, old], same: [now, now] }[bug] ?? [old, now]
    sql(`UPDATE tickets SET ${column} = ? WHERE id = ?`, json[column], id)
    sql(
      'INSERT INTO notes VALUES (NULL, ?, ?)',
      id,
      `Subject ${100 + 7 * id} went from ${from} to ${to}. Ref ${hex(6)}`,
    )
  }
  const [a, b, c, good, swap, same] = values.map((value, at) => ({
    method: 'PATCH',
    path: `/tickets/${at + 11}`,
    json: { [column]: value },
  }))
  return judged(schema, handle, [a, b, c, good, bad(swap, 'swap'), bad(same, 'same')])
}

test('a note gives the old state and the new one by their labels', async () => {
  const label = (code) => code[0].toUpperCase() + code.slice(1).replace('_', ' ')
  const states = ['solved', 'on_hold', 'escalated', 'on_hold', 'solved', 'escalated']
  expect(await noted('state', label, (id) => (id % 2 ? 'pending' : 'in_review'), states)).toEqual([
    C,
    UNDECIDED,
    UNDECIDED,
  ])
})

test('a note names the former assignee', async () => {
  const name = (id) => `Agent ${String.fromCharCode(74 + id)}son`
  expect(await noted('agent_id', name, (id) => 1 + (id % 3), [5, 8, 6, 7, 9, 4])).toEqual([
    C,
    UNDECIDED,
    UNDECIDED,
  ])
})

test('a log that names each changed field by its label covers no edit of another field', async () => {
  const schema =
    table('students', 'last_name TEXT, phone TEXT', 9, "n, 'Name ' || n, '555-010' || n") +
    table('log', 'student_id INTEGER REFERENCES students, message TEXT')
  const handle = ({ path, form }, sql) => {
    const id = Number(path.split('/')[2])
    sql(
      'UPDATE students SET last_name = ?, phone = ? WHERE id = ?',
      form.get('last_name'),
      form.get('phone'),
      id,
    )
    sql('INSERT INTO log VALUES (NULL, ?, ?)', id, '[{"changed": {"fields": ["Last name"]}}]')
  }
  const edits = NAMES.slice(0, 5).map((last_name, at) => ({
    path: `/students/${at + 4}`,
    form: { last_name, phone: at < 4 ? `555-010${at + 4}` : '555-0199' },
  }))
  expect(await judged(schema, handle, edits)).toEqual([C, UNDECIDED])
})
