import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { binary, project, readback } from '../support/cli.js'
import { DAMAGE, ORDER, orderContract, params, shop } from '../monitor/shop.js'

const order = { contract: 'order', params }
const PATIENCE = { timeout: 60_000 }
const DRAFT = orderContract('sqlite:app.db', { effect: { needs_operator_confirmation: true } })

/** `heard` is all that the server has said, on either stream. */
async function agent(args, changes = {}) {
  const { db, text } = await shop(changes)
  const cwd = project({
    'order.yaml': text,
    'again.yml': text,
    'gone.yaml': orderContract('sqlite:gone.db'),
    'draft.yaml': DRAFT,
    'compose.yaml': 'services: {}',
  })
  const command = { command: process.execPath, args: [binary, 'mcp', '--out', 'out', ...args] }
  const transport = new StdioClientTransport({ ...command, cwd, stderr: 'pipe' })
  const heard = []
  transport.stderr.on('data', (chunk) => heard.push(String(chunk)))
  transport.onmessage = (message) => heard.push(JSON.stringify(message))
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(transport)
  onTestFinished(() => client.close())
  const call = async (name, given = {}, options = {}) => {
    const { structuredContent, content } = await client.callTool(
      { name, arguments: given },
      undefined,
      options,
    )
    return structuredContent ?? { invalid: content[0].text }
  }
  const receiptFile = (id) => join(cwd, 'out', id, 'effect-receipt.json')
  return {
    db,
    cwd,
    client,
    heard,
    call,
    receiptFile,
    receipt: (id) => JSON.parse(readFileSync(receiptFile(id), 'utf8')),
    open: async (given = order) => (await call('open_check', given)).check_id,
    verdict: (id, options) => call('get_verdict', { check_id: id }, options),
  }
}

test('an agent lists the approved contracts, and gets each verdict once, with no record value', async () => {
  const { db, cwd, client, heard, call, open, verdict, receipt } = await agent(['--actor', '7'])
  await db.exec("UPDATE staff SET title = 'title-heron' WHERE id = 8")
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual(['list_contracts', 'open_check', 'get_verdict'])
  const { contracts } = await call('list_contracts')
  expect(contracts.map(({ name }) => name)).toEqual(['again', 'gone', 'order'])
  expect(contracts[2]).toMatchObject({ params: [{ name: 'ref', required: true }], needs_actor: false })

  expect(await call('open_check', { ...order, params: { ...params, colour: 'red' } })).toMatchObject({
    error: { code: 'param-unread', hint: expect.stringContaining('list_contracts') },
  })
  const opened = await call('open_check', order)
  expect(opened).toMatchObject({ expires_in_s: 600, unchecked_params: [] })
  const first = opened.check_id
  await db.exec(ORDER)
  const confirmed = await verdict(first)
  expect(confirmed).toMatchObject({ verdict: 'CONFIRMED', outcome: 'verified', reasons: [] })
  expect(receipt(first).receipt).toMatchObject({ receipt_id: confirmed.receipt_id, executor_kind: 'agent' })

  const second = await open()
  await db.exec(`INSERT INTO orders VALUES (2, 'ref-zebra', 918273645); ${DAMAGE}`)
  expect(await verdict(first)).toMatchObject({ error: { code: 'check-not-open' } })
  expect(await verdict(second)).toMatchObject({
    verdict: 'REFUTED',
    summary: expect.stringContaining('staff'),
  })

  const salt = readFileSync(join(cwd, 'out', first, 'effect-receipt.salt'), 'utf8').trim()
  expect(heard.join()).toMatch(/left out draft\.yaml.*awaits approval.*REFUTED/s)
  expect(heard.join()).not.toMatch(new RegExp(`zebra|walrus|heron|918273645|${salt}`))
})

