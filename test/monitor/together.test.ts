import { describe, expect, test } from 'vitest'
import { openCheck, verify } from '../../src/index.js'
import { DAMAGE, orderContract, parse, shop } from './shop.js'

const order = (id, ref = `ref-${id}`) => `INSERT INTO orders VALUES (${id}, '${ref}', 7)`
const about = (id) => ({ params: { ref: `ref-${id}` }, actor: '7' })

describe.each(['auto', 'scan'])('checks that are open at once in one process, by %s', (method) => {
  async function open() {
    const { db, text } = await shop()
    const read = (source) => parse(source.replace('"kind": "database"', `$&, "method": "${method}"`))
    return { db, contract: read(text), read }
  }

  test('are all confirmed if each is right', async () => {
    const { db, contract } = await open()
    const results = await Promise.all(
      [1, 2, 3, 4].map((id) => verify(contract, about(id), () => db.exec(order(id)))),
    )
    expect(results.map(({ verdict }) => verdict)).toEqual(Array(4).fill('CONFIRMED'))
  })

  test('explain each other even if their contracts skip different tables', async () => {
    const { db, contract, read } = await open()
    const skipping = read(
      orderContract(db.readerUrl, {
        database: { allow_tables: [{ table: 'log', mode: 'skip', reason: 'noise' }] },
      }),
    )
    const checks = [await openCheck(contract, about(1)), await openCheck(skipping, about(2))]
    for (const id of [1, 2]) await db.exec(order(id))
    const results = await Promise.all(checks.map((check) => check.finish()))
    expect(results.map(({ verdict }) => verdict)).toEqual(['CONFIRMED', 'CONFIRMED'])
  })

  test('confirm none that may have made a stray row', async () => {
    const { db, contract } = await open()
    const checks = [await openCheck(contract, about(1)), await openCheck(contract, about(2))]
    for (const sql of [order(1), DAMAGE, order(2)]) await db.exec(sql)
    const results = await Promise.all(checks.map((check) => check.finish()))
    expect(results.map(({ verdict }) => verdict)).toEqual(['INDETERMINATE', 'INDETERMINATE'])
  })

  test('do not take one row for two writes', async () => {
    const { db, contract } = await open()
    const checks = [await openCheck(contract, about(1)), await openCheck(contract, about(1))]
    await db.exec(order(1))
    const results = await Promise.all(checks.map((check) => check.finish()))
    expect(results.map(({ verdict }) => verdict)).toEqual(['INDETERMINATE', 'INDETERMINATE'])
  })

  test('a check that was left open lends a later one neither its older rows nor their blame', async () => {
    const { db, contract } = await open()
    const forgotten = await openCheck(contract, about(9))
    for (const sql of [order(1), DAMAGE]) await db.exec(sql)
    expect((await verify(contract, about(2), () => db.exec(order(2)))).verdict).toBe('CONFIRMED')
    const lost = verify(contract, about(1), () => {})
    setTimeout(() => void forgotten.close(), 500)
    expect((await lost).verdict).not.toBe('CONFIRMED')
  })
})
