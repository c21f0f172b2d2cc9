import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../src/index.js'
import { matchers } from '../../src/gateways/vitest.js'
import { project } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import { httpServer } from '../support/http.js'
import { DAMAGE, ORDER, orderContract, params, parse, SHOP, shop } from '../monitor/shop.js'

expect.extend(matchers)

const clerk = { actor: 7 }
const atOnce = { settleS: 0 }
const idle = () => {}
const failure = (assertion) =>
  assertion.then(
    () => 'it passed',
    (error) => error.message,
  )

test('toWrite passes a right write, by a contract or its path, and .not then shows the row', async () => {
  const { db, text, contract } = await shop()
  const path = join(project({ 'verify.yaml': text }), 'verify.yaml')
  await expect(() => db.exec(ORDER)).toWrite(path, params, clerk)
  await db.exec('DELETE FROM orders')
  expect(await failure(expect(() => db.exec(ORDER)).not.toWrite(contract, params, clerk))).toMatch(
    /not to write.*CONFIRMED.*\+ added {2}id=1.*"ref-zebra"/s,
  )
})

test('toWrite fails with the rows that moved, and only a refuted write passes .not', async () => {
  const { db, contract } = await shop()
  expect(
    await failure(expect(() => db.exec(`${ORDER}; ${DAMAGE}`)).toWrite(contract, params, clerk)),
  ).toMatch(/REFUTED.*staff\n {2}~ changed {2}id=8\n +title {2}"owner" → "title-walrus"/s)
  await expect(idle).not.toWrite(contract, params, clerk)
})

test('toWrite shows the records of a REST read', async () => {
  const records = [{ id: 1, ref: 'ref-older' }]
  const { url } = await httpServer(() => ({ records }))
  const effect = { kind: 'record_written', match: { ref: { param: 'ref' } }, timeout_s: 0 }
  const verifier = { kind: 'rest', base_url: url, records_complete: true }
  const contract = parse(JSON.stringify({ verifier, effects: [effect] }))
  const message = await failure(
    expect(() => records.push({ id: 2, ref: 'ref-zebr' })).toWrite(contract, params),
  )
  expect(message).toMatch(/REFUTED.*\+ added.*"ref-zebr"/s)
  expect(message).not.toContain('ref-older')
})

test.each(engines)('%s: toWriteNothing takes a URL or a connection', async (engine) => {
  const db = await database(engine, SHOP)
  const connection = await connect(db.readerUrl)
  onTestFinished(() => connection.close())
  await expect(idle).toWriteNothing(db.readerUrl, atOnce)
  expect(await failure(expect(() => db.exec(DAMAGE)).toWriteNothing(connection, atOnce))).toContain(
    '"owner" → "title-walrus"',
  )
  await expect(() => db.exec('CREATE TABLE extra (id INTEGER)')).not.toWriteNothing(connection, atOnce)
  expect(await failure(expect(idle).not.toWriteNothing(connection, atOnce))).toContain('No row moved.')
})

test('toWriteNothing sees a write that lands after the action has returned', async () => {
  const { db } = await shop()
  const click = () => void setTimeout(() => db.exec(ORDER), 200)
  expect(await failure(expect(click).toWriteNothing(db.url))).toContain('"ref-zebra"')
})

test('a row that came and went fails both ways, unless its counter is ignored', async () => {
  const db = await database('sqlite', 'CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT)')
  const blip = () => db.exec('INSERT INTO mail DEFAULT VALUES; DELETE FROM mail')
  for (const assertion of [expect(blip), expect(blip).not])
    expect(await failure(assertion.toWriteNothing(db.url, atOnce))).toMatch(/mail\.id.*ignoreCounters/s)
  await expect(blip).toWriteNothing(db.url, { ...atOnce, ignoreCounters: ['mail'] })
})

test.for([false, true])('what is not established never passes (.not: %s)', async (negated) => {
  const { db, contract } = await shop()
  const on = (action) => (negated ? expect(action).not : expect(action))
  const fails = async (assertion, cause) => expect(await failure(assertion)).toMatch(cause)
  const throwing = (sql) => async () => {
    await db.exec(sql)
    throw new Error('timed out')
  }
  for (const sql of ['SELECT 1', ORDER])
    await fails(on(throwing(sql)).toWrite(contract, params, clerk), /threw \(timed out\)/)
  for (const sql of ['SELECT 1', DAMAGE])
    await fails(on(throwing(sql)).toWriteNothing(db.url, atOnce), /threw \(timed out\)/)

  const action = vi.fn()
  const gone = `sqlite:${join(project(), 'gone.db')}`
  await fails(on(action).toWrite(parse(orderContract(gone)), params, clerk), /INDETERMINATE/)
  await fails(on(action).toWriteNothing(gone), /could not be read/)
  await fails(on(action).toWrite(contract, {}, clerk), /lacks the param "ref"/)
  await fails(on(action).toWrite('absent.yaml', params), /absent\.yaml/)
  await fails(on(action).toWriteNothing(undefined), /no database is given/)
  await fails(on(action).toWriteNothing(db.url, { settle_s: 3 }), /no option "settle_s".*settleS/s)
  await fails(on(Promise.resolve()).toWrite(contract, params, clerk), /not a function/)
  await fails(on(Promise.resolve()).toWriteNothing(db.url), /not a function/)
  expect(action).not.toHaveBeenCalled()
})

test.for(engines.filter((engine) => engine === 'postgres'))('%s: a gap fails both ways', async (engine) => {
  const { db, contract } = await shop({}, engine)
  await db.exec(`REVOKE SELECT ON log FROM ${db.reader}`)
  const gap = /could not be seen\n +log:/
  expect(await failure(expect(idle).toWriteNothing(db.readerUrl, atOnce))).toMatch(gap)
  expect(await failure(expect(() => db.exec(DAMAGE)).not.toWriteNothing(db.readerUrl, atOnce))).toMatch(gap)
  expect(await failure(expect(idle).not.toWrite(contract, params, clerk))).toMatch(gap)
  expect(await failure(expect(() => db.exec(ORDER)).toWrite(contract, params, clerk))).toMatch(gap)
})
