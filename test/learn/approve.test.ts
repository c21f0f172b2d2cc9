import fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { loadContract } from '../../src/files/load-contract.js'
import { approveProposal } from '../../src/learn/approve.js'
import { proposalDigest } from '../../src/learn/digests.js'
import { readback } from '../support/cli.js'
import { CONTRACT, move, own, proposed, SEEN, times } from './episodes.js'

const by = 'the test'
const REVISION = move('orders', ['rev'], { target: true, change: 'added' })
const learnedOf = async (dir, name = 'order.yaml') => (await loadContract(join(dir, name))).learned
const excusedIn = async (dir) => (await learnedOf(dir)).excuses.map(({ columns }) => columns.join())
const edit = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to))
const litter = (dir) => fs.readdirSync(dir).filter((name) => name.startsWith('.'))

const JSON_CONTRACT = JSON.stringify(
  {
    verifier: { kind: 'database', url: 'sqlite:app.db' },
    effects: [{ kind: 'record_written', table: 'orders', match: { ref: 'A' } }],
  },
  null,
  2,
)

test.each([
  ['no frame', CONTRACT],
  ['no last line end', CONTRACT.trimEnd()],
  ['an empty frame', `${CONTRACT}frame: # none yet\nmax_execution_window_s: 60\n`],
  ['an inline frame', `${CONTRACT}frame: {database: {settle_s: 0}, } # inline\n`],
  ['an empty inline frame', `${CONTRACT}frame: {}\n`],
  ['a frame in the middle', `frame:\n    database:\n        settle_s: 0   # quick\n\n# Next.\n${CONTRACT}`],
  ['a block of text at the end', `${CONTRACT}app:\n  name: |\n    shop\n\n# End.\n`],
  ['document markers', `---\n${CONTRACT}...\n`],
  ['CRLF and a BOM', `\uFEFF${CONTRACT.replaceAll('\n', '\r\n')}`],
  ['JSON', JSON_CONTRACT],
])('a contract with %s keeps every character', async (_, text) => {
  const { dir, file, proposal, read } = await proposed(times(5, [SEEN]), { files: { 'order.yaml': text } })
  await approveProposal(file, { by })
  expect(await learnedOf(dir)).toMatchObject({
    excuses: [
      { table: 'users', columns: ['seen'], actorColumns: ['id'], shapes: { seen: 'clock' }, maxRows: 1 },
    ],
    proposalSha256: proposal.proposal_sha256,
    approvedBy: by,
  })
  const after = read('order.yaml')
  const start = [...text].findIndex((character, at) => after[at] !== character)
  expect(after.startsWith(text) || after.endsWith(text.slice(start))).toBe(true)
  expect(/(?<!\r)\n/.test(after)).toBe(!text.includes('\r'))
  if (text === JSON_CONTRACT) expect(JSON.parse(after).frame.learned.approved_by).toBe(by)
})

