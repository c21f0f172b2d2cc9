import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { saying } from '../contract/support.js'
import { approveAll, CONTRACT, move, own, proposed, refused, SEEN, times } from './episodes.js'

const by = 'the test'
const withRule = (rule) => `${CONTRACT}frame: {related: [{name: mine, ${rule}}]}\n`
const withEffects = (effects) => `verifier: {kind: database, url: app.db}\neffects: [${effects}]\n`
const STAMP = 'table: users, change: changed, link: {id: {is: actor}}, columns: {seen: {is: clock, unit: ms}}'
const target = (columns, more) => move('orders', columns, { target: true, ...more })
const update = (column, name = 'orders') =>
  `{kind: record_updated, table: ${name}, match: {ref: A}, columns: {${column}: a}}`
const line = (change) =>
  withRule(`table: lines, change: ${change}, link: {order_id: {same_as: orders.id}}, columns: {sku: a}`)
const lineMove = (column) => move('lines', [column], { target: true, rule: 'mine' })
const proposedUnder = (contract, moved) => proposed(times(5, [moved]), { files: { 'order.yaml': contract } })

test.each([
  ["a rule on the actor's row", withRule(STAMP), own(['logins', 'seen']), 'seen'],
  ["an effect's match", CONTRACT, target(['ref']), 'ref'],
  [
    "an effect's columns",
    withEffects(`${update('state')}, ${update('a', 'shops')}`),
    target(['state']),
    'state',
  ],
  [
    'a field_equals',
    withEffects('{kind: field_equals, table: orders, field: state, value: a}'),
    target(['state']),
    'state',
  ],
  [
    'an update beside a deletion',
    withEffects(`${update('state')}, {kind: record_deleted, table: orders, match: {ref: B}}`),
    target(['state']),
    'state',
  ],
  ['the rule that declares the row', line('changed'), lineMove('sku'), 'sku'],
  ["a new row's link", line('added'), lineMove('order_id'), 'order_id'],
])('a column that %s names stays a stop, and the proposal says why', async (_, contract, moved, column) => {
  const { kind, markdown } = await proposedUnder(contract, moved)
  expect(kind).toMatchObject({ excuses: [], stays_a_stop: [{ columns: [column], seen: 5 }] })
  expect(markdown).toContain('the contract names it already, and no excuse overrides that')
})

const MAYBE = 'The rule mine names seen, which no excuse can cover in the rows that it links.'

test.each([
  ['another column', withRule(STAMP.replace('seen', 'theme')), SEEN, []],
  ['another table', withRule(STAMP.replace('users', 'staff')), SEEN, []],
  ['new rows', withRule(STAMP.replace('changed', 'added')), SEEN, []],
  ["some of the actor's rows", withRule(STAMP.replace('link: {', 'link: {role: clerk, ')), SEEN, [MAYBE]],
  ['rows that hold the actor elsewhere', withRule(STAMP.replace('{id:', '{boss:')), SEEN, [MAYBE]],
  ["an effect's user", withRule(STAMP.replace('is: actor', 'same_as: orders.user_id')), SEEN, [MAYBE]],
  [
    'one of two declared rows',
    withEffects(`${update('rev')}, ${update('a')}`),
    target(['rev'], { shapes: { rev: 'step' } }),
    [],
  ],
])('a contract that names %s leaves the excuse of use', async (_, contract, moved, warnings) => {
  expect((await proposedUnder(contract, moved)).kind.excuses).toMatchObject([{ warnings }])
})

test('what all kinds bear out is not offered to a kind whose contract names it', async () => {
  const { kind, proposal } = await proposed([...times(5, [SEEN], { kind: 'refund' }), ...times(1, [])], {
    files: { 'order.yaml': withRule(STAMP), 'refund.yaml': CONTRACT },
    acrossKinds: true,
  })
  expect(kind).toMatchObject({
    excuses: [],
    stays_a_stop: [{ columns: ['seen'], why: saying('names it already') }],
  })
  expect(proposal.kinds.refund.excuses).toHaveLength(1)
})

/** The contract cannot be loaded while the proposal is made, so the proposal cannot know what it names. */
async function proposedBlind(moves) {
  const made = await proposed(times(5, moves), { files: { 'order.yaml': '' } })
  writeFileSync(join(made.dir, 'order.yaml'), withRule(STAMP))
  return made
}

test('an excuse that would never apply is not approved', async () => {
  const { file, read } = await proposedBlind([SEEN, target(['rev'])])
  expect(await refused(approveAll(file, { by }))).toMatchObject({
    code: 'contract-unfit',
    text: saying(/order.yaml: the excuse E2 would never apply.* --reject E2/),
  })
  expect(read('order.yaml')).toBe(withRule(STAMP))
  expect((await approveAll(file, { by, reject: ['E2'] })).contracts[0].excuses).toEqual(['E1'])
})

test('one that applies in part is approved', async () => {
  const { file } = await proposedBlind([own(['logins', 'seen'])])
  expect((await approveAll(file, { by })).contracts[0].excuses).toEqual(['E1'])
})

test("one that applies in another of its kind's contracts is approved", async () => {
  const { dir, file } = await proposed(
    [...times(5, [SEEN]), ...times(1, [SEEN], { contract: 'other.yaml' })],
    {
      files: { 'order.yaml': withRule(STAMP), 'other.yaml': CONTRACT },
    },
  )
  expect((await approveAll(file, { by })).contracts).toHaveLength(2)
  const { kind, file: again } = await proposed(times(5, [target(['rev'])]), { dir })
  expect(kind.excuses[0]).toMatchObject({
    carried_over: { approved_by: by },
    warnings: ['The contract names seen, which no excuse can cover.'],
  })
  expect((await approveAll(again, { by })).contracts[0].excuses).toEqual(['E1', 'E2'])
})
