import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../src/sources/open-database.js'
import { shadowed } from '../shadow/shop.js'
import { engines } from '../support/databases.js'
import { isOracle } from '../support/mysql-flavors.js'
import { expectCollateral, expectConfirmed, expectIndeterminate } from './check.js'
import { clinic, SAVE } from './clinic.js'

const HARM = "BEGIN; UPDATE patients SET name = 'X' WHERE id = 2;"
const cases = [
  ...engines.flatMap((engine) => ['auto', 'scan'].map((method) => [engine, method, ''])),
  ['sqlite', 'auto', 'PRAGMA journal_mode = WAL'],
]

describe.each(cases)('%s by %s %s', (engine, method, setup) => {
  async function opened() {
    const app = await clinic(engine, setup)
    const check = (write) => app.check(write, { verifier: { kind: 'database', url: app.url, method } })
    return { app, check, other: await app.connect() }
  }

  test('a transaction that began with the write is waited for', async () => {
    const { app, check, other } = await opened()
    const endingBy = (end) => async () => {
      await app.exec(SAVE)
      await other.exec(HARM)
      void sleep(700).then(() => other.exec(end))
    }
    expectConfirmed(await check(endingBy('ROLLBACK')))
    expectCollateral(await check(endingBy('COMMIT')), { table: 'patients' })
  })

  test.runIf(method === 'auto' && !setup)(
    'one that stays open is named, and is no "did not land"',
    async () => {
      const { check, other } = await opened()
      const result = await check(() => other.exec(`BEGIN; ${SAVE}`))
      await other.exec('ROLLBACK')
      expectIndeterminate(result, /transaction.*still open/)
    },
  )

  test.skipIf(engine === 'sqlite')('an older one, or one in another database, stops no write', async () => {
    const { app, check, other } = await opened()
    const stranger = await clinic(engine)
    await other.exec(HARM)
    const result = await check(() => Promise.all([app.exec(SAVE), stranger.exec(HARM)]))
    await Promise.all([other.exec('ROLLBACK'), stranger.exec('ROLLBACK')])
    expectConfirmed(result)
  })
})

const SLOW = {
  postgres: ['INSERT INTO log (id) SELECT 99 FROM pg_sleep(2.5)'],
  mysql: [
    "UPDATE patients SET name = 'X' WHERE id = 2 AND sleep(2.5) = 0",
    ...(isOracle ? [] : ['/* a job */ INSERT INTO log (id) SELECT 99 + sleep(2.5)']),
  ],
}

describe.each(cases.filter(([engine]) => engine !== 'sqlite'))(
  '%s by %s, before a first row',
  (engine, method) => {
    async function beside(start) {
      const app = await clinic(engine)
      const other = await app.connect()
      let work
      const write = async () => {
        await app.exec(SAVE)
        work = start(other)
        await sleep(200)
      }
      if (engine === 'mysql') await app.exec(`GRANT PROCESS ON *.* TO ${app.reader}`)
      const result = await app.check(write, { verifier: { kind: 'database', url: app.readerUrl, method } })
      await work
      return result
    }

    test.each(SLOW[engine])('%s is waited for', async (sql) => {
      expect((await beside(({ exec }) => exec(sql))).verdict).toBe('REFUTED')
    })

    test.each([2, 404])('a transaction that locked row %i for writing is waited for', async (id) => {
      const result = await beside(async ({ exec }) => {
        await exec(`BEGIN; SELECT * FROM patients WHERE id = ${id} FOR UPDATE`)
        await sleep(2500)
        await exec("UPDATE patients SET name = 'X' WHERE id = 2; COMMIT")
      })
      expectCollateral(result, { table: 'patients' })
    })

    test('so is one that has only read, for a while', async () => {
      const result = await beside(async ({ exec }) => {
        await exec('BEGIN; SELECT * FROM patients')
        await sleep(2500)
        await exec("UPDATE patients SET name = 'X' WHERE id = 2; COMMIT")
      })
      expectCollateral(result, { table: 'patients' })
    })

    test('a connection that idles in a transaction stops no write', async () => {
      let other
      expectConfirmed(await beside((one) => (other = one).exec('BEGIN; SELECT * FROM patients')))
      await other.exec('ROLLBACK')
    })

    test("another check's snapshot is not waited for", async () => {
      const app = await clinic(engine)
      const source = await openDatabase({ url: app.url }, { method })
      onTestFinished(() => source.close())
      const watch = await source.watch()
      await app.exec(SAVE)
      await watch.next()
      expect([await source.openWriters('after'), await watch.openWriters('after')]).toEqual([[], []])
      await watch.close()
    })
  },
)

describe.each(engines)('%s under shadow', (engine) => {
  const OPEN = "BEGIN; INSERT INTO audit VALUES ('late')"
  const before = ({ db }) => engine === 'mysql' && db.exec(`GRANT PROCESS ON *.* TO ${db.reader}`)

  test.each([
    ['COMMIT', 'REFUTED'],
    ['ROLLBACK', 'CONFIRMED'],
    ...(engine === 'postgres' ? [['SELECT 1', 'UNCERTAIN']] : []),
  ])('a verdict waits for a late %s', async (end, verdict) => {
    const shop = await shadowed({ engine, before })
    const other = await shop.db.connect()
    shop.app.handle = async (save) => {
      await save()
      await other.exec(OPEN)
      void sleep(1000).then(() => other.exec(end))
    }
    await shop.order('A')
    expect(await shop.verdicts()).toEqual([verdict])
  })

  test.skipIf(engine === 'sqlite')(
    'a transaction from before the write does not hold its verdict up',
    async () => {
      const shop = await shadowed({ engine, before })
      const other = await shop.db.connect()
      await other.exec(OPEN)
      await shop.order('A')
      expect(await shop.verdicts()).toEqual(['CONFIRMED'])
      await other.exec('ROLLBACK')
    },
  )
})
