import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { saveExample, whyNoExample } from '../../src/evidence/example-of.js'
import { explain, withoutVerdict } from '../../src/evidence/explain.js'
import { gatherEvidence } from '../../src/evidence/gather-evidence.js'
import { loadContract, loadRecording, parseContract } from '../../src/index.js'
import { emptyPeriod } from '../../src/model/observation.js'
import { contract as orderContract } from '../shadow/shop.js'
import { shopWithEvidence } from './shop.js'

const marked = (row) => row.cells.filter(({ mark }) => mark === 'wrong' || mark === 'unexplained')

test('a wrong value is shown beside the expected one, with its row and its line', async () => {
  const { write, save } = await shopWithEvidence()
  const { verdict, rows, nextStep } = await write({ ref: 'A-17' }, save('A-1'))
  expect(verdict).toBe('REFUTED')
  expect(rows).toMatchObject([
    {
      table: 'orders',
      key: 'id = 1',
      status: 'wrong',
      rule: { name: 'order', place: expect.stringMatching(/order\.yaml:4$/) },
    },
    { table: 'shops', key: 'name = "north"', status: 'expected' },
  ])
  expect(marked(rows[0])).toMatchObject([
    { column: 'ref', expected: '"A-17"', stored: '"A-1"', source: 'the sent ref', line: 8 },
  ])
  expect(nextStep).toContain('Do not send it again')
})

test('a lost record, a lost step and a duplicate each show the row that they concern', async () => {
  const { write, save, order } = await shopWithEvidence()
  const lost = await write({ ref: 'A' }, [])
  expect(lost.rows).toMatchObject([{ table: 'orders', status: 'missing', change: 'added' }])
  expect(lost.rows[0].cells.map(({ expected }) => expected)).toEqual(['"A"', '"north"', '"7"'])

  const [uncounted] = (await write({ ref: 'B' }, [save('B')[0]])).rows
  expect(uncounted).toMatchObject({ table: 'shops', key: 'name = "north"', status: 'missing' })
  expect(marked(uncounted)).toMatchObject([{ column: 'orders', stored: '0', source: 'up by 1' }])

  const doubled = (await order('C', save('C')[0])).rows.filter(({ table }) => table === 'orders')
  expect(doubled.map(({ key, status }) => [key, status])).toEqual([
    ['id = 2', 'stray'],
    ['id = 3', 'stray'],
  ])
})

test('a stop keeps each moved row whole and typed, before and after', async () => {
  const { order } = await shopWithEvidence()
  const { evidence, rows } = await order(
    'A',
    'UPDATE users SET credit = 1, photo = NULL',
    "DELETE FROM shops WHERE name = 'south'",
  )
  expect(evidence).toMatchObject({ coverage: 'own', rowsLeftOut: 0 })
  expect(evidence.rows.find(({ table }) => table === 'users')).toMatchObject({
    key: { id: { num: '7' } },
    before: { photo: { hex: '00ff' }, credit: { num: '9007199254740993' } },
    after: { photo: null, credit: { num: '1' } },
    inexact: ['password_hash'],
  })
  expect(evidence.rows.find(({ change }) => change === 'removed').before).toEqual({
    name: 'south',
    orders: { num: '0' },
    city: 'Rome',
  })
  expect(marked(rows.find(({ table }) => table === 'users'))).toMatchObject([
    { column: 'photo', before: '0x00ff', stored: 'NULL' },
    { column: 'credit', before: '9007199254740993', stored: '1' },
  ])
})

test('a bound is stated, and the row that is objected to is kept', async () => {
  const { order } = await shopWithEvidence({ frame: '{allow_tables: [audit], max_rows: 10000}' })
  const many = (rows) =>
    `INSERT INTO audit (line) WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < ${rows}) SELECT i FROM n`
  const confirmed = await order('A', many(60))
  expect(confirmed).toMatchObject({ verdict: 'CONFIRMED', evidence: { rowsLeftOut: 12 } })
  const stop = await order('B', many(5100), 'UPDATE users SET credit = 0')
  expect(stop.evidence.rowsLeftOut).toBe(103)
  expect(stop.rows[0]).toMatchObject({ table: 'users', status: 'stray' })
  expect(whyNoExample(stop.evidence)).toContain('could not be kept whole')
  expect(withoutVerdict(stop.evidence).rows).toHaveLength(withoutVerdict(confirmed.evidence).rows.length)
})

