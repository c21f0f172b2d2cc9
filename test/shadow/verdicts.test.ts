import { renameSync } from 'node:fs'
import { request } from 'node:http'
import { describe, expect, test, vi } from 'vitest'
import { engines } from '../support/databases.js'
import { contract, gate, MAIL_RULE, ORDER_ROUTE, shadowed } from './shop.js'

vi.setConfig({ testTimeout: 60_000 })
const [C, R, U] = ['CONFIRMED', 'REFUTED', 'UNCERTAIN']
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 })
/** Long enough for a test's next request to come while the write is open, on a busy machine too. */
const STAYS_OPEN = { quiet_s: 1.5 }
const stray = ({ db }) => db.exec("INSERT INTO audit VALUES ('stray')")

function hide({ db }) {
  const file = db.url.slice('sqlite:'.length)
  renameSync(file, `${file}.away`)
  return () => renameSync(`${file}.away`, file)
}

describe.each(engines)('%s', (engine) => {
  test('back-to-back correct writes are all confirmed', async () => {
    const shop = await shadowed({ engine, config: { quiet_s: 0.3 } })
    for (let n = 0; n < 12; n++) expect(await shop.order(`A${n}`)).toBe(201)
    expect(await shop.verdicts()).toEqual(Array(12).fill(C))
    expect(shop.checked.some(({ overlapped }) => overlapped)).toBe(true)
  })

  test('a lone write is refuted if it is lost, doubled or moves another row', async () => {
    const shop = await shadowed({ engine })
    const faults = [
      () => {},
      (save) => save().then(save),
      (save) => save().then(() => stray(shop)),
      (save) => save(),
    ]
    for (const [n, fault] of faults.entries()) {
      shop.app.handle = fault
      await shop.order(`A${n}`)
      await until(() => expect(shop.checked).toHaveLength(n + 1))
    }
    expect(await shop.verdicts()).toEqual([R, R, R, C])
    expect(shop.checked[2]).toMatchObject({
      reasons: ['a row was added to audit'],
      overlapped: false,
      actor: '7',
    })
  })
})

test('a write that was let through before its baseline is uncertain', async () => {
  const shop = await shadowed({ config: { hold_ms: 0 } })
  expect(await shop.order('A')).toBe(201)
  expect(await shop.items()).toMatchObject([{ final: U, reasons: [expect.stringContaining('hold_ms')] }])
})

test.runIf(engines.includes('postgres'))(
  'a late write is held no longer than hold_ms, and refutes no neighbour',
  async () => {
    const shop = await shadowed({ engine: 'postgres', config: { hold_ms: 1500, quiet_s: 3 } })
    await shop.order('A')
    const locker = await shop.db.connect()
    await locker.exec('BEGIN; LOCK TABLE audit')
    expect(await shop.order('B')).toBe(201)
    await locker.exec('ROLLBACK')
    const [first, second] = await shop.items()
    expect(first.final).not.toBe(R)
    expect(second.final).toBe(U)
  },
)

test('a write with no route, or without a param, is uncertain', async () => {
  const shop = await shadowed()
  shop.app.handle = () => 200
  await shop.send('/api/people/alice', {})
  await shop.send('/shops/north/orders', { reference: 'A' })
  expect(await shop.items()).toMatchObject([
    { final: U, kind: 'unrouted', name: 'POST /api/*/*', reasons: ['no route fits it'] },
    { final: U, kind: 'order', reasons: ['the request lacks the param ref'] },
  ])
})

test("an unrouted write's rows do not refute the write that is open", async () => {
  const shop = await shadowed({ config: STAYS_OPEN })
  await shop.order('A')
  shop.app.handle = () => stray(shop)
  await shop.send('/other', {})
  expect(await shop.verdicts()).toEqual([U, U])
})

test('a stray row that either of two open writes may have made confirms neither', async () => {
  const shop = await shadowed({ config: STAYS_OPEN })
  await shop.order('A')
  shop.app.handle = (save) => save().then(() => stray(shop))
  await shop.order('B')
  expect(await shop.verdicts()).toEqual([U, U])
})

test('a write is judged while another is still in flight', async () => {
  const shop = await shadowed({ config: STAYS_OPEN })
  const { open, opened } = gate()
  await shop.order('A')
  shop.app.handle = (save) => save().then(() => opened)
  const slow = shop.order('B')
  await until(() => expect(shop.checked).toHaveLength(1))
  open()
  await slow
  expect(await shop.verdicts()).toEqual([C, C])
})

test('a refused write of which nothing landed is uncertain; one that left a row is refuted', async () => {
  const shop = await shadowed()
  shop.app.handle = () => 409
  expect(await shop.order('A')).toBe(409)
  await until(() => expect(shop.checked).toHaveLength(1))
  shop.app.handle = () => stray(shop).then(() => 500)
  await shop.order('B')
  expect(await shop.verdicts()).toEqual([U, R])
  expect(shop.checked[0].reasons[0]).toBe('the app refused it (409), and nothing landed')
})

