import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { readEpisodes } from '../../src/infer/learn/episode-file.js'
import { locate } from '../../src/infer/learn/kind-contracts.js'
import { namedColumns } from '../../src/infer/learn/named-columns.js'
import { parse } from '../contract/support.js'
import { project } from '../support/cli.js'
import { approveAll, CONTRACT, episode, lines, move, own, proposed, SEEN, times } from './episodes.js'

const by = 'the test'
const REVISION = move('orders', ['rev'], { target: true })
const withRules = (...rules) => `${CONTRACT}frame: {related: [${rules}]}\n`
const shop = (name, column) =>
  `{name: ${name}, table: shops, change: changed, link: {id: {same_as: orders.shop}}, columns: {${column}: a}}`

test.each([
  ['--config', (dir) => ({ config: join(dir, 'shadow.yaml') })],
  ['--contract', (dir) => ({ contracts: [{ kind: 'order', file: join(dir, 'order.yaml') }] })],
])("with %s, a kind's excuses reach its own contract alone", async (_, options) => {
  const routes = ['order', 'refund'].map(
    (name) => `{name: ${name}, write: POST /${name}, contract: ${name}.yaml}`,
  )
  const { dir, file } = await proposed([...times(5, [SEEN]), ...times(5, [REVISION], { kind: 'refund' })], {
    files: {
      'refund.yaml': CONTRACT.replace('sqlite:app.db', '${SHOP_DB_UNSET:-app.db}'),
      'shadow.yaml': `{upstream: "http://127.0.0.1:1", routes: [${routes}]}`,
    },
  })
  const { contracts } = await approveAll(file, { by, ...options(dir) })
  expect(contracts.map(({ excuses }) => excuses)).toEqual([['E1'], ['E2']])
})

test("a rule's row gets no excuse unless every contract of the kind has that rule", async () => {
  const moves = [move('shops', ['at'], { target: true, rule: 'shop' })]
  const { kind } = await proposed([...times(5, moves), episode(moves, { contract: 'other.yaml' })], {
    files: { 'order.yaml': withRules(shop('shop', 'a')), 'other.yaml': withRules(shop('store', 'a')) },
  })
  expect(kind.excuses).toEqual([])
})

test("a changed row's link, and another rule's columns, are not named in it", () => {
  const contract = parse(withRules(shop('shop', 'a'), shop('store', 'b')))
  const excuse = {
    table: 'shops',
    columns: ['a', 'b', 'id'],
    change: 'changed',
    relation: 'target',
    rule: 'shop',
  }
  expect(namedColumns([contract], excuse)).toEqual(['a'])
})

test('one new excuse never replaces another', async () => {
  const token = (actor_columns) => move('tokens', ['used'], { actor_columns })
  const { kind } = await proposed(times(5, [token(['issuer', 'owner']), token(['owner'])]), {
    userColumns: ['tokens.owner', 'tokens.issuer'],
  })
  expect(kind.excuses.map(({ replaces }) => replaces)).toEqual([undefined, undefined])
})

test('a path starts beside the file that names it, unless only the working directory has it', () => {
  const dir = project()
  const found = (path) => locate(path, join(dir, 'episodes.jsonl'))
  expect([found('package.json'), found('absent.yaml')]).toEqual([
    resolve('package.json'),
    join(dir, 'absent.yaml'),
  ])
  writeFileSync(join(dir, 'package.json'), '')
  expect(found('package.json')).toBe(join(dir, 'package.json'))
})

test('a users table with a dot in its name is known from the episodes', async () => {
  const { kind } = await proposed(times(5, [{ ...own(['seen']), table: 'crm.users' }]), {
    users: 'crm.users',
  })
  expect(kind.excuses).toHaveLength(1)
})

test('--kind leaves the contracts of other kinds alone', async () => {
  const { file, read } = await proposed([...times(5, [SEEN]), ...times(5, [SEEN], { kind: 'refund' })], {
    files: { 'refund.yaml': CONTRACT },
  })
  await approveAll(file, { by, kinds: ['refund'] })
  expect(['order.yaml', 'refund.yaml'].map((name) => read(name) === CONTRACT)).toEqual([true, false])
})

test('a check that two later files both hold counts once', async () => {
  const shared = lines([episode([SEEN])])
  const dir = project({ a: '', b: shared, c: shared })
  expect(await readEpisodes(['a', 'b', 'c'].map((name) => join(dir, name)))).toMatchObject({
    repeated: 1,
    episodes: [{}],
  })
})
