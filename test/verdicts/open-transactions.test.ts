import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { shadowed } from '../shadow/shop.js'
import { engines } from '../support/databases.js'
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
