import { appendFileSync, cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { digestOf } from '../../src/model/digest.js'
import { AWAIT_WRITE, cut, filesUnder, isSweep, onWrite, seeded, tally, until, upTo } from './campaign.js'
import {
  announced,
  contractText,
  faultShop,
  METHODS,
  post,
  reported,
  SERVER_METHODS,
  SHADOW,
  shopApp,
  startShadow,
  useShadow,
} from './shop.js'
import { expectWhole, isDraft } from './whole-files.js'

const REPORTING = ['--out', 'out', '--junit', 'out/junit.xml']
const RECEIPT = ['effect-receipt.json', 'junit.xml']
const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143 }

function stop(run) {
  run.wasStopped = !run.stderr.includes('signalled') && run.child.kill('SIGINT')
  return run.ended
}

async function watching(shop, args, options, writes = ['good']) {
  const run = await startShadow(shop, args, options)
  for (const write of run.url ? writes : []) if (!run.stderr.includes('signalled')) await run.judged(write)
  return stop(run)
}

async function recording(shop, options, out = 'out/rec') {
  const run = shop.start(
    ['record', '--out', out, '--upstream', shop.app.url, '--db', shop.db.url, '--settle-s', '0'],
    options,
  )
  const [, url] = (await run.printed(/Recording at (\S+)/)) ?? []
  if (url) await post(url, { ref: shop.newRef() })
  return stop(run)
}

const COLLECT = ['learn', 'collect', '--config', 'shadow.yaml', '--out']

/**
 * Each command runs on the output of an earlier run. `verdicts` are the files of that run which must be gone
 * once this one `hasBegun`. `reset` prepares a run, and `prepare` them all.
 */
const COMMANDS = {
  'verify-run': {
    run: (shop, options) => shop.judge('good', REPORTING, options),
    verdicts: RECEIPT,
    hasBegun: ({ stderr }) => stderr.includes('write now'),
  },
  'verify-run --capture-baseline': {
    run: (shop, options) => shop.verifyRun('A', ['--capture-baseline', 'out/before.json'], options).ended,
    verdicts: ['before.json'],
  },
  'verify-run --baseline': {
    async prepare(shop) {
      await shop.verifyRun('B', ['--capture-baseline', 'before.json']).ended
      await shop.write('good', 'B')
    },
    reset({ cwd }) {
      rmSync(join(cwd, 'before.json.used'), { force: true })
      mkdirSync(join(cwd, 'out'), { recursive: true })
      writeFileSync(join(cwd, 'out/effect-receipt.json'), '{"receipt": {"effect_verdict": "CONFIRMED"}}')
    },
    run: (shop, options) => shop.verifyRun('B', ['--baseline', 'before.json', '--out', 'out'], options).ended,
    verdicts: ['effect-receipt.json'],
  },
  shadow: {
    prepare: (shop) => useShadow(shop, shop.app.url, { receipts: true }),
    run: (shop, options) => watching(shop, [...SHADOW, '--junit', 'out/junit.xml'], options),
    verdicts: ['junit.xml', 'report.json'],
    hasBegun: ({ stdout }) => stdout.includes('Listening'),
  },
  record: {
    reset: ({ cwd }) => rmSync(join(cwd, 'out/rec'), { recursive: true, force: true }),
    run: recording,
  },
  'scaffold-verifier': {
    prepare: (shop) => recording(shop, {}, 'rec'),
    run: (shop, options) => shop.start(['scaffold-verifier', 'rec', '--out', 'out'], options).ended,
  },
  qualify: {
    prepare: (shop) =>
      shop.useContract(contractText(shop.db.url, 'auto').replace('{', '{"campaign": {"trials": 1},')),
    run(shop, options) {
      const ref = shop.newRef()
      const args = [
        'qualify',
        '--verify',
        'verify.yaml',
        '--param',
        `ref=${ref}`,
        ...REPORTING,
        ...AWAIT_WRITE,
      ]
      return onWrite(shop.start(args, options), () => shop.write('good', ref))
    },
    verdicts: ['result.json', 'qualification/result.json', 'campaign-summary.json', 'junit.xml'],
    hasBegun: ({ stderr }) => stderr.includes('write now'),
  },
  'learn collect': { run: (shop, options) => watching(shop, [...COLLECT, 'out'], options, ['collateral']) },
  'learn propose': {
    prepare: (shop) => watching(shop, [...COLLECT, 'learn'], {}, ['collateral', 'collateral']),
    run: (shop, options) =>
      shop.start(
        'learn propose --episodes learn/episodes.jsonl --config shadow.yaml --k 2 --n 2 --out out/proposal.yaml'.split(
          ' ',
        ),
        options,
      ).ended,
  },
}

