import { appendFileSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadContract, scaffoldVerifier } from '../../src/index.js'
import { readback } from '../support/cli.js'
import { fill } from './infer/app.js'
import { bad, outcomes, smallApp } from './small-app.js'

const ITEMS =
  "CREATE TABLE items (id INTEGER PRIMARY KEY, ref TEXT, kept); INSERT INTO items (ref) VALUES ('old');"
const hex = (n) => `${n}f2a9c105b7e4d219a440c1de2f3a4b5`
const dashed = (text) => text.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')

describe('a column that cannot be derived is an open question, and so is the value that it came from', () => {
  test.each([
    ['a mapped word', ['guest', 'reporter', 'developer'], (word) => 10 * word.length],
    ['a total', [3, 7, 5], (quantity) => quantity * 1250],
    ['a list in braces', [['a b', 'c'], ['d'], ['e', 'f', 'g']], (list) => `{${list}}`],
    [
      'a UUID in capitals',
      [1, 2, 3].map((n) => dashed(hex(n))),
      (id) => id.replaceAll('-', '').toUpperCase(),
    ],
    [
      'an argument inside a query',
      ['add(n: "Ada")', 'add(n: "Bo")', 'add(n: "Cyril")'],
      (query) => query.split('"')[1],
    ],
    ['an encoding', ['Ada Vale of 9', 'Bo Reed of 71', 'Cy Moor of 24'], (text) => btoa(text)],
  ])('%s', async (_, values, convert) => {
    const app = await smallApp(ITEMS, ({ json }, sql) =>
      sql('INSERT INTO items VALUES (NULL, ?, ?)', json.ref, convert(json.given)),
    )
    const check = await app.generate(...values.map((given, at) => ({ json: { ref: `REF-200${at}`, given } })))
    expect([check.proof.status, check.questions]).toEqual(['draft', expect.arrayContaining(['sent.given'])])
    expect(check.text).not.toContain('is: any')
    await expect(loadContract(check.file)).rejects.toMatchObject({ code: 'open-question' })
  })
})

test('a value that varied is not stored only where every cell is explained, and no column is named for it', async () => {
  const app = await smallApp(ITEMS, ({ json }, sql) => sql('INSERT INTO items (ref) VALUES (?)', json.ref))
  const saves = (field) =>
    ['teal', 'plum', 'sand'].map((word, at) => ({ json: { ref: `${field}-200${at}`, [field]: word } }))
  const noise = await app.generate(...saves('screen'))
  expect([noise.proof.status, noise.check.not_stored]).toEqual(['working', ['screen']])
  expect(noise.proof.unchecked).toContain('the sent value screen is taken to be not stored')
  expect((await app.generate(...saves('kept'))).questions).toEqual(['sent.kept'])
})

describe('a draft', () => {
  const LEVELS = { guest: 10, reporter: 20, developer: 30 }
  const save = (role, at = 9) => ({ json: { ref: `REF-200${at}`, role } })
  const draft = async () =>
    (
      await smallApp(ITEMS, ({ json, bug }, sql) =>
        sql('INSERT INTO items VALUES (NULL, ?, ?)', json.ref, bug ? 50 : LEVELS[json.role]),
      )
    ).generate(...Object.keys(LEVELS).map(save))
  const withoutEntries = (text) => text.replace(/^open_questions:\n(?: .*\n)+accepted: \[\]\n/m, '')
  const mended = (text, map) =>
    withoutEntries(text)
      .replace('{open_question: items.kept}', `{param: role, map: ${JSON.stringify(map)}}`)
      .replace(/^pinned:\n.*\n/m, '')

  test('does not load for having its entries deleted', async () => {
    const check = await draft()
    check.approve(withoutEntries(check.text))
    await expect(loadContract(check.file)).rejects.toMatchObject({
      code: 'open-question',
      message: expect.stringContaining('items.kept'),
    })
  })

  test('loads once each question is accepted by name, and every result then shows them', async () => {
    const check = await draft()
    check.approve(check.text.replace('accepted: []', 'accepted: [items.kept]'))
    await expect(loadContract(check.file)).rejects.toMatchObject({
      hint: expect.stringContaining('accepted: ["sent.role"]'),
    })
    check.approve(check.text.replace('accepted: []', 'accepted: [items.kept, sent.role]'))
    expect(outcomes(await check.live(save('guest')))).toEqual(['CONFIRMED'])
    const { proof } = await scaffoldVerifier(check.dirs, { check: check.file })
    expect(proof.unchecked.filter((line) => line.startsWith('accepted'))).toHaveLength(2)
  })

  test('is proved again as edited, with one command', async () => {
    const check = await draft()
    check.approve(mended(check.text, LEVELS))
    const edited = readFileSync(check.file, 'utf8')
    expect(await readback(['scaffold-verifier', ...check.dirs, '--check', check.file])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('WORKING'),
    })
    expect(readFileSync(check.file, 'utf8')).toBe(edited)
    expect(outcomes(await check.live(save('guest'), bad(save('guest', 8))))).toEqual([
      'CONFIRMED',
      'REFUTED value-differs',
    ])
  })

  test('that is wrongly mended gets a new entry, and does not load', async () => {
    const check = await draft()
    check.approve(`# my notes\n${mended(check.text, { ...LEVELS, guest: 11 })}`)
    const { proof } = await scaffoldVerifier(check.dirs, { check: check.file })
    expect(proof.misses).toEqual([expect.stringContaining('recording 1 does not pass')])
    expect(readFileSync(check.file, 'utf8')).toContain('# my notes')
    await expect(loadContract(check.file)).rejects.toMatchObject({ code: 'open-question' })
  })

  test('is not said to be ready for approval', async () => {
    const { dirs } = await draft()
    const { code, stdout } = await readback(['scaffold-verifier', ...dirs])
    expect([code, /approve/.test(stdout), /--check/.test(stdout)]).toEqual([1, false, true])
  })

  test('and its route survive a second scaffold, with their edits', async () => {
    const { dir, dirs, file } = await draft()
    appendFileSync(file, '# my review\n')
    appendFileSync(join(dir, 'shadow.proposed.yaml'), '# my route\n')
    await scaffoldVerifier(dirs)
    await scaffoldVerifier(dirs)
    const earlier = readdirSync(dir)
      .filter((name) => name.includes('.earlier-'))
      .sort()
    expect(earlier.map((name) => readFileSync(join(dir, name), 'utf8').trim().split('\n').at(-1))).toEqual([
      '# my review',
      '# my route',
    ])
  })
})