test('a write that landed once is confirmed, whatever the reply', async () => {
  const shop = await shadowed()
  shop.app.handle = (save) => save().then(() => 500)
  expect(await shop.order('A')).toBe(500)
  expect(await shop.verdicts()).toEqual([C])
})

describe('the app commits, then drops the socket', () => {
  async function dropped() {
    const shop = await shadowed({ config: STAYS_OPEN })
    shop.app.handle = (save, { request }) => save().then(() => void request.socket.destroy())
    await expect(shop.order('A')).rejects.toThrow()
    return shop
  }

  test('nothing is sent again, and the write is confirmed', async () => {
    const shop = await dropped()
    expect(await shop.items()).toMatchObject([{ final: C, writes: [{ status: null }] }])
    expect(shop.app.received).toBe(1)
  })

  test("the agent's retry makes a second row, which refutes", async () => {
    const shop = await dropped()
    shop.app.handle = (save) => save()
    await shop.order('A')
    expect(await shop.items()).toMatchObject([{ final: R, writes: [{ status: null }, { status: 201 }] }])
    expect(shop.checked).toMatchObject([{ writes: 2, overlapped: false }])
  })

  test('a retry that the app takes for one is confirmed', async () => {
    const shop = await dropped()
    shop.app.handle = () => 200
    await shop.order('A')
    expect(await shop.verdicts()).toEqual([C])
  })
})

test('a double submit is one refuted write', async () => {
  const shop = await shadowed({ config: STAYS_OPEN })
  await Promise.all([shop.order('A'), shop.order('A')])
  expect(await shop.verdicts()).toEqual([R])
})

test('the same request after another write is a write of its own, and lends the first no row', async () => {
  const shop = await shadowed({ config: STAYS_OPEN })
  shop.app.handle = () => 201
  await shop.order('A')
  shop.app.handle = (save) => save()
  for (const ref of ['B', 'A']) await shop.order(ref)
  expect(await shop.verdicts()).toEqual([R, C, C])
})

describe('the recheck', () => {
  async function provisional() {
    const { open, opened } = gate()
    const shop = await shadowed({ frame: '{recheck_after_s: 2}' }, { onProvisional: open })
    await shop.order('A')
    await opened
    return shop
  }

  test('refutes a late duplicate', async () => {
    const shop = await provisional()
    await shop.db.exec("INSERT INTO orders VALUES ('A', 'north', '7')")
    const report = await shop.shadow.stop()
    expect(report).toMatchObject({ late_refuted: 1, items: [{ verdict: C, final: R, late: true }] })
  })

  test('is uncertain if it cannot read', async () => {
    const shop = await provisional()
    hide(shop)
    expect(await shop.shadow.stop()).toMatchObject({ late_uncertain: 1, items: [{ verdict: C, final: U }] })
  })

  test("confirms if it sees only a later write's rows", async () => {
    const shop = await provisional()
    await shop.order('B')
    expect(await shop.verdicts()).toEqual([C, C])
  })
})

test("a write's late row may land in the next write's window", async () => {
  const shop = await shadowed({ frame: '{recheck_after_s: 1.5}', rules: MAIL_RULE })
  for (const ref of ['A', 'B']) await shop.order(ref)
  await shop.db.exec("INSERT INTO mails VALUES ('A'), ('B')")
  expect(await shop.verdicts()).toEqual([C, C])
})

test('clients that write at once are all confirmed', async () => {
  const shop = await shadowed({ config: { actor: { header: 'X-Clerk' } } })
  const client = async (clerk) => {
    for (let n = 0; n < 25; n++) await shop.order(`${clerk}-${n}`, { 'x-clerk': clerk })
  }
  await Promise.all(['1', '2', '3', '4'].map(client))
  expect(await shop.verdicts()).toEqual(Array(100).fill(C))
})

test('under a scan, writes that overlap for longer than max_group_s are uncertain, and the next is not', async () => {
  const files = ({ db }) => ({ 'order.yaml': contract(db.url).replace('kind: database', '$&, method: scan') })
  const shop = await shadowed({ files, config: { max_group_s: 0.01 } })
  const gates = { A: gate(), B: gate(), C: gate() }
  shop.app.handle = (save, { ref }) => save().then(() => gates[ref]?.opened)
  const start = async (ref) => {
    const received = shop.app.received
    void shop.order(ref)
    await until(() => expect(shop.app.received).toBe(received + 1))
  }
  const end = async (ref) => {
    const checked = shop.checked.length
    gates[ref].open()
    await until(() => expect(shop.checked).toHaveLength(checked + 1))
  }
  for (const step of ['+A', '+B', '-A', '+C', '-B', '-C']) await (step[0] === '+' ? start : end)(step[1])
  await shop.order('D')
  expect((await shop.items()).slice(2)).toMatchObject([
    { final: U, reasons: [expect.stringContaining('max_group_s')] },
    { final: C },
  ])
})

