import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import {
  approveProposal,
  episodeLearner,
  loadShadowConfig,
  proposeExcuses,
  startShadow,
} from '../../src/index.js'
import { digestOf } from '../../src/model/digest.js'
import { deferred } from '../../src/model/deferred.js'
import { project, readback } from '../support/cli.js'
import { database } from '../support/databases.js'
import { httpServer } from '../support/http.js'

const [ANN, BO, CY, SYSTEM] = [902107, 902108, 902109, 902199]
const BEAT = 'UPDATE heartbeat SET beats = beats + 1'
const SWEEP = 'UPDATE shops SET swept = swept + 1'
const DAMAGE = "UPDATE orders SET ref = ref || '!' WHERE id = 1"
const together = (...statements) => `BEGIN; ${statements.join('; ')}; COMMIT`
const audit = (who, what = 'zebra') =>
  `INSERT INTO audit (order_id, clerk_id, what) SELECT MAX(id), ${who}, '${what}' FROM orders`
const order = (who, ref, ...more) =>
  together(`INSERT INTO orders (ref) VALUES ('${ref}')`, audit(who, 'made'), audit(SYSTEM, 'priced'), ...more)
const COLLEAGUE = order(CY, 'zebra-cy')

const contract = (url, others = '') => `verifier: {kind: database, url: "${url}"}
effects: [{kind: record_written, name: order, table: orders, count_new_only: true, match: {ref: {param: ref}}}]
frame:
  database: {settle_s: 0.05} # The app writes nothing late.
  related:
    - {table: audit, change: added, link: {order_id: {same_as: order.id}, what: made}, columns: {clerk_id: {is: actor}}}
    - {table: audit, change: added, link: {order_id: {same_as: order.id}, what: priced}, columns: {clerk_id: ${SYSTEM}}}
${others}`

/** A shop whose audit names the clerk, and then the app's own account. A request's `inside` and `after` are more SQL. */
async function shop(others) {
  const db = await database(
    'sqlite',
    `PRAGMA journal_mode = WAL;
     CREATE TABLE users (id INTEGER PRIMARY KEY, seen INTEGER);
     CREATE TABLE shops (id INTEGER PRIMARY KEY, swept INTEGER);
     CREATE TABLE orders (id INTEGER PRIMARY KEY, ref TEXT, shop_id INTEGER REFERENCES shops);
     CREATE TABLE audit (id INTEGER PRIMARY KEY, order_id INTEGER, clerk_id INTEGER, what TEXT);
     CREATE TABLE coupons (id INTEGER PRIMARY KEY); INSERT INTO coupons VALUES (1), (2), (3), (4);
     CREATE TABLE heartbeat (id INTEGER PRIMARY KEY, beats INTEGER);
     INSERT INTO users VALUES (${ANN}, 0), (${BO}, 0), (${CY}, 0);
     INSERT INTO shops VALUES (1, 0); INSERT INTO heartbeat VALUES (1, 0); INSERT INTO orders VALUES (1, 'zebra', 1)`,
  )
  const plans = new Map()
  const server = await httpServer(async (_, { req }) => {
    const { ref } = await json(req)
    const { actor, inside = [], after = [], arrived } = plans.get(ref)
    await arrived?.()
    for (const sql of [order(actor, ref, ...inside), ...after]) await db.exec(sql)
    return {}
  })
  const routes = ['order', 'refund'].map(
    (name) => `{name: ${name}, write: POST /${name}s, contract: ${name}.yaml}`,
  )
  const cwd = project({
    'order.yaml': contract(db.readerUrl, others),
    'refund.yaml': contract(db.readerUrl),
    'shadow.yaml': `{upstream: "${server.url}", actor: {header: X-User}, routes: [${routes}]}`,
  })
  const path = (name) => join(cwd, name)
  const load = () => loadShadowConfig(path('shadow.yaml'), { listen: 0 })

  /** Runs `work(send)` behind `learn collect`. */
  async function watching(work) {
    const config = await load()
    const verdicts = []
    const learner = episodeLearner(path('episodes.jsonl'), config)
    const onChecked = (checked) => verdicts.shift().resolve(checked)
    const shadow = await startShadow({ config, out: path('out'), learner, onChecked })
    const send = async ({ actor = ANN, ...plan } = {}) => {
      const ref = `zebra-ref-${plans.size}`
      const verdict = deferred()
      plans.set(ref, { actor, ...plan })
      verdicts.push(verdict)
      const headers = { 'content-type': 'application/json', 'x-user': `${actor}` }
      await fetch(`${shadow.url}/orders`, { method: 'POST', headers, body: JSON.stringify({ ref }) })
      return verdict.promise
    }
    try {
      await work(send)
    } finally {
      expect((await shadow.stop()).errors).toEqual([])
    }
  }
  const propose = async (options = {}) =>
    proposeExcuses({
      episodes: [path('episodes.jsonl')],
      config: await load(),
      out: path('p.yaml'),
      ...options,
    })
  const text = (name) => readFileSync(path(name), 'utf8')
  const idle = async (...statements) => {
    for (const sql of statements.flatMap((one) => [one, one, one])) await db.exec(sql)
  }
  return { cwd, watching, propose, text, idle, othersOf: (name) => parse(text(name)).frame.others }
}

