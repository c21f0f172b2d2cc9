import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { available } from '../support/needs.js'
import { AWAIT_WRITE, cut, expectSound, onWrite, tally, until, upTo, verdictOf } from './campaign.js'
import {
  announced,
  BAD_WRITES,
  faultShop,
  METHODS,
  reported,
  shopApp,
  startShadow,
  useShadow,
} from './shop.js'
import { smallDisk } from './small-disk.js'
import { expectWhole } from './whole-files.js'

const namesIn = (dir) =>
  readdirSync(dir).filter((name) => !/^filler\.bin$|^\.gitignore$|\.earlier-\d+$/.test(name))

function expectAllWhole(dir) {
  for (const name of namesIn(dir).filter((one) => one !== 'writes')) {
    expect(name).not.toMatch(/^\./)
    expectWhole(name, readFileSync(join(dir, name), 'utf8'))
  }
}

// Row versions need no working files, which a limit on the size of files would hit too.
describe.runIf(available('prlimit') && available('postgres'))('a full output folder', () => {
  async function shopOnSmallDisk() {
    const shop = await faultShop('postgres xmin')
    const out = join(shop.cwd, 'out')
    return { shop, out, disk: smallDisk(out) }
  }

  test('is refused before the write is made', async () => {
    const { shop, out, disk } = await shopOnSmallDisk()
    const run = await shop.judge('good', ['--out', 'out'], disk.leave(4))
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('free some space') })
    expect([run.writing, namesIn(out)]).toEqual([undefined, []])
    tally('output folder full', 'exit 2')
  })

  test('that fills during the write leaves no receipt, and the verdict on stderr', async () => {
    const { shop, out, disk } = await shopOnSmallDisk()
    expect((await shop.judge('good', ['--out', 'out'])).code).toBe(0)
    const run = shop.verifyRun('A', ['--out', 'out', ...AWAIT_WRITE])
    await onWrite(run, () => shop.write('collateral', 'A').then(() => disk.leave(0, run)))
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(/REFUTED.*free some space/s) })
    expect(namesIn(out)).toEqual([])
    tally('output folder full', 'exit 2')
  })

  test('stops no traffic under shadow, and gets every verdict once there is room', async () => {
    const { shop, out, disk } = await shopOnSmallDisk()
    useShadow(shop, (await shopApp(shop)).url, { receipts: true })
    const shadow = await startShadow(shop)
    expect(await shadow.judged('good')).toBe('CONFIRMED')
    disk.leave(0, shadow)
    // More than the logs' last blocks have room for.
    for (const _ of upTo(8)) expect(await shadow.judged('duplicate')).toBe('REFUTED')
    expect(shadow.stderr).toContain('the output folder could not be written')
    expect(shop.json('out/report.json').checks).toBe(1)
    disk.leave(Infinity, shadow)
    await until(() => shop.json('out/report.json').checks === 9)
    shadow.child.kill('SIGINT')
    expect((await shadow.ended).code).toBe(0)
    expect(reported(shop.json('out/report.json'))).toEqual(announced(shadow))
    expectAllWhole(out)
    expect(readFileSync(join(out, 'events.jsonl'), 'utf8').match(/\n/g)).toHaveLength(18)
    expect(shop.json('out/report.json').errors).toHaveLength(2)
    expect(namesIn(join(out, 'writes'))).toHaveLength(1)
    tally('output folder full under shadow', 'every verdict kept')
  })

  test('that takes stdout turns exit 0 into 2', async () => {
    const { shop, out, disk } = await shopOnSmallDisk()
    const stdout = openSync(join(out, 'diff.json'), 'w')
    const run = shop.start(['diff', '--db', shop.db.url, '--json', ...AWAIT_WRITE], {
      stdout,
      ...disk.leave(4),
    })
    closeSync(stdout)
    await onWrite(run, () =>
      shop.db.exec("INSERT INTO orders (ref) SELECT 'many' FROM generate_series(1, 100)"),
    )
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('stdout is cut short') })
    tally('output folder full', 'exit 2')
  })
})

describe.runIf(available('prlimit'))('a full TMPDIR', () => {
  const names = Object.keys(METHODS).filter(
    (name) =>
      METHODS[name].engine === 'sqlite' ||
      (METHODS[name].method === 'scan' && available(METHODS[name].engine)),
  )
  const cases = names.flatMap((name) =>
    ['before', 'during'].flatMap((moment) =>
      [0, 1024].flatMap((kib, at) => ['good', BAD_WRITES[at]].map((write) => [name, kib, moment, write])),
    ),
  )

  test.each(cut('tmp', cases, 2))(
    '%s: %i KiB from %s a %s write end in a sound verdict',
    async (name, kib, moment, write) => {
      const shop = await faultShop(name)
      // More than a working copy keeps in memory.
      await shop.db.exec(
        `CREATE TABLE ballast (text TEXT); INSERT INTO ballast VALUES ('${'x'.repeat(40_000)}')`,
      )
      for (const _ of upTo(6)) await shop.db.exec('INSERT INTO ballast SELECT * FROM ballast')
      const disk = smallDisk(join(shop.cwd, 'tmp'))
      const run = shop.verifyRun('A', AWAIT_WRITE, moment === 'before' ? disk.leave(kib) : {})
      await onWrite(run, () => shop.write(write, 'A').then(() => moment === 'during' && disk.leave(kib, run)))
      if (run.code === 2) {
        expect([run.writing, JSON.parse(run.stdout).error.code]).toEqual([undefined, 'file-unwritable'])
        tally('TMPDIR full', 'exit 2')
      } else expectSound('TMPDIR full', write, verdictOf(run, name), run.stderr)
      expect(namesIn(join(shop.cwd, 'tmp'))).toEqual([])
    },
  )
})

test('a closed stdout changes neither the exit code nor the receipt, and does not stop shadow', async () => {
  const shop = await faultShop('sqlite mirror')
  const run = shop.verifyRun('A', ['--out', 'out', ...AWAIT_WRITE])
  run.child.stdout.destroy()
  expect((await onWrite(run, () => shop.write('duplicate', 'A'))).code).toBe(1)
  expect(shop.json('out/effect-receipt.json').receipt.effect_verdict).toBe('REFUTED')

  useShadow(shop, (await shopApp(shop)).url)
  const shadow = await startShadow(shop)
  shadow.child.stdout.destroy()
  for (const checks of upTo(2)) {
    expect(await shadow.send('good')).toBe(201)
    await until(() => shop.json('out/report.json').counts.CONFIRMED === checks)
  }
  shadow.child.kill('SIGINT')
  expect((await shadow.ended).code).toBe(0)
  tally('stdout closed', 'no change')
})