test('no credential of a request or a row reaches the file, whatever the verdict', async () => {
  const { write, save, judged, send, folder } = await shopWithEvidence({ frame: '{allow_tables: [audit]}' })
  const secrets = [
    'c00k1e9f8e7d6c5b4a39',
    'hunter2-sw0rdfish',
    'old-hash-4f9a8b7c6d5e',
    'new-hash-1a2b3c4d5e6f',
  ]
  const headers = { cookie: `sessionid=${secrets[0]}` }
  const logged = `INSERT INTO audit (line) VALUES ('as ${secrets[0]} with ${secrets[1]}')`
  const verdicts = [
    await write({ ref: 'A', password: secrets[1] }, [...save('A'), logged], headers),
    await write(
      { ref: 'B', password: secrets[1] },
      [logged, `UPDATE users SET password_hash = '${secrets[3]}'`],
      headers,
    ),
    await judged(() => send('/login', { user: 'ada', password: secrets[1] }, headers)),
  ]
  expect(verdicts.map(({ verdict }) => verdict)).toEqual(['CONFIRMED', 'REFUTED', 'INDETERMINATE'])
  expect(verdicts[2].sent).toContainEqual({ name: 'user', value: '"ada"' })
  const kept = readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), 'latin1'))
    .join()
  expect(kept).toContain('north')
  expect(secrets.filter((secret) => kept.includes(secret))).toEqual([])
})

test('a blind view of a stop holds nothing that a confirmed write lacks', async () => {
  const { write, save, order } = await shopWithEvidence()
  const [good, bad] = [await order('A'), await write({ ref: 'B' }, save('b'))]
  const shape = ({ evidence }) =>
    JSON.stringify(withoutVerdict(evidence), (_, value) => (typeof value === 'string' ? '' : value))
  expect([good.verdict, bad.verdict]).toEqual(['CONFIRMED', 'REFUTED'])
  expect(shape(bad)).toBe(shape(good))
})

test('a stop becomes a recording of the database as it was then', async () => {
  const { order, store, dir } = await shopWithEvidence()
  await order('A')
  const { evidence } = await order('B', "INSERT INTO audit (line) VALUES ('B')")
  await order('C')
  const { database } = await loadContract(join(dir, 'order.yaml'))
  await saveExample(store, evidence, database, join(dir, 'example'))
  const recording = await loadRecording(join(dir, 'example'))
  expect(recording.exchanges).toMatchObject([{ method: 'POST', body: '{"ref":"B"}', status: 201 }])
  expect(recording.database.period.changes.map(({ table }) => table).sort()).toEqual([
    'audit',
    'orders',
    'shops',
  ])
  expect(recording.database.before.orders.rows.map(({ ref }) => ref)).toEqual(['A'])
  expect(recording.database.before.shops.rows).toContainEqual({
    name: 'north',
    orders: { num: '1' },
    city: 'Oslo',
  })
})

test('a stop in a shared window says so, and one in a flood keeps a few rows and no findings', async () => {
  const contract = parseContract(orderContract('shop.db'), { file: 'order.yaml', env: {} })
  const added = (id) => ({ table: 'audit', change: 'added', key: { id }, columns: ['id'], after: { id } })
  const periods = ['a', 'b'].map((name) => ({
    ...emptyPeriod(0, 0),
    changes: Array.from({ length: 40 }, (_, at) => added(name + at)),
  }))
  const judged = {
    id: 'a',
    at: '2030-01-01T00:00:00.000Z',
    verdict: 'INDETERMINATE',
    causes: [],
    requests: [],
    write: { contract, params: {} },
    conclusion: { overlapped: true, observation: { periods, reads: {}, surfaces: [] } },
  }
  const [full, brief] = [await gatherEvidence(judged), await gatherEvidence(judged, true)]
  expect([full.coverage, full.rows.length, full.rows[0].finding.status]).toEqual(['shared', 80, 'stray'])
  expect(whyNoExample(full)).toContain('could not be told')
  expect([brief.rows.length, brief.rowsLeftOut, brief.rows[0].finding]).toEqual([40, 40, undefined])
  expect(explain(brief).notes.join(' ')).toMatch(/may be theirs.*40 more rows.*without the expected values/)
})

test('a row is called wrong only where the judge found it so', async () => {
  const files = ({ db }) => ({
    'order.yaml': `
verifier: {kind: database, url: "${db.readerUrl}"}
not_stored: [shop]
effects:
  - kind: record_written
    table: audit
    count: {each: {param: lines}}
    replaces: true
    match: {line: {item: true}}
  - kind: record_updated
    table: shops
    match: {name: {lookup: shops.name, where: {city: {param: city}}}}
    columns: {orders: {step: 1}}`,
  })
  const { write } = await shopWithEvidence({
    files,
    before: ({ db }) => db.exec("INSERT INTO audit VALUES (1, 'old')"),
  })
  const { verdict, rows } = await write({ lines: ['new'], city: 'Paris' }, [
    "DELETE FROM audit; INSERT INTO audit VALUES (2, 'new')",
    "UPDATE shops SET orders = 1 WHERE name = 'north'",
  ])
  expect(verdict).toBe('INDETERMINATE')
  expect(rows.map(({ table, status }) => `${table} ${status}`)).toEqual([
    'shops untested',
    'audit expected',
    'audit expected',
  ])
})