test('the contract, the params and a fixed actor are not for the agent to change', async () => {
  const { db, cwd, call, open, verdict } = await agent(['--verify', 'order.yaml', '--actor', '7'])
  const loose = orderContract(db.url, { database: { allow_tables: [{ table: 'staff', mode: 'skip' }] } })
  writeFileSync(join(cwd, 'order.yaml'), loose)
  for (const contract of ['again', 'draft', join(cwd, 'order.yaml'), loose])
    expect(await call('open_check', { contract, params })).toMatchObject({
      error: { code: 'unknown-contract' },
    })
  expect((await call('open_check', { ...order, actor: 8 })).invalid).toMatch(/actor/)

  const id = await open()
  await db.exec(`${ORDER}; ${DAMAGE}`)
  expect((await call('get_verdict', { check_id: id, params: { ref: 'other' } })).invalid).toMatch(/params/)
  expect(await verdict(id)).toMatchObject({ verdict: 'REFUTED', reasons: [expect.stringContaining('staff')] })
})

test('a check that could not be judged is not opened, and open ones are bounded', async () => {
  const { db, client, call, open, verdict, receipt } = await agent(['--contracts', '.', '--max-open', '1'])
  const mine = { ...order, actor: 7 }
  const refusal = async (given) => (await call('open_check', given)).error?.code
  expect(await refusal(order)).toBe('actor-missing')
  expect(await refusal({ ...mine, params: {} })).toBe('param-missing')
  expect(await refusal({ ...mine, params: { ref: [2 ** 53] } })).toBe('param-inexact')
  expect(await refusal({ ...mine, contract: 'gone' })).toBe('check-not-opened')

  const [id, ...others] = await Promise.all([
    open(mine),
    refusal(mine),
    refusal({ ...mine, contract: 'again' }),
  ])
  expect(others).toEqual(['check-already-open', 'too-many-checks'])
  await db.exec(ORDER)
  expect((await verdict(id)).verdict).toBe('CONFIRMED')

  const left = await open(mine)
  await client.close()
  expect(receipt(left).evidence).toMatchObject({
    effect_verdict: 'INDETERMINATE',
    reasons: [expect.stringContaining('the server stopped')],
  })
})

test('a check expires, leaves a receipt, and frees its place', async () => {
  const { open, verdict, receipt, receiptFile } = await agent(['--actor', '7', '--expire-s', '0.05'])
  const id = await open()
  await expect.poll(() => existsSync(receiptFile(id)), PATIENCE).toBe(true)
  expect(receipt(id).evidence.reasons).toEqual([expect.stringContaining('expired')])
  expect(await verdict(id)).toMatchObject({ error: { code: 'check-not-open' } })
  expect(await open()).toEqual(expect.any(String))
})

test('a verdict that the client stopped waiting for is kept for its next call', async () => {
  const { db, open, verdict, receiptFile } = await agent(['--actor', '7'], {
    database: { recheck_after_s: 2 },
  })
  const id = await open()
  await db.exec(ORDER)
  await expect(verdict(id, { timeout: 20 })).rejects.toThrow(/timed out/)
  await expect.poll(() => existsSync(receiptFile(id)), PATIENCE).toBe(true)
  expect((await verdict(id)).verdict).toBe('CONFIRMED')
})

test('a client that times out and sends no cancellation, as the Python SDK does, can ask again', async () => {
  const { db, client, heard, open, verdict } = await agent(['--actor', '7'])
  const id = await open()
  await db.exec(ORDER)
  const params = { name: 'get_verdict', arguments: { check_id: id } }
  await client.transport.send({ jsonrpc: '2.0', id: 9000, method: 'tools/call', params })
  await expect.poll(() => heard.join(), PATIENCE).toContain('"id":9000')
  expect(await verdict(id)).toMatchObject({
    verdict: 'CONFIRMED',
    repeated: true,
    summary: expect.stringContaining('given before'),
  })
  await open()
  expect(await verdict(id)).toMatchObject({ error: { code: 'check-not-open' } })
})

test.each([
  [['--verify', 'draft.yaml'], 'awaits approval'],
  [['--contracts', '.'], 'there is no approved contract'],
])('%j is refused at the start', async (args, cause) => {
  const run = await readback(['mcp', ...args], { cwd: project({ 'draft.yaml': DRAFT }) })
  expect(run).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) })
})
