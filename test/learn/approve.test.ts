import fs from 'node:fs'
import { join, relative } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadContract } from '../../src/files/load-contract.js'
import { proposalDigest } from '../../src/infer/learn/digests.js'
import { plainYaml } from '../../src/infer/learn/proposal-yaml.js'
import { saying } from '../contract/support.js'
import { approveAll, CONTRACT, move, own, proposed, refused, SEEN, times } from './episodes.js'

const by = 'the test'
const TYPED = ['007', '1.10', 'no', '1e3', '0x10', '2027-02-03']
const REVISION = move('orders', ['rev'], { target: true, change: 'added' })
const learnedOf = async (dir, name = 'order.yaml') => (await loadContract(join(dir, name))).learned
const excusedIn = async (dir) => (await learnedOf(dir)).excuses.map(({ columns }) => columns.join())
const edit = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to))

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
  await approveAll(file, { by })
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
  await approveAll(file, { by })
  expect(fs.readFileSync(real, 'utf16le')).toMatch(/^\uFEFF# A new order.*learned:/s)
  expect(fs.statSync(real).mode & 0o777).toBe(0o640)
})

test('odd names reach the contract as they are', async () => {
  const columns = ['${HOME}', '$${x}', '{param}', 'a: b\n# c', '# d', 'null', 'né', ...TYPED].sort()
  const shapes = Object.fromEntries(columns.map((column) => [column, 'step']))
  const approver = '${HOME} {param}\n#1'
  for (const contract of [CONTRACT, JSON_CONTRACT]) {
    const moved = move('${HOME}\n# {t}', columns, { actor_columns: ['uid'], shapes })
    const options = { files: { 'order.yaml': contract }, userColumns: [`${moved.table}.uid`] }
    const { dir, file } = await proposed(times(5, [moved]), options)
    await approveAll(file, { by: approver })
    expect(await learnedOf(dir)).toMatchObject({
      excuses: [{ table: moved.table, columns, shapes }],
      approvedBy: approver,
    })
    const again = await proposed(times(5, [SEEN]), { dir })
    await approveAll(again.file, { by })
    expect((await learnedOf(dir)).excuses).toMatchObject([{ columns, shapes }, { table: 'users' }])
  }
})

test('--reject leaves an excuse out, and must name one', async () => {
  const { dir, file, read } = await proposed(times(5, [SEEN, REVISION]))
  await expect(approveAll(file, { by, reject: ['E3'] })).rejects.toMatchObject({
    hint: 'Use one of: E1, E2.',
  })
  await approveAll(file, { by, reject: ['E1', 'E2'] })
  expect(read('order.yaml')).toBe(CONTRACT)
  await approveAll(file, { by, reject: ['E1'] })
  expect(await excusedIn(dir)).toEqual(['seen'])
})

test('an edited proposal is refused', async () => {
  const { file, read } = await proposed(times(5, [SEEN]))
  edit(file, '[seen]', '[seen, role]')
  expect(await refused(approveAll(file, { by }))).toMatchObject({
    code: 'proposal-edited',
    text: saying('proposal_sha256: the digest does not match'),
  })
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
  expect(await refused(approveAll(file, { by }))).toMatchObject({
    code: 'contract-changed',
    text: saying('order.yaml: its rules are not those'),
  })
  fs.writeFileSync(
    contract,
    `# Edited.\n${CONTRACT.replace('app.db', 'live.db')}frame: {database: {recheck_after_s: 9}}`,
  )
  await approveAll(file, { by })
  expect(await excusedIn(dir)).toEqual(['seen'])
})

describe('excuses that a contract holds already', () => {
  async function secondRound(moves) {
    const { dir, file } = await proposed(times(5, [SEEN]))
    await approveAll(file, { by: 'the first' })
    edit(join(dir, 'order.yaml'), '- table: users', '- table: users # sign-in')
    return proposed(times(5, moves), { dir })
  }

  test('are carried over, visibly and with their comments', async () => {
    const { dir, file, markdown, read } = await secondRound([REVISION, SEEN])
    expect(markdown).toMatch(/\*\*E1\*\*: `users`.*\n.*\n.*Carried over: the first approved it/)
    await approveAll(file, { by })
    expect(await excusedIn(dir)).toEqual(['seen', 'rev'])
    expect(read('order.yaml')).toContain('# sign-in')
    await approveAll(file, { by, reject: ['E1'] })
    expect(await excusedIn(dir)).toEqual(['rev'])
  })

  test.each([
    [[], ['logins,seen']],
    [['E2'], ['seen']],
  ])('give way to a wider one, unless it is rejected (%j)', async (reject, excused) => {
    const { dir, file } = await secondRound([own(['logins', 'seen'], { shapes: SEEN.shapes })])
    await approveAll(file, { by, reject })
    expect(await excusedIn(dir)).toEqual(excused)
  })

  test('are warned of if a request now sets one of their columns', async () => {
    const { dir, file } = await proposed(times(5, [own(['theme'])]))
    await approveAll(file, { by })
    const { markdown } = await proposed(times(1, [own(['theme', 'role'], { sent_columns: ['theme'] })]), {
      dir,
    })
    expect(markdown).toContain('**Warning:** theme has taken a value that a request sent')
  })

  test('do not come back once a person has taken them out', async () => {
    const { dir, file } = await secondRound([REVISION])
    fs.writeFileSync(join(dir, 'order.yaml'), CONTRACT)
    await approveAll(file, { by })
    expect(await excusedIn(dir)).toEqual(['rev'])
  })

  test('may be covered by a proposal that never saw them', async () => {
    const { dir, file } = await proposed(times(5, [SEEN]))
    const wider = await proposed(times(5, [own(['logins', 'seen']), REVISION]), {
      dir,
      out: join(dir, 'other.yaml'),
    })
    await approveAll(file, { by })
    await approveAll(wider.file, { by })
    expect(await excusedIn(dir)).toEqual(['rev', 'logins,seen'])
  })

  test('are not lost to a proposal that never saw them', async () => {
    const { dir, file } = await proposed(times(5, [SEEN]))
    const other = await proposed(times(5, [REVISION]), { dir, out: join(dir, 'other.yaml') })
    await approveAll(file, { by })
    expect((await refused(approveAll(other.file, { by }))).text).toMatch(
      /order.yaml: .*excuse on users .* would be lost/,
    )
  })
})