test('a heartbeat and a colleague who bypasses the proxy stop a write until they are approved', async () => {
  const { cwd, watching, propose, text, idle, othersOf } = await shop()
  await watching(async (send) => {
    for (const after of [[BEAT], [BEAT, COLLEAGUE], [BEAT], [COLLEAGUE], [BEAT]])
      expect((await send({ after })).verdict).toBe('REFUTED')
    await idle(BEAT, COLLEAGUE, SWEEP)
  })

  const { proposal } = await propose()
  expect(proposal.others).toEqual({
    authors: [
      { id: 'A1', column: 'audit.clerk_id', seen: 5, system_accounts: [digestOf(`${SYSTEM}`)], warnings: [] },
    ],
    background: [
      { id: 'B1', table: 'heartbeat', change: 'changed', columns: ['beats'], seen: 3, warnings: [] },
      expect.objectContaining({
        id: 'B2',
        table: 'shops',
        warnings: [expect.stringMatching(/holds records/)],
      }),
    ],
  })
  expect(proposal.kinds.order.stays_a_stop).toEqual([])
  expect(text('p.md')).toContain('Approved only with `--accept B2`')
  expect(['episodes.jsonl', 'p.yaml', 'p.md'].map(text).join()).not.toMatch(/zebra|\b9021\d\d\b/)

  const approved = await readback(['learn', 'approve', 'p.yaml', '--by', 'Ida'], { cwd })
  expect(approved.stdout).toMatch(/order.yaml: now holds A1, B1\n(.*\n)*Left out for their warning: B2/)
  for (const name of ['order.yaml', 'refund.yaml']) {
    expect(othersOf(name)).toMatchObject({
      authors: ['audit.clerk_id'],
      background: [{ table: 'heartbeat', change: 'changed', columns: ['beats'] }],
      approved_by: 'Ida',
    })
  }
  expect(text('order.yaml')).toContain('# The app writes nothing late.')

  await watching(async (send) => {
    const { verdict, judgment } = await send({ after: [BEAT, COLLEAGUE] })
    expect([verdict, judgment.frame.setAside]).toMatchObject(['CONFIRMED', { author: 1, background: 1 }])
    expect((await send({ inside: [DAMAGE], after: [BEAT, COLLEAGUE] })).verdict).toBe('REFUTED')
    expect((await send({ inside: [BEAT] })).verdict).toBe('REFUTED')
    expect((await send({ after: [SWEEP] })).verdict).toBe('UNCERTAIN')
    const bySystem = together(DAMAGE, `INSERT INTO audit (order_id, clerk_id) VALUES (1, ${SYSTEM})`)
    expect((await send({ after: [bySystem] })).verdict).toBe('UNCERTAIN')
  })

  const again = await propose()
  expect(again.proposal.others).toMatchObject({ authors: [], background: [{ id: 'B1', table: 'shops' }] })
  await approveProposal(again.file, { by: 'Ida', accept: ['B1'] })
  expect(othersOf('order.yaml').background.map(({ table }) => table)).toEqual(['heartbeat', 'shops'])
})

