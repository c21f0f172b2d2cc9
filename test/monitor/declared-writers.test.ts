// What a declared writer does is never the write's fault, even where no transaction shows whose it is.
import { describe, expect, test } from 'vitest'
import { verify } from '../../src/index.js'
import { database } from '../support/databases.js'
import { available } from '../support/needs.js'
import { DAMAGE, ORDER, orderContract, params, parse, SHOP } from './shop.js'

const [R, I] = ['REFUTED', 'INDETERMINATE']
const others = {
  authors: ['orders.clerk'],
  background: [{ table: 'staff', change: 'changed', columns: ['visits'] }],
}
const VISIT = 'UPDATE staff SET visits = 1 WHERE id = 8'

async function verdictOf(engine, schema, frame, statements) {
  const db = await database(engine, schema)
  const contract = parse(orderContract(db.url, { frame }))
  const app = await db.connect()
  const write = async () => {
    for (const sql of statements) await app.exec(sql)
  }
  return (await verify(contract, { params, actor: '7' }, write)).verdict
}

describe('under a scan', () => {
  test.each([
    ['a background move', I, VISIT],
    ["a colleague's order", I, "INSERT INTO orders VALUES (2, 'other', 8)"],
    ['a stray row', R, DAMAGE],
  ])('%s is %s', async (_, verdict, sql) => {
    const frame = { others, database: { settle_s: 0.01, method: 'scan' } }
    expect(await verdictOf('sqlite', SHOP, frame, [ORDER, sql])).toBe(verdict)
  })
})

describe.runIf(available('postgres'))('an id that was used up', () => {
  const schema = `${SHOP} CREATE TABLE notes (id serial PRIMARY KEY)`
  const NOTE = 'INSERT INTO notes DEFAULT VALUES'
  const rolledBack = [ORDER, `BEGIN; ${NOTE}; ROLLBACK`]

  test.each([
    ['with no other writers', R, {}, rolledBack],
    ['beside declared writers', I, { others }, rolledBack],
    [
      "by the write's own transaction",
      R,
      { others },
      [`BEGIN; ${ORDER}; ${NOTE}; DELETE FROM notes; COMMIT`],
    ],
  ])('%s is %s', async (_, verdict, frame, statements) => {
    expect(await verdictOf('postgres', schema, frame, statements)).toBe(verdict)
  })
})