test('rows that move while nothing is open belong to no write', async () => {
  const shop = await shadowed()
  await stray(shop)
  await shop.order('A')
  await until(() => expect(shop.checked).toHaveLength(1))
  await stray(shop)
  await shop.order('B')
  expect(await shop.verdicts()).toEqual([C, C])
})

test.each([
  [true, U],
  ['reads', R],
])(
  'a request with ignore: %s gets no verdict, and its row leaves the open write %s',
  async (ignore, verdict) => {
    const routes = [{ ...ORDER_ROUTE, contract: undefined, when: { ref: 'ping' }, ignore }, ORDER_ROUTE]
    const shop = await shadowed({ config: { ...STAYS_OPEN, routes } })
    await shop.order('A')
    shop.app.handle = () => stray(shop)
    await shop.order('ping')
    expect(await shop.shadow.stop()).toMatchObject({ writes_seen: 1, items: [{ final: verdict }] })
  },
)

test('traffic goes on without the database, and verdicts resume when it is back', async () => {
  const shop = await shadowed()
  const restore = hide(shop)
  shop.app.handle = () => 201
  for (const ref of ['A', 'B', 'C', 'D']) expect(await shop.order(ref)).toBe(201)
  await until(() => expect(shop.checked).toHaveLength(4))
  restore()
  shop.app.handle = (save) => save()
  await shop.order('E')
  expect(await shop.verdicts()).toEqual([U, U, U, U, C])
  expect((await shop.shadow.stop()).errors).toEqual([
    expect.stringContaining('the database could not be read'),
  ])
})

describe('a contract with a REST read', () => {
  const files = ({ app }) => ({
    'order.yaml': `
      verifier: {kind: rest, base_url: "${app.url}", records_path: /orders, records_key: null, records_complete: true}
      effects: [{kind: record_written, count_new_only: true, match: {ref: {param: ref}}}]
      not_stored: [shop]`,
  })

  test('confirms back-to-back writes', async () => {
    const shop = await shadowed({ files, config: { quiet_s: 0.3 } })
    for (const ref of ['A', 'B', 'C']) await shop.order(ref)
    expect(await shop.verdicts()).toEqual([C, C, C])
  })

  test('is judged beside a contract on the database, and neither refutes the other', async () => {
    const routes = [{ ...ORDER_ROUTE, when: { ref: 'B' }, contract: 'rest.yaml' }, ORDER_ROUTE]
    const both = (shop) => ({ 'rest.yaml': files(shop)['order.yaml'] })
    const shop = await shadowed({ files: both, config: { ...STAYS_OPEN, routes } })
    for (const ref of ['A', 'B']) await shop.order(ref)
    expect(await shop.verdicts()).toEqual([U, C])
  })

  test('takes no older record for the new one', async () => {
    const shop = await shadowed({ files })
    await shop.db.exec("INSERT INTO orders VALUES ('A', 'north', '7')")
    shop.app.handle = () => 201
    await shop.order('A')
    expect(await shop.verdicts()).toEqual([R])
  })

  test('is uncertain if the read comes after the write', async () => {
    const shop = await shadowed({ files, config: { hold_ms: 0 } })
    await shop.order('A')
    expect(await shop.verdicts()).toEqual([U])
  })
})

test('a route that backtracks without end on a path delays no verdict', async () => {
  const routes = [{ write: 'POST /pages/([a-z0-9]+-?)+/like', ignore: true }, ORDER_ROUTE]
  const shop = await shadowed({ config: { routes } })
  shop.app.handle = () => 200
  await shop.send(`/pages/${'a'.repeat(80)}/edit`, {})
  expect(await shop.items()).toMatchObject([{ reasons: ['no route fits it'] }])
})

test("a retry is one write with its first attempt, though another actor's write came between", async () => {
  const shop = await shadowed({ config: { ...STAYS_OPEN, actor: { header: 'X-Clerk' } } })
  for (const [ref, clerk] of ['A1', 'B2', 'A1']) await shop.order(ref, { 'x-clerk': clerk })
  expect((await shop.items())[0]).toMatchObject({ final: R, writes: [{}, {}] })
})

test("a slow upload delays no other write's verdict", async () => {
  const shop = await shadowed()
  const upload = request(`${shop.shadow.url}/shops/north/orders`, { method: 'POST' }, (reply) =>
    reply.resume(),
  )
  upload.write('{"ref":')
  await shop.order('A')
  await until(() => expect(shop.checked).toMatchObject([{ verdict: C }]))
  upload.end('"B"}')
  await until(() => expect(shop.checked).toMatchObject([{ verdict: C }, { verdict: C }]))
})