test('what moves only while a write is open is no background, and its signer is no person', async () => {
  const { watching, propose } = await shop()
  const byJob = `INSERT INTO audit (order_id, clerk_id) VALUES (1, ${CY})`
  await watching(async (send) => {
    for (let sent = 0; sent < 3; sent++) await send({ after: [BEAT, byJob] })
  })
  const { proposal } = await propose()
  expect(proposal.others).toBeUndefined()
  expect(proposal.warnings.join()).toContain("taken for the app's own")
})

test("a column in which a save names another of the actors is no author's", async () => {
  const { watching, propose, idle } = await shop()
  await watching(async (send) => {
    await send({ actor: ANN, inside: [audit(BO)] })
    await send({ actor: BO })
    await idle(COLLEAGUE)
  })
  const { others } = (await propose()).proposal
  expect(others.authors).toEqual([])
  expect(others.background.map(({ table, warnings }) => [table, warnings.length])).toEqual([
    ['audit', 1],
    ['orders', 1],
  ])
})

test('approving keeps what a person has written under others, and leaves out what is rejected', async () => {
  const own = '  others: {system_accounts: [0], background: [{table: users, change: removed}]}'
  const { watching, propose, idle, othersOf } = await shop(own)
  await watching(async (send) => {
    await send()
    await idle(BEAT, COLLEAGUE)
  })
  await approveProposal((await propose()).file, { by: 'Ida', reject: ['A1'] })
  const { authors, system_accounts, background } = othersOf('order.yaml')
  expect([authors, system_accounts]).toEqual([undefined, ['0']])
  expect(background.map(({ table }) => table)).toEqual(['users', 'heartbeat'])
})

test('writes that overlap teach the bookkeeping that each does in a transaction of its own', async () => {
  const { watching, propose } = await shop()
  let stamps = 0
  const stamp = (actor) => `UPDATE users SET seen = ${Date.now() + stamps++} WHERE id = ${actor}`
  const crowd = async (send, more = []) => {
    const actors = [ANN, BO, ANN, BO, ANN, BO]
    const all = deferred()
    let count = 0
    const arrived = () => (++count === actors.length && all.resolve(), all.promise)
    const checks = actors.map((actor) => send({ actor, arrived, after: [stamp(actor), ...more] }))
    return new Set((await Promise.all(checks)).map(({ verdict }) => verdict))
  }
  await watching(async (send) => expect(await crowd(send, [stamp(CY)])).toEqual(new Set(['UNCERTAIN'])))

  const { proposal, file } = await propose({ users: 'users' })
  expect(proposal.kinds.order).toMatchObject({
    learnable_episodes: 6,
    excuses: [{ table: 'users', relation: 'actor_row', shapes: { seen: 'clock' }, max_rows: 1 }],
  })
  await approveProposal(file, { by: 'Ida' })
  await watching(async (send) => {
    expect(await crowd(send)).toEqual(new Set(['CONFIRMED']))
    expect((await send({ after: [stamp(CY)] })).verdict).toBe('REFUTED')
  })
})

test('a job that purges a table with no links does not let a write empty it', async () => {
  const { cwd, watching, propose, idle } = await shop()
  await watching(async (send) => {
    await idle(BEAT, 'DELETE FROM coupons WHERE id = (SELECT MIN(id) FROM coupons)')
    await send()
  })
  await propose()
  await approveProposal(join(cwd, 'p.yaml'), { by: 'Reviewer' })
  await watching(async (send) => {
    expect((await send({ after: ['DELETE FROM coupons'] })).verdict).toBe('UNCERTAIN')
  })
})
