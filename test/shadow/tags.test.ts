import { expect, test, vi } from 'vitest'
import { readback } from '../support/cli.js'
import { available } from '../support/needs.js'
import { contract, gate, shadowed } from './shop.js'

const SCHEMA = `
  CREATE TABLE orders (ref VARCHAR(80) PRIMARY KEY, shop VARCHAR(80) NOT NULL, clerk VARCHAR(80) NOT NULL);
  CREATE TABLE shops (name VARCHAR(80) PRIMARY KEY, orders INTEGER NOT NULL);
  CREATE SCHEMA "odd schema";
  CREATE TABLE "odd schema"."Notes" (id serial PRIMARY KEY, body text);
  INSERT INTO shops VALUES ('north', 0);`
const COLLEAGUE = `00-${'c'.repeat(32)}-${'d'.repeat(16)}-01`
const commentOf = (traceparent) => `/*route='%2Forders',traceparent='${traceparent}'*/`
const doctor = async (db) => (await readback(['doctor', '--db', db.url, '--json'])).json().tags

test.each([
  [false, undefined, undefined],
  [true, undefined, expect.stringMatching(/^00-[\da-f]{32}-[\da-f]{16}-01$/)],
  [true, COLLEAGUE, COLLEAGUE],
])('with add_traceparent: %s, and %s sent, the app gets the right header', async (isAsked, sent, got) => {
  const shop = await shadowed({ config: { add_traceparent: isAsked } })
  const received = []
  shop.app.handle = (save, { request }) => (received.push(request.headers.traceparent), save())
  await shop.order('A', sent && { traceparent: sent })
  expect(received).toEqual([got])
  expect(await shop.verdicts()).toEqual(['CONFIRMED'])
})

test.runIf(available('postgres'))(
  'with the trigger that doctor prints, a stray transaction refutes its own write, and a colleague is set aside',
  async () => {
    const shop = await shadowed({
      engine: 'postgres',
      schema: SCHEMA,
      config: { add_traceparent: true },
      files: ({ db }) => ({ 'order.yaml': contract(db.url) }),
      async before({ db }) {
        const lines = await doctor(db)
        for (const _ of ['once', 'again']) await db.exec(lines.join('\n'))
        expect(await doctor(db)).toEqual([])
      },
    })
    const { open, opened } = gate()
    const comments = {}
    shop.app.handle = (_, { ref, request }) => (
      (comments[ref] = commentOf(request.headers.traceparent)), opened
    )
    const sent = ['A', 'B', 'C'].map((ref, at) =>
      vi.waitUntil(() => shop.app.received >= at, 30_000).then(() => shop.order(ref)),
    )
    await vi.waitUntil(() => shop.app.received === 3, 30_000)
    const note = (body) => `INSERT INTO "odd schema"."Notes" (body) VALUES ($$${body}$$)`
    for (const ref of ['A', 'B', 'C']) {
      await shop.db.exec(`INSERT INTO orders VALUES ('${ref}', 'north', '7') ${comments[ref]};`)
      await shop.db.exec(`${comments[ref]} UPDATE shops SET orders = orders + 1`)
    }
    // A comment inside a value is no tag.
    await shop.db.exec(`${note(comments.A)} ${comments.B}`)
    await shop.db.exec(`${note(comments.C)} ${commentOf(COLLEAGUE)}\n`)
    await shop.db.exec(`DELETE FROM orders WHERE false ${comments.A}`)
    open()
    await Promise.all(sent)
    const confirmed = { final: 'CONFIRMED', evidence: { set_aside: { tag: 1 } } }
    expect(await shop.items()).toMatchObject([
      confirmed,
      { final: 'REFUTED', reason_codes: ['stray-row'] },
      confirmed,
    ])
  },
)

async function taggedShop() {
  const shop = await shadowed({
    engine: 'postgres',
    schema: SCHEMA,
    config: { add_traceparent: true, quiet_s: 1 },
    files: ({ db }) => ({ 'order.yaml': contract(db.url) }),
    before: async ({ db }) => db.exec((await doctor(db)).join('\n')),
  })
  const run = (sql, { headers }) => shop.db.exec(`${sql} ${commentOf(headers.traceparent)}`)
  const step = (request) => run('UPDATE shops SET orders = orders + 1', request)
  const insert = (ref, request) => run(`INSERT INTO orders VALUES ('${ref}', 'north', '7')`, request)
  return { shop, step, insert }
}

test.runIf(available('postgres'))("what a retry does under a new trace is its write's own", async () => {
  const { shop, step, insert } = await taggedShop()
  shop.app.handle = async (_, { ref, request }) => {
    if (shop.app.received === 1) await insert(ref, request)
    await step(request)
    return shop.app.received === 1 ? 503 : 201
  }
  for (const _ of ['first', 'retry']) await shop.order('A')
  expect(await shop.verdicts()).toEqual(['REFUTED'])
})

test.runIf(available('postgres'))('a client may send all its writes in one trace', async () => {
  const { shop, step, insert } = await taggedShop()
  shop.app.handle = async (_, { ref, request }) => void [await insert(ref, request), await step(request)]
  for (const ref of ['A', 'B', 'C']) await shop.order(ref, { traceparent: COLLEAGUE })
  expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED', 'CONFIRMED'])
})
