import { expect, onTestFinished, test, vi } from 'vitest'
import { connect, openCheck, verify } from '../../src/index.js'
import { project } from '../support/cli.js'
import { engines } from '../support/databases.js'
import { httpServer, reply } from '../support/http.js'
import { DAMAGE, ORDER, orderContract, params, parse, shop } from './shop.js'

const run = { params, actor: 7 }

test.each(engines)('%s: one connection serves diff and verify, with SELECT rights only', async (engine) => {
  const { db, contract } = await shop({}, engine)
  const database = await connect(db.readerUrl)
  onTestFinished(() => database.close())
  expect(await verify(contract, { ...run, database }, () => db.exec(ORDER))).toMatchObject({
    verdict: 'CONFIRMED',
    outcome: 'verified',
    reasons: [],
  })
  const { changes, gaps } = await database.diff(() => db.exec(DAMAGE))
  expect(gaps).toEqual([])
  expect(changes).toEqual([
    {
      table: 'staff',
      change: 'changed',
      key: { id: 8 },
      columns: ['title'],
      before: { id: 8, title: 'owner', visits: 0 },
      after: { id: 8, title: 'title-walrus', visits: 0 },
    },
  ])
})

test.each(engines)('%s: a misspelt name is refused before the write', async (engine) => {
  const write = vi.fn()
  for (const effect of [{ table: 'ordres' }, { columns: { rfe: 'x' } }]) {
    const { contract } = await shop({ effect }, engine)
    await expect(verify(contract, run, write)).rejects.toMatchObject({
      code: expect.stringMatching(/^unknown-/),
    })
  }
  expect(write).not.toHaveBeenCalled()
})

test.each(engines.filter((engine) => engine !== 'sqlite'))(
  '%s: a hidden table is undecided, not misspelt',
  async (engine) => {
    const { db, contract } = await shop({}, engine)
    await db.exec(
      engine === 'postgres'
        ? `REVOKE SELECT ON orders FROM ${db.reader}`
        : `REVOKE SELECT ON ${db.name}.* FROM ${db.reader}; GRANT SELECT ON staff TO ${db.reader}`,
    )
    const result = await verify(contract, run, () => db.exec(ORDER))
    expect(result.verdict).toBe('INDETERMINATE')
    expect(result.reasons.join()).toMatch(/orders/)
  },
)

test('a missing param or actor, or a write that has already started, is refused', async () => {
  const { contract } = await shop()
  const write = vi.fn()
  await expect(verify(contract, { actor: 7 }, write)).rejects.toMatchObject({ code: 'param-missing' })
  await expect(verify(contract, { params }, write)).rejects.toMatchObject({ code: 'actor-missing' })
  await expect(verify(contract, run, Promise.resolve())).rejects.toMatchObject({ code: 'write-not-function' })
  expect(write).not.toHaveBeenCalled()
})

test('a write that throws is judged, and its error stays out of the receipt', async () => {
  const { db, contract } = await shop()
  const error = new Error('timed out saving ref-zebra')
  const result = await verify(contract, run, async () => {
    await db.exec(ORDER)
    throw error
  })
  expect(result).toMatchObject({
    verdict: 'CONFIRMED',
    writeError: error,
    evidence: { write: { threw: true } },
  })
  expect(JSON.stringify([result.receipt, result.evidence])).not.toContain('zebra')
})

test('where the window cannot be opened, the write is not run', async () => {
  const url = `sqlite:${project()}/absent.db`
  const write = vi.fn()
  const result = await verify(parse(orderContract(url)), run, write)
  expect(result).toMatchObject({ verdict: 'INDETERMINATE', writeSkipped: true })
  expect(result.reasons[0]).toMatch(/absent\.db/)
  expect(await (await connect(url)).diff(write)).toMatchObject({
    write_skipped: true,
    gaps: [{ table: '*' }],
  })
  expect(write).not.toHaveBeenCalled()
})

test('diff throws what its write throws, and stays usable', async () => {
  const { db } = await shop()
  const database = await connect(db.url)
  await expect(database.diff(() => Promise.reject(new Error('no save')))).rejects.toThrow('no save')
  expect((await database.diff(() => db.exec(ORDER))).changes).toHaveLength(1)
  await database.close()
  await expect(database.diff(() => {})).rejects.toMatchObject({ code: 'connection-closed' })
})

test("a connection to another database than the contract's is refused", async () => {
  const [{ contract }, decoy] = [await shop(), await shop()]
  const database = await connect(decoy.db.url)
  await expect(openCheck(contract, { ...run, database })).rejects.toMatchObject({ code: 'database-mismatch' })
})

test('a check finishes once, and hands over the observation that decided', async () => {
  const { db, contract } = await shop()
  const onObservation = vi.fn()
  const check = await openCheck(contract, { ...run, onObservation })
  await db.exec(ORDER)
  expect(await check.finish()).toBe(await check.finish())
  expect(onObservation.mock.calls).toMatchObject([[{ periods: [{ changes: [{ table: 'orders' }] }] }]])
})

test('a closed check gives no verdict, even if it was waiting for one', async () => {
  const { contract } = await shop({ effect: { timeout_s: 600 } })
  const [idle, waiting] = [await openCheck(contract, run), await openCheck(contract, run)]
  const pending = waiting.finish().catch((error) => error)
  await Promise.all([idle.close(), waiting.close()])
  expect(await pending).toMatchObject({ name: 'AbortError' })
  await expect(idle.finish()).rejects.toMatchObject({ code: 'check-closed' })
})

async function restShop(verifier = {}) {
  const app = { records: [], status: 200 }
  const server = await httpServer(() => reply({ records: app.records }, { status: app.status }))
  const effects = [
    { kind: 'record_written', count_new_only: true, timeout_s: 0, match: { ref: { param: 'ref' } } },
  ]
  const text = JSON.stringify({ verifier: { kind: 'rest', base_url: server.url, ...verifier }, effects })
  return { app, contract: parse(text) }
}

test('a contract with no database is judged from its surface', async () => {
  const { app, contract } = await restShop()
  const result = await verify(contract, run, () => app.records.push({ id: 1, ...params }))
  expect(result).toMatchObject({ verdict: 'CONFIRMED', method: { name: 'none' } })
})

test('a token that expires during the write is undecided, and stops the next write', async () => {
  const { app, contract } = await restShop()
  const result = await verify(contract, run, () => (app.status = 401))
  expect(result.verdict).toBe('INDETERMINATE')
  expect(result.reasons.join()).toMatch(/401/)
  expect(await verify(contract, run, () => {})).toMatchObject({
    verdict: 'INDETERMINATE',
    writeSkipped: true,
  })
})

test('an unset secret is refused before the write', async () => {
  const { contract } = await restShop({ auth: { bearer_env: 'READBACK_UNSET_TOKEN' } })
  await expect(openCheck(contract, run)).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringContaining('READBACK_UNSET_TOKEN'),
  })
})