const inSuite = ['verify-run', 'verify-run --capture-baseline', 'shadow']

test.each(isSweep ? Object.keys(COMMANDS) : inSuite)(
  '%s: a signal at any step leaves whole files, and no old verdict',
  async (name) => {
    const { prepare, reset, run, verdicts = [], hasBegun = () => true } = COMMANDS[name]
    const shop = await faultShop('sqlite mirror')
    shop.app = await shopApp(shop)
    useShadow(shop, shop.app.url)
    const out = join(shop.cwd, 'out')
    const signalled = (env) => run(shop, { preload: './preload-signal-at.mjs', env })
    await prepare?.(shop)
    reset?.(shop)
    const clean = await signalled({})
    expect(clean.code, clean.stdout + clean.stderr).toBe(0)
    const whole = filesUnder(out)
    cpSync(out, `${out}-earlier`, { recursive: true })
    // Two runs may write the same text.
    for (const path of verdicts) appendFileSync(join(`${out}-earlier`, path), '\n')
    const steps = upTo(Number(/(\d+) steps/.exec(clean.stderr)[1]))
    const gentle = steps.filter((at) => at % 3 === 2).map((at) => [at, at % 2 ? 'SIGTERM' : 'SIGINT'])

    for (const [at, signal] of [
      ...cut(name, gentle, 1),
      ...cut(name, steps, 2).map((at) => [at, 'SIGKILL']),
    ]) {
      // What a kill leaves stays, for the last run to remove.
      cpSync(`${out}-earlier`, out, { recursive: true })
      reset?.(shop)
      const earlier = filesUnder(out)
      const ended = await signalled({ SIGNAL_AT: `${at}`, SIGNAL: signal })
      const label = `${signal} at ${at}\n${ended.stderr}`
      const files = filesUnder(out)
      for (const [path, text] of Object.entries(files))
        if (!isDraft(path)) expectWhole(path, text, whole[path])
      for (const path of hasBegun(ended) ? verdicts : [])
        expect(files[path], `${path}: ${label}`).not.toBe(earlier[path])
      if (files['effect-receipt.json']) expectOwnSalt(files)
      tally(`readback sent ${signal}`, ended.signal ? 'killed' : `exit ${ended.code}`)
      if (signal === 'SIGKILL') continue
      // A recording that is stopped before its save has nothing to keep.
      expect([0, SIGNAL_EXITS[signal], ...(name === 'record' ? [2] : [])], label).toContain(ended.code)
      // A second signal gives up on the files that are being written.
      const drafts = ended.wasStopped ? [] : Object.keys(files).filter(isDraft)
      expect([...drafts, ...shop.workingFiles()], label).toEqual([])
    }

    reset?.(shop)
    expect((await run(shop)).code).toBe(0)
    const left = readdirSync(out, { recursive: true }).filter(isDraft)
    expect([...left, ...shop.workingFiles()]).toEqual([])
  },
)

function expectOwnSalt({ 'effect-receipt.json': receipt, 'effect-receipt.salt': salt }) {
  expect(JSON.parse(receipt).evidence.salting.salt_sha256).toBe(digestOf({ salt: salt.trim(), value: null }))
}

