import { createServer } from 'node:http'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { captureBaseline, verifyAgainstBaseline } from '../../src/gateways/command/two-step.js'
import { verifyCommand } from '../../src/gateways/command/verify-command.js'
import { toWrite } from '../../src/gateways/matchers/to-write.js'
import { OpenChecks } from '../../src/gateways/mcp/open-checks.js'
import { loadShadowConfig, startShadow, verify } from '../../src/index.js'
import { runTrial } from '../../src/prove/qualify/run-trial.js'
import { project } from '../support/cli.js'
import { virtualClock } from '../support/virtual-clock.js'
import { DAMAGE, HISTORY, ORDER, OWES_HISTORY, params, shop } from './shop.js'

const TWIN = "INSERT INTO orders VALUES (2, 'ref-zebra', 7)"
const RESET = "DELETE FROM orders; DELETE FROM history; UPDATE staff SET title = 'owner' WHERE id = 8"
const actor = '7'

/** Each way to check a write. The write itself does nothing: the clock lands its rows. */
const ADAPTERS = {
  verify: async ({ contract }) => (await verify(contract, { params, actor }, () => {})).verdict,
  'verify-run': async (write) => (await verifyCommand(write, ['true'], {})).verdict,
  async 'verify-run in two steps'(write) {
    const file = join(project({}), 'baseline')
    await captureBaseline(write, file)
    return (await verifyAgainstBaseline(write, file)).verdict
  },
  async matcher({ contract }) {
    const { message } = await toWrite.call({ isNot: false }, () => {}, contract, params, { actor })
    return /CONFIRMED|REFUTED|INDETERMINATE/.exec(message())[0]
  },
  async mcp(write) {
    const checks = new OpenChecks({ maxOpen: 1, expireS: 60, onProblem: expect.unreachable })
    const { id } = await checks.open(write)
    return (await checks.verdict(id, new AbortController().signal)).result.verdict
  },
  qualify: async ({ contract }) =>
    (await runTrial({ contract }, params, { actor, command: ['true'] })).result.verdict,
  async shadow(_, text) {
    const app = createServer((request, response) => request.resume().on('end', () => response.end()))
    await new Promise((resolve) => app.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => void app.close())
    const upstream = `http://127.0.0.1:${app.address().port}`
    const routes = [{ write: 'POST /orders', contract: 'order.yaml' }]
    const keys = { upstream, listen: 0, actor, hold_ms: 60_000, routes }
    const dir = project({ 'order.yaml': text, 'shadow.yaml': JSON.stringify(keys) })
    const config = await loadShadowConfig(join(dir, 'shadow.yaml'))
    const shadow = await startShadow({ config, out: join(dir, 'out') })
    await fetch(`${shadow.url}/orders`, { method: 'POST', body: new URLSearchParams(params) })
    return (await shadow.stop()).items[0].final.replace('UNCERTAIN', 'INDETERMINATE')
  },
}

/** The verdicts that the adapters give, each with the names of those that give it. */
async function verdicts({ timeout_s, ...database }, rows) {
  const owed = rows.some(([, sql]) => sql === HISTORY) ? OWES_HISTORY : {}
  const { db, contract, text } = await shop({ effect: { timeout_s }, database, frame: owed, pollS: 0.25 })
  const found = {}
  for (const [name, adapter] of Object.entries(ADAPTERS)) {
    await db.exec(RESET)
    virtualClock(rows.map(([second, sql]) => [second, () => db.exec(sql)]))
    const verdict = await adapter({ contract, params, actor }, text)
    found[verdict] = [...(found[verdict] ?? []), name]
  }
  return found
}

test('every adapter waits timeout_s for a slow row', async () => {
  const found = await verdicts({ timeout_s: 15, settle_s: 1 }, [[7, ORDER]])
  expect(found).toEqual({ CONFIRMED: Object.keys(ADAPTERS) })
})

test('every adapter sees a duplicate within settle_s', async () => {
  const rows = [
    [0, ORDER],
    [6.5, TWIN],
  ]
  expect(await verdicts({ timeout_s: 5, settle_s: 8 }, rows)).toEqual({ REFUTED: Object.keys(ADAPTERS) })
})

test('for any timing of rows, every adapter gives the same verdict under one contract', async () => {
  const second = fc.integer({ min: 0, max: 40 }).map((tenths) => tenths / 10)
  const waits = fc.record({
    timeout_s: fc.constantFrom(0, 0.5, 3),
    settle_s: fc.constantFrom(0.2, 1, 2),
    settle_attempts: fc.constantFrom(1, 3),
    recheck_after_s: fc.constantFrom(undefined, 1, 3),
  })
  const others = fc.subarray([HISTORY, TWIN, DAMAGE], { maxLength: 2 })
  const rows = others.chain((sqls) =>
    fc.tuple(...[ORDER, ...sqls].map((sql) => second.map((at) => [at, sql]))),
  )
  const seen = new Set()
  const agree = fc.asyncProperty(waits, rows, async (settings, timeline) => {
    const found = await verdicts(settings, timeline)
    expect(Object.values(found)).toEqual([Object.keys(ADAPTERS)])
    seen.add(Object.keys(found)[0])
  })
  await fc.assert(agree, { seed: 13, numRuns: 25, endOnFailure: true })
  expect(seen).toEqual(new Set(['CONFIRMED', 'REFUTED', 'INDETERMINATE']))
}, 360_000)