test('an opt-in is offered only if the recorded saves pass with it', async () => {
  const schema = `${ITEMS} CREATE TABLE jobs (id INTEGER PRIMARY KEY, name TEXT)`
  const offer = async (more) => {
    const app = await smallApp(schema, ({ json }, sql) => {
      sql('INSERT INTO items (ref) VALUES (?)', json.ref)
      sql(
        "INSERT INTO jobs VALUES (100 + (SELECT count(*) FROM jobs), 'mail ' || (SELECT 37 * count(*) + 11 FROM jobs))",
      )
      more?.(sql, json)
    })
    return /# allow_tables.*/.exec(
      (await app.generate(...['a', 'b', 'c'].map((ref) => ({ json: { ref: `REF${ref}` } })))).text,
    )?.[0]
  }
  expect(await offer()).toBe('# allow_tables: [jobs]')
  expect(await offer((sql, { ref }) => sql(`CREATE TABLE ${ref} (id)`))).toBeUndefined()
})

test.each([
  [
    'a column',
    'UPDATE bills SET paid_at = unixepoch() WHERE id = ?',
    'bills.paid_at moved in only some saves',
  ],
  ['a row', 'INSERT INTO receipts VALUES (NULL, ?)', 'the number of rows added in receipts varied'],
])('%s that only some saves move is an open question', async (_, onPaying, miss) => {
  const app = await smallApp(
    `CREATE TABLE bills (id INTEGER PRIMARY KEY, state TEXT, paid_at INTEGER); ${fill('bills', 9, "40 + n, 'open', NULL")}
     CREATE TABLE receipts (id INTEGER PRIMARY KEY, bill_id INTEGER REFERENCES bills)`,
    ({ json }, sql) => {
      sql('UPDATE bills SET state = ? WHERE id = ?', json.state, json.id)
      if (json.state === 'paid') sql(onPaying, json.id)
    },
  )
  const check = await app.generate(
    ...['paid', 'void', 'paid'].map((state, at) => ({ json: { id: 41 + at, state } })),
  )
  expect(check.proof.misses).toEqual([expect.stringContaining(miss)])
})

test("a hash beside an upload may be of the file's content, and is an open question", async () => {
  const app = await smallApp(ITEMS, ({ text }, sql) =>
    sql('INSERT INTO items VALUES (NULL, ?, hex(randomblob(16)))', /filename="(.*)"/.exec(text)[1]),
  )
  const upload = (name) => ({
    headers: { 'content-type': 'multipart/form-data; boundary=b' },
    text: `--b\r\ncontent-disposition: form-data; name="ref"; filename="${name}"\r\n\r\nAbout ${name}\r\n--b--`,
  })
  expect((await app.generate(...['plan.txt', 'notes.txt', 'list.txt'].map(upload))).questions).toEqual([
    'uploaded_file',
  ])
})

test("the places of a list's rows are an open question, and no set of values", async () => {
  const app = await smallApp(
    `${ITEMS} CREATE TABLE lines (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES items, sku TEXT, place INTEGER)`,
    ({ json }, sql) => {
      const id = sql('INSERT INTO items (ref) VALUES (?)', json.ref)
      for (const [place, sku] of json.skus.entries())
        sql('INSERT INTO lines VALUES (NULL, ?, ?, ?)', id, sku, place)
    },
  )
  const check = await app.generate(
    ...[1, 2, 3].map((n) => ({ json: { ref: `REF-200${n}`, skus: [`BOLT-${n}`, `NUT-${n}`] } })),
  )
  expect(check.questions).toEqual(['lines.place'])
})

test.each([
  ['a key of a JSON payload', 'payload', ({ ref }, n) => JSON.stringify({ ref, cents: 1999 * n * n })],
  [
    'a reference that is set in some saves and empty in others',
    'other_id',
    (_, n, id) => (n === 2 ? null : id),
  ],
])('%s that nothing explains gives a draft', async (_, column, value) => {
  const app = await smallApp(
    `${ITEMS} CREATE TABLE jobs (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES items, other_id INTEGER REFERENCES items, payload TEXT)`,
    ({ json }, sql) => {
      const id = sql('INSERT INTO items (ref) VALUES (?)', json.ref)
      sql(`INSERT INTO jobs (item_id, ${column}) VALUES (?, ?)`, id, value(json, Number(json.ref.at(-1)), id))
    },
  )
  const check = await app.generate(...[1, 2, 3].map((n) => ({ json: { ref: `REF-200${n}` } })))
  expect(check.proof.misses).toEqual([expect.stringContaining(`jobs.${column}`)])
})