test('a draft and a mirror that a kill left go at the next start, whatever its command', async () => {
  const shop = await faultShop('sqlite mirror')
  const killed = shop.verifyRun('A', AWAIT_WRITE)
  await onWrite(killed, () => killed.child.kill('SIGKILL'))
  expect(shop.workingFiles()).not.toEqual([])
  const draft = `.${shop.workingFiles()[0].slice(0, -6)}0123456789ab.tmp`
  const living = draft.replace(`-${killed.child.pid}-`, `-${process.pid}-`)
  mkdirSync(join(shop.cwd, 'out'))
  for (const name of [draft, living]) writeFileSync(join(shop.cwd, 'out', name), 'half')
  await shop.start(['--version']).ended
  expect(shop.workingFiles()).toEqual([])
  await shop.judge('good', ['--out', 'out'])
  expect(readdirSync(join(shop.cwd, 'out')).filter(isDraft)).toEqual([living])
})

test("a baseline that is given twice keeps its receipt, and another run's is set aside", async () => {
  const shop = await faultShop('sqlite mirror')
  const second = (ref) => shop.verifyRun(ref, ['--baseline', 'before.json', '--out', 'out']).ended
  await shop.verifyRun('A', ['--capture-baseline', 'before.json']).ended
  await shop.write('good', 'A')
  expect([(await second('A')).code, (await second('A')).code]).toEqual([0, 2])
  expect(shop.json('out/effect-receipt.json').receipt.effect_verdict).toBe('CONFIRMED')
  rmSync(join(shop.cwd, 'before.json'))
  expect((await second('B')).code).toBe(2)
  expect(Object.keys(filesUnder(join(shop.cwd, 'out'))).sort()).toEqual([
    '.gitignore',
    'effect-receipt.json.earlier-1',
    'effect-receipt.salt.earlier-1',
  ])
})

const HELD = {
  postgres: ({
    name,
  }) => `SELECT 1 FROM pg_stat_activity WHERE datname = '${name}' AND application_name = 'readback'
    UNION ALL SELECT 1 FROM pg_replication_slots WHERE database = '${name}'`,
  mysql: ({ name }) =>
    `SELECT 1 FROM information_schema.processlist WHERE db = '${name}' AND id <> connection_id()`,
}
const holders = SERVER_METHODS.filter((name) => METHODS[name].method !== 'scan')

test.each(cut('held', holders, 1))(
  '%s: kill -9 leaves no session, snapshot or slot on the server',
  async (name) => {
    const shop = await faultShop(name)
    const held = async () => (await shop.db.query(HELD[shop.db.engine](shop.db))).length
    const run = shop.verifyRun('A', AWAIT_WRITE)
    await onWrite(run, async () => {
      expect(await held()).toBeGreaterThan(name === 'postgres logical' ? 2 : 0)
      run.child.kill('SIGKILL')
    })
    await until(async () => (await held()) === 0)
    tally('readback killed with a window open', 'nothing left on the server')
  },
)

test('shadow: under traffic, kill -9 loses no verdict that was printed', async () => {
  const shop = await faultShop('sqlite mirror')
  useShadow(shop, (await shopApp(shop)).url)
  const random = seeded('traffic')
  for (const _ of upTo(isSweep ? 15 : 2)) {
    const shadow = await startShadow(shop)
    const traffic = (async () => {
      while (!shadow.isOver) await shadow.send(random() < 0.2 ? 'duplicate' : 'good')
    })()
    const wanted = 1 + 20 * random()
    await until(() => Object.keys(announced(shadow)).length >= wanted)
    await sleep(40 * random())
    shadow.child.kill('SIGKILL')
    await traffic
    expect(reported(shop.json('out/report.json'))).toMatchObject(announced(shadow))
    expectWhole('report.html', filesUnder(join(shop.cwd, 'out'))['report.html'])
    tally('shadow killed under traffic', 'every printed verdict kept')
  }
  expect((await shop.start(['analyze-shadow', 'out/events.jsonl']).ended).code).toBe(0)
})
