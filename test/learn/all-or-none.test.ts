import fs from 'node:fs'
import { join, relative } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { loadContract } from '../../src/files/load-contract.js'
import { approveProposal } from '../../src/infer/learn/approve.js'
import { replaceTogether } from '../../src/infer/learn/replace-together.js'
import { saying, thrownBy } from '../contract/support.js'
import { project, readback } from '../support/cli.js'
import { CONTRACT, proposed, refused, SEEN, times } from './episodes.js'

const by = 'the test'
const learnedOf = async (dir, name) => (await loadContract(join(dir, name))).learned
const litter = (dir) => fs.readdirSync(dir).filter((name) => name.startsWith('.'))

describe('all contracts change or none', () => {
  const NAMES = ['order.yaml', 'refund.yaml']
  const twoKinds = () =>
    proposed([...times(5, [SEEN]), ...times(5, [SEEN], { kind: 'refund' })], {
      files: { 'refund.yaml': CONTRACT },
    })
  const killed = (file, env) =>
    readback(['learn', 'approve', file, '--by', by], {
      env: { NODE_OPTIONS: `--import=${new URL('kill-at.mjs', import.meta.url)}`, ...env },
    })
  const statesOf = (dir) =>
    Promise.all(
      NAMES.map((name) =>
        learnedOf(dir, name).then(
          (learned) => (learned ? 'new' : 'old'),
          ({ code }) => code,
        ),
      ),
    )

  test.each([
    ['is read-only', (file) => fs.chmodSync(file, 0o444), 'file-unwritable', 'it is read-only'],
    ['is gone', (file) => fs.rmSync(file), 'file-unreadable', 'no such file'],
    ['no longer loads', (file) => fs.appendFileSync(file, 'efects: 1\n'), 'unknown-key', 'efects'],
  ])('where the second %s', async (_, spoil, code, words) => {
    const { dir, file, read } = await twoKinds()
    spoil(join(dir, 'refund.yaml'))
    expect(await refused(approveProposal(file, { by }))).toMatchObject({ code, text: saying(words) })
    expect([read('order.yaml'), litter(dir)]).toEqual([CONTRACT, []])
  })

  test('where the second rename fails', async ({ onTestFinished }) => {
    const { dir, file, read } = await twoKinds()
    const { renameSync } = fs
    const spy = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
      if (to.endsWith('refund.yaml')) throw new Error('EBUSY')
      renameSync(from, to)
    })
    onTestFinished(() => spy.mockRestore())
    expect((await refused(approveProposal(file, { by }))).text).toContain(
      'refund.yaml: cannot write it: EBUSY',
    )
    expect([...NAMES.map(read), litter(dir)]).toEqual([CONTRACT, CONTRACT, []])
  })

  test('--kind and --contract choose the files', async () => {
    const { dir, file } = await twoKinds()
    await approveProposal(file, {
      by,
      kinds: ['order'],
      contracts: [{ kind: 'order', file: join(dir, 'refund.yaml') }],
    })
    expect(await statesOf(dir)).toEqual(['old', 'new'])
  })

  test('SIGTERM between two renames waits for the last', async () => {
    const { dir, file } = await twoKinds()
    await killed(file, { KILL_CALLS: 'renameSync', KILL_AT: '2', KILL_SIGNAL: 'SIGTERM' })
    expect([await statesOf(dir), litter(dir)]).toEqual([['new', 'new'], []])
  })

  test('after SIGKILL at any step no mixture loads, and the next approval finishes', async () => {
    const outcomes = new Set()
    for (let step = 1; ; step++) {
      const { dir, file } = await twoKinds()
      if ((await killed(file, { KILL_AT: `${step}` })).code === 0) break
      outcomes.add((await statesOf(dir)).join())
      await approveProposal(file, { by })
      expect([await statesOf(dir), litter(dir)]).toEqual([['new', 'new'], []])
    }
    expect([...outcomes]).toEqual(['old,old', 'approval-interrupted,approval-interrupted', 'new,new'])
  })

  /** Copies of the folder as a kill would leave it, before each change to a file. */
  async function interruptions(calls) {
    const { dir, file } = await twoKinds()
    const copies = []
    const spies = calls.map((name) => {
      const real = fs[name]
      return vi.spyOn(fs, name).mockImplementation((...args) => {
        const names = [...NAMES, ...litter(dir), 'learn/proposal.yaml']
        copies.push(Object.fromEntries(names.map((one) => [one, fs.readFileSync(join(dir, one))])))
        return real(...args)
      })
    })
    await approveProposal(file, { by }).finally(() => spies.forEach((spy) => spy.mockRestore()))
    return copies
  }
  const approveIn = (dir, options) => approveProposal(join(dir, 'learn/proposal.yaml'), { by, ...options })
  const halfDone = async () => project((await interruptions(['renameSync']))[1])

  test('no step leaves a mixture that loads, and the next approval finishes', async () => {
    const outcomes = new Set()
    for (const files of await interruptions(['writeFileSync', 'renameSync', 'rmSync'])) {
      const dir = project(files)
      outcomes.add((await statesOf(dir)).join())
      await approveIn(dir)
      expect([await statesOf(dir), litter(dir)]).toEqual([['new', 'new'], []])
    }
    expect([...outcomes]).toEqual(['old,old', 'approval-interrupted,approval-interrupted', 'new,new'])
  })

  test('a half-done approval is put back, but never over a later edit', async () => {
    const dir = await halfDone()
    const [order, refund] = NAMES.map((name) => join(dir, name))
    const approved = fs.readFileSync(order)
    fs.appendFileSync(order, '# Mine.\n')
    expect(await refused(approveIn(dir))).toMatchObject({
      code: 'approval-interrupted',
      text: saying(/order.yaml: it was edited after .* is in \S+\.old\./),
    })
    fs.writeFileSync(order, approved)
    expect((await approveIn(dir, { reject: ['E1', 'E2'] })).restored).toEqual([
      relative('.', fs.realpathSync(order)),
    ])
    expect([fs.readFileSync(order, 'utf8'), fs.readFileSync(refund, 'utf8'), litter(dir)]).toEqual([
      CONTRACT,
      CONTRACT,
      [],
    ])
  })

  test.each([
    ['is running is waited for', { pid: process.ppid }, true],
    ['has ended is taken back', { pid: 2 ** 31 - 1 }, false],
    ['began too long ago to be running is taken back', { pid: process.ppid, started_at: 0 }, false],
  ])('another approval that %s', async (_, keys, waits) => {
    const dir = await halfDone()
    const journal = join(dir, '.order.yaml.approval')
    fs.writeFileSync(
      journal,
      JSON.stringify({ ...JSON.parse(fs.readFileSync(journal)), started_at: Date.now(), ...keys }),
    )
    if (waits)
      expect((await refused(approveIn(dir))).text).toContain('order.yaml: another approval is changing it')
    else expect((await approveIn(dir)).restored).toHaveLength(1)
  })

  test('a torn journal is cleared away', async () => {
    const { dir } = await twoKinds()
    fs.writeFileSync(join(dir, '.order.yaml.approval'), '{"schema')
    expect([(await approveIn(dir)).restored, litter(dir)]).toEqual([[], []])
  })

  test.each([
    ['was edited since it was read', { a: 'edited' }, 'it was edited just now'],
    ['is held by another approval', { a: 'old', '.a.approval': 'theirs' }, 'EEXIST'],
  ])('a file that %s is left as it is', (_, files, words) => {
    const dir = project(files)
    const replacement = { file: join(dir, 'a'), before: Buffer.from('old'), after: Buffer.from('new') }
    expect(thrownBy(() => replaceTogether([replacement])).text).toContain(words)
    const left = fs.readdirSync(dir).map((name) => [name, fs.readFileSync(join(dir, name), 'utf8')])
    expect(Object.fromEntries(left)).toEqual(files)
  })
})