test.each([
  [
    'a block',
    `${CONTRACT}frame:\n  database: {}\n  learned:\n  # next\n  related: []\n`,
    /\n {2}learned:\n {4}excuses:\n.*Z"\n {2}# next\n/s,
  ],
  ['a comment', `${CONTRACT}frame: # none yet\n`, /\nframe:\n {2}learned:\n.*Z" # none yet\n$/s],
  ['a comment on the last line', CONTRACT, /# once\nframe:\n {2}learned:\n.*Z"\n$/s],
])('the block is laid out around %s', async (_, text, layout) => {
  const { file, read } = await proposed(times(5, [SEEN]), { files: { 'order.yaml': text } })
  await approveAll(file, { by })
  expect(read('order.yaml')).toMatch(layout)
})

test.each([
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('a contract in %s stays so', async (_, encode) => {
  const { dir, file } = await proposed(times(5, [SEEN]), { files: { 'order.yaml': encode(CONTRACT) } })
  await approveAll(file, { by })
  const start = encode(`${CONTRACT}frame:`)
  expect(fs.readFileSync(join(dir, 'order.yaml')).subarray(0, start.length)).toEqual(start)
})

test.each([
  [
    'an alias',
    `app: &f {database: {settle_s: 0}}\nframe: *f\n`,
    'the rest of the file would read differently',
  ],
  [
    'the anchor of another key',
    `frame: &f {database: {}}\napp: *f\n`,
    'the rest of the file would read differently',
  ],
])('a frame that is %s is not rewritten', async (_, frame, cause) => {
  const { file, read } = await proposed(times(5, [SEEN]), { files: { 'order.yaml': CONTRACT + frame } })
  expect(await refused(approveAll(file, { by }))).toMatchObject({
    code: 'contract-unfit',
    text: saying(`order.yaml: the excuses cannot be written into it: ${cause}`),
  })
  expect(read('order.yaml')).toBe(CONTRACT + frame)
})

test('an excuse that the contract would not load with is refused', async () => {
  const ruled = move('shops', ['at'], { target: true, rule: 'shop' })
  const { dir, file } = await proposed(times(5, [ruled]), { files: { 'order.yaml': '' } })
  fs.writeFileSync(join(dir, 'order.yaml'), CONTRACT)
  expect((await refused(approveAll(file, { by }))).text).toContain(
    'into it: frame.learned.excuses[0].rule: no related rule',
  )
})

test('an approval names what it did, and a second one changes nothing', async () => {
  const { dir, file, proposal, read } = await proposed(times(5, [SEEN, REVISION]))
  const contract = { file: relative('.', fs.realpathSync(join(dir, 'order.yaml'))), excuses: ['E1', 'E2'] }
  expect(await approveAll(file, { by: ` ${by} ` })).toEqual({
    proposalSha256: proposal.proposal_sha256,
    contracts: [{ ...contract, changed: true }],
    restored: [],
  })
  expect((await learnedOf(dir)).approvedAt).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/)
  const text = read('order.yaml')
  expect((await approveAll(file, { by: 'another' })).contracts).toEqual([{ ...contract, changed: false }])
  expect(read('order.yaml')).toBe(text)
})

test('every key that narrows an excuse reaches the contract', async () => {
  const token = move('tokens', ['used'], { actor_columns: ['issuer', 'owner'], shapes: { used: 'step' } })
  const { dir, file } = await proposed(
    times(5, [token, token, move('shops', ['at'], { target: true, rule: 'shops' })]),
    {
      userColumns: ['tokens.owner', 'tokens.issuer'],
      files: {
        'order.yaml': `${CONTRACT}frame: {related: [{table: shops, change: changed, link: {id: {same_as: orders.shop}}}]}`,
      },
    },
  )
  await approveAll(file, { by })
  expect((await learnedOf(dir)).excuses).toMatchObject([
    { relation: 'target', rule: 'shops', maxRows: 1 },
    { relation: 'actor_row', actorColumns: ['issuer', 'owner'], shapes: { used: 'step' }, maxRows: 2 },
  ])
})

test.each([
  [{ by: ' ' }, '--by is empty'],
  [{ reject: ['E1', 'e2'] }, '--reject: the proposal has no excuse "e2" Use one of: E1.'],
  [{ kinds: ['ordr'] }, '--kind: the proposal has no kind "ordr" Did you mean "order"?'],
  [{ contracts: [{ kind: 'ordr', file: 'a' }] }, '--contract: the proposal has no kind "ordr"'],
  [{ contracts: [{ kind: 'order', file: 'absent.yaml' }] }, 'cannot read the contract'],
  [{ contracts: [{ kind: 'order', file: '.' }] }, 'cannot read the contract: it is a folder'],
  [{ config: 'absent.yaml' }, 'cannot read the shadow config'],
])('%j is refused', async (options, words) => {
  const { file } = await proposed(times(5, [SEEN]))
  expect((await refused(approveAll(file, { by, ...options }))).text).toContain(words)
})

test('only a proposal with an excuse can be approved', async () => {
  const { dir, file } = await proposed(times(1, [SEEN]))
  const textOf = async (path) => (await refused(approveAll(path, { by }))).text
  expect(await textOf(file)).toContain('proposal.yaml: the proposal holds no excuse')
  expect(await textOf(join(dir, 'order.yaml'))).toContain(
    'schema_version: this is no openadapt.learn-proposal/v1',
  )
  expect(await textOf(join(dir, 'absent.yaml'))).toContain('cannot read the proposal')
  fs.writeFileSync(file, `a: ${'['.repeat(100_000)}`)
  expect(await textOf(file)).toContain('nest more than 64 deep')
})

test('an aborted approval writes nothing', async () => {
  const { file, read } = await proposed(times(5, [SEEN]))
  await expect(approveAll(file, { by, signal: AbortSignal.abort() })).rejects.toThrow('aborted')
  expect(read('order.yaml')).toBe(CONTRACT)
})

test("a config's routes find the contracts, of the kinds that have an excuse", async () => {
  const config = (name) =>
    `{upstream: "http://127.0.0.1:1", routes: [{name: order, write: POST /a, ignore: true}, {name: ${name}, write: POST /b, contract: moved.yaml}]}`
  const { dir, file, read } = await proposed([...times(5, [SEEN]), ...times(1, [SEEN], { kind: 'rare' })], {
    files: { 'moved.yaml': CONTRACT, 'right.yaml': config('order'), 'wrong.yaml': config('other') },
  })
  expect((await refused(approveAll(file, { by, config: join(dir, 'wrong.yaml') }))).text).toMatch(
    /no contract is known for the kind "order".*--contract order=PATH/,
  )
  await approveAll(file, { by, config: join(dir, 'right.yaml') })
  expect([read('order.yaml'), read('moved.yaml')]).toEqual([CONTRACT, saying('learned:')])
})

test('kinds that share a contract put each excuse into it once', async () => {
  const { dir, file } = await proposed([
    ...times(5, [SEEN]),
    ...times(5, [SEEN, REVISION], { kind: 'refund', contract: 'order.yaml' }),
  ])
  await approveAll(file, { by })
  expect(await excusedIn(dir)).toEqual(['seen', 'rev'])
})

test.each(TYPED)('the kind %s keeps its name', async (kind) => {
  const { dir, file } = await proposed(times(5, [SEEN], { kind, contract: 'order.yaml' }))
  await approveAll(file, { by, kinds: [kind] })
  expect(await excusedIn(dir)).toEqual(['seen'])
})

test("OpenAdapt's proposal, which has nulls and names no contract, is approved", async () => {
  const { dir, file } = await proposed(times(5, [SEEN]))
  const excuse = { table: 'users', columns: ['seen'], change: 'changed' }
  const excuses = [
    { id: 'E1', ...excuse, relation: 'actor_row', actor_column: 'id' },
    { id: 'E2', ...excuse, table: 'orders', relation: 'target', actor_column: null, max_rows: null },
  ]
  const body = { schema_version: 'openadapt.learn-proposal/v1', kinds: { order: { excuses } } }
  fs.writeFileSync(file, plainYaml({ ...body, proposal_sha256: proposalDigest(body) }))
  expect((await refused(approveAll(file, { by }))).code).toBe('no-contract')
  await approveAll(file, { by, contracts: [{ kind: 'order', file: join(dir, 'order.yaml') }] })
  expect((await learnedOf(dir)).excuses).toMatchObject([{ actorColumns: ['id'] }, { actorColumns: [] }])
})
