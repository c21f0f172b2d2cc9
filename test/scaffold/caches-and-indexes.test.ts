// What a wiki does beside a save: it draws random numbers, fills a cache, queues jobs and indexes words.
import { createHash, randomBytes } from 'node:crypto'
import { deflateRawSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { bad, judged, smallApp, table } from './small-app.js'

const [C, REFUTED, DOUBT] = [
  'CONFIRMED',
  expect.stringMatching(/^REFUTED/),
  expect.stringMatching(/^UNCERTAIN/),
]
const NAMES = ['Timber', 'Kiln', 'Salt', 'Rope', 'Iron', 'Flour', 'Copper', 'Linen', 'Amber', 'Slate']
const saves = NAMES.map((name, at) => ({
  json: { title: `${name} yard`, body: `The café sells ${name}, see [[Topic:${NAMES[9 - at]} trade]] now.` },
}))
/** The three recordings, a correct write, and a write with each bug. */
const withBugs = (...bugs) => [...saves.slice(0, 4), ...bugs.map((bug, at) => bad(saves[4 + at], bug))]
const PAGES = table('pages', 'title TEXT, body TEXT', 40, "n, 'Page ' || n, 'Text ' || n")
const addPage = (sql, { title, body }) => sql('INSERT INTO pages (title, body) VALUES (?, ?)', title, body)
const drawn = (n) => createHash('md5').update(`${n}`).digest().readUInt32BE() >>> 1
const questionsOf = async (schema, handle) =>
  (await (await smallApp(schema, handle)).generate(...saves.slice(0, 3))).questions

function lottery(valueOf) {
  const rows = Array.from({ length: 30 }, (_, n) => `('Page ${n}', 'Text ${n}', ${valueOf(n)})`)
  const schema = `${table('pages', 'title TEXT, body TEXT, pick INTEGER')}
    INSERT INTO pages (title, body, pick) VALUES ${rows.join()}`
  let n = 30
  const handle = ({ json: { title, body }, bug }, sql) => {
    sql('INSERT INTO pages (title, body, pick) VALUES (?, ?, ?)', title, body, bug ?? valueOf(n++))
  }
  return [schema, handle]
}

test('a random number must be drawn, and lie in its range', async () => {
  expect(await judged(...lottery(drawn), withBugs(0, 2 ** 31, 1, drawn(7)))).toEqual([
    C,
    REFUTED,
    REFUTED,
    DOUBT,
    DOUBT,
  ])
})

test('a checksum is not taken for a random number', async () => {
  const [schema, handle] = lottery(drawn)
  const renamed = (text) => text.replaceAll('pick', 'checksum')
  const save = (request, sql) => handle(request, (text, ...values) => sql(renamed(text), ...values))
  expect(await questionsOf(renamed(schema), save)).toContain('pages.checksum')
})

test.each([
  ['crowd at the low end', (n) => Math.floor(drawn(n) / (1 + n * 9))],
  ['rise from row to row', (n) => n * 61_234_567 + (drawn(n) % 99_999) + 1_000_001],
  ['are round', (n) => drawn(n) - (drawn(n) % 10_000)],
])('numbers that %s are not taken for random', async (_, valueOf) => {
  expect(await questionsOf(...lottery(valueOf))).toContain('pages.pick')
})

const padded = (text) =>
  text
    .toLowerCase()
    .replace('é', 'u8c3a9')
    .match(/\w+/g)
    .map((word) => (word.length < 4 ? `${word}u800` : word))
    .join(' ')

test("an index's row is renewed with the words of the text", async () => {
  const schema = `${PAGES} CREATE TABLE search (page_id INTEGER, words TEXT);
    INSERT INTO search SELECT id, lower(body) FROM pages`
  const handle = ({ json: { id, body }, bug }, sql) => {
    sql('UPDATE pages SET body = ? WHERE id = ?', bug === 'only indexed' ? padded(body) : body, id)
    if (bug !== 'old row stays') sql('DELETE FROM search WHERE page_id = ?', id)
    if (bug === 'another goes') sql('DELETE FROM search WHERE page_id = 1')
    const text = { 'other word': body.replace('sells', 'buys'), 'one more': `${body} Sold` }[bug] ?? body
    sql('INSERT INTO search VALUES (?, ?)', id, padded(text))
  }
  const edits = withBugs('other word', 'one more', 'only indexed', 'old row stays', 'another goes').map(
    (save, at) => ({ ...save, json: { id: 11 + 3 * at, body: save.json.body } }),
  )
  expect(await judged(schema, handle, edits)).toEqual([C, DOUBT, DOUBT, REFUTED, REFUTED, REFUTED])
})

test('an index holds the words in the recorded case, and a foreign word by its own bytes', async () => {
  const handle = ({ json, bug }, sql) => {
    const words = { raw: json.body, junk: 'undefined' }[bug] ?? padded(json.body)
    sql('INSERT INTO search (page_id, words) VALUES (?, ?)', addPage(sql, json), words)
  }
  const foreign = bad({ json: { title: 'Far yard', body: '東京都' } }, 'junk')
  const schema = PAGES + table('search', 'page_id INTEGER, words TEXT')
  expect(await judged(schema, handle, [...withBugs('raw'), foreign])).toEqual([C, DOUBT, DOUBT])
})

test('words that the app joins with marks of its own are no index', async () => {
  const handle = ({ json }, sql) => {
    const path = `/${json.title.toLowerCase().replace(' ', '/')}`
    sql('INSERT INTO aliases (page_id, path) VALUES (?, ?)', addPage(sql, json), path)
  }
  const shop = await smallApp(PAGES + table('aliases', 'page_id INTEGER, path TEXT'), handle)
  expect((await shop.generate(...saves.slice(0, 3))).text).not.toContain('{words:')
})

test('a name that only a space ends is one word', async () => {
  const handle = ({ json }, sql) => {
    sql('INSERT INTO tags (page_id, name) VALUES (?, ?)', addPage(sql, json), /#(\S+)/.exec(json.body)[1])
  }
  const tagged = [
    'Buy #timber now',
    'Fire the #kilns at noon',
    'More #salt here',
    'A #rope too',
    'See #iron, then go',
  ]
  const requests = tagged.map((body, at) => ({ json: { title: NAMES[9 - at], body } }))
  expect(await judged(PAGES + table('tags', 'page_id INTEGER, name TEXT'), handle, requests)).toEqual([
    C,
    DOUBT,
  ])
})

test('a text whose words alone are kept is not taken to be stored', async () => {
  const shop = await smallApp(PAGES + table('search', 'page_id INTEGER, words TEXT'), ({ json }, sql) => {
    sql(
      'INSERT INTO search (page_id, words) VALUES (?, ?)',
      addPage(sql, { ...json, body: '' }),
      padded(json.body),
    )
  })
  const { text } = await shop.generate(...saves.slice(0, 3))
  expect(text).toContain('no stored row shows the sent value body')
})

test('a name that the text marks is followed into its row', async () => {
  const handle = ({ json, bug }, sql) => {
    const topic = /Topic:(.*?)]/.exec(json.body)[1].replace(' ', '_')
    sql(
      'INSERT INTO topics (page_id, name) VALUES (?, ?)',
      addPage(sql, json),
      bug ? topic.slice(0, -6) : topic,
    )
  }
  const twice = { json: { title: 'Two', body: 'See [[Topic:Wax trade]] and [[Topic:Tar trade]].' } }
  const schema = PAGES + table('topics', 'page_id INTEGER, name TEXT')
  expect(await judged(schema, handle, [...withBugs(true), twice])).toEqual([C, REFUTED, DOUBT])
})

test('the size and the hash of a composed text follow from it', async () => {
  const schema = `${PAGES} ${table('stubs', 'page_id INTEGER, line TEXT, digest TEXT')}
    ${table('sizes', 'page_id INTEGER, size INTEGER')}`
  const handle = ({ json, bug }, sql) => {
    const [pageId, line] = [addPage(sql, json), `#GO [[${json.title}]]`]
    const digest = createHash('md5')
      .update(bug === 'hash' ? json.body : line)
      .digest('hex')
    sql('INSERT INTO stubs (page_id, line, digest) VALUES (?, ?, ?)', pageId, line, digest)
    sql('INSERT INTO sizes (page_id, size) VALUES (?, ?)', pageId, line.length + Number(bug === 'size'))
  }
  expect(await judged(schema, handle, withBugs('hash', 'size'))).toEqual([C, REFUTED, REFUTED])
})

function cached(expires) {
  const packed = (text) => deflateRawSync(`${text} ${randomBytes(20 + text.length).toString('base64')}`)
  const schema = `${PAGES} CREATE TABLE store (name TEXT PRIMARY KEY, content BLOB, until INTEGER);
    INSERT INTO store SELECT 'view:' || id, randomblob(30), ${expires} FROM pages WHERE id <> 20;
    INSERT INTO store VALUES ('menu', randomblob(30), ${expires}), ('secret', randomblob(30), ${expires})`
  const handle = ({ json: { id, body }, bug }, sql) => {
    const put = (name) => sql(`REPLACE INTO store VALUES (?, ?, ${expires})`, name, packed(body))
    sql('UPDATE pages SET body = ? WHERE id = ?', body, id)
    if (bug !== 'stale entry') put(`view:${bug === 'wrong entry' ? 1 : id}`)
    put('menu')
    if (bug === 'one more') put('secret')
    if (bug === 'one goes') sql("DELETE FROM store WHERE name = 'view:2'")
  }
  return [schema, handle]
}
const asEdit = (save, at) => ({ ...save, json: { id: 11 + 3 * at, body: save.json.body } })

test("a cache's entries are bound by their keys, and one that has expired may come back", async () => {
  const edits = withBugs('stale entry', 'wrong entry', 'one more', 'one goes').map(asEdit)
  expect(await judged(...cached('4102444800'), edits)).toEqual([C, REFUTED, REFUTED, REFUTED, REFUTED])
})

test.each([
  ['as text', (body) => body],
  [
    'among packed bytes',
    (body) => Buffer.concat([Buffer.from([0x80, 0xff, 0]), Buffer.from(body), Buffer.alloc(70, 0x94)]),
  ],
])('an entry for the whole site that holds a sent value %s may not stay as it was', async (_, content) => {
  const handle = ({ json: { id, body }, bug }, sql) => {
    sql('UPDATE pages SET body = ? WHERE id = ?', body, id)
    if (!bug) sql("REPLACE INTO store VALUES ('newest', ?, unixepoch() + 3600)", content(body))
  }
  expect(await judged(cached('4102444800')[0], handle, withBugs(true).map(asEdit))).toEqual([C, REFUTED])
})

test('a packed entry for the whole site in which only a time ever changed may stand still', async () => {
  let now = 1_700_000_000
  const handle = ({ json: { id, body }, bug }, sql) => {
    sql('UPDATE pages SET body = ? WHERE id = ?', body, id)
    const content = deflateRawSync(JSON.stringify({ menu: ['Home', 'About us', 'Contact'], built: now++ }))
    if (!bug) sql("REPLACE INTO store VALUES ('menu', ?, 4102444800)", content)
  }
  const schema = `${cached('4102444800')[0]}; DELETE FROM store WHERE name = 'menu'`
  expect(await judged(schema, handle, withBugs('stays').map(asEdit))).toEqual([C, C])
})

test.each([
  ['holds the old text', 'old', deflateRawSync, DOUBT],
  ['stays as it was', 'stays', deflateRawSync, REFUTED],
  [
    'shows no sent text, and stays as it was',
    'stays',
    () => deflateRawSync(randomBytes(90).toString('hex')),
    DOUBT,
  ],
])('a packed entry for the whole site that %s is not confirmed', async (_, fault, pack, wanted) => {
  const handle = ({ json: { id, body }, bug }, sql) => {
    sql('UPDATE pages SET body = ? WHERE id = ?', body, id)
    const content = pack(
      JSON.stringify({ body: bug ? `Text ${id}` : body, salt: randomBytes(60).toString('hex') }),
    )
    if (bug !== 'stays') sql("REPLACE INTO store VALUES ('menu', ?, 4102444800)", content)
  }
  expect(await judged(cached('4102444800')[0], handle, withBugs(fault).map(asEdit))).toEqual([C, wanted])
})

test('packed bytes in rows that do not expire stay a question', async () => {
  const shop = await smallApp(...cached('7'))
  const { text } = await shop.generate(...saves.slice(0, 3).map(asEdit))
  expect(text).toContain('rows of store were changed (content)')
})

test('a job that is queued only where none waits is owed just then', async () => {
  const handle = ({ json, bug }, sql) => {
    const pageId = addPage(sql, json)
    const payload = `type=${bug === 'other job' ? 'wipe' : 'recount'};request="${createHash('md5').update(`${pageId}`).digest('hex')}";`
    sql("INSERT INTO jobs (task, page_id, payload) VALUES ('render', ?, '')", pageId)
    sql(
      "INSERT INTO jobs (task, payload) SELECT 'upkeep', ? WHERE ? OR NOT EXISTS (SELECT 1 FROM jobs WHERE task = 'upkeep')",
      payload,
      Number(Boolean(bug)),
    )
  }
  const schema = PAGES + table('jobs', 'task TEXT, page_id INTEGER, payload TEXT')
  expect(await judged(schema, handle, withBugs('other job', 'twice'))).toEqual([C, REFUTED, REFUTED])
})

test('a job that has run does not stand in for one that waits', async () => {
  const handle = ({ json, bug }, sql) => {
    sql("INSERT INTO jobs (task, page_id) VALUES ('render', ?)", addPage(sql, json))
    sql(
      "INSERT INTO jobs (task) SELECT 'upkeep' WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE task = 'upkeep' AND (? OR result IS NULL))",
      Number(Boolean(bug)),
    )
    run = sql
  }
  let run
  const shop = await smallApp(PAGES + table('jobs', 'task TEXT, page_id INTEGER, result TEXT'), handle)
  const { live } = await shop.generate(...saves.slice(0, 3))
  run("UPDATE jobs SET result = 'done'")
  const items = await live(bad(saves[3]), saves[4], saves[5])
  expect(items.map(({ final }) => final)).toEqual(['REFUTED', C, C])
})

test('the record is the page that points at its latest version, and not the shared note', async () => {
  const schema = `${table('docs', 'title TEXT, head INTEGER', 40, "n, 'Page ' || n, n")}
    ${table('notes', 'hash TEXT, note TEXT')}
    ${table('versions', 'doc_id INTEGER, note_id INTEGER, base_id INTEGER', 40, 'n, n, NULL, NULL')}`
  const shop = await smallApp(schema, ({ json: { title, note }, bug }, sql) => {
    const hash = createHash('md5').update(note).digest('hex')
    const noteId = sql('INSERT INTO notes (hash, note) VALUES (?, ?)', hash, note)
    const id = sql(
      'INSERT INTO versions (doc_id, note_id, base_id) SELECT id, ?, head FROM docs WHERE title = ?',
      noteId,
      title,
    )
    sql('UPDATE docs SET head = ? WHERE title = ?', bug ? 3 : id, title)
  })
  const edits = [12, 25, 17, 31, 9, 12].map((n, at) => ({
    json: { title: `Page ${n}`, note: `On ${NAMES[at]}` },
  }))
  const { check, live } = await shop.generate(...edits.slice(0, 3))
  expect(check.effects).toMatchObject([{ table: 'docs', columns: { head: { same_as: 'versions.id' } } }])
  // In a second edit, the base is no longer the page's own id.
  const items = await live(edits[3], bad(edits[4]), edits[5])
  expect(items.map(({ final }) => final)).toEqual([C, 'REFUTED', 'UNCERTAIN'])
})
