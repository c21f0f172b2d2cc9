import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { loadContract, verify } from '../../src/index.js'
import { httpServer } from '../support/http.js'
import {
  AWAIT_WRITE,
  cut,
  expectSound,
  isSweep,
  onWrite,
  sample,
  tally,
  until,
  upTo,
  verdictOf,
} from './campaign.js'
import { relay } from './relay.js'
import {
  BAD_WRITES,
  contractText,
  faultShop,
  METHODS,
  SERVER_METHODS,
  shopApp,
  startShadow,
  useShadow,
} from './shop.js'
import { skippingWaits } from './skip-waits.mjs'

/** The figure in docs/results.md. */
const MOST_STALLED_S = 120

/** At each exchange, a good and a bad write. The ways to break it take turns. */
function faultsOver(exchanges, how) {
  return upTo(exchanges).flatMap((at) => [
    { at, how, write: 'good', all: at % 3 === 0, part: at % 2 === 0 },
    { at, how, write: BAD_WRITES[at % 3], all: at % 4 === 1, part: at % 2 === 1 },
  ])
}

/** The library costs a tenth of the command, and so takes every exchange. */
async function byLibrary({ shop, wire }, fault) {
  const contract = await loadContract(join(shop.cwd, 'verify.yaml'))
  const clock = skippingWaits(() => wire.hasStruck && fault.how === 'stall')
  const ref = shop.newRef()
  wire.plan(fault)
  vi.stubGlobal('setTimeout', clock.setTimeout)
  const write = () => shop.write(fault.write, ref)
  const result = await verify(contract, { params: { ref } }, write).finally(vi.unstubAllGlobals)
  expect(result.writeError).toBeUndefined()
  return { ...result, said: result.reasons.join('\n'), waitedS: clock.skippedS }
}

async function byCommand({ shop, wire }, fault) {
  const stalled = join(shop.cwd, 'stalled')
  rmSync(stalled, { force: true })
  wire.plan({ ...fault, onStrike: () => fault.how === 'stall' && writeFileSync(stalled, '') })
  const run = await shop.judge(fault.write, [], {
    preload: './preload-skip-waits.mjs',
    env: { STALLED: stalled },
  })
  expect(shop.workingFiles()).toEqual([])
  const waitedS = Number(/skipped (\d+) s/.exec(run.stderr)[1])
  return { verdict: verdictOf(run, JSON.stringify(fault)), said: run.stderr, waitedS }
}

/** Gives the method of a run with no fault. */
async function sweep(name, setup, how) {
  const { wire } = setup
  const clean = await byLibrary(setup, { write: 'good' })
  expect(clean.verdict).toBe('CONFIRMED')
  const faults = faultsOver(wire.exchanges, how)
  const runs = [
    ...cut(`${name} ${how}`, faults, how === 'cut' ? 8 : 2).map((fault) => ['library', byLibrary, fault]),
    ...sample(name + how, faults, isSweep ? 4 : Number(how === 'stall')).map((fault) => [
      'command',
      byCommand,
      fault,
    ]),
  ]
  let struck = 0
  for (const [way, judge, fault] of runs) {
    const { verdict, said, waitedS } = await judge(setup, fault)
    const label = `${way} ${JSON.stringify(fault)}\n${said}`
    expectSound(
      wire.hasStruck ? `connection ${how}, ${way}` : 'exchange not reached',
      fault.write,
      verdict,
      label,
    )
    expect.soft(waitedS, label).toBeLessThanOrEqual(MOST_STALLED_S)
    if (waitedS > 0) tally('timeouts of one stall, added up', name, { seconds: waitedS })
    struck += Number(wire.hasStruck)
  }
  expect(struck).toBeGreaterThan(0)
  return clean.method.name
}

async function behindRelay(name) {
  const shop = await faultShop(name)
  const wire = await relay(name === 'postgres xmin' ? shop.db.readerUrl : shop.db.url)
  shop.useContract(contractText(wire.url, METHODS[name].method))
  return { shop, wire }
}

describe.each(SERVER_METHODS)('%s', (name) => {
  test.each(['cut', 'stall'])('a %s at any exchange ends in a sound verdict', async (how) => {
    expect(await sweep(name, await behindRelay(name), how)).toBe(METHODS[name].name)
  })
})

test.each(['cut', 'stall'])('REST: a %s at any exchange ends in a sound verdict', async (how) => {
  const shop = await faultShop('sqlite mirror')
  const app = await httpServer(async ({ url }) => {
    const rows = await shop.db.query(
      'SELECT * FROM orders UNION ALL SELECT -id, title FROM staff ORDER BY id',
    )
    const isFirst = !url.searchParams.has('page')
    return { data: isFirst ? rows.slice(0, 1) : rows.slice(1), next: isFirst ? '/orders?page=2' : null }
  })
  const wire = await relay(app.url)
  shop.useContract(`
    verifier: {kind: rest, base_url: "${wire.url}", records_path: /orders, records_key: data, timeout_s: ${how === 'cut' ? 60 : 2}}
    effects: [{kind: record_written, count_new_only: true, timeout_s: 0, match: {ref: {param: ref}}}]`)
  await sweep('REST', { shop, wire }, how)
})

test.each(cut('signal', SERVER_METHODS, 1))('%s: SIGTERM does not wait for a silent server', async (name) => {
  const { shop, wire } = await behindRelay(name)
  wire.plan({ at: 4, how: 'stall', all: true })
  const run = shop.verifyRun('A', AWAIT_WRITE)
  await until(() => wire.hasStruck)
  run.child.kill('SIGTERM')
  expect(await run.ended).toMatchObject({ code: 143, stderr: expect.not.stringContaining('write now') })
  expect(shop.workingFiles()).toEqual([])
  tally('SIGTERM in a stall', 'exit 143')
})

test.each(cut('shadow', SERVER_METHODS, 1))(
  '%s: shadow passes writes in a stall, and then recovers',
  async (name) => {
    const { shop, wire } = await behindRelay(name)
    useShadow(shop, (await shopApp(shop)).url, { hold_ms: 2000 })
    const stalled = join(shop.cwd, 'stalled')
    const shadow = await startShadow(shop, undefined, {
      preload: './preload-skip-waits.mjs',
      env: { STALLED: stalled },
    })
    wire.plan({ at: 1, how: 'stall', all: true }, { keepsLinks: true })
    expect(await shadow.send('collateral')).toBe(201)
    writeFileSync(stalled, '')
    expect(await shadow.verdict()).toBe('UNCERTAIN')
    rmSync(stalled)
    wire.plan(undefined)
    // The image that was under way may still cost a verdict, and so may a busy machine.
    await until(async () => (await shadow.judged('good')) === 'CONFIRMED')
    expect(shadow.stdout).not.toContain('REFUTED')
    tally('stall under shadow', 'verdicts resumed')
  },
)

if (isSweep)
  test('a server that goes silent after the write is given up on the real clock', async () => {
    const stall = async (name) => {
      const { shop, wire } = await behindRelay(name)
      let stalledAt
      const run = await onWrite(shop.verifyRun('A', AWAIT_WRITE), async () => {
        await shop.write('collateral', 'A')
        wire.plan({ at: 1, how: 'stall', all: true }, { keepsLinks: true })
        stalledAt = Date.now()
      })
      expect(verdictOf(run, name)).toBe('INDETERMINATE')
      tally('silent server, real clock', name, { seconds: Math.round((Date.now() - stalledAt) / 1000) })
    }
    await Promise.all(SERVER_METHODS.map(stall))
  })
