import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { EvidenceStore } from '../../src/evidence/evidence-store.js'
import { explain } from '../../src/evidence/explain.js'
import { parseContract, resultText, verify } from '../../src/index.js'
import { project } from '../support/cli.js'
import { engines } from '../support/databases.js'
import { contract, gate, shadowed } from './shop.js'

const SCHEMA = `
  CREATE TABLE orders (ref VARCHAR(80) PRIMARY KEY, shop VARCHAR(80) NOT NULL, clerk VARCHAR(80) NOT NULL);
  CREATE TABLE shops (name VARCHAR(80) PRIMARY KEY, orders INTEGER NOT NULL);
  CREATE TABLE heartbeat (id INTEGER PRIMARY KEY, beats INTEGER NOT NULL);
  INSERT INTO shops VALUES ('north', 0), ('south', 0);
  INSERT INTO heartbeat VALUES (1, 0);`
const OTHERS = `  others:
    authors: [orders.clerk]
    background: [{table: heartbeat, change: changed, columns: [beats]}]`
const BEAT = 'UPDATE heartbeat SET beats = beats + 1'
const STRAY = "UPDATE shops SET orders = 9 WHERE name = 'south';"
const order = (ref, clerk, more = '') =>
  `BEGIN; INSERT INTO orders VALUES ('${ref}', 'north', '${clerk}'); UPDATE shops SET orders = orders + 1 WHERE name = 'north'; ${more} COMMIT`

describe.each(engines)('%s', (engine) => {
  const schema = `${engine === 'sqlite' ? 'PRAGMA journal_mode = WAL;' : ''}${SCHEMA}`
  // The owner's account may read the log.
  const files = ({ db }) => ({ 'order.yaml': contract(db.url, '{}', OTHERS) })

  test('among writes in flight together, a heartbeat and a colleague, only the bad write is stopped', async () => {
    const evidence = await EvidenceStore.open(project())
    onTestFinished(() => evidence.close())
    const shop = await shadowed({ engine, schema, files, config: { quiet_s: undefined } }, { evidence })
    const { open, opened } = gate()
    shop.app.handle = () => opened
    const sent = ['A', 'B', 'C'].map((ref, at) =>
      vi.waitUntil(() => shop.app.received >= at, 30_000).then(() => shop.order(ref)),
    )
    await vi.waitUntil(() => shop.app.received === 3, 30_000)
    for (const sql of [order('A', 7), BEAT, order('B', 7, STRAY), order('X', 8), order('C', 7)])
      await shop.db.exec(sql)
    open()
    await Promise.all(sent)
    const confirmed = {
      final: 'CONFIRMED',
      evidence: { set_aside: { other_write: 2, author: 1, background: 1 } },
    }
    expect(await shop.items()).toMatchObject([
      confirmed,
      { final: 'REFUTED', reason_codes: ['stray-row'] },
      confirmed,
    ])
    const kept = evidence.get(evidence.list({ stopsOnly: true, limit: 1 })[0].id)
    expect(kept.coverage).toBe('own')
    expect(
      explain(kept)
        .rows.map(({ key, status }) => `${status} ${key}`)
        .sort(),
    ).toEqual(['expected name = "north"', 'expected ref = "B"', 'stray name = "south"'])
  })

  test('verify sets declared writers aside, says so, and doubts any other', async () => {
    const { db } = await shadowed({ engine, schema, files })
    const check = parseContract(contract(db.url, '{settle_s: 0.05}', OTHERS), { file: 'order.yaml', env: {} })
    const beside = (ref, sqls) =>
      verify(check, { params: { ref, shop: 'north' }, actor: 7 }, async () => {
        for (const sql of [order(ref, 7), ...sqls]) await db.exec(sql)
      })
    const result = await beside('A', [BEAT, order('X', 8)])
    expect(result).toMatchObject({
      verdict: 'CONFIRMED',
      evidence: { frame: { attribution: 'transaction', concurrent_count: 2 } },
    })
    expect(resultText(result)).toContain('1 transaction set aside for naming another author')
    expect(await beside('B', [STRAY])).toMatchObject({
      verdict: 'INDETERMINATE',
      causes: [{ code: 'overlap', about: 'shops' }],
    })
  })
})

test.each([
  ['{authors: [clerk]}', /TABLE\.COLUMN/],
  ['{background: [{table: heartbeat, change: changed}]}', /only there/],
  ['{background: [{table: heartbeat, change: added, columns: [beats]}]}', /only there/],
])('others: %s is refused with the way forward', (others, hint) => {
  const text = contract('sqlite:shop.db', '{}', `  others: ${others}`)
  expect(() => parseContract(text, { file: 'order.yaml', env: {} })).toThrow(
    expect.objectContaining({ hint: expect.stringMatching(hint) }),
  )
})
