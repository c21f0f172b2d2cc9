// Each folder here holds files as that version wrote them, for one small shop. They are never written again.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  analyzeShadow,
  approveProposal,
  loadBundle,
  loadContract,
  loadShadowConfig,
  proposeExcuses,
  scaffoldVerifier,
} from '../../src/index.js'
import { digestOf } from '../../src/model/digest.js'
import { loadBaseline } from '../../src/sources/saved/load-baseline.js'
import { ScanWatch } from '../../src/sources/scan/scan-watch.js'
import { brief, sourceOf } from '../sources/shared/watching.js'
import { project } from '../support/cli.js'
import { database, engines } from '../support/databases.js'

const env = { SHOP_DB: 'sqlite:/srv/shop/shop.db' }
const EXCUSE = { table: 'users', columns: ['visits'], relation: 'actor_row', shapes: { visits: 'step' } }
const versions = readdirSync(import.meta.dirname).filter((name) => /^v\d/.test(name))

describe.each(versions)('what %s stored', (version) => {
  function stored() {
    const folder = project()
    cpSync(join(import.meta.dirname, version), folder, { recursive: true })
    return (path) => join(folder, path)
  }

  test("a contract keeps the digest that its receipt names, and the receipt's digests can be checked", async () => {
    const at = stored()
    const { receipt, evidence } = JSON.parse(readFileSync(at('receipt/effect-receipt.json'), 'utf8'))
    const salt = readFileSync(at('receipt/effect-receipt.salt'), 'utf8').trim()
    const contract = await loadContract(at('verify.yaml'), { env })
    expect(contract.digest).toBe(receipt.workflow_digest)
    expect(contract.effects.map(({ digest }) => digest)).toEqual(receipt.contracts)
    expect(digestOf(evidence)).toBe(receipt.evidence_digest)
    expect(digestOf({ salt, value: { ref: 'C-1', note: 'Ring twice' } })).toBe(
      evidence.contract.params_sha256,
    )
  })

  test('a shadow config keeps its route', async () => {
    const { actor, routes } = await loadShadowConfig(stored()('shadow.yaml'), { env })
    expect({ actor, routes }).toMatchObject({
      actor: '7',
      routes: [{ name: 'orders', params: { ref: { from: 'body' }, note: { from: 'body' } } }],
    })
  })

  test('a recording gives a working check', async () => {
    const { proof } = await scaffoldVerifier([stored()('recording')])
    expect([proof.status, proof.params.toSorted()]).toEqual(['working', ['note', 'ref']])
  })

  test('a bundle keeps its request and params', async () => {
    expect(await loadBundle(stored()('bundle'))).toMatchObject({
      params: { ref: 'A-17', note: 'Leave it at the door' },
      requests: [{ method: 'POST', slots: [{ param: 'ref' }, { param: 'note' }] }],
    })
  })

  test('a baseline keeps every row', async () => {
    const { first } = await loadBaseline(stored()('baseline.json'))
    onTestFinished(() => first.spill.close())
    const rows = [...first.image.stored].map(([table, { rows }]) => [table, rows])
    expect(Object.fromEntries(rows)).toEqual({ orders: 7, users: 2 })
  })

  test.each(['\n', '\r\n', '\r'])(
    'episodes teach the same excuse, with lines that end in %j',
    async (end) => {
      const at = stored()
      const file = at('learn/episodes.jsonl')
      writeFileSync(file, readFileSync(file, 'utf8').replaceAll('\n', end))
      const options = { episodes: [file], users: 'users.id', out: at('again.yaml') }
      const { proposal } = await proposeExcuses(options)
      expect(proposal.kinds.orders).toMatchObject({ learnable_episodes: 5, excuses: [EXCUSE] })
    },
  )

  test('a proposal can be approved', async () => {
    const at = stored()
    vi.stubEnv('SHOP_DB', env.SHOP_DB)
    onTestFinished(() => vi.unstubAllEnvs())
    await approveProposal(at('learn/proposal.yaml'), { by: 'owner' })
    expect((await loadContract(at('verify.yaml'))).learned.excuses).toMatchObject([EXCUSE])
  })

  test("shadow's review log keeps its requests", async () => {
    expect(await analyzeShadow({ log: stored()('learn/events.jsonl') })).toMatchObject({ enrollments: 5 })
  })
})

test.each(engines.filter((engine) => engine !== 'sqlite'))(
  'a baseline of packs from %s shows what has moved since',
  async (engine) => {
    const at = (name) => join(import.meta.dirname, 'packed-baseline', name)
    const app = await database(engine, readFileSync(at('setup.sql'), 'utf8'))
    const { first } = await loadBaseline(at(`${engine}.json`))
    expect([...first.image.stored.values()].map(({ form }) => form)).toEqual(['record-hashes', 'values'])
    const watch = new ScanWatch(await sourceOf(app, 'scan'), first.spill, first.image, new Set())
    onTestFinished(() => watch.close())
    await app.exec("UPDATE kept SET note = 'new' WHERE id = 7; UPDATE hashed SET note = NULL WHERE id = 8")
    const period = await watch.next()
    expect(brief(period)).toEqual(['hashed changed ', 'kept changed note'])
    expect(period.changes[1].before.note).toBe('é "7"')
    // It holds no settings, which is no change to them. Its server had other accounts and defaults than this one.
    const others = /^(table|access to|list of (roles|default privileges))/
    expect(period.structure.filter(({ object, name }) => !others.test(`${object} ${name}`))).toEqual([])
    expect(period.gaps.filter(({ reason }) => /log in/.test(reason))).toEqual([])
  },
)