test('a link stays a link, and the mode and encoding stay', async () => {
  const { dir, file } = await proposed(times(5, [SEEN]))
  const real = join(dir, 'real.yaml')
  fs.writeFileSync(real, Buffer.from(`\uFEFF${CONTRACT}`, 'utf16le'), { mode: 0o640 })
  fs.rmSync(join(dir, 'order.yaml'))
  fs.symlinkSync(real, join(dir, 'order.yaml'))
  await approveProposal(file, { by })
  expect(fs.readFileSync(real, 'utf16le')).toMatch(/^\uFEFF# A new order.*learned:/s)
  expect(fs.statSync(real).mode & 0o777).toBe(0o640)
})

test('odd names reach the contract as they are', async () => {
  const columns = ['${HOME}', '$${x}', '007', 'a: b\n# c', 'null', 'né'].sort()
  const { dir, file } = await proposed(times(5, [own(columns)]))
  await approveProposal(file, { by: '${USER}: #1' })
  expect(await learnedOf(dir)).toMatchObject({ excuses: [{ columns }], approvedBy: '${USER}: #1' })
})

test('--reject leaves an excuse out, and must name one', async () => {
  const { dir, file, read } = await proposed(times(5, [SEEN, REVISION]))
  await expect(approveProposal(file, { by, reject: ['E3'] })).rejects.toMatchObject({
    hint: 'Use one of: E1, E2.',
  })
  await approveProposal(file, { by, reject: ['E1', 'E2'] })
  expect(read('order.yaml')).toBe(CONTRACT)
  await approveProposal(file, { by, reject: ['E1'] })
  expect(await excusedIn(dir)).toEqual(['seen'])
})

test('L16: an edited proposal is refused', async () => {
  const { file, read } = await proposed(times(5, [SEEN]))
  edit(file, '[seen]', '[seen, role]')
  await expect(approveProposal(file, { by })).rejects.toMatchObject({ code: 'proposal-edited' })
  expect(read('order.yaml')).toBe(CONTRACT)
})

test("the digest escapes non-ASCII as Python's json.dumps does", () => {
  expect(proposalDigest({ b: 'é🧾', a: [1, null] })).toBe(
    'sha256:e2a8ac3305531e2399f53226bc3864d2193ad855ca5085ad9b37020cd032b226',
  )
})

test('a contract may change its comments, address and timing, but not its rules', async () => {
  const { dir, file } = await proposed(times(5, [SEEN]))
  const contract = join(dir, 'order.yaml')
  edit(contract, 'param: ref', 'param: code')
  await expect(approveProposal(file, { by })).rejects.toMatchObject({ code: 'contract-changed' })
  fs.writeFileSync(
    contract,
    `# Edited.\n${CONTRACT.replace('app.db', 'live.db')}frame: {database: {recheck_after_s: 9}}`,
  )
  await approveProposal(file, { by })
  expect(await excusedIn(dir)).toEqual(['seen'])
})

describe('excuses that a contract holds already', () => {
  async function secondRound(moves) {
    const { dir, file } = await proposed(times(5, [SEEN]))
    await approveProposal(file, { by: 'the first' })
    edit(join(dir, 'order.yaml'), '- table: users', '- table: users # sign-in')
    return proposed(times(5, moves), { dir })
  }

  test('are carried over, visibly and with their comments', async () => {
    const { dir, file, markdown, read } = await secondRound([REVISION, SEEN])
    expect(markdown).toMatch(/\*\*E1\*\*: `users`.*\n.*\n.*Carried over: the first approved it/)
    await approveProposal(file, { by })
    expect(await excusedIn(dir)).toEqual(['seen', 'rev'])
    expect(read('order.yaml')).toContain('# sign-in')
    await approveProposal(file, { by, reject: ['E1'] })
    expect(await excusedIn(dir)).toEqual(['rev'])
  })

  test.each([
    [[], ['logins,seen']],
    [['E2'], ['seen']],
  ])('give way to a wider one, unless it is rejected (%j)', async (reject, excused) => {
    const { dir, file } = await secondRound([own(['logins', 'seen'], { shapes: SEEN.shapes })])
    await approveProposal(file, { by, reject })
    expect(await excusedIn(dir)).toEqual(excused)
  })

  test('are warned of if a request now sets one of their columns', async () => {
    const { dir, file } = await proposed(times(5, [own(['theme'])]))
    await approveProposal(file, { by })
    const { markdown } = await proposed(times(1, [own(['theme', 'role'], { sent_columns: ['theme'] })]), {
      dir,
    })
    expect(markdown).toContain('**Warning:** theme has taken a value that a request sent')
  })

  test('do not come back once a person has taken them out', async () => {
    const { dir, file } = await secondRound([REVISION])
    fs.writeFileSync(join(dir, 'order.yaml'), CONTRACT)
    await approveProposal(file, { by })
    expect(await excusedIn(dir)).toEqual(['rev'])
  })

  test('are not lost to a proposal that never saw them', async () => {
    const { dir, file } = await proposed(times(5, [SEEN]))
    const other = await proposed(times(5, [REVISION]), { dir, out: join(dir, 'other.yaml') })
    await approveProposal(file, { by })
    await expect(approveProposal(other.file, { by })).rejects.toThrow(/excuse on users .* would be lost/)
  })
})

describe('L16: all contracts change or none', () => {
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
    ['is read-only', (file) => fs.chmodSync(file, 0o444), 'file-unwritable'],
    ['is gone', (file) => fs.rmSync(file), 'file-unreadable'],
    ['no longer loads', (file) => fs.appendFileSync(file, 'efects: 1\n'), 'unknown-key'],
  ])('where the second %s', async (_, spoil, code) => {
    const { dir, file, read } = await twoKinds()
    spoil(join(dir, 'refund.yaml'))
    await expect(approveProposal(file, { by })).rejects.toMatchObject({ code })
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
    await expect(approveProposal(file, { by })).rejects.toMatchObject({ code: 'file-unwritable' })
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

  test('a half-done approval is put back, but never over a later edit', async () => {
    const { dir, file, read } = await twoKinds()
    await killed(file, { KILL_CALLS: 'renameSync', KILL_AT: '2' })
    fs.appendFileSync(join(dir, 'order.yaml'), '# Mine.\n')
    await expect(approveProposal(file, { by })).rejects.toMatchObject({ code: 'approval-interrupted' })
    edit(join(dir, 'order.yaml'), '# Mine.\n', '')
    const { restored } = await approveProposal(file, { by, reject: ['E1', 'E2'] })
    expect([restored.length, ...NAMES.map(read), litter(dir)]).toEqual([1, CONTRACT, CONTRACT, []])
  })
})
