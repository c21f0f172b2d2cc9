import { expect, test } from 'vitest'
import { includes } from '../../src/infer/learn/written-excuse.js'
import { ANY_EFFECT, REST } from '../contract/support.js'
import { CONTRACT, episode, move, own, proposed, SEEN, times } from './episodes.js'

const NARROW = {
  table: 'users',
  columns: ['seen'],
  change: 'changed',
  relation: 'actor_row',
  actor_columns: ['id'],
  shapes: { seen: 'clock' },
  max_rows: 1,
}

test.each([
  [{ columns: ['logins', 'seen'] }, true, false],
  [{ shapes: {} }, true, false],
  [{ max_rows: 2 }, true, false],
  [{ max_rows: undefined }, true, false],
  [{ actor_columns: ['boss', 'id'] }, false, true],
  [{ shapes: { seen: 'step' } }, false, false],
  [{ table: 'staff' }, false, false],
  [{ change: 'added' }, false, false],
  [{ relation: 'target' }, false, false],
  [{ rule: 'mine' }, false, false],
])('with %j an excuse is wider: %s, and narrower: %s', (change, wider, narrower) => {
  const other = { ...NARROW, ...change }
  expect([includes(other, NARROW), includes(NARROW, other)]).toEqual([wider, narrower])
})

const holding = (...excuses) =>
  `${CONTRACT}frame: ${JSON.stringify({
    learned: { excuses, proposal_sha256: `sha256:${'0'.repeat(64)}`, approved_by: 'me', approved_at: 'then' },
  })}`
const listOf = ({ excuses }) =>
  excuses.map(({ id, columns, carried_over, across_kinds, replaces }) =>
    [id, columns.join('+'), carried_over && 'held', across_kinds && 'pooled', replaces && `for ${replaces}`]
      .filter(Boolean)
      .join(' '),
  )
const THEME = { ...NARROW, columns: ['theme'], shapes: undefined }
const BOTH = own(['logins', 'seen'], { shapes: SEEN.shapes })

test('a held excuse is listed with its approver, and with how often it is still seen', async () => {
  const { kind } = await proposed([...times(4, [SEEN]), episode([move('stock', ['n'])])], {
    files: { 'order.yaml': holding({ ...THEME, columns: ['theme', 'role'] }, NARROW) },
  })
  const carried = {
    of: 5,
    columns_below_threshold: [],
    carried_over: { approved_by: 'me', approved_at: 'then' },
  }
  expect(kind.excuses).toMatchObject([
    { id: 'E1', columns: ['role', 'theme'], seen: 0, ...carried },
    { id: 'E2', columns: ['seen'], seen: 4, warnings: [], ...carried },
  ])
})

test('a wider excuse takes the place of only what it covers', async () => {
  const { kind } = await proposed(times(5, [BOTH]), { files: { 'order.yaml': holding(THEME, NARROW) } })
  expect(listOf(kind)).toEqual(['E1 theme held', 'E2 seen held', 'E3 logins+seen for E2'])
})

test.each([
  ['both', holding(NARROW), ['E1 seen held']],
  ['only one', CONTRACT, ['E1 seen held', 'E2 seen for E1']],
])("where %s of a kind's contracts hold an excuse", async (_, other, listed) => {
  const { kind } = await proposed([...times(5, [SEEN]), episode([SEEN], { contract: 'other.yaml' })], {
    files: { 'order.yaml': holding(NARROW), 'other.yaml': other },
  })
  expect(listOf(kind)).toEqual(listed)
})

test.each([
  ['one contract', 'order.yaml', 'E1'],
  ['two contracts', 'refund.yaml', 'E2'],
  ['no known contract', null, 'E2'],
])('two kinds with %s share an id only if they share the contract', async (_, contract, id) => {
  const first = times(5, [SEEN], contract === null ? { contract } : {})
  const { kinds } = (await proposed([...first, ...times(5, [SEEN], { kind: 'refund', contract })])).proposal
  expect([kinds.order.excuses[0].id, kinds.refund.excuses[0].id]).toEqual(['E1', id])
})

test("--across-kinds gives way to a kind's own wider excuse, and stands for a narrower one", async () => {
  const episodes = [...times(5, [BOTH]), ...times(9, [SEEN], { kind: 'refund' })]
  const { kinds } = (await proposed(episodes, { acrossKinds: true })).proposal
  expect(listOf(kinds.order)).toEqual(['E1 seen pooled', 'E2 logins+seen for E1'])
  expect(listOf(kinds.refund)).toEqual(['E1 seen pooled'])
})

test('--across-kinds offers nothing to a kind that reads no database', async () => {
  const idle = (kind, more) => episode([], { kind, outcome: 'verified', ...more })
  const episodes = [
    ...times(5, [SEEN]),
    idle('api'),
    idle('mixed', { contract: 'api.yaml' }),
    idle('mixed', { contract: 'order.yaml' }),
    idle('quiet', { contract: 'order.yaml' }),
    idle('stray', { contract: null }),
    episode([SEEN], { kind: 'theirs', contract: null }),
  ]
  const { kinds } = (
    await proposed(episodes, { acrossKinds: true, files: { 'api.yaml': REST + ANY_EFFECT } })
  ).proposal
  const offered = Object.keys(kinds).filter((name) => kinds[name].excuses.length > 0)
  expect(offered).toEqual(['order', 'quiet', 'theirs'])
})
